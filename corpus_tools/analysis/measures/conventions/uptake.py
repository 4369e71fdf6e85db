"""Telling a fresh use of an expression from an echo."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from corpus_tools.analysis.measures.conventions.expressions import Mention, Phrase, Reading, read
from corpus_tools.analysis.settings import AnalyzeSettings


class Line(NamedTuple):
    """An utterance, cut into expressions. Unknown times are NaN, and ``task`` is empty where none is given."""

    number: int
    dyad_id: str
    session_id: str
    utterance_id: str
    speaker: str
    position: int
    start: float
    end: float
    task: str
    language: str
    words: list[str]
    content: frozenset[str]
    mentions: list[Mention]
    phrases: list[Phrase]


def read_lines(utterances: pd.DataFrame, sessions: pd.DataFrame) -> list[Line]:
    """The utterances, in their order."""
    rows = utterances.merge(sessions[["session_id", "task", "language"]], on="session_id", how="left")
    rows = rows.assign(task=rows["task"].fillna(""), end=rows["end"].fillna(rows["start"]))
    readings: dict[int, Reading] = {}
    for language, texts in rows.groupby("language")["text"]:
        readings.update(zip(texts.index, read(texts, str(language)), strict=True))
    fields = rows[list(Line._fields[1 : -len(Reading._fields)])].itertuples(name=None)
    return [Line._make((*row, *readings[row[0]])) for row in fields]


def fresh_uses(uses: Iterable[Line], settings: AnalyzeSettings) -> list[Line]:
    """The uses, given in order, that do not come just after another, by anyone. Each opens an *occasion*."""
    fresh, last = [], None
    for use in uses:
        if last is None or not _echoes(use, last, settings):
            fresh.append(use)
        last = use
    return fresh


def _echoes(use: Line, last: Line, settings: AnalyzeSettings) -> bool:
    near = use.position - last.position <= settings.echo_utterances or use.start - last.end <= settings.echo_seconds
    return near and use.session_id == last.session_id
