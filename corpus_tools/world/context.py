"""The ``context`` table: what was done and seen around each utterance. Null is unknown; an empty list is nothing."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from corpus_tools.world.intervals import Rule, matching_rows
from corpus_tools.world.settings import AlignSettings

READS = ("participants", "utterances", "events", "visibility", "segments")

Cells = list[list[str] | None]


def build_context(tables: Mapping[str, pd.DataFrame], settings: AlignSettings) -> tuple[pd.DataFrame, list[str]]:
    """One session's context from its tables in ``READS``, and notes on what is unknown and why."""
    utterances, events, visibility = (tables[name] for name in ("utterances", "events", "visibility"))
    players = sorted(tables["participants"].query("player")["speaker"])
    partners = dict(zip(players, reversed(players), strict=True)) if len(players) == 2 else {}
    people = {"speaker": utterances["speaker"].tolist(), "partner": [partners.get(s) for s in utterances["speaker"]]}
    columns: dict[str, list] = {"utterance_id": utterances["utterance_id"].tolist(), "partner": people["partner"]}

    actions = events.assign(who=events["actor"], what=_describe(events))
    sights = visibility.assign(who=visibility["viewer"], what=visibility["target"])
    rules: dict[str, tuple[Rule, float]] = {
        "before": ("before", settings.before),
        "during": ("overlaps", 0),
        "after": ("after", settings.after),
    }
    for role, who in people.items():
        for when, (rule, window) in rules.items():
            columns[f"{role}_actions_{when}"] = _collect(utterances, who, actions, rule, window)
        columns[f"{role}_sees"] = _as_sets(_collect(utterances, who, sights, "overlaps"))
    shared = _collect(utterances, ["both"] * len(utterances), _shared(sights, players), "overlaps")
    known = zip(columns["speaker_sees"], columns["partner_sees"], _as_sets(shared), strict=True)
    columns["both_see"] = [None if mine is None or theirs is None else both or [] for mine, theirs, both in known]
    columns["subtask"] = _subtasks(utterances, tables["segments"])
    return pd.DataFrame(columns, dtype=object), _unknowns(utterances, players, actions, sights)


def _describe(events: pd.DataFrame) -> pd.Series:
    return (events["action"].astype(str) + " " + events["object"].fillna("").astype(str)).str.strip()


def _collect(utterances: pd.DataFrame, who: list, log: pd.DataFrame, rule: Rule, window: float = 0) -> Cells:
    """For each utterance, the ``what`` of its person's matching rows. Unknown for a person whom the log never names."""
    cells: Cells = [None] * len(utterances)
    timed = utterances[["start", "end"]].notna().all(axis=1).to_numpy()
    for person, rows in log.groupby("who"):
        theirs = np.flatnonzero(timed & (np.array(who, dtype=object) == person))
        matched, found = matching_rows(utterances.iloc[theirs], rows, rule, window)
        values = rows["what"].to_numpy(dtype=object)[found].tolist()
        edges = np.searchsorted(matched, np.arange(len(theirs) + 1))
        for index, position in enumerate(theirs):
            cells[position] = values[edges[index] : edges[index + 1]]
    return cells


def _as_sets(cells: Cells) -> Cells:
    return [None if cell is None else sorted(set(cell)) for cell in cells]


def _shared(sights: pd.DataFrame, players: list[str]) -> pd.DataFrame:
    """The intervals in which both players could see one target."""
    pieces = []
    for target, rows in sights.groupby("what") if len(players) == 2 else ():
        first, second = (rows[rows["who"] == player] for player in players)
        mine, theirs = matching_rows(first, second, "overlaps")
        start = np.maximum(first["start"].to_numpy()[mine], second["start"].to_numpy()[theirs])
        end = np.minimum(first["end"].to_numpy()[mine], second["end"].to_numpy()[theirs])
        pieces.append(pd.DataFrame({"who": "both", "what": target, "start": start, "end": end}))
    return pd.concat(pieces) if pieces else sights.iloc[:0]


def _subtasks(utterances: pd.DataFrame, segments: pd.DataFrame) -> list[str | None]:
    """Of several subtasks that hold at an utterance's start, the latest to begin; then the first to end."""
    subtasks = segments[segments["kind"] == "subtask"].sort_values("end", ascending=False, kind="stable")
    rows, found = matching_rows(utterances, subtasks, "at_start")
    names = dict(zip(rows.tolist(), subtasks["name"].to_numpy(dtype=object, na_value=None)[found], strict=True))
    return [names.get(row) for row in range(len(utterances))]


def _unknowns(utterances: pd.DataFrame, players: list[str], actions: pd.DataFrame, sights: pd.DataFrame) -> list[str]:
    notes = []
    if len(players) != 2:
        notes.append(
            f"The players are {', '.join(players) or 'not known'}, so no utterance has one partner. "
            "Set player = false for any speaker who is not playing."
        )
    if untimed := int(utterances[["start", "end"]].isna().any(axis=1).sum()):
        notes.append(f"{untimed} of {len(utterances)} utterances lack a start or an end, so their context is unknown.")
    for table, log, what in (("events", actions, "did"), ("visibility", sights, "could see")):
        if len(log) and (absent := sorted(set(players) - set(log["who"].dropna()))):
            notes.append(f"The {table} log never names {' or '.join(absent)}, so what they {what} is unknown.")
    return notes
