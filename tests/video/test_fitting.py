import numpy as np
import pytest

from corpus_tools.errors import CorpusToolsError
from corpus_tools.video.fitting import fit_clock, pair_moments


def test_residuals_are_what_the_line_leaves():
    fit = fit_clock(np.array([0.0, 50, 100]), np.array([5, 55.08, 105.1]), 100)
    assert (fit.offset, fit.drift) == pytest.approx((5.01, 0.001))
    assert fit.residuals == pytest.approx([-0.01, 0.02, -0.01])


def test_close_moments_give_no_drift():
    fit = fit_clock(np.array([0.0, 5]), np.array([10, 15.04]), 3600)
    assert (fit.offset, fit.drift) == (pytest.approx(10.02), None)


@pytest.mark.parametrize(("seen", "message"), [([0, 25, 50], r"lasts 0\.5 s"), ([0, 53, 100], r"\+2\.00 s at 50")])
def test_moments_that_no_clock_explains_are_refused(seen, message):
    with pytest.raises(CorpusToolsError, match=message):
        fit_clock(np.array([0.0, 50, 100]), np.array(seen, float), 100)


def test_an_hour_with_drift_and_missed_and_false_cues_is_paired():
    random = np.random.default_rng(0)
    logged = np.sort(random.uniform(0, 3600, 30))
    true = 12 + logged[5:] * 1.001 + random.uniform(0, 0.03, 25)
    seen = np.sort([*true, *random.uniform(0, 3600, 5)])
    events, sightings = pair_moments(logged, seen)
    assert (events.tolist(), seen[sightings].tolist()) == (list(range(5, 30)), true.tolist())


def test_unrelated_times_are_not_paired():
    random = np.random.default_rng(0)
    for events, cues, seconds in [(3, 3, 60), (5, 4, 60), (10, 6, 120), (30, 5, 300), (40, 40, 120)] * 20:
        assert pair_moments(*(np.sort(random.uniform(0, seconds, count)) for count in (events, cues))) is None


def test_evenly_spaced_or_single_cues_are_ambiguous():
    assert pair_moments(np.arange(0.0, 100, 10), np.arange(3.0, 63, 10)) is None
    assert pair_moments(np.array([1.0, 9]), np.array([4.0])) is None
