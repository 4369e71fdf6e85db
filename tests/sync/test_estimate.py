import tracemalloc

import numpy as np
import pytest
from scipy import signal

from corpus_tools.media.probe import probe
from corpus_tools.sync.estimate import estimate
from corpus_tools.sync.trace import read_trace, trace
from tests.sync.sounds import BLUE, ORANGE, RATE, bursts, late, recorded


def traced(sound):
    return trace([np.array_split(signal.resample_poly(sound, 1, 2), 7)], 0, len(sound) / RATE)


def link(moved, steady):
    """Its lag is the offset of ``moved`` on the clock of ``steady``."""
    return estimate(traced(moved), traced(steady))


@pytest.mark.parametrize(("offset", "drift"), [(120, 100e-6), (0.0137, -100e-6)])
def test_offset_and_drift_come_from_bleed_whatever_the_gain_and_polarity(offset, drift):
    a, b = bursts(1, 170, 0), bursts(2, 170, 1)
    found = link(-0.1 * recorded(b + late(a, 0.012, 0.05), offset, drift), recorded(a + late(b, 0.012, 0.05)))
    assert found.lag == pytest.approx(offset, abs=0.0005)
    assert found.drift == pytest.approx(drift, abs=3e-6)
    assert found.outward - found.inward == pytest.approx(0.024, abs=0.001)
    assert found.error < 0.001


def test_the_order_of_the_recordings_does_not_matter():
    a, b = recorded(BLUE, 5, 80e-6), recorded(BLUE + ORANGE)
    there, back = link(a, b), link(b, a)
    assert (there.lag, back.lag) == pytest.approx((5, -5), abs=0.001)
    assert (there.drift, back.drift) == pytest.approx((80e-6, -80e-6), abs=3e-6)


def test_two_recordings_of_a_call_give_the_round_trip():
    found = link(recorded(ORANGE + late(BLUE, 0.3), 4), recorded(BLUE + late(ORANGE, 0.1)))
    assert (found.inward, found.outward) == pytest.approx((3.7, 4.1), abs=0.001)


def test_an_echo_is_not_a_second_direction():
    found = link(recorded(BLUE, 4), recorded(BLUE + late(BLUE, 0.1, 0.9)))
    assert (found.inward, found.outward) == pytest.approx((4, 4), abs=0.001)


def test_dropped_sound_is_reported_and_not_taken_for_drift_or_delay():
    sound = bursts(3)
    found = link(recorded(np.delete(sound, slice(40 * RATE, int(40.2 * RATE)))), recorded(sound))
    assert (found.inward, found.outward, found.drift) == pytest.approx((0, 0, 0), abs=1e-5)
    assert found.error == pytest.approx(0.2, abs=0.005)
    assert found.jump == pytest.approx((41, 0.2), rel=0.05)


def test_a_pause_near_the_end_is_seen():
    sound = bursts(3, 220)
    found = link(recorded(np.delete(sound, slice(200 * RATE, 210 * RATE))), recorded(sound))
    assert (found.lag, found.error) == pytest.approx((0, 10), abs=0.005)


def test_bleed_without_delay_still_goes_both_ways():
    found = link(recorded(BLUE + 0.1 * ORANGE, 4), recorded(ORANGE + 0.1 * BLUE))
    assert (found.both_ways, found.lag) == (True, pytest.approx(4, abs=0.001))


def test_recurring_effects_are_synced_by_their_sequence():
    random = np.random.default_rng(0)
    kinds, game = random.normal(0, 0.1, (8, RATE // 2)), np.zeros(90 * RATE)
    for at in random.integers(0, 89 * RATE, 36):
        game[at : at + RATE // 2] += random.choice(kinds)
    assert link(recorded(game, 9), recorded(game)).lag == pytest.approx(9, abs=0.001)


def test_nothing_in_common_gives_no_link():
    hum = 0.05 * sum(np.sin(2 * np.pi * 50 * n * np.arange(len(BLUE)) / RATE) for n in range(1, 12))
    assert link(recorded(BLUE), recorded(ORANGE)) == "nothing"
    assert link(recorded(BLUE + hum), recorded(ORANGE + hum, 3)) == "nothing"
    assert link(np.zeros(20 * RATE), recorded(ORANGE)) == "nothing"


def test_one_shared_jingle_is_not_enough():
    jingle = np.pad(bursts(5, 2), (0, 58 * RATE))
    assert link(recorded(BLUE + late(jingle, 7)), recorded(ORANGE + late(jingle, 31))) == "nothing"


@pytest.mark.parametrize("period", [1, 9, 25, 42])
def test_looping_music_gives_no_link(period):
    music = 0.3 * np.resize(bursts(4, period), len(BLUE))
    assert link(recorded(BLUE + music), recorded(ORANGE + music, 7.3)) == "repeats"


def test_a_voice_is_found_over_comfort_noise_that_loops():
    seldom = np.arange(len(BLUE)) // RATE % 12 < 1
    voice = bursts(6) * seldom + np.resize(np.random.default_rng(7).normal(0, 0.0003, 5 * RATE), len(BLUE))
    assert link(recorded(voice, 2.5), recorded(voice)).lag == pytest.approx(2.5, abs=0.001)


def test_the_two_sides_of_real_calls_are_not_synced(data):
    calls = sorted((data / "speech/harper-valley/audio/agent").iterdir())
    for agent in calls:
        paths = agent, agent.parents[1] / "caller" / agent.name
        assert estimate(*(read_trace(path, [(0, None)], 0, probe(path)[0].duration) for path in paths)) == "nothing"
    assert len(calls) == 8


def test_a_trace_takes_little_more_than_a_byte_a_sample():
    block = np.random.default_rng(0).normal(size=40_000).astype(np.float32)
    tracemalloc.start()
    made = trace([(block for _ in range(120))], 0, 1200)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(made.samples) == 4_800_000
    assert peak < 9_000_000
