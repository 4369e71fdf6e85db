"""Running a stage over many sessions: skip what is current, commit what succeeds, record what fails."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from corpus_tools.errors import CorpusToolsError, Problem, SetupError
from corpus_tools.store.commit import Recipe
from corpus_tools.store.writer import Writer

Progress = Callable[[str, float, float], None]
"""Called with a stage's name, the work done and the work in all."""

Advance = Callable[[float], None]
"""Called with the share of one step that is done, from 0 to 1."""


def silent(*_: object) -> None:
    """A ``Progress`` or an ``Advance`` that shows nothing."""


@dataclass(frozen=True)
class Made:
    """What a step made. ``notes`` are warnings. With ``errors`` the tables are kept and the step is tried again."""

    tables: Mapping[str, pd.DataFrame]
    model: str | None = None
    versions: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    errors: Sequence[Problem] = ()


@dataclass(frozen=True)
class Step:
    """One part of one session. ``size`` is its share of the stage's work, such as its seconds of audio."""

    session_id: str
    part: str
    recipe: Recipe
    make: Callable[[Advance], Made]
    size: float = 1.0


@dataclass(frozen=True)
class Outcome:
    """What became of one part of one session, or of the whole corpus where ``session_id`` is None."""

    stage: str
    session_id: str | None
    part: str
    state: Literal["done", "unchanged", "failed"]
    problems: Sequence[Problem] = ()


def warnings(notes: Iterable[str]) -> list[Problem]:
    return [Problem(note, severity="warning") for note in notes]


def is_current(writer: Writer, session_id: str, part: str, recipe: Recipe) -> bool:
    """Whether the part was last made from this recipe, without failing."""
    record = writer.folder.session(session_id).records.get(part)
    same = record is not None and record.recipe.fingerprint == recipe.fingerprint
    return same and not writer.has_failed(session_id, part)


def run_steps(writer: Writer, steps: Iterable[Step], progress: Progress = silent) -> list[Outcome]:
    """Make each step that is not current. A failure stops that step alone; a ``SetupError`` stops them all."""
    outcomes, due = [], []
    for step in steps:
        if is_current(writer, step.session_id, step.part, step.recipe):
            notes = writer.folder.session(step.session_id).records[step.part].notes
            outcomes.append(Outcome(step.recipe.stage, step.session_id, step.part, "unchanged", warnings(notes)))
        else:
            due.append(step)
    done, total = 0.0, sum(step.size for step in due)
    for index, step in enumerate(due):

        def advance(share: float, step: Step = step, done: float = done) -> None:
            progress(step.recipe.stage, done + share * step.size, total)

        advance(0)
        try:
            outcomes.append(_make(writer, step, advance))
        except SetupError as error:
            return outcomes + [fail(writer, s.session_id, s.part, s.recipe.stage, error.problems) for s in due[index:]]
        except Exception as error:
            outcomes.append(fail(writer, step.session_id, step.part, step.recipe.stage, problems_of(error)))
        advance(1)
        done += step.size
    return outcomes


def fail(writer: Writer, session_id: str, part: str, stage: str, problems: Sequence[Problem]) -> Outcome:
    """Record a failure, so that ``status`` shows it and the next run tries again."""
    message = "\n".join(str(problem) for problem in problems if problem.severity == "error")
    writer.record_failure(session_id, part, stage, message)
    return Outcome(stage, session_id, part, "failed", problems)


def problems_of(error: Exception) -> list[Problem]:
    """Any exception in the user's terms. With ``CORPUS_TOOLS_DEBUG`` set, an unforeseen one is raised instead."""
    if isinstance(error, CorpusToolsError):
        return error.problems
    if os.environ.get("CORPUS_TOOLS_DEBUG"):
        raise error
    if isinstance(error, OSError) and error.strerror:
        return [Problem(f"{error.strerror}.", "Check the path, its permissions and the free space.", error.filename)]
    remedy = "Run again with CORPUS_TOOLS_DEBUG=1 to see where, and report it."
    return [Problem(f"Unexpected {type(error).__name__}: {str(error).rstrip('.')}.", remedy)]


def _make(writer: Writer, step: Step, advance: Advance) -> Outcome:
    made = step.make(advance)
    writer.commit(
        step.session_id,
        step.part,
        step.recipe,
        made.tables,
        model=made.model,
        versions=made.versions,
        notes=made.notes,
        failure="\n".join(map(str, made.errors)),
    )
    problems = [*made.errors, *warnings(made.notes)]
    return Outcome(step.recipe.stage, step.session_id, step.part, "failed" if made.errors else "done", problems)
