"""Per-tick flags as intervals."""

import numpy as np
import pandas as pd

GAP = 1.5
"""A step between ticks that is longer than this many usual steps is a gap."""


def steps_between(times: pd.Series, by: pd.Series | None = None) -> pd.Series:
    """The step that leads to each distinct time. ``by`` tells apart those who may each have a clock of their own."""
    ticks = pd.DataFrame({"by": 0 if by is None else by, "time": times}).drop_duplicates().sort_values("time")
    return ticks.groupby("by", dropna=False)["time"].diff().dropna()


def intervals(keys: pd.DataFrame, times: pd.Series, true: pd.Series, max_gap: float) -> pd.DataFrame:
    """For each key, the first and last tick of each run of true ticks. A false tick or a gap ends a run.

    >>> times, true = pd.Series([0, 1, 2, 3, 9, 10]), pd.Series([True, True, False, True, True, True])
    >>> intervals(pd.DataFrame({"target": ["cube"] * 6}), times, true, 1.5).to_numpy().tolist()
    [['cube', 0, 1], ['cube', 3, 3], ['cube', 9, 10]]
    """
    groups = keys.groupby(list(keys), dropna=False, sort=False).ngroup().to_numpy()
    order = np.lexsort((times.to_numpy(), groups))
    group, time, on = groups[order], times.to_numpy()[order], true.to_numpy(bool)[order]
    joined = on[1:] & on[:-1] & (group[1:] == group[:-1]) & (np.diff(time) <= max_gap + 1e-9)
    first, last = on.copy(), on.copy()
    first[1:] &= ~joined
    last[:-1] &= ~joined
    return keys.iloc[order[first]].assign(start=time[first], end=time[last])


def unbroken(ticks: pd.DataFrame, max_gap: float) -> pd.DataFrame:
    """From rows of ``speaker`` and ``time``, each speaker's stretches without a gap.

    >>> unbroken(pd.DataFrame({"speaker": "blue", "time": [0, 1, 1, 9]}), 1.5).to_numpy().tolist()
    [['blue', 0, 1], ['blue', 9, 9]]
    """
    ticks = ticks.dropna().drop_duplicates()
    return intervals(ticks[["speaker"]], ticks["time"], pd.Series(True, ticks.index), max_gap)
