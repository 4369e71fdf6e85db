"""What an analysis is, what it computes, and how that is shown.

An analysis has two halves. ``compute`` reads the corpus and gives tables, which are stored. ``present`` gives
findings and charts from those tables alone, so that the report and the viewer show the same and measure nothing.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Literal

import pandas as pd

from corpus_tools.analysis.inputs import Inputs
from corpus_tools.analysis.settings import AnalyzeSettings

if TYPE_CHECKING:
    import altair as alt

Tables = Mapping[str, pd.DataFrame]
"""By name: each is ``analysis/<name>.parquet``."""

Colours = Mapping[str, str]
"""Each speaker's colour."""


class NotApplicable(Exception):
    """Raised by ``compute`` when the corpus lacks what it needs. The message says what, and what to do."""


@dataclass(frozen=True)
class Result:
    """``notes`` say whose labels were used and what was left out; ``gaps`` what could not be computed, and why."""

    tables: Tables
    notes: Sequence[str] = ()
    gaps: Sequence[str] = ()


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    chart: "alt.TopLevelMixin"


@dataclass(frozen=True)
class Listing:
    """A short table for reading, with its headings and numbers already in words."""

    title: str
    caption: str
    rows: pd.DataFrame


@dataclass(frozen=True)
class Example:
    """Utterances to quote, in order. ``remarks`` has a few words to set beside some of them, by id."""

    title: str
    utterance_ids: Sequence[str]
    remarks: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Display:
    """All text is plain, and may hold the users' own: escape it before it goes into HTML or Markdown."""

    findings: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    listings: Sequence[Listing] = ()
    examples: Sequence[Example] = ()

    @classmethod
    def of(cls, parts: Sequence["Display"]) -> "Display":
        """Several as one."""
        return cls(*([item for part in parts for item in getattr(part, kind.name)] for kind in fields(cls)))


@dataclass(frozen=True)
class Analysis:
    """A module in ``measures`` registers one by naming it ``ANALYSIS``."""

    name: str
    title: str
    definition: str
    compute: Callable[[Inputs, AnalyzeSettings], Result]
    present: Callable[[Tables, Colours], Display]
    place: int
    """Analyses are shown in this order, lowest first."""
    revision: int = 1
    """Raised when ``compute`` gives different results."""


@dataclass(frozen=True)
class Section:
    """One analysis, ready to show. Without a result, ``display`` and ``tables`` are empty and ``gaps`` says why.

    ``outdated`` means that the corpus has changed since the analysis was run.
    """

    name: str
    title: str
    definition: str
    state: Literal["done", "not_applicable", "failed"]
    outdated: bool
    display: Display
    tables: Tables
    notes: Sequence[str]
    gaps: Sequence[str]
