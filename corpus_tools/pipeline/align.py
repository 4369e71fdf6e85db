"""The ``align`` stage: joining each utterance to the logs."""

import os
from collections.abc import Collection
from functools import partial

from corpus_tools.pipeline.settings import Overrides, PipelineName, load_pipeline
from corpus_tools.pipeline.steps import Advance, Made, Outcome, Progress, Step, run_steps, silent
from corpus_tools.store.commit import Recipe
from corpus_tools.store.corpus import Corpus
from corpus_tools.store.session import StoredSession
from corpus_tools.store.writer import Writer, writing
from corpus_tools.world.context import READS, build_context
from corpus_tools.world.settings import AlignSettings

_LOGS = ("events", "visibility", "segments")


def align(
    corpus: str | os.PathLike[str],
    *,
    pipeline: PipelineName = "default",
    settings: Overrides | None = None,
    progress: Progress = silent,
) -> list[Outcome]:
    """Write the ``context`` of every session that has both utterances and logs."""
    chosen = load_pipeline(pipeline, settings)
    with writing(Corpus.open(corpus).path) as writer:
        return align_stage(writer, chosen.align, progress)


def align_stage(
    writer: Writer, settings: AlignSettings, progress: Progress, session_ids: Collection[str] | None = None
) -> list[Outcome]:
    steps = []
    for session in writer.folder.sessions():
        if session_ids is not None and session.session_id not in session_ids:
            continue
        if session.holds("utterances") and any(map(session.holds, _LOGS)):
            tables = {name: session.fingerprint(name) for name in READS}
            recipe = Recipe("align", tables=tables, settings=settings.model_dump(mode="json"))
            steps.append(Step(session.session_id, "align", recipe, partial(_make, session, settings)))
        elif "align" in session.records:
            writer.withdraw(session.session_id, "align")
    return run_steps(writer, steps, progress)


def _make(session: StoredSession, settings: AlignSettings, _: Advance) -> Made:
    context, notes = build_context({name: session.frame(name) for name in READS}, settings)
    return Made({"context": context}, notes=notes)
