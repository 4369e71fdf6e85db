"""One session's tables, put together from its commits."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corpus_tools.store import schema
from corpus_tools.store.commit import Record, read_record, read_rows
from corpus_tools.store.ids import digest

ANNOTATOR_ORDER = ("adjudicated", "human", "imported", "llm", "trained", "builtin")

DERIVED_FROM = {"sessions": {"media", "utterances", "events"}, "participants": {"utterances"}}
"""Tables that are completed from others when they are read."""


class StoredSession:
    """The commits in one session's folder under ``work/``.

    A result whose input tables have changed is never shown as current: its labels are marked ``stale`` and its
    other rows are left out, until its stage runs again.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        found = sorted(((read_record(path), path) for path in folder.glob("*.commit")), key=lambda pair: pair[0].part)
        self.records = {record.part: record for record, _ in found}
        self._paths = {record.part: path for record, path in found}

    @property
    def session_id(self) -> str:
        return next(iter(self.records.values())).session_id

    def fingerprint(self, table: str) -> str:
        """Changes whenever what was committed to the table does."""
        return digest([record.outputs[table] for record in self.records.values() if table in record.outputs])

    def holds(self, table: str) -> bool:
        """Whether any rows were committed to the table. It reads none of them."""
        return any(record.counts.get(table) for record in self.records.values())

    def is_outdated(self, record: Record) -> bool:
        return any(self.fingerprint(table) != was for table, was in record.recipe.tables.items())

    def frame(self, table: str) -> pd.DataFrame:
        return self.rows(table).to_pandas()

    def part_frame(self, part: str, table: str) -> pd.DataFrame:
        """The rows that one commit holds, as they were written."""
        if part not in self.records or table not in self.records[part].outputs:
            return schema.empty(table)
        return read_rows(self._paths[part], table).to_pandas()

    def rows(self, table: str) -> pa.Table:
        if table == "provenance":
            return self._provenance()
        if table == "labels":
            return self._labels()
        writers = [r for r in self.records.values() if table in r.outputs and not self.is_outdated(r)]
        rows = schema.stack(table, [read_rows(self._paths[record.part], table) for record in writers])
        if table == "sessions":
            return self._with_duration(rows)
        return self._with_all_speakers(rows) if table == "participants" else rows

    def _with_duration(self, sessions: pa.Table) -> pa.Table:
        if not sessions["duration"].null_count:
            return sessions
        ends = [pc.max(self.rows(table)["end"]).as_py() for table in ("utterances", "events")]
        ends += [row["offset"] + row["use_to"] * (1 + row["drift"]) for row in self.rows("media").to_pylist()]
        duration = max((max(end, 0.0) for end in ends if end is not None), default=None)
        return _replaced(sessions, "duration", [duration] * len(sessions))

    def _with_all_speakers(self, declared: pa.Table) -> pa.Table:
        others = set(self.rows("utterances")["speaker"].to_pylist()) - set(declared["speaker"].to_pylist())
        added = [{"session_id": self.session_id, "speaker": speaker, "player": True} for speaker in sorted(others)]
        return schema.stack("participants", [declared, _from_dicts("participants", added)])

    def _labels(self) -> pa.Table:
        writers = [record for record in self.records.values() if "labels" in record.outputs]
        pieces, finished = [], []
        for record in writers:
            rows = read_rows(self._paths[record.part], "labels")
            if self.is_outdated(record):
                rows = rows.filter(pc.is_in(rows["utterance_id"], self.rows("utterances")["utterance_id"]))
                rows = _replaced(rows, "status", pc.replace_substring(rows["status"], "ok", "stale"))
            pieces.append(rows)
            finished += [record.finished] * len(rows)
        labels = schema.stack("labels", pieces)
        return _replaced(labels, "preferred", _preferred(labels, finished))

    def _provenance(self) -> pa.Table:
        rows = [
            {
                "session_id": record.session_id,
                "part": record.part,
                "stage": record.recipe.stage,
                "inputs": json.dumps({"files": record.recipe.files, "tables": record.recipe.tables}, sort_keys=True),
                "settings": json.dumps(record.recipe.settings, sort_keys=True),
                "model": record.model,
                "versions": json.dumps(record.versions, sort_keys=True),
                "notes": record.notes,
            }
            for record in self.records.values()
        ]
        return _from_dicts("provenance", rows)


def _preferred(labels: pa.Table, finished: list[float]) -> list[bool]:
    """A usable answer comes first, then the kind of annotator, then the latest."""
    columns = labels.select(["utterance_id", "scheme", "layer", "annotator", "status"]).to_pydict()
    questions = list(zip(columns["utterance_id"], columns["scheme"], columns["layer"], strict=True))
    annotators = columns["annotator"]
    rank = {annotator: ANNOTATOR_ORDER.index(annotator.partition(":")[0]) for annotator in set(annotators)}
    best: dict[tuple[str, str, str], tuple[bool, int, float, str]] = {}
    for question, annotator, status, time in zip(questions, annotators, columns["status"], finished, strict=True):
        claim = (status != "ok", rank[annotator], -time, annotator)
        best[question] = min(claim, best.get(question, claim))
    return [best[question][-1] == annotator for question, annotator in zip(questions, annotators, strict=True)]


def _replaced(rows: pa.Table, name: str, values: list | pa.ChunkedArray) -> pa.Table:
    column = pa.array(values, rows[name].type) if isinstance(values, list) else values
    return rows.set_column(rows.column_names.index(name), name, column)


def _from_dicts(table: str, rows: list[dict]) -> pa.Table:
    return pa.Table.from_pylist(rows, schema.arrow_schema(table))
