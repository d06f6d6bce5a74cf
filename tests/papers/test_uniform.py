"""Every bound is legal, and leaving out its union over the class is caught."""

import numpy as np
import pytest
from error_rates import most_failures

from tiebreak import TiebreakError
from tiebreak.bounds.binomial import anytime_upper_limit, lower_limit, upper_limit
from tiebreak.bounds.uniform import BOUNDS, VC, Occam, Trial, as_bound, vc_sample_size
from tiebreak.hypotheses import Capacity, Intervals, Sample, Thresholds

DELTA, RUNS, SIZE = 0.2, 200, 400
ONE_MEMBER = Capacity(1, size=1)


def escapes(limits, mistakes, errors):
    lower, upper = limits(mistakes)
    return bool(np.any((errors < lower) | (errors > upper)))


def finite_failures(bound, capacity):
    """Members that err independently are the worst case for a union bound."""
    rng, errors = np.random.default_rng(0), np.linspace(0.01, 0.5, 32)
    limits = bound.limits(Trial(SIZE, DELTA, capacity))
    return sum(escapes(limits, rng.binomial(SIZE, errors), errors) for _ in range(RUNS))


def interval_failures(bound, capacity):
    """Under coin-flip labels every interval errs half the time, and the extremes are found exactly."""
    rng, failures = np.random.default_rng(1), 0
    for _ in range(RUNS // 2):
        points = rng.random(SIZE)

        def fewest(labels, points=points):
            return Intervals().best(Sample(points, labels)).fewest

        def correlation(vectors):
            return np.mean([1 - 2 * fewest(rng.choice([-1, 1], SIZE)) / SIZE for _ in range(vectors)])

        labels = rng.choice([-1, 1], SIZE)
        limits = bound.limits(Trial(SIZE, DELTA, capacity, correlation))
        failures += escapes(limits, np.array([fewest(labels), SIZE - fewest(-labels)]), 0.5)
    return failures


def margin_failures(margin):
    """h* and 200 rivals each err on half the points, independently."""
    rng, failures = np.random.default_rng(2), 0
    for _ in range(RUNS):
        best_errs = rng.binomial(SIZE, 0.5)
        only_rival = rng.binomial(SIZE - best_errs, 0.5, 200) / SIZE
        only_best = rng.binomial(best_errs, 0.5, 200) / SIZE
        allowed = margin.floor + margin.slope * (np.sqrt(only_rival) + np.sqrt(only_best))
        failures += np.any(only_best - only_rival > allowed)
    return failures


@pytest.mark.parametrize("name", BOUNDS)
def test_each_bound_is_legal(name):
    assert finite_failures(BOUNDS[name], Capacity(5, size=32)) <= most_failures(RUNS, DELTA)
    assert interval_failures(BOUNDS[name], Intervals.capacity) <= most_failures(RUNS // 2, DELTA)
    margin = BOUNDS[name].margin(Trial(SIZE, DELTA, Capacity(7, size=201)))
    assert margin_failures(margin) <= most_failures(RUNS, DELTA)


def test_a_bound_for_one_member_is_not_legal_for_many():
    assert finite_failures(Occam(), ONE_MEMBER) > most_failures(RUNS, DELTA)
    assert interval_failures(Occam(), ONE_MEMBER) > most_failures(RUNS // 2, DELTA)
    margin = Occam().margin(Trial(SIZE, DELTA, ONE_MEMBER))
    assert margin_failures(margin._replace(slope=margin.slope / 2)) > most_failures(RUNS, DELTA)


@pytest.mark.parametrize("name", BOUNDS)
@pytest.mark.parametrize("size", [1, 7, 500])
def test_limits_hold_the_observed_error_and_never_fall(name, size):
    mistakes = np.arange(size + 1)
    lower, upper = BOUNDS[name].limits(Trial(size, 0.05, Thresholds.capacity))(mistakes)
    assert np.all((lower >= 0) & (lower <= mistakes / size) & (mistakes / size <= upper) & (upper <= 1))
    assert np.all(np.diff(lower) >= 0) and np.all(np.diff(upper) >= 0)


@pytest.mark.parametrize("capacity", [Thresholds.capacity, Intervals.capacity, Capacity(4, size=20)])
def test_the_default_is_the_tightest(capacity):
    widths = {name: np.ptp(bound.limits(Trial(2000, 1e-3, capacity))(200)) for name, bound in BOUNDS.items()}
    assert as_bound(None) is BOUNDS[min(widths, key=widths.get)]


def test_the_vc_bound_inverts_the_published_sample_size():
    size = vc_sample_size(0.1, 0.05, 1)
    assert size == pytest.approx(8.93e4, rel=1e-3)
    assert VC().limits(Trial(round(size), 0.05, Capacity(1)))(0)[1] == pytest.approx(0.1, rel=1e-4)


def test_binomial_limits_survive_a_tiny_delta():
    assert upper_limit(0, 1000, 1e-30) == pytest.approx(1 - 1e-30 ** (1 / 1000))
    assert lower_limit(1000, 1000, 1e-30) == pytest.approx(1e-30 ** (1 / 1000))


def test_the_mass_bound_holds_at_every_size_and_a_fixed_size_bound_does_not():
    rng, sizes = np.random.default_rng(3), np.unique(np.geomspace(1, 20_000, 40).astype(int))
    anytime = fixed = 0
    for _ in range(100):
        hits = rng.binomial(np.diff(sizes, prepend=0), 0.05).cumsum()
        anytime += any(anytime_upper_limit(*seen, DELTA) < 0.05 for seen in zip(hits, sizes, strict=True))
        fixed += np.any(upper_limit(hits, sizes, DELTA) < 0.05)
    assert anytime <= most_failures(100, DELTA) < fixed
    assert anytime_upper_limit(0, 1000, DELTA) > 0


@pytest.mark.parametrize("prior", [[0.7, 0.7], [1, 0], ["a"], 0.5, [float("nan")]])
def test_a_bad_prior_is_refused(prior):
    with pytest.raises(TiebreakError, match="prior"):
        Occam(prior=prior)
