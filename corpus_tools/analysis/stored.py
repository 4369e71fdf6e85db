"""The record of the analyses that were run, and their stored tables as sections."""

import json
from dataclasses import replace
from typing import Any

import pandas as pd

from corpus_tools.analysis.colours import speaker_colours
from corpus_tools.analysis.comparisons import compared
from corpus_tools.analysis.inference import corrected_tests, values_table
from corpus_tools.analysis.registry import analyses
from corpus_tools.analysis.result import Analysis, Colours, Display, Section, Tables
from corpus_tools.errors import CorpusToolsError
from corpus_tools.store.corpus import Corpus
from corpus_tools.store.folder import CorpusFolder
from corpus_tools.store.status import contents_fingerprint


def read_record(folder: CorpusFolder) -> dict[str, dict[str, Any]]:
    """For each analysis that was run: its ``contents``, ``recipe``, ``state``, and the parts of its ``Result``.

    The ``notes`` include the ``gaps``. A record that cannot be read is empty, so that the next run writes it anew.
    """
    try:
        return json.loads(folder.analysis_record.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def recorded_tests(record: dict[str, dict[str, Any]]) -> pd.DataFrame:
    """The tests of all the analyses that the report shows, corrected together."""
    current = [each.name for each in analyses() if record.get(each.name, {}).get("revision") == each.revision]
    return corrected_tests({name: record[name].get("tests", []) for name in current})


def displayed(analysis: Analysis, tables: Tables, tests: pd.DataFrame, colours: Colours) -> Display:
    """What the analysis shows of its own, and then its measures, groups and tests."""
    own = tests[tests["analysis"] == analysis.name]
    shown = analysis.present({**tables, "tests": own}, colours)
    shown = replace(shown, headlines=shown.headlines or shown.findings[:2])
    return Display.of([shown, compared(tables.get(values_table(analysis.name)), own)])


def stored_sections(corpus: Corpus) -> list[Section]:
    folder = CorpusFolder(corpus.path)
    record = read_record(folder)
    contents = contents_fingerprint(folder, folder.sessions())
    colours = speaker_colours(corpus.table("participants"))
    tests, run = recorded_tests(record), [each for each in analyses() if each.name in record]
    return [_section(corpus, each, record[each.name], contents, tests, colours) for each in run]


def _section(
    corpus: Corpus, analysis: Analysis, entry: dict[str, Any], contents: str, tests: pd.DataFrame, colours: Colours
) -> Section:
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
            display = displayed(analysis, tables, tests, colours)
    outdated = state != "failed" and entry["contents"] != contents
    about = (analysis.name, analysis.title, analysis.definition)
    return Section(*about, state, outdated, display, tables, notes, gaps, entry.get("unvalidated", []))
