"""One session's utterances with their speakers and partners, and the ways of filling a column of ``context``."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from corpus_tools.world.intervals import Rule, matching_rows
from corpus_tools.world.tracks import Flags, Floats, covers

Cells = list[list[str] | None]
"""A list for each utterance. None is unknown, and an empty list is nothing."""

Coverage = Mapping[str, Floats]
"""For each person, the start and end of each stretch that a log covers. Of anyone else it says nothing."""

ROLES = ("speaker", "partner")
ALWAYS = np.array([[-np.inf, np.inf]])


@dataclass(frozen=True)
class Talk:
    """``rows`` are the utterances with a ``partner`` column. One that lacks either time has neither."""

    rows: pd.DataFrame
    players: list[str]

    @classmethod
    def of(cls, utterances: pd.DataFrame, players: list[str]) -> "Talk":
        partners = dict(zip(players, reversed(players), strict=True)) if len(players) == 2 else {}
        rows = utterances[["utterance_id", "speaker", "start", "end", "text"]].reset_index(drop=True)
        rows.loc[rows["start"].isna() | rows["end"].isna(), ["start", "end"]] = np.nan
        return cls(
            rows.assign(partner=pd.Series([partners.get(one) for one in rows["speaker"]], dtype=object)), players
        )

    @property
    def start(self) -> Floats:
        return self.rows["start"].to_numpy(float)

    @property
    def end(self) -> Floats:
        return self.rows["end"].to_numpy(float)

    def people(self, role: str) -> Iterator[tuple[str, np.ndarray]]:
        """Each person, and the positions of the utterances in which they have the role."""
        for person, positions in self.rows.groupby(role).indices.items():
            yield str(person), np.asarray(positions)

    def known(self, role: str, coverage: Coverage, start: Floats | None = None, end: Floats | None = None) -> Flags:
        """Whether the log covers the person in that role for the whole utterance, or from ``start`` to ``end``."""
        start, end = self.start if start is None else start, self.end if end is None else end
        known = np.zeros(len(self.rows), bool)
        for person, positions in self.people(role):
            if person in coverage:
                known[positions] = covers(coverage[person], start[positions], end[positions])
        return known

    def collect(self, role: str, log: pd.DataFrame, known: Flags, rule: Rule = "overlaps", window: float = 0) -> Cells:
        """For each known utterance, the ``what`` of the matching rows whose ``who`` is the person in that role."""
        cells: Cells = [None] * len(self.rows)
        for person, positions in self.people(role):
            own = positions[known[positions]]
            found = matched(self.rows.iloc[own], log[log["who"] == person], rule, window)
            for position, cell in zip(own, found, strict=True):
                cells[position] = cell
        return cells


def matched(rows: pd.DataFrame, log: pd.DataFrame, rule: Rule = "overlaps", window: float = 0) -> list[list[str]]:
    """For each row, the ``what`` of its matches in the log, in order of their starts."""
    mine, theirs = matching_rows(rows, log, rule, window)
    values = log["what"].to_numpy(dtype=object)[theirs].tolist()
    edges = np.searchsorted(mine, np.arange(len(rows) + 1))
    return [values[first:last] for first, last in pairwise(edges)]


def as_sets(cells: Cells | list[list[str]], known: Flags) -> Cells:
    return [sorted(set(cell or ())) if sure else None for cell, sure in zip(cells, known, strict=True)]


def logged_stretches(segments: pd.DataFrame, table: str, named: pd.Series) -> dict[str, Floats]:
    """What the ``logged`` segments say that a table covers. For others whom it names, it covers all time."""
    marked = segments[(segments["kind"] == "logged") & (segments["name"] == table)].sort_values("start")
    everyone = marked.loc[marked["speaker"].isna(), ["start", "end"]].to_numpy(float)
    coverage = dict.fromkeys(named.dropna().unique(), everyone if len(everyone) else ALWAYS)
    return coverage | {str(who): own[["start", "end"]].to_numpy(float) for who, own in marked.groupby("speaker")}
