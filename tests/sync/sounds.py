"""Synthetic sound that never repeats, and the same sound on another clock."""

import numpy as np
from scipy import ndimage

RATE = 8000


def bursts(seed, seconds=60, turn=None):
    """Noise in syllables. With ``turn`` 0 or 1, only in every other 3 s, so that two speakers take turns."""
    time = np.arange(seconds * RATE) / RATE
    sounding = 1 if turn is None else (time // 3 % 2 == turn) * (time % 3 < 2.5)
    random = np.random.default_rng(seed)
    stress = random.uniform(0.02, 0.2, seconds * 4).repeat(RATE // 4)
    return random.normal(size=len(time)) * stress * np.sin(2 * np.pi * 2 * time) ** 2 * sounding


def late(sound, seconds, gain=1.0):
    return gain * np.concatenate([np.zeros(round(seconds * RATE)), sound])[: len(sound)]


def recorded(sound, offset=0.0, drift=0.0, end=None):
    """What a recorder has that starts at ``offset``, with a little noise of its own."""
    seconds = ((end or len(sound) / RATE) - offset) / (1 + drift)
    places = offset * RATE + np.arange(int(seconds * RATE)) * (1 + drift)
    noise = np.random.default_rng(abs(hash((offset, sound.sum())))).normal(0, 1e-4, len(places))
    return ndimage.map_coordinates(sound, [places], order=1) + noise


BLUE, ORANGE = bursts(1, turn=0), bursts(2, turn=1)
