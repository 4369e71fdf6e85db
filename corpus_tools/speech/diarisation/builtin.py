"""The diariser that needs no token and no download."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpus_tools.speech.activity import Voice
from corpus_tools.speech.diarisation import timbre
from corpus_tools.speech.diarisation.grouping import group
from corpus_tools.speech.diarisation.overlap import OverlapDetector, seconds_within
from corpus_tools.speech.timing import Word


@dataclass(frozen=True)
class Diarised:
    """A voice's number for each word, and the (start, end) of each overlap."""

    voices: np.ndarray
    overlaps: np.ndarray
    distinct: bool = True


class Builtin:
    name, revision = "built-in diariser", "1"

    def __init__(self, where: str) -> None:
        self._detector = OverlapDetector(where)

    def diarise(self, mix: Voice, words: Sequence[Word], expected: int | None) -> Diarised:
        return by_timbre(mix, words, expected, self._detector.find(mix))


def by_timbre(mix: Voice, words: Sequence[Word], expected: int | None, overlaps: np.ndarray) -> Diarised:
    """Overlap and sound without words are given to a voice, but do not help to define one."""
    phrases = timbre.phrases(words)
    spans = [(phrase[0].start, phrase[-1].end) for phrase in phrases]
    points, seconds = timbre.describe(mix.track, spans)
    starts, ends = np.array(spans).T
    alone = np.maximum(1 - seconds_within(overlaps, starts, ends) / np.maximum(ends - starts, 1e-3), 0.1)
    seconds *= alone * [bool(phrase[0].text) for phrase in phrases]
    voices, distinct = group(points, seconds, expected, lambda some: timbre.links(mix.track, [spans[i] for i in some]))
    return Diarised(voices.repeat([len(phrase) for phrase in phrases]), overlaps, distinct)
