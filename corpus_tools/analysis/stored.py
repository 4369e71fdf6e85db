"""The record of the analyses that were run, and their stored tables as sections."""

import json
from typing import Any

from corpus_tools.analysis.colours import speaker_colours
from corpus_tools.analysis.registry import analyses
from corpus_tools.analysis.result import Analysis, Colours, Display, Section
from corpus_tools.errors import CorpusToolsError
from corpus_tools.store.corpus import Corpus
from corpus_tools.store.folder import CorpusFolder
from corpus_tools.store.status import contents_fingerprint


def read_record(folder: CorpusFolder) -> dict[str, dict[str, Any]]:
    """For each analysis that was run: its ``contents``, ``recipe``, ``state``, ``tables``, ``notes`` and ``gaps``.

    The ``notes`` include the ``gaps``. A record that cannot be read is empty, so that the next run writes it anew.
    """
    try:
        return json.loads(folder.analysis_record.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def stored_sections(corpus: Corpus) -> list[Section]:
    folder = CorpusFolder(corpus.path)
    record = read_record(folder)
    contents = contents_fingerprint(folder, folder.sessions())
    colours = speaker_colours(corpus.table("participants"))
    return [_section(corpus, each, record[each.name], contents, colours) for each in analyses() if each.name in record]


def _section(corpus: Corpus, analysis: Analysis, entry: dict[str, Any], contents: str, colours: Colours) -> Section:
    state, gaps, tables, display = entry["state"], entry["gaps"], {}, Display()
    notes = [note for note in entry["notes"] if note not in gaps]
    if state == "done" and entry["revision"] != analysis.revision:
        state, gaps = "failed", ["Another version of corpus-tools computed this. Run 'corpus-tools analyze' again."]
    elif state == "done":
        try:
            tables = {name: corpus.table(name) for name in entry["tables"]}
        except CorpusToolsError as error:
            state, gaps = "failed", [str(error)]
        else:
            display = analysis.present(tables, colours)
    outdated = state != "failed" and entry["contents"] != contents
    return Section(analysis.name, analysis.title, analysis.definition, state, outdated, display, tables, notes, gaps)
