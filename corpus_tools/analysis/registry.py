"""Finding the analyses."""

import difflib
import pkgutil
from collections.abc import Iterable
from importlib import import_module

from corpus_tools.analysis import measures
from corpus_tools.analysis.result import Analysis
from corpus_tools.errors import CorpusToolsError


def analyses(names: Iterable[str] | None = None) -> list[Analysis]:
    """The named analyses, or all of them, in the order in which they are shown."""
    modules = [import_module(f"{measures.__name__}.{found.name}") for found in pkgutil.iter_modules(measures.__path__)]
    known = {each.name: each for each in sorted((module.ANALYSIS for module in modules), key=lambda each: each.place)}
    wanted = [names] if isinstance(names, str) else list(names or known)
    for name in wanted:
        if name not in known:
            guess = "".join(f"Did you mean '{close}'? " for close in difflib.get_close_matches(name, known, n=1))
            raise CorpusToolsError(f"There is no analysis called '{name}'.", f"{guess}There are: {', '.join(known)}.")
    return [analysis for name, analysis in known.items() if name in wanted]
