"""A pitch tracker after Boersma (1993): peaks of the autocorrelation, and the smoothest path through them."""

import numpy as np
from scipy.fft import irfft, rfft

from corpus_tools.speech.spectrum import HOP
from corpus_tools.speech.tracks import RATE

MARGIN = 2
"""Frames of sound that are needed on each side of those that are measured."""

_LOWEST, _HIGHEST = 65, 600
_WINDOW = np.hanning(3 * HOP + 2)[1:-1].astype(np.float32)  # Three periods of the lowest pitch.
_FFT = 4 * HOP
_LAGS = np.arange(RATE // _HIGHEST, RATE // _LOWEST + 1)
_CANDIDATES = 5
_VOICING, _SILENCE = 0.45, 0.03
_OCTAVE_COST, _JUMP_COST, _SWITCH_COST = 0.01, 0.22, 0.09


def track_pitch(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pitch in Hz, or NaN where there is no voicing, and the power of each frame inside the ``MARGIN``."""
    first = MARGIN * HOP - len(_WINDOW) // 2
    count = len(samples) // HOP - 2 * MARGIN
    windows = np.lib.stride_tricks.sliding_window_view(samples[first:], len(_WINDOW))[::HOP][:count]
    windows = (windows - windows.mean(axis=1, keepdims=True)) * _WINDOW
    power = (windows**2).sum(axis=1) / (_WINDOW**2).sum()
    hertz, strength = _peaks(_autocorrelation(windows) / _autocorrelation(_WINDOW[None]))
    loudness = np.sqrt(power / max(power.max(), 1e-20))
    unvoiced = _VOICING + np.maximum(0, 2 - loudness * (1 + _VOICING) / _SILENCE)
    hertz = np.column_stack([np.full(count, np.nan), hertz])
    return hertz[np.arange(count), _best_path(hertz, np.column_stack([unvoiced, strength]))], power


def _autocorrelation(windows: np.ndarray) -> np.ndarray:
    products = irfft(np.abs(rfft(windows, _FFT)) ** 2)[:, : _LAGS[-1] + 2]
    return products / np.maximum(products[:, :1], 1e-20)


def _peaks(correlation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's strongest peaks, placed between samples by a parabola. A tie goes to the higher pitch."""
    before, here, after = (correlation[:, _LAGS + step] for step in (-1, 0, 1))
    is_peak = (here > before) & (here >= after)
    shift = np.where(is_peak, (after - before) / np.maximum(4 * here - 2 * before - 2 * after, 1e-9), 0)
    hertz = RATE / (_LAGS + shift)
    height = here + (after - before) * shift / 4
    height = np.minimum(height, 1 / np.maximum(height, 1))  # Above 1 is an artefact of a change in loudness.
    strength = np.where(is_peak, height - _OCTAVE_COST * np.log2(_HIGHEST / hertz), -np.inf)
    best = np.argsort(-strength, axis=1)[:, :_CANDIDATES]
    return np.take_along_axis(hertz, best, axis=1), np.take_along_axis(strength, best, axis=1)


def _best_path(hertz: np.ndarray, strength: np.ndarray) -> list[int]:
    """Viterbi's path through each frame's candidates, of which the first is "unvoiced"."""
    octaves = np.log2(hertz)
    costs = np.nan_to_num(_JUMP_COST * np.abs(octaves[1:, :, None] - octaves[:-1, None, :]), nan=_SWITCH_COST)
    costs[:, 0, 0] = 0
    score, steps = strength[0], []
    for cost, gain in zip(costs, strength[1:], strict=True):
        options = score - cost
        steps.append(options.argmax(axis=1))
        score = options.max(axis=1) + gain
    path = [int(score.argmax())]
    for step in reversed(steps):
        path.append(step[path[-1]])
    return path[::-1]
