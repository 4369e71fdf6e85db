"""A measure's estimate and test, in words."""

import pandas as pd

from corpus_tools.analysis.comparisons import LEVEL, tested, verdict
from corpus_tools.analysis.result import Tables
from corpus_tools.analysis.wording import count


def stated(tables: Tables, measure: str, digits: int) -> str:
    """The estimate with its sign, then its interval and test in brackets."""
    test = tested(tables, measure)
    if pd.isna(test.p):
        return f"{test.estimate:+.{digits}f} ({verdict(test)})"
    interval = f"95% interval {test.low:.{digits}f} to {test.high:.{digits}f}"
    return f"{test.estimate:+.{digits}f} ({interval}; {count(test.dyads, 'dyad')}; {verdict(test)})"


def claim(tables: Tables, measure: str, sign: int, effect: str) -> str:
    """A sentence on whether the test shows ``effect``, which is a value of this ``sign``. Nothing, if untested."""
    test = tested(tables, measure)
    if pd.isna(test.p):
        return ""
    if test.p_corrected < LEVEL and sign * test.estimate > 0:
        return f" {effect.capitalize()}."
    return f" The data do not show that {effect}."
