"""Replies kept on disk, so that none is paid for twice."""

import json
from pathlib import Path
from typing import Any

from corpus_tools.files import replacing
from corpus_tools.store.ids import digest


class ReplyCache:
    """A file for each request, written whole as soon as its reply arrives. The request itself is not stored."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, request: dict[str, Any]) -> dict[str, Any] | None:
        try:
            return json.loads(self._file(request).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def put(self, request: dict[str, Any], reply: dict[str, Any]) -> None:
        with replacing(self._file(request)) as draft:
            draft.write_text(json.dumps(reply), encoding="utf-8")

    def _file(self, request: dict[str, Any]) -> Path:
        key = digest(request)
        return self._folder / key[:2] / f"{key}.json"
