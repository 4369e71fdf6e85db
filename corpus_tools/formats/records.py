"""JSON Lines and Parquet. A nested field becomes a column such as ``position.x``."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
import pyarrow.parquet as pq

from corpus_tools.errors import CorpusToolsError, Problem
from corpus_tools.files import read_text
from corpus_tools.formats.table import HEADER_WITHIN, Table, assemble

_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def read_json_lines(path: Path, header_only: bool = False) -> Table:
    whole = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    if not header_only and (regular := _regular(whole)) is not None:
        return _from_arrow(path, regular, "line")
    texts = whole.split("\n", HEADER_WITHIN)[:HEADER_WITHIN] if header_only else whole.split("\n")
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode
    columns: dict[str, list[str | None]] = {}
    lines: list[int] = []
    faults = []
    for line, text in enumerate(texts, 1):
        if not text.strip():
            continue
        try:
            record = decode(text)
        except json.JSONDecodeError:
            record = None
        if not isinstance(record, dict):
            remedy = "Put one whole {...} on each line, and check whether the file was cut off."
            faults.append(Problem("This is not a JSON object.", remedy, path, f"line {line}"))
            continue
        for name, value in _flat(record):
            cells = columns.setdefault(name, [])
            cells += [None] * (len(lines) - len(cells))
            cells.append(value)
        lines.append(line)
    if faults and not (header_only and lines):
        raise CorpusToolsError.of(faults[:20])
    padded = [pa.array(cells + [None] * (len(lines) - len(cells)), pa.string()) for cells in columns.values()]
    return assemble(path, list(columns), [column.fill_null("") for column in padded], lines)


def _regular(text: str) -> pa.Table | None:
    """The quick way, for a file with a record on every line and one type in each field."""
    try:
        rows = _flattened(pyarrow.json.read_json(pa.BufferReader(text.encode())))
    except pa.ArrowException:
        return None
    # Arrow would turn text that looks like a date into a time, and respell it.
    retyped = any("timestamp" in str(kind) for kind in rows.schema.types)
    return rows if len(rows) == text.rstrip().count("\n") + 1 and not retyped else None


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, str):
            yield prefix + name, value
        elif isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, _text(value)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, default=str)


def read_parquet(path: Path, header_only: bool = False) -> Table:
    try:
        rows = pq.read_schema(path).empty_table() if header_only else pq.read_table(path)
        index = [name for name in rows.column_names if name.startswith("__index_level_")]
        return _from_arrow(path, _flattened(rows.drop_columns(index)), "row")
    except (pa.ArrowException, OSError) as error:
        raise CorpusToolsError(
            f"This cannot be read as Parquet ({error}).", "Check whether the file was cut off.", path
        ) from error


def _flattened(rows: pa.Table) -> pa.Table:
    return _flattened(rows.flatten()) if any(map(pa.types.is_struct, rows.schema.types)) else rows


def _from_arrow(path: Path, rows: pa.Table, counted_in: str) -> Table:
    columns = [_as_text(column).fill_null("") for column in rows.columns]
    return assemble(path, rows.column_names, columns, range(1, len(rows) + 1), counted_in)


def _as_text(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if pa.types.is_nested(column.type):
        return pa.array(map(_text, column.to_pylist()), pa.string())
    if pa.types.is_duration(column.type):
        column = pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), _PER_SECOND[column.type.unit])
    return column.cast(pa.string())
