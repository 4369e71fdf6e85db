"""Giving words their times. No word reaches outside the piece of speech that it is in, and none has no length."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpus_tools.speech import ctc
from corpus_tools.speech.aligner import STEP
from corpus_tools.speech.spectrum import FRAME
from corpus_tools.speech.windows import Window

_SHORTEST = 0.02
_LONGEST_GUESS = 1.5
_LEAD, _TAIL = 0.04, 0.04  # The aligner marks the middle of a letter, not its edges.
_TOUCHING = 0.1


@dataclass(frozen=True)
class Word:
    """A word on the session clock. With empty ``text``, speech that was not transcribed."""

    text: str
    start: float
    end: float
    confidence: float | None = None
    """The aligner's score, or None where the time is an estimate."""


def measured(
    window: Window, words: Sequence[str], emissions: np.ndarray, alphabet: ctc.Alphabet
) -> list[list[Word]] | None:
    """The words of each piece, timed against the aligner's ``emissions``. None if they are too many to fit."""
    edges = window.edges
    joints = (edges[1:-1] / STEP).astype(int).clip(max=len(emissions) - 1)
    placed = ctc.align(emissions, words, alphabet, joints.tolist()) if words else []
    if placed is None:
        return None
    spans = [(place.first * STEP - _LEAD, place.last * STEP + _TAIL) for place in placed]
    return _by_piece(window, words, spans, [place.score for place in placed])


def estimated(window: Window, words: Sequence[str], spans: Sequence[tuple[float, float]] | None) -> list[list[Word]]:
    """The words of each piece, at rough ``spans`` in the window, or without those spread by their lengths."""
    if spans is None:
        edges = np.cumsum([0, *(len(word) + 2 for word in words)])
        edges = edges * window.edges[-1] / max(edges[-1], 1)
        return _by_piece(window, words, list(zip(edges[:-1], edges[1:], strict=True)), [None] * len(words))
    spans = [(max(start, end - _LONGEST_GUESS), end) for start, end in spans]
    return _by_piece(window, words, spans, [None] * len(words))


def _by_piece(
    window: Window, words: Sequence[str], spans: Sequence[tuple[float, float]], scores: Sequence[float | None]
) -> list[list[Word]]:
    edges, times = window.edges, np.array(spans, float).reshape(-1, 2)
    homes = np.maximum.accumulate(np.searchsorted(edges[1:-1], times.mean(axis=1)))
    pieces = []
    for piece, (first, last) in enumerate(window.pieces):
        members = np.flatnonzero(homes == piece)
        inside = _tidy(times[members] - edges[piece], (last - first) * FRAME)
        inside += window.voice.track.origin + first * FRAME
        pieces.append([Word(words[i], *span, scores[i]) for i, span in zip(members, inside.tolist(), strict=True)])
    return pieces


def _tidy(times: np.ndarray, length: float) -> np.ndarray:
    """Spans in order within 0 to ``length``: neighbours that nearly touch share a boundary, and each has a length."""
    touching = np.flatnonzero(times[1:, 0] - times[:-1, 1] < _TOUCHING)
    times[touching, 1] = times[touching + 1, 0]
    room = np.arange(1, times.size + 1) // 2 * min(_SHORTEST, length / max(len(times), 1))
    slack = np.maximum.accumulate(times.ravel() - room).clip(0, length - room.max(initial=0))
    return (slack + room).reshape(-1, 2)
