"""A small network that corrects a layer's scores by what the utterances around seem to be."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

COMMON = 400
"""How many of the commonest features it sees. They come first in a vocabulary."""

_NEIGHBOURS = (-2, -1, 1, 2)
_REACH = 4.0
"""The standard deviation, in utterances, of the stretch over which a speaker's present role is averaged."""


@dataclass(frozen=True)
class Network:
    hidden: np.ndarray
    bias: np.ndarray
    output: np.ndarray

    def correction(self, inputs: np.ndarray) -> np.ndarray:
        return np.maximum(inputs @ self.hidden + self.bias, 0) @ self.output


def network_inputs(probabilities: np.ndarray, common: np.ndarray, speakers: Sequence[str]) -> np.ndarray:
    """For each utterance of one dialogue: its commonest features, and label probabilities.

    Those are its own, each neighbour's (the speaker's apart from the partner's), and the speaker's mean, both over
    the dialogue and nearby.
    """
    who = np.unique(speakers, return_inverse=True)[1]

    def neighbour(offset: int, own: bool) -> np.ndarray:
        wanted = np.arange(len(who)) + offset
        at = wanted.clip(0, len(who) - 1)
        return probabilities[at] * ((at == wanted) & ((who[at] == who) == own))[:, None]

    means = np.array([probabilities[who == speaker].mean(axis=0) for speaker in range(who.max() + 1)])
    nearby = sum(neighbour(offset, True) * np.exp(-0.5 * (offset / _REACH) ** 2) for offset in range(-8, 9))
    around = [neighbour(offset, own) for offset in _NEIGHBOURS for own in (True, False)]
    seen = np.sqrt(np.hstack([probabilities, *around, means[who], nearby / (2.5 * _REACH)]))
    return np.hstack([seen, common]).astype(np.float16)
