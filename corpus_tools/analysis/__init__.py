"""The measures, their charts and the report."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from corpus_tools.analysis.result import Section
    from corpus_tools.store.corpus import Corpus


def sections(corpus: "Corpus") -> "list[Section]":
    """Each analysis that has been run, ready to show, from its stored tables. Nothing is measured again."""
    from corpus_tools.analysis.stored import stored_sections  # The settings import this package, and must stay light.

    return stored_sections(corpus)
