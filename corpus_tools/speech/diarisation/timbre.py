"""Cutting a mix's words into phrases that one person says, and describing the voice in each by its mean cepstrum."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.fft import dct, rfft
from sklearn.preprocessing import normalize

from corpus_tools.speech.timing import Word
from corpus_tools.speech.tracks import RATE, Track

_PAUSE, _LONGEST = 0.25, 3.0
_SENTENCE_END = re.compile(r"""[.?!。？！؟।][\s"'”»)]*$""")
_WINDOW, _HOP = np.hanning(512), 256
_BANDS, _COEFFICIENTS, _BROAD_COEFFICIENTS = 64, 45, 20
_NEIGHBOURS = 5
_LONGEST_READ = 30.0


def phrases(words: Sequence[Word]) -> list[Sequence[Word]]:
    """Runs of words between pauses and sentences' ends, of at most 3 s.

    >>> said = [Word("Go", 0, 0.2), Word("left.", 0.2, 0.5), Word("No", 0.5, 0.7), Word("way", 1.2, 1.5)]
    >>> [[word.text for word in phrase] for phrase in phrases(said)]
    [['Go', 'left.'], ['No'], ['way']]
    """
    breaks = [
        index
        for index, (word, following) in enumerate(pairwise(words), 1)
        if following.start - word.end > _PAUSE or _SENTENCE_END.search(word.text) or not (word.text and following.text)
    ]
    return [part for a, b in pairwise([0, *breaks, len(words)]) if a < b for part in _shortened(words[a:b])]


def _shortened(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    if len(words) < 2 or words[-1].end - words[0].start <= _LONGEST:
        yield words
        return

    def clearness(at: int) -> float:
        pause = max(words[at].start - words[at - 1].end, 0) + 0.1 * words[at - 1].text.endswith(",")
        return (pause + 0.02) * at * (len(words) - at)

    at = max(range(1, len(words)), key=clearness)
    yield from _shortened(words[:at])
    yield from _shortened(words[at:])


def describe(track: Track, spans: Sequence[tuple[float, float]]) -> tuple[np.ndarray, np.ndarray]:
    """A point for each span, and the seconds of sound behind it.

    A cepstrum changes with each speech sound and with the voice. Within a phrase only the sounds change, so the
    points are scaled to make that spread the same in all directions. What then sets phrases apart is mostly the voice.
    """
    means, counts, scatter = [], [], np.zeros((_COEFFICIENTS, _COEFFICIENTS))
    for start, end in spans:
        cepstra = _cepstra(track, start, end)
        means.append(cepstra.mean(axis=0))
        counts.append(len(cepstra))
        scatter += (cepstra - means[-1]).T @ (cepstra - means[-1])
    return np.array(means) @ _whitening(scatter / sum(counts)), np.array(counts) * _HOP / RATE


def links(track: Track, spans: Sequence[tuple[float, float]]) -> np.ndarray:
    """For each two spans, how often a frame of one is among the nearest to a frame of the other.

    The nearest frame tends to be the same speech sound from the same person, whatever the rest of the phrase is like.
    """
    cepstra = [_cepstra(track, start, end)[:, :_BROAD_COEFFICIENTS] for start, end in spans]
    within = np.vstack([frames - frames.mean(axis=0) for frames in cepstra])
    points = np.vstack(cepstra) @ _whitening(within.T @ within / len(within))
    points = normalize(points - points.mean(axis=0)).astype(np.float32)
    owners = np.repeat(range(len(spans)), [len(frames) for frames in cepstra])
    counts = np.zeros((len(spans), len(spans)))
    for span in range(len(spans)):
        likeness = points[owners == span] @ points[owners != span].T
        nearest = np.argpartition(-likeness, min(_NEIGHBOURS, likeness.shape[1] - 1), axis=1)[:, :_NEIGHBOURS]
        counts[span] = np.bincount(owners[owners != span][nearest].ravel(), minlength=len(spans))
    return counts + counts.T


def _whitening(covariance: np.ndarray) -> np.ndarray:
    spread = np.sqrt(np.diag(covariance)) + 1e-6
    variances, axes = np.linalg.eigh(covariance / np.outer(spread, spread))
    return axes / np.sqrt(variances + 0.03) / spread[:, None]


def _cepstra(track: Track, start: float, end: float) -> np.ndarray:
    """Those of the frames within 25 dB of the loudest, each made equally loud: a raised voice is the same voice."""
    first, last = (round((time - track.origin) * RATE) for time in (start, min(end, start + _LONGEST_READ)))
    samples = track.read(first - _HOP, max(last, first) + _HOP)
    windows = np.lib.stride_tricks.sliding_window_view(samples, len(_WINDOW))[::_HOP]
    bands = np.abs(rfft(windows * _WINDOW)) ** 2 @ _mel_filters()
    bands = bands[bands.sum(axis=1) >= bands.sum(axis=1).max() / 300]
    shapes = bands / (bands.mean(axis=1, keepdims=True) + 1e-20)
    return dct(np.log(shapes + 1e-4), norm="ortho")[:, :_COEFFICIENTS]


@cache
def _mel_filters() -> np.ndarray:
    edges = np.geomspace(700 + 50, 700 + 7600, _BANDS + 2) - 700
    hertz = np.fft.rfftfreq(len(_WINDOW), 1 / RATE)
    return np.column_stack([np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(_BANDS)])
