"""A study folder into the store: each session's details, media, given transcript and logs."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pandas as pd

from corpus_tools.errors import Problem
from corpus_tools.formats.registry import ImportedSession
from corpus_tools.pipeline.importing import commit_transcript
from corpus_tools.pipeline.settings import Stage
from corpus_tools.pipeline.steps import (
    Advance,
    Made,
    Outcome,
    Progress,
    Step,
    fail,
    problems_of,
    run_steps,
    silent,
    warnings,
)
from corpus_tools.store.commit import Recipe, Record
from corpus_tools.store.writer import Writer
from corpus_tools.study import contents
from corpus_tools.study.cache import FileCache
from corpus_tools.study.discover import discover
from corpus_tools.study.names import LOGS
from corpus_tools.study.ownership import held_sessions
from corpus_tools.study.plan import Plan, has_errors, plan_session
from corpus_tools.study.uses import Use


@dataclass(frozen=True)
class Ingested:
    """``sessions`` had no error. Of those with audio, ``to_time`` have a transcript and ``to_recognise`` have none.

    ``file_hashes`` has, for each session, the SHA-256 of each ``media.path``.
    """

    outcomes: list[Outcome] = field(default_factory=list)
    sessions: list[str] = field(default_factory=list)
    to_recognise: list[str] = field(default_factory=list)
    to_time: list[str] = field(default_factory=list)
    file_hashes: dict[str, dict[str, str]] = field(default_factory=dict)


def ingest(
    writer: Writer, study: Path, stages: Collection[Stage], progress: Progress = silent, prefer_transcripts: bool = True
) -> Ingested:
    """Commit what has changed. Without ``prefer_transcripts``, a transcript is used only where there is no audio.

    Details and media are stored whatever ``stages`` holds. A session with an error keeps what it had, whole.
    """
    found = discover(study)
    cache = FileCache(study, writer.folder, writable=True)
    held = held_sessions(writer.folder, found, cache)
    result = Ingested()
    if general := found.problems + held.departed:
        result.outcomes.append(
            Outcome("sync", None, "study", "failed" if has_errors(general) else "unchanged", general)
        )
    if not held.is_other_study:
        writer.update_manifest(study_root=str(study.resolve()))
    failed = {(failure["session_id"], failure["part"]) for failure in writer.folder.failures()}
    try:
        for index, session in enumerate(found.sessions):
            progress("sync", index, len(found.sessions))
            key = session.id
            if key in held.conflicts:
                result.outcomes.append(Outcome("sync", key, "session", "failed", [held.conflicts[key]]))
                continue
            records = held.stored[key].records if key in held.stored else {}
            try:
                plan = plan_session(session, cache)
                if plan.has_audio and not prefer_transcripts:
                    plan = replace(plan, uses=[use for use in plan.uses if use.role != "transcript"])
                recipes = _recipes(plan, cache, stages)
                retry = {part for part in ("session", "sync", "transcribe", "logs") if (key, part) in failed}
                outcomes = _store(writer, plan, recipes, records, retry)
            except Exception as error:
                outcomes = [fail(writer, key, "session", "sync", problems_of(error))]
            result.outcomes.extend(outcomes)
            if all(outcome.state != "failed" for outcome in outcomes):
                result.sessions.append(key)
                result.file_hashes[key] = recipes["sync"].files if "sync" in recipes else {}
                if plan.has_audio:
                    (result.to_time if plan.with_role("transcript") else result.to_recognise).append(key)
        progress("sync", len(found.sessions), len(found.sessions))
    finally:
        cache.save()
    for key in {key for key, part in failed if part == "session"} - {session.id for session in found.sessions}:
        if not held.is_other_study:
            writer.clear_failure(key, "session")
    return result


def _recipes(plan: Plan, cache: FileCache, stages: Collection[Stage]) -> dict[str, Recipe]:
    """The recipe of each part that has inputs and is wanted. What its rows are checked against is among them."""

    def recipe(stage: str, uses: list[Use], **settings: object) -> Recipe:
        return Recipe(stage, {use.file.path: cache.sha256(use.file.path) for use in uses}, settings=settings)

    def reading(uses: list[Use]) -> list[dict[str, object]]:
        return [
            {"file": use.file.path, "role": use.role, "speaker": use.speaker, "file_offset": use.file.offset}
            | (chosen.model_dump(mode="json", exclude_defaults=True) if (chosen := contents.mapping(plan, use)) else {})
            for use in uses
        ]

    transcripts, logs = plan.with_role("transcript"), plan.with_role(*LOGS, "demo")
    speakers = plan.session.settings.speakers
    against = {"span": contents.recorded_span(plan), "tracks": plan.tracked, "speakers": sorted(speakers)}
    details = {
        "session": contents.session_row(plan),
        "participants": contents.participant_rows(plan),
        "speakers": {name: one.model_dump(mode="json") for name, one in speakers.items()} if transcripts else {},
        "warnings": _notes(plan, plan.problems),
    }
    recipes = {"session": recipe("sync", transcripts, transcripts=reading(transcripts), **details)}
    if plan.media:
        recipes["sync"] = recipe("sync", [placed.use for placed in plan.media], media=contents.media_rows(plan))
    if transcripts and "transcribe" in stages:
        recipes["transcribe"] = recipe("transcribe", transcripts, transcripts=reading(transcripts), **against)
    if logs and "logs" in stages:
        read = logs if plan.tracked and not plan.with_role("demo") else logs + transcripts
        people = (
            {"participants": details["participants"], "described": details["speakers"]}
            if plan.with_role("demo")
            else {}
        )
        recipes["logs"] = recipe("logs", read, logs=reading(read), **against, **people)
    return recipes


def _store(
    writer: Writer, plan: Plan, recipes: dict[str, Recipe], records: dict[str, Record], retry: set[str]
) -> list[Outcome]:
    """Read all that is due before committing any of it, so that one error does not leave half a session."""
    key = plan.session.id
    due = [
        part
        for part, recipe in recipes.items()
        if part in retry or part not in records or records[part].recipe.fingerprint != recipe.fingerprint
    ]
    transcript, made = None, {}
    if due or has_errors(plan.problems):
        transcript, tables, problems = _read(plan, due)
        if has_errors(everything := [problem for found in problems.values() for problem in found]):
            return [fail(writer, key, "session", "sync", everything)]
        made = {part: Made(tables.get(part, {}), notes=_notes(plan, problems.get(part, []))) for part in due}
    for part in _gone(plan, records, retry):
        writer.withdraw(key, part)
    outcomes = []
    for part, recipe in recipes.items():
        if part not in due:
            outcomes.append(Outcome(recipe.stage, key, part, "unchanged", warnings(records[part].notes)))
        elif part == "transcribe" and transcript:
            notes = commit_transcript(writer, key, recipe, replace(transcript, notes=tuple(made[part].notes)))
            outcomes.append(Outcome(recipe.stage, key, part, "done", warnings(notes)))
        else:
            outcomes += run_steps(writer, [Step(key, part, recipe, partial(_ready, made[part]))])
    return _one_for_sync(outcomes)


def _ready(made: Made, _: Advance) -> Made:
    return made


def _read(
    plan: Plan, due: list[str]
) -> tuple[ImportedSession | None, dict[str, dict[str, pd.DataFrame]], dict[str, list[Problem]]]:
    """The transcript, each other part's tables, and each part's problems."""
    problems = {"session": plan.problems}
    transcript, problems["transcribe"] = contents.read_transcripts(plan)
    participants = contents.participant_rows(plan, transcript)
    tables = {
        "session": {
            "sessions": pd.DataFrame([contents.session_row(plan, transcript)]),
            "participants": pd.DataFrame(participants),
        },
        "sync": {"media": pd.DataFrame(contents.media_rows(plan))},
    }
    if "logs" in due:
        tables["logs"], problems["logs"] = contents.read_logs(plan, transcript)
    return transcript, tables, problems


def _gone(plan: Plan, records: dict[str, Record], retry: set[str]) -> list[str]:
    """The parts whose inputs have left. Recognised speech stays as long as there is audio."""
    from_file = "transcribe" in records and "transcripts" in records["transcribe"].recipe.settings
    has_inputs = {
        "sync": plan.media,
        "logs": plan.with_role(*LOGS, "demo"),
        "transcribe": plan.with_role("transcript") or (plan.has_audio and not from_file),
    }
    return [part for part, inputs in has_inputs.items() if not inputs and (part in records or part in retry)]


def _one_for_sync(outcomes: list[Outcome]) -> list[Outcome]:
    """Details and media are two parts of one stage, and a command's summary counts sessions."""
    both = [outcome for outcome in outcomes if outcome.stage == "sync"]
    worst = min(both, key=lambda outcome: ("failed", "done", "unchanged").index(outcome.state))
    joined = replace(worst, problems=[problem for outcome in both for problem in outcome.problems])
    return [joined, *(outcome for outcome in outcomes if outcome.stage != "sync")]


def _notes(plan: Plan, problems: list[Problem]) -> list[str]:
    """Warnings as they are stored: with paths from the study folder, which may move."""
    root = plan.session.root
    return [
        str(replace(problem, file=Path(problem.file).relative_to(root).as_posix()))
        if problem.file and Path(problem.file).is_relative_to(root)
        else str(problem)
        for problem in problems
    ]
