"""Grouping phrases into voices. Distances are squared, between the points of ``timbre.describe``."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from sklearn.neighbors import NearestNeighbors

_SURELY_ONE, _LIKELY_TWO, _SURELY_TWO = 3.0, 4.7, 8.0
_LEAST_SPEECH, _LEAST_EXTRA_SPEECH = 2.0, 4.0  # Seconds.
_LARGE_SHARE = 0.2
_REPLAYED = 0.7
_VARIED, _PLENTY = 1.0, 40.0  # Seconds.
_SEPARATE = 0.9  # A graph has an eigenvalue near 1 for each of its parts.
_MOST_GROUPS, _MOST_LINKED = 8, 150
_STEADY = 1.5  # Seconds after which a phrase's point depends more on its manner than on its words.


@dataclass(frozen=True)
class _Phrases:
    points: np.ndarray
    seconds: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        return self.seconds / (self.seconds + _STEADY)

    @property
    def least(self) -> float:
        """The seconds of speech that make a voice."""
        return min(_LEAST_SPEECH, self.seconds.sum() / 8)

    def only(self, chosen: np.ndarray) -> Self:
        return type(self)(self.points[chosen], self.seconds[chosen])

    def split(self, count: int) -> np.ndarray:
        count = min(count, len(np.unique(self.points, axis=0)))
        return KMeans(count, n_init=20, random_state=0).fit_predict(self.points, sample_weight=self.weights)

    def centres(self, labels: np.ndarray) -> np.ndarray:
        members = np.eye(labels.max() + 1)[labels] * self.weights[:, None]
        return members.T @ self.points / members.sum(axis=0)[:, None]

    def distances(self, labels: np.ndarray) -> np.ndarray:
        """Between the groups' centres, less what chance gives. So it does not depend on the recording's length."""
        centres, sizes = self.centres(labels), np.bincount(labels, self.weights)
        noise = self.weights @ ((self.points - centres[labels]) ** 2).sum(axis=1) / max(len(labels) - len(centres), 1)
        apart = ((centres[:, None] - centres) ** 2).sum(axis=2) - noise * (1 / sizes[:, None] + 1 / sizes)
        return apart + np.diag(np.full(len(centres), np.inf))


def group(
    points: np.ndarray, seconds: np.ndarray, expected: int | None, links: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, bool]:
    """Each phrase's voice, and whether the voices are clearly distinct. A phrase of 0 ``seconds`` only follows.

    There are at least ``expected`` voices, and more where another is distinct. With none expected there are two,
    unless the halves are surely one voice. Two that are close are divided again by the ``links`` between
    phrases, as the means of one person's livelier and flatter phrases can differ more than those of two people.
    """
    if not seconds.any():
        return np.zeros(len(points), int), True
    seconds = _evidence(points, seconds)
    heard, wanted = _Phrases(points, seconds).only(seconds > 0), expected or 2
    most = int(np.clip(len(heard.points) // 5, wanted, max(_MOST_GROUPS, wanted)))
    tries = (_distinct(heard, start, wanted) for start in range(wanted, most + 1))
    fitted, labels = max(tries, key=lambda found: found[1].max())
    if labels.max() + 1 < wanted:
        fitted, labels = _forced(heard, wanted)
    sample, halves = _sample(seconds), None
    if labels.max() == 1 and fitted.distances(labels).min() < _SURELY_TWO:
        halves = _halves(links(sample), seconds[sample])
    if halves is not None:
        fitted, labels = _Phrases(points, seconds).only(sample), halves
    if expected is None and labels.max() == 1 and not _are_voices(fitted, labels):
        return np.zeros(len(points), int), True
    voices = pairwise_distances_argmin(points, fitted.centres(labels))
    if halves is not None:
        voices[sample] = labels
    return voices, bool(fitted.distances(labels).min() >= _LIKELY_TWO)


def _evidence(points: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The seconds with which each phrase helps to define a voice.

    A replayed sound is one phrase. Given plenty of longer phrases, short ones do not count: every "mhm" is alike, and
    they would add up to a voice.
    """
    heard = np.flatnonzero(seconds)
    copies = NearestNeighbors(radius=_REPLAYED**0.5).fit(points[heard]).radius_neighbors(points[heard], None, False)
    is_first = np.isin(np.arange(len(seconds)), heard[[same.min() for same in copies]])
    once, is_varied = np.where(is_first, seconds, 0), seconds >= _VARIED
    return np.where(is_varied, once, 0) if once[is_varied].sum() >= _PLENTY else once


def _sample(seconds: np.ndarray) -> np.ndarray:
    """All phrases, or in a long recording some of its longer half, spread over its length."""
    heard = np.flatnonzero(seconds)
    if len(heard) <= _MOST_LINKED:
        return heard
    longer = heard[seconds[heard] >= np.median(seconds[heard])]
    return np.sort(np.random.default_rng(0).permutation(longer)[:_MOST_LINKED])


def _halves(links: np.ndarray, seconds: np.ndarray) -> np.ndarray | None:
    """The normalised cut of Shi and Malik. None if the links fall into more parts, as where a sound is replayed."""
    roots = np.sqrt(links.sum(axis=1, keepdims=True))
    values, vectors = np.linalg.eigh(links / roots / roots.T)
    if (values > _SEPARATE).sum() > 2:
        return None
    return _Phrases(vectors[:, -2:-1] / roots, seconds).split(2)


def _distinct(heard: _Phrases, start: int, wanted: int) -> tuple[_Phrases, np.ndarray]:
    """Make ``start`` groups, join those that are alike, and leave out the small ones."""
    labels = heard.split(start)
    while (apart := heard.distances(labels)).min() < _LIKELY_TWO:
        kept, joined = np.unravel_index(apart.argmin(), apart.shape)
        labels = _renumbered(np.where(labels == joined, kept, labels))
    sizes = np.bincount(labels, heard.seconds)
    voices: list[int] = []
    for one in np.argsort(-sizes):
        if len(voices) < wanted:
            counts = not voices or sizes[one] >= heard.least
        else:
            stands_out = apart[one, voices].min() >= _SURELY_TWO or sizes[one] >= _LARGE_SHARE * sizes.sum()
            counts = stands_out and sizes[one] >= _LEAST_EXTRA_SPEECH
        voices += [one] * bool(counts)
    chosen = np.isin(labels, voices)
    return heard.only(chosen), _renumbered(labels[chosen])


def _forced(heard: _Phrases, count: int) -> tuple[_Phrases, np.ndarray]:
    """The best split into ``count``. A few odd phrases are one of its voices only if the rest are surely one."""
    labels = heard.split(count)
    usual = np.bincount(labels, heard.seconds)[labels] >= heard.least
    if count <= usual.sum() < len(usual):
        rest, again = _forced(heard.only(usual), count)
        if _are_voices(rest, again):
            return rest, again
    return heard, labels


def _are_voices(phrases: _Phrases, labels: np.ndarray) -> bool:
    smallest = np.bincount(labels, phrases.seconds).min()
    return bool(phrases.distances(labels).min() >= _SURELY_ONE and smallest >= phrases.least)


def _renumbered(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]
