"""What has been done in a corpus, what is out of date, and what failed."""

import json

import pandas as pd

from corpus_tools.store.folder import CorpusFolder
from corpus_tools.store.ids import digest
from corpus_tools.store.session import StoredSession

_COLUMNS = ["session_id", "stage", "part", "state", "model", "message"]


def contents_fingerprint(folder: CorpusFolder, sessions: list[StoredSession]) -> str:
    """Changes whenever anything that an analysis reads or reports does."""
    results = [
        [record.session_id, record.part, record.outputs, record.recipe.settings, record.notes]
        for session in sessions
        for record in sorted(session.records.values(), key=lambda record: record.finished)
    ]
    return digest([results, folder.failures()])


def status(folder: CorpusFolder) -> pd.DataFrame:
    sessions = folder.sessions()
    rows: dict[tuple[str | None, str], tuple[str | None, ...]] = {}
    for session in sessions:
        for part, record in session.records.items():
            state = "outdated" if session.is_outdated(record) else "done"
            row = (record.session_id, record.recipe.stage, part, state, record.model, "\n".join(record.notes))
            rows[record.session_id, part] = row
    for failure in folder.failures():
        session_id, part = failure["session_id"], failure["part"]
        rows[session_id, part] = (session_id, failure["stage"], part, "failed", None, failure["message"])
    if folder.analysis_record.exists():
        contents = contents_fingerprint(folder, sessions)
        for name, result in json.loads(folder.analysis_record.read_bytes()).items():
            state = "done" if result["contents"] == contents else "outdated"
            state = "failed" if result["state"] == "failed" else state
            rows[None, name] = (None, "analyze", name, state, None, "\n".join(result["notes"]))
    frame = pd.DataFrame(list(rows.values()), columns=_COLUMNS, dtype=object)
    return frame.sort_values("session_id", kind="stable", ignore_index=True)
