"""The tag stage: each scheme's labels for each session's utterances."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from corpus_tools.errors import CorpusToolsError
from corpus_tools.files import read_text
from corpus_tools.llm.cache import ReplyCache
from corpus_tools.llm.client import LlmClient
from corpus_tools.pipeline.settings import Overrides, Pipeline, PipelineName, load_pipeline
from corpus_tools.pipeline.steps import Advance, Made, Outcome, Progress, Step, run_steps, silent
from corpus_tools.store import schema
from corpus_tools.store.commit import Recipe
from corpus_tools.store.folder import CorpusFolder
from corpus_tools.store.ids import digest
from corpus_tools.store.session import StoredSession
from corpus_tools.store.writer import Writer, writing
from corpus_tools.tagging.answers import Tagger, Talk, label_rows
from corpus_tools.tagging.codebook import Codebook, CodebookName, load_codebook
from corpus_tools.tagging.linear import builtin_tagger
from corpus_tools.tagging.llm import LlmTagger


def tag(
    corpus: str | os.PathLike[str],
    *,
    schemes: CodebookName | Sequence[CodebookName] | None = None,
    tagger: str | None = None,
    pipeline: PipelineName = "default",
    settings: Overrides | None = None,
    progress: Progress = silent,
) -> list[Outcome]:
    """Label a corpus's utterances. ``schemes`` and ``tagger`` stand in for ``tag.schemes`` and ``tag.tagger``."""
    chosen = dict(settings or {})
    if schemes is not None:
        listed = [schemes] if isinstance(schemes, str | os.PathLike) else schemes
        chosen["tag.schemes"] = [os.fspath(scheme) for scheme in listed]
    if tagger is not None:
        if tagger not in ("builtin", "llm"):
            raise CorpusToolsError(f"There is no tagger called '{tagger}'.", "Give builtin or llm.", "--tagger")
        chosen["tag.tagger"] = tagger
    loaded, folder = load_pipeline(pipeline, chosen), CorpusFolder(Path(corpus).expanduser())
    folder.manifest()
    make_taggers(loaded, folder.path)
    with writing(folder.path) as writer:
        return tag_stage(writer, loaded, progress)


def tag_stage(
    writer: Writer, pipeline: Pipeline, progress: Progress = silent, session_ids: Iterable[str] | None = None
) -> list[Outcome]:
    """Tag the sessions whose utterances, codebook or tagger changed. Other annotators' labels are left alone."""
    folder = writer.folder
    sessions = folder.sessions() if session_ids is None else map(folder.session, session_ids)
    spoken = [session for session in sessions if _has(session, "utterances")]
    if not spoken:
        return []
    try:
        taggers = make_taggers(pipeline, folder.path)
    except CorpusToolsError as error:
        return [Outcome("tag", None, "tag", "failed", error.problems)]
    return run_steps(writer, [step for session in spoken for step in _steps(writer, session, taggers)], progress)


def make_taggers(pipeline: Pipeline, corpus_path: Path) -> list[Tagger]:
    """A tagger for each scheme. It is quick and raises for bad settings or codebooks, so it serves as a check."""
    codebooks: dict[str, Codebook] = {}
    for scheme in pipeline.tag.schemes:
        codebook = load_codebook(scheme, corpus_path)
        if codebooks.setdefault(codebook.name.lower(), codebook) != codebook:
            raise CorpusToolsError(f"Two codebooks are called '{codebook.name}'.", "Rename one, or give one.", scheme)
    if pipeline.tag.tagger == "builtin":
        return [builtin_tagger(codebook) for codebook in codebooks.values()]
    client = LlmClient(pipeline.llm, ReplyCache(CorpusFolder(corpus_path).work / "replies"))
    return [LlmTagger(codebook, client, pipeline.tag) for codebook in codebooks.values()]


def _has(session: StoredSession, table: str) -> bool:
    return any(table in record.outputs and not session.is_outdated(record) for record in session.records.values())


def _steps(writer: Writer, session: StoredSession, taggers: list[Tagger]) -> list[Step]:
    language = next(iter(session.rows("sessions")["language"].to_pylist()), "en")
    size = session.rows("utterances").num_rows
    return [_step(writer, session, tagger, language, size) for tagger in taggers]


def _step(writer: Writer, session: StoredSession, tagger: Tagger, language: str, size: int) -> Step:
    codebook = tagger.codebook
    with_context = tagger.reads_context and _has(session, "context")

    def make(advance: Advance) -> Made:
        utterances = session.frame("utterances").sort_values("position")
        context = session.frame("context") if with_context else schema.empty("context")
        talk = Talk(utterances[utterances["text"].str.strip() != ""], language, context)
        tagged = tagger.tag(talk, advance)
        _keep_codebook(writer, codebook)
        labels = label_rows(talk, tagged, codebook.name, tagger.annotator)
        return Made({"labels": labels}, tagger.annotator, tagged.versions, tagged.notes, tagged.errors)

    read = ["utterances", "context"] if with_context else ["utterances"]
    recipe = Recipe(
        "tag",
        tables={table: session.fingerprint(table) for table in read},
        settings={"codebook": codebook.fingerprint, "language": language, **tagger.settings},
    )
    return Step(session.session_id, f"tag.{codebook.name}.{tagger.annotator}", recipe, make, max(size, 1))


def _keep_codebook(writer: Writer, codebook: Codebook) -> None:
    """The one it replaces moves to ``codebooks/earlier/``: other labels came from it, or a person edited it."""
    folder = writer.folder.path / "codebooks"
    kept = folder / f"{codebook.name}.toml"
    if kept.exists() and (earlier := read_text(kept)) != codebook.text:
        writer.write_text(folder / "earlier" / f"{codebook.name}-{digest(earlier)[:12]}.toml", earlier)
    writer.keep_codebook(codebook.name, codebook.text)
