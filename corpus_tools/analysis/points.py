"""From a point of an analysis's chart to the utterances behind it. Charts are Vega-Lite specifications here."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from corpus_tools.analysis.inputs import load_inputs
from corpus_tools.analysis.measures.turns.forms import FORMS
from corpus_tools.analysis.result import Tables
from corpus_tools.store.corpus import Corpus

Spec = dict[str, Any]

_NUMBERED = {"repetition", "progress", "part", "from", "to"}
"""The numbers that say which point it is. Any other is a measure."""
_FLAGS = {name: column for column, name in FORMS.items()}
"""Charts' names for the rows in which a column is true."""
_FOR_SHOW = {"step", "use"}
_OF_TALK = ["session_id", "dyad_id", "speaker", "role"]


@dataclass(frozen=True)
class Behind:
    """The utterances that ``table`` lists for the values in ``where``, each with a remark that may be empty.

    The table does not have the point's ``ignored`` fields, so with any of those it lists more than the point counts.
    """

    table: str
    where: Mapping[str, Any]
    ignored: list[str]
    remarks: dict[str, str]


def selectable(spec: Spec) -> bool:
    """Give each view of the chart a selection that returns which point was clicked. False if no point says."""
    rows = [row for data in _datasets(spec) for row in data]
    fields = sorted(
        {name for row in rows for name, value in row.items() if isinstance(value, str) or name in _NUMBERED}
    )
    fields = [name for name in fields if name.isidentifier()]
    for number, view in enumerate(_views(spec) if fields else ()):
        select = {"type": "point", "fields": fields, "toggle": False}
        view["params"] = [*view.get("params", []), {"name": f"point{number}", "select": select}]
    spec.setdefault("config", {}).setdefault("tooltipFormat", {"numberFormat": ",.3~f"})
    spec["config"].setdefault("mark", {})["cursor"] = "pointer" if fields else "default"
    return bool(fields)


def keep_dyads(spec: Spec, dyads: Collection[str]) -> bool:
    """Drop other dyads' marks; those that sum up all dyads stay. False if nothing is left to draw."""
    for rows in _datasets(spec):
        rows[:] = [row for row in rows if row.get("dyad_id") is None or row["dyad_id"] in dyads]
    return any(_datasets(spec))


def of_dyads(rows: pd.DataFrame, dyads: Collection[str], sessions: pd.DataFrame) -> pd.DataFrame:
    """The rows of these dyads. All of them where none is chosen, or where rows belong to no dyad."""
    for column in ("dyad_id", "Dyad") if dyads else ():
        if column in rows:
            return rows[rows[column].isin(dyads)]
    if dyads and "session_id" in rows:
        return rows[rows["session_id"].isin(sessions.loc[sessions["dyad_id"].isin(dyads), "session_id"])]
    return rows


def behind(corpus: Corpus, tables: Tables, point: Mapping[str, Any]) -> Behind:
    """Look the point up in whichever table of utterances has the most of its fields: by choice the analysis's own."""
    point = {name: value for name, value in point.items() if value is not None and name not in _FOR_SHOW}
    talk = load_inputs(corpus).talk[["utterance_id", *_OF_TALK, "start"]]
    found = {name: rows for name in tables if (rows := _by_utterance(tables[name], talk)) is not None}
    if "label" in point:
        query = "select utterance_id, scheme, layer, label from labels where preferred and status = 'ok' and label = ?"
        labels = corpus.sql(query, [point["label"]])
        if len(labels) or "layer" in point:
            found["labels"] = talk[talk["utterance_id"].isin(labels["utterance_id"])].merge(labels.astype("str"))
    found = found or {"utterances": talk}
    conditions = {name: _conditions(rows, point) for name, rows in found.items()}
    name = max(found, key=lambda each: len(conditions[each]))
    rows, where = found[name], {field: point[field] for field in conditions[name]}
    rows = rows[np.logical_and.reduce([np.ones(len(rows), bool), *conditions[name].values()])]
    telling = [column for column in ("kind", "frame", "expression") if column in rows and column not in where]
    remarks = rows[telling[0]].astype("string").fillna("") if telling else [""] * len(rows)
    ignored = [field for field in point if field not in where and field != "label"]
    return Behind(name, where, ignored, dict(zip(rows["utterance_id"], remarks, strict=True)))


def titled(title: str, dyads: Collection[str], tables: Tables) -> dict[str, str]:
    """The fields that all of a chart's points share, and that only its title gives."""
    if "corrected_rates" in tables:
        return dict(zip(("scheme", "layer"), title.split(": ", 1), strict=False))
    dyad_id, setting = title.partition("in dyad ")[2], title.partition(" (")[2].removesuffix(")")
    known = any(setting in set(rows["setting"]) for rows in tables.values() if "setting" in rows)
    return ({"dyad_id": dyad_id} if dyad_id in dyads else {}) | ({"setting": setting} if known else {})


def _conditions(rows: pd.DataFrame, point: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """For each field that the table can answer for, the rows that meet it."""
    met = {}
    for field, value in point.items():
        if field in rows:
            met[field] = _is(rows[field], value)
        elif _FLAGS.get(value) in rows:
            met[field] = rows[_FLAGS[value]].astype("boolean").fillna(False)
    if {"from", "to"} <= point.keys() and "offset" in rows:  # A histogram's bar, in milliseconds.
        offsets = (1000 * rows["offset"].astype(float)).round(3)
        met |= {"from": offsets >= point["from"], "to": offsets < point["to"]}
        met |= {"kind": (offsets < 0) == (point["from"] < 0)} if "kind" in point else {}
    return {field: np.asarray(rows_meeting, bool) for field, rows_meeting in met.items()}


def _by_utterance(rows: pd.DataFrame, talk: pd.DataFrame) -> pd.DataFrame | None:
    """A table with a row for each utterance that it names or, where its rows are stretches, that starts in one."""
    if "to_id" in rows:
        rows = rows.rename(columns={"to_id": "utterance_id"})
    elif "utterance_id" not in rows and "utterance_ids" in rows:
        rows = rows.explode("utterance_ids").rename(columns={"utterance_ids": "utterance_id"})
    elif {"session_id", "subtask", "start", "end"} <= set(rows.columns) and "speaker" not in rows:
        spans = rows[["session_id", "subtask", "start", "end"]].merge(talk, on="session_id", suffixes=("_at", ""))
        return spans[spans["start"].between(spans["start_at"], spans["end"], "left")]
    if "utterance_id" not in rows:
        return None
    return rows.merge(talk[["utterance_id", *(column for column in _OF_TALK if column not in rows)]])


def _is(column: pd.Series, value: Any) -> Any:
    """Charts spell some values for reading: "Action check (apart)" is ``action_check``."""
    if not isinstance(value, str):
        return np.isclose(pd.to_numeric(column, errors="coerce").astype(float), value, rtol=0, atol=1e-9)
    texts = column.astype("string")
    exact = texts.eq(value).fillna(False)
    if exact.any() or str(column.name).endswith("_id"):
        return exact
    return texts.str.replace("_", " ").str.lower().eq(re.sub(r" \(.*\)$", "", value).lower()).fillna(False)


def _parts(spec: Spec) -> list[Spec]:
    inner = [spec["spec"]] if "spec" in spec else []
    return inner + [part for key in ("layer", "concat", "hconcat", "vconcat") for part in spec.get(key, [])]


def _datasets(spec: Spec) -> Iterator[list[dict[str, Any]]]:
    yield from spec.get("datasets", {}).values()
    if "values" in spec.get("data", {}):
        yield spec["data"]["values"]
    for part in _parts(spec):
        yield from _datasets(part)


def _views(spec: Spec) -> Iterator[Spec]:
    """One layer of a view is enough: its selection hears of clicks on all of them."""
    if "mark" in spec:
        yield spec
    for part in _parts(spec)[: 1 if "layer" in spec else None]:
        yield from _views(part)
