"""Synthetic points: each voice is a cloud about its own centre."""

import numpy as np
import pytest

from corpus_tools.speech.diarisation import grouping


def group(points, seconds, expected):
    """Phrases have the more links the closer they are."""
    links = np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / 2) * (1 - np.eye(len(points))) + 1e-9
    return grouping.group(points, seconds, expected, lambda some: links[np.ix_(some, some)])


def clouds(sizes, apart):
    """Phrases of 1.5 s, from voices whose squared distance is ``apart``."""
    truth = np.repeat(range(len(sizes)), sizes)
    noise = np.random.default_rng(0).normal(size=(len(truth), 45)) * 0.25
    return np.eye(45)[truth] * np.sqrt(apart / 2) + noise, np.full(len(truth), 1.5), truth


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [([20, 20], None), ([20, 20], 2), ([60, 4], 2), ([200, 150, 5], None), ([200, 150, 5], 2), ([9, 9, 9, 9], 4)],
)
def test_distinct_voices_are_found_whatever_the_count_says(sizes, expected):
    points, seconds, truth = clouds(sizes, 12)
    voices, distinct = group(points, seconds, expected)
    assert distinct
    assert len(set(voices)) == len(set(zip(voices, truth, strict=True))) == len(sizes)


def test_two_speakers_never_yield_one():
    points, seconds, _ = clouds([60], 0)
    assert len(set(group(points, seconds, None)[0])) == 1
    voices, distinct = group(points, seconds, 2)
    assert (len(set(voices)), distinct) == (2, False)


def test_alike_voices_are_taken_as_two_and_flagged():
    points, seconds, truth = clouds([40, 40], 3.8)
    voices, distinct = group(points, seconds, None)
    assert (len(set(zip(voices, truth, strict=True))), len(set(voices)), distinct) == (2, 2, False)


def test_close_voices_are_divided_by_their_links():
    points, seconds, _ = clouds([10, 10], 5)
    truth = np.arange(20) % 2
    voices, distinct = grouping.group(points, seconds, 2, lambda some: 1 + 9.0 * (truth[some, None] == truth[some]))
    assert (len(set(voices)), len(set(zip(voices, truth, strict=True))), distinct) == (2, 2, False)


def test_links_between_replayed_sounds_do_not_decide():
    points, seconds, truth = clouds([100, 100], 6)
    line = np.arange(200) % 10
    voices, _ = grouping.group(points, seconds, 2, lambda some: 1.0 * (line[some, None] == line[some]))
    assert len(set(voices)) == len(set(zip(voices, truth, strict=True))) == 2


def test_many_backchannels_are_no_voice_of_their_own():
    points, seconds, truth = clouds([40, 40, 60], 12)
    voices, _ = group(points, np.where(truth == 2, 0.4, seconds), None)
    assert len(set(voices)) == len(set(zip(voices[:80], truth[:80], strict=True))) == 2


def test_one_odd_sound_does_not_take_a_speakers_place():
    points, seconds, truth = clouds([15, 15], 6)
    voices, _ = group(np.vstack([points, np.full(45, 3)]), np.append(seconds, 0.6), 2)
    assert len(set(voices)) == len(set(zip(voices[:-1], truth, strict=True))) == 2


@pytest.mark.parametrize("seconds", [[1.0], [1.0, 1.0], [0.0, 0.0]])
def test_too_little_to_divide_is_one_voice(seconds):
    assert not group(np.zeros((len(seconds), 45)), np.array(seconds), 2)[0].any()
