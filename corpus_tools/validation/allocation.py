"""How many labels each stratum gets."""

import heapq

import numpy as np


def allocate(sizes: np.ndarray, size: int, drawn: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Share ``size`` more among strata of these ``sizes``, so that with those ``drawn`` they approach ``targets``.

    Only the targets' proportions matter. Each stratum gets one before any gets two, and none more than it has.

    >>> sizes = np.array([900, 100, 1])
    >>> allocate(sizes, 41, np.zeros(3, int), np.sqrt(sizes)).tolist()
    [30, 10, 1]
    """
    taken = drawn.copy()

    def claim(at: int) -> tuple[bool, float, int]:
        return bool(taken[at]), (taken[at] + 0.5) / targets[at], at

    waiting = sorted(claim(at) for at in range(len(sizes)) if taken[at] < sizes[at])
    for _ in range(min(size, (sizes - drawn).sum())):
        *_, at = heapq.heappop(waiting)
        taken[at] += 1
        if taken[at] < sizes[at]:
            heapq.heappush(waiting, claim(at))
    return taken - drawn
