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
"""By name: each is ``analysis/<name>.parquet``. ``present`` also gets the analysis's own rows of ``tests``."""

Colours = Mapping[str, str]
"""Each speaker's colour."""


class NotApplicable(Exception):
    """Raised by ``compute`` when the corpus lacks what it needs. The message says what, and what to do."""


@dataclass(frozen=True)
class Measure:
    """Something to average over dyads, and to compare between the groups of ``--by``. ``name`` gives its unit too.

    ``rows`` has ``dyad_id`` and ``value``, and ``session_id`` and ``speaker`` if a row belongs to one. A dyad's value
    is the mean of its rows, weighted by a column ``weight`` if there is one, or else their ``median``, in which an
    infinite value may stand for a censored one. With ``null``, the mean over dyads is tested against that.
    ``caution`` is a flag from ``cues``.
    """

    name: str
    rows: pd.DataFrame
    null: float | None = None
    median: bool = False
    caution: str | None = None


@dataclass(frozen=True)
class Test:
    """A test with dyads as its unit. ``p`` is uncorrected, and is withheld if there are too few ``dyads``."""

    name: str
    estimate: float
    p: float | None
    dyads: int
    method: str
    low: float | None = None
    high: float | None = None
    caution: str | None = None
    untested: str | None = None
    """Why there is no ``p``."""
    by: str | None = None
    contrast: str | None = None


@dataclass(frozen=True)
class Result:
    """``notes`` say whose labels were used and what was left out; ``gaps`` what could not be computed, and why.

    ``unvalidated`` names, in a few words each, the measures that were not checked against people's judgement.
    """

    tables: Tables
    notes: Sequence[str] = ()
    gaps: Sequence[str] = ()
    measures: Sequence[Measure] = ()
    tests: Sequence[Test] = ()
    unvalidated: Sequence[str] = ()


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
    headlines: Sequence[str] = ()
    """The findings that open the report. By default they are an analysis's first two."""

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
    unvalidated: Sequence[str] = ()
