"""Where the folders that ship with the package are, in a checkout or in a wheel."""

from pathlib import Path
from typing import Literal

import platformdirs

_PACKAGE = Path(__file__).resolve().parent


def bundled(folder: Literal["annotations", "examples", "pipelines", "schemas", "viewer"]) -> Path:
    """A top-level folder of the project. A checkout comes first, as an editable install holds stale copies."""
    in_checkout = (_PACKAGE.parent / "pyproject.toml").is_file() and not (_PACKAGE / "_bundled").is_dir()
    return (_PACKAGE.parent if in_checkout else _PACKAGE / "_bundled") / folder


def user_cache() -> Path:
    """The folder for converted models and other things that belong to no corpus."""
    return platformdirs.user_cache_path("corpus-tools")
