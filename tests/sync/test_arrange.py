"""Links written by hand. In each, a sound at time t in the first file is at lag + t in the second."""

import pytest

from corpus_tools.sync.arrange import arrange
from corpus_tools.sync.link import Link
from corpus_tools.sync.tree import Recording


def track(owner, given=None, name=None):
    return Recording(name or f"{owner}.wav", 0, 100, owner, True, given)


def screen(owner, given=None):
    return Recording(f"{owner}.mp4", 0, 100, owner, False, given)


def link(outward, inward=None, drift=0.0, balance=0.0):
    return Link(outward, outward if inward is None else inward, drift, 0.001, 40, 50, balance, inward is not None)


def column(arranged, name):
    return {one.name: getattr(position, name) for one, position in arranged.positions.items()}


BLUE, ORANGE = track("blue"), track("orange")


def test_the_clock_starts_with_the_earliest_track_and_not_with_an_earlier_screen():
    view = screen("blue")
    arranged = arrange([view, BLUE, ORANGE], {(BLUE, ORANGE): link(5.01, 4.99, 50e-6), (BLUE, view): link(8)})
    assert column(arranged, "offset") == pytest.approx({"orange.wav": 0, "blue.wav": 5, "blue.mp4": -3}, abs=0.001)
    assert column(arranged, "drift") == {"orange.wav": 0, "blue.wav": 50e-6, "blue.mp4": 50e-6}
    assert column(arranged, "offset_method") == {"orange.wav": "reference", "blue.wav": "sound", "blue.mp4": "sound"}
    assert column(arranged, "offset_error") == {"orange.wav": None, "blue.wav": 0.001, "blue.mp4": 0.002}


def test_a_given_offset_anchors_the_clock():
    view = screen("blue", 10)
    assert column(arrange([view, BLUE], {(BLUE, view): link(8)}), "offset") == {"blue.mp4": 10, "blue.wav": 18}


@pytest.mark.parametrize(("given", "disputed", "drift"), [(5.01, False, 50e-6), (5.5, True, 50e-6), (50, True, 0)])
def test_a_given_offset_stands_against_the_sound(given, disputed, drift):
    first, second = track("blue", 0), track("orange", given)
    arranged = arrange([first, second], {(second, first): link(5, drift=50e-6)})
    position = arranged.positions[second]
    assert (position.offset, position.offset_method, position.drift) == (given, "given", drift)
    assert position.offset_error == pytest.approx(given - 5 + 0.001)
    assert arranged.disputed == ({second: 5} if disputed else {})


def test_a_round_trip_through_both_screens_puts_the_clock_midway():
    """Orange's files start 5 s after blue's, and a voice takes 0.2 s each way."""
    blues, oranges = screen("blue"), screen("orange")
    links = {
        (BLUE, blues): link(0),
        (ORANGE, oranges): link(0),
        (BLUE, oranges): link(-4.8),
        (ORANGE, blues): link(5.2),
    }
    arranged = arrange([BLUE, ORANGE, blues, oranges], links)
    assert column(arranged, "offset") == {"blue.wav": 0, "orange.wav": 5, "blue.mp4": 0, "orange.mp4": 5}
    assert column(arranged, "delay") == {"blue.wav": 0.2, "orange.wav": 0.2, "blue.mp4": None, "orange.mp4": None}
    assert set(column(arranged, "ear").values()) == {"midway"}


def test_one_direction_gives_the_listeners_ear_and_no_delay():
    blues = screen("blue")
    arranged = arrange([BLUE, ORANGE, blues], {(BLUE, blues): link(0), (blues, ORANGE): link(-5.2)})
    position = arranged.positions[ORANGE]
    assert (position.offset, position.ear, position.delay) == (5.2, "blue", None)


def test_given_offsets_show_the_delay_each_way():
    first, second = track("blue", 0), track("orange", 5)
    arranged = arrange([first, second], {(first, second): link(-4.9, -5.3)}, remote=True)
    assert column(arranged, "delay") == {"blue.wav": 0.1, "orange.wav": 0.3}
    assert (arranged.disputed, arranged.positions[second].ear) == ({}, None)


@pytest.mark.parametrize(("lag", "remote", "delay"), [(-4.8, True, 0.2), (-4.8, False, None), (-5.2, True, None)])
def test_in_remote_play_a_voice_may_arrive_late_but_not_early(lag, remote, delay):
    first, second = track("blue", 0), track("orange", 5)
    arranged = arrange([first, second], {(first, second): link(lag, balance=20)}, remote)
    assert arranged.positions[first].delay == delay
    assert bool(arranged.disputed) == (delay is None)


def test_an_unused_mix_joins_tracks_and_is_the_ear():
    mix = Recording("mixed.wav", 0, 100)
    arranged = arrange([BLUE, ORANGE], {(BLUE, mix): link(1), (ORANGE, mix): link(3)})
    assert column(arranged, "offset") == {"blue.wav": 0, "orange.wav": 2}
    assert set(column(arranged, "ear").values()) == {"mixed.wav"}


def test_speakers_joined_only_by_their_screens_are_timed_by_the_game():
    blues, oranges = screen("blue"), screen("orange")
    links = {(BLUE, blues): link(0), (ORANGE, oranges): link(0), (oranges, blues): link(5)}
    position = arrange([BLUE, ORANGE, blues, oranges], links).positions[ORANGE]
    assert (position.offset, position.ear, position.delay) == (5, "game", None)


def test_links_that_contradict_each_other_raise_the_error():
    view = screen("blue")
    links = {(BLUE, view): link(0), (BLUE, ORANGE): link(0.01, -0.01), (ORANGE, view): link(30)}
    arranged = arrange([BLUE, ORANGE, view], links)
    assert [round(off) for *_, off in arranged.contradictions] == [30]
    assert arranged.positions[ORANGE].offset_error > 29


def test_what_shares_no_sound_has_no_position():
    arranged = arrange([BLUE, ORANGE], {})
    assert (arranged.groups, arranged.positions) == ([[BLUE], [ORANGE]], {})
