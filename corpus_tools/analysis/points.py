"""From a point of an analysis's chart to the utterances behind it. Charts are Vega-Lite specifications here."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from corpus_tools.analysis.inputs import load_inputs
from corpus_tools.analysis.result import Tables
from corpus_tools.store.corpus import Corpus

Spec = dict[str, Any]

_NUMBERED = {"repetition", "progress"}
"""The numbers that say which point it is. Any other is a measure."""
_OF_TALK = ["session_id", "dyad_id", "speaker", "role"]


@dataclass(frozen=True)
class Behind:
    """The utterances that ``table`` lists for the values in ``where``. Other values of the point did not count."""

    table: str
    where: Mapping[str, Any]
    utterance_ids: list[str]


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
    spec.setdefault("config", {}).setdefault("mark", {})["cursor"] = "pointer" if fields else "default"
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
    point = {name: value for name, value in point.items() if value is not None}
    talk = load_inputs(corpus).talk[["utterance_id", *_OF_TALK]]
    found = {}
    for name, rows in tables.items():
        if "utterance_id" not in rows and "utterance_ids" in rows:
            rows = rows.explode("utterance_ids").rename(columns={"utterance_ids": "utterance_id"})
        if "utterance_id" in rows:
            found[name] = rows.merge(talk[["utterance_id", *(column for column in _OF_TALK if column not in rows)]])
    if {"scheme", "layer", "label"} <= point.keys():
        query = "select utterance_id, scheme, layer, label from labels where preferred and status = 'ok'"
        found["labels"] = talk.merge(corpus.sql(query))
    found = found or {"utterances": talk}
    name = max(found, key=lambda each: len(point.keys() & set(found[each].columns)))
    rows = found[name]
    where = {column: value for column, value in point.items() if column in rows}
    for column, value in where.items():
        rows = rows[_is(rows[column], value)]
    return Behind(name, where, list(rows["utterance_id"].unique()))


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
