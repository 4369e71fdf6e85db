"""Changing a corpus: commits under ``work/``, then publishing."""

import json
import os
import shutil
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

from corpus_tools._version import __version__
from corpus_tools.errors import CorpusToolsError
from corpus_tools.files import replacing
from corpus_tools.store import schema
from corpus_tools.store.commit import Recipe, Record, fingerprint_rows, write_commit
from corpus_tools.store.folder import FORMAT_VERSION, CorpusFolder
from corpus_tools.store.ids import safe_name
from corpus_tools.store.publish import publish
from corpus_tools.store.session import DERIVED_FROM, FOLLOW_UTTERANCES


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator["Writer"]:
    """Create or open a corpus as its only writer. What was committed is published at the end, even after an error."""
    folder = CorpusFolder(Path(path))
    folder.check_writable()
    writer = Writer(folder)
    if not folder.manifest_file.exists():
        with replacing(folder.manifest_file) as draft:
            draft.write_text(json.dumps({"format_version": FORMAT_VERSION}), encoding="utf-8")
    folder.pending_folder.mkdir(parents=True, exist_ok=True)
    holder = folder.work / "lock.holder"
    try:
        lock = filelock.FileLock(folder.work / "lock").acquire(timeout=1)
    except filelock.Timeout:
        who = holder.read_text(encoding="utf-8") if holder.exists() else "another process"
        raise CorpusToolsError(f"This corpus is being written by {who}.", "Wait for it to finish.", path) from None
    with lock:
        holder.write_text(f"process {os.getpid()} on {socket.gethostname()}", encoding="utf-8")
        shutil.rmtree(folder.scratch, ignore_errors=True)
        if not folder.table_file("sessions").exists():
            publish(folder)
        try:
            yield writer
        finally:
            holder.unlink(missing_ok=True)
            publish(folder)


class Writer:
    """Get one from ``writing``."""

    def __init__(self, folder: CorpusFolder) -> None:
        self.folder = folder

    def commit(
        self,
        session_id: str,
        part: str,
        recipe: Recipe,
        tables: Mapping[str, pd.DataFrame],
        *,
        model: str | None = None,
        versions: Mapping[str, str] | None = None,
        notes: Sequence[str] = (),
        failure: str = "",
    ) -> None:
        """Check ``tables`` and replace the session's ``part`` with them, by one rename.

        ``failure`` says why the result is incomplete. It is recorded first, so a crash cannot leave it looking whole.
        """
        if self.folder.has_withdrawn(session_id):
            raise CorpusToolsError(f"The dyad of '{session_id}' has withdrawn.", "Delete its files.", self.folder.path)
        if "labels" in tables:  # Which annotator is preferred is worked out on reading.
            tables = {**tables, "labels": tables["labels"].assign(preferred=False)}
        checked = {name: schema.conform(name, session_id, frame) for name, frame in tables.items()}
        outputs = {name: fingerprint_rows(rows) for name, rows in checked.items()}
        versions = {"corpus-tools": __version__, **(versions or {})}
        counts = {name: len(rows) for name, rows in checked.items()}
        record = Record(session_id, part, recipe, outputs, model, versions, list(notes), time.time(), counts)
        self._mark_pending(session_id, part, set(outputs))
        if failure:
            self.record_failure(session_id, part, recipe.stage, failure)
        with replacing(self._file(session_id, part, "commit"), self.folder.scratch) as draft:
            write_commit(draft, record, checked)
        if not failure:
            self.clear_failure(session_id, part)

    def withdraw(self, session_id: str, part: str) -> None:
        """Remove a result whose inputs are gone."""
        self._mark_pending(session_id, part, set())
        self._file(session_id, part, "commit").unlink(missing_ok=True)
        self.clear_failure(session_id, part)

    def remove_session(self, session_id: str) -> None:
        folder = self.folder.session_folder(session_id)
        for table in schema.TABLES:
            (self.folder.pending_folder / f"{folder.name}.{table}").touch()
        self.folder.scratch.mkdir(exist_ok=True)
        shutil.rmtree(folder.rename(self.folder.scratch / folder.name))

    def record_failure(self, session_id: str, part: str, stage: str, message: str) -> None:
        """Note that a stage failed. Its earlier result, if it has one, is kept."""
        failure = {"session_id": session_id, "part": part, "stage": stage, "message": message}
        self.write_text(self._file(session_id, part, "failed"), json.dumps(failure))

    def has_failed(self, session_id: str, part: str) -> bool:
        return self._file(session_id, part, "failed").exists()

    def clear_failure(self, session_id: str, part: str) -> None:
        self._file(session_id, part, "failed").unlink(missing_ok=True)

    def update_manifest(self, **values: Any) -> None:
        self.write_text(self.folder.manifest_file, json.dumps(self.folder.manifest() | values, indent=2) + "\n")

    def keep_codebook(self, scheme: str, text: str) -> None:
        """Keep the codebook that a scheme's labels came from."""
        self.write_text(self.folder.path / "codebooks" / f"{scheme}.toml", text)

    def write_analysis(self, name: str, frame: pd.DataFrame) -> None:
        with replacing(self.folder.path / "analysis" / f"{name}.parquet", self.folder.scratch) as draft:
            frame.to_parquet(draft, index=False)

    def write_text(self, path: Path, text: str) -> None:
        data = text.encode()
        if not (path.exists() and path.read_bytes() == data):
            with replacing(path, self.folder.scratch) as draft:
                draft.write_bytes(data)

    def publish(self) -> None:
        publish(self.folder)

    def _file(self, session_id: str, part: str, suffix: str) -> Path:
        return self.folder.session_folder(session_id) / f"{safe_name(part)}.{suffix}"

    def _mark_pending(self, session_id: str, part: str, tables: set[str]) -> None:
        """Mark every table whose rows may change. This comes before the commit, so a crash cannot hide one."""
        session = self.folder.session(session_id)
        changed = tables | set(session.records[part].outputs if part in session.records else ())
        if session.entries and changed & {"utterances", "media"}:
            changed |= {"utterances", *FOLLOW_UTTERANCES}
        changed |= {name for r in session.records.values() if changed & set(r.recipe.tables) for name in r.outputs}
        changed |= {name for name, sources in DERIVED_FROM.items() if changed & sources}
        for table in changed | {"provenance"}:
            (self.folder.pending_folder / f"{session.folder.name}.{table}").touch()
