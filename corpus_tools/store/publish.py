"""Publishing: the commits as Parquet files that need nothing of ours to read."""

import json
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from corpus_tools.files import replacing
from corpus_tools.store import journal, schema
from corpus_tools.store.codebooks import kept_fingerprints
from corpus_tools.store.folder import CorpusFolder
from corpus_tools.store.session import StoredSession

_ROW_GROUP = 100_000


def publish(folder: CorpusFolder) -> None:
    """Rewrite each table that is missing or behind. A table is one file, so one rename replaces all of it."""
    edits = journal.sizes(folder.edits)  # Taken first, so that an edit made meanwhile stays pending.
    codebooks = kept_fingerprints(folder.path)
    pending = folder.pending()
    behind = [table for table in schema.TABLES if table in pending or not folder.table_file(table).exists()]
    sessions = folder.sessions() if behind else []
    for table in behind:
        with replacing(folder.table_file(table), folder.scratch) as draft:
            _write_table(draft, table, sessions)
    # Only now: while any table is behind, Corpus reads these sessions from their commits.
    if pending and (edits or folder.published_edits.exists()):
        with replacing(folder.published_edits, folder.scratch) as draft:
            draft.write_text(json.dumps(edits), encoding="utf-8")
    if "labels" in pending:
        with replacing(folder.published_codebooks, folder.scratch) as draft:
            draft.write_text(json.dumps(codebooks), encoding="utf-8")
    for table, folders in pending.items():
        for session_folder in folders:
            (folder.pending_folder / f"{session_folder.name}.{table}").unlink(missing_ok=True)


def _write_table(path: Path, table: str, sessions: list[StoredSession]) -> None:
    """The file's schema is known only after the last session, so row groups wait on disk, not in memory."""
    with tempfile.TemporaryDirectory(dir=path.parent) as waiting:
        groups: dict[Path, pa.Schema] = {}
        pieces: list[pa.Table] = []
        size = 0
        for session in sessions:
            pieces.append(session.rows(table))
            size += len(pieces[-1])
            if size >= _ROW_GROUP:
                file, rows = Path(waiting) / str(len(groups)), schema.stack(table, pieces)
                pq.write_table(rows, file)
                groups[file], pieces, size = rows.schema, [], 0
        common = schema.common_schema(table, [*groups.values(), *(piece.schema for piece in pieces)])
        with pq.ParquetWriter(path, common, compression="zstd") as writer:
            for file in groups:
                writer.write_table(schema.widen(pq.ParquetFile(file).read(), common))
            if size:
                writer.write_table(pa.concat_tables(schema.widen(piece, common) for piece in pieces))
