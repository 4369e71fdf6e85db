"""Reading users' text files, and writing files whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bs4.dammit import UnicodeDammit

from corpus_tools.errors import CorpusToolsError

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def is_clutter(path: Path) -> bool:
    """Whether an operating system or an editor left this file, not the user."""
    return path.name.startswith((".", "~$")) or path.name.lower() in _CLUTTER


def read_text(path: Path) -> str:
    """A file in UTF-8, in UTF-16 with a byte-order mark, or in Windows-1252. Line endings are kept."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise CorpusToolsError(
            f"The file cannot be read ({error.strerror}).", "Check its name and permissions.", path
        ) from error
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or "" if data else ""


@contextmanager
def replacing(target: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a path to write, then rename it over ``target``. ``scratch`` is a folder on the same file system."""
    folder = scratch or target.parent
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".{uuid.uuid4().hex}{target.suffix}"
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
