import math
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest

from tiebreak import TiebreakError, theory
from tiebreak.hypotheses import Finite, Halfspaces, Intervals, Thresholds
from tiebreak.hypotheses.intervals import Interval
from tiebreak.hypotheses.linear import Halfspace
from tiebreak.hypotheses.thresholds import Threshold

UNIFORM = np.random.default_rng(0).random(40_000)


def by_definition(predictions, centre, floor):
    distances = (predictions != predictions[:, [centre]]).mean(axis=0)
    ratios = [0]
    for radius in {*distances[distances >= floor], floor} - {0}:
        ball = predictions[:, distances <= radius]
        ratios.append((ball.min(axis=1) != ball.max(axis=1)).mean() / radius)
    return max(ratios)


@pytest.mark.parametrize(
    ("dimension", "known"), [(2, 2), (3, math.pi), (5, 4.712), (10, 7.314), (20, 10.783), (100, 24.878)]
)
def test_the_spheres_closed_form(dimension, known):
    assert theory.sphere_coefficient(dimension) == pytest.approx(known, abs=1e-3)
    assert theory.sphere_coefficient(dimension, floor=1e-6) == pytest.approx(known, abs=1e-3)
    assert math.sqrt(dimension) < known <= math.pi * math.sqrt(dimension)
    assert theory.sphere_coefficient(dimension, floor=0.8) == 1.25


def test_the_closed_forms_on_a_line():
    assert theory.threshold_coefficient() == theory.threshold_coefficient(0.01) == 2
    assert theory.threshold_coefficient(0) == 1
    assert theory.interval_coefficient(0.3) == 4
    assert theory.interval_coefficient(0.1) == 10
    assert theory.interval_coefficient(0) == theory.interval_coefficient() == math.inf
    assert theory.interval_coefficient(floor=0.02) == 50


def test_a_bands_mass_is_between_a_quarter_of_gamma_and_gamma():
    for dimension in (2, 3, 10, 499):
        for gamma in (0.001, 0.3, 1):
            assert 0.45 < theory.band_mass(dimension, gamma / math.sqrt(dimension)) / gamma < 0.8


@pytest.mark.parametrize("floor", [0, 0.01, 0.2, 0.7])
@pytest.mark.parametrize("quantile", [None, 0, 0.05, 0.5])
def test_estimates_match_the_closed_form_for_thresholds(quantile, floor):
    cut = None if quantile is None else quantile**2
    estimate = theory.estimate_coefficient(Thresholds(), UNIFORM**2, cut, floor=floor)
    assert estimate == pytest.approx(theory.threshold_coefficient(quantile, floor=floor), rel=0.02)


@pytest.mark.parametrize("floor", [0, 0.01, 0.2])
@pytest.mark.parametrize("width", [0.05, 0.2, 0.3, 0.9])
def test_estimates_match_the_closed_form_for_intervals(width, floor):
    at = Interval(0.5 - width / 2, 0.5 + width / 2)
    estimate = theory.estimate_coefficient(Intervals(), UNIFORM, at, floor=floor)
    assert estimate == pytest.approx(theory.interval_coefficient(width, floor=floor), rel=0.05)


def test_the_worst_interval_is_the_empty_one():
    assert theory.estimate_coefficient(Intervals(), UNIFORM, floor=0.02) == pytest.approx(50)
    assert theory.estimate_coefficient(Intervals(), UNIFORM, (0.4, 0.4)) == pytest.approx(len(UNIFORM))


@pytest.mark.parametrize("floor", [0, 0.1])
@pytest.mark.parametrize("dimension", [2, 3, 5, 10, 20])
def test_estimates_match_the_closed_form_for_the_sphere(dimension, floor):
    random = np.random.default_rng(dimension)
    points, at = random.normal(size=(20_000, dimension)), Halfspace(random.normal(size=dimension))
    estimate = theory.estimate_coefficient(Halfspaces(dimension), points, at, floor=floor)
    assert estimate == pytest.approx(theory.sphere_coefficient(dimension, floor=floor), rel=0.1)


def test_stretching_the_sphere_or_padding_it_changes_nothing():
    random = np.random.default_rng(1)
    points = random.normal(size=(10_000, 3)) @ (random.normal(size=(3, 4)) * [100, 1, 0.1, 1])
    estimate = theory.estimate_coefficient(Halfspaces(4), points, floor=0.05)
    assert estimate == pytest.approx(theory.sphere_coefficient(3, floor=0.05), rel=0.1)


@pytest.mark.parametrize("floor", [0, 0.15, 0.6])
@pytest.mark.parametrize("seed", range(4))
def test_pools_and_tied_points_agree_with_the_definition(seed, floor):
    random = np.random.default_rng(seed)
    predictions = random.choice(3, size=(37, 6), p=[0.85, 0.1, 0.05])
    each = [by_definition(predictions, centre, floor) for centre in range(6)]
    assert [theory.pool_coefficient(predictions, at, floor=floor) for at in range(6)] == pytest.approx(each)
    assert theory.pool_coefficient(pd.DataFrame(predictions), floor=floor) == pytest.approx(max(each))

    points, cuts = random.integers(0, 7, 31), range(8)
    intervals = [Interval(*ends) for ends in combinations_with_replacement(cuts, 2)]
    for space, members in ((Thresholds(), [Threshold(cut) for cut in cuts]), (Intervals(), intervals)):
        said = np.column_stack([member.predict(points) for member in members])
        for place, member in enumerate(members):
            expected = pytest.approx(by_definition(said, place, floor))
            assert theory.estimate_coefficient(space, points, member, floor=floor) == expected
            assert theory.estimate_coefficient(Finite(members), points, place, floor=floor) == expected


def test_models_that_each_differ_on_their_own_rows_are_the_hard_case():
    assert theory.pool_coefficient(np.eye(20, 21), at=20) == pytest.approx(20)
    assert theory.pool_coefficient({"a": ["x", "y"], "b": ["x", "y"]}) == 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: theory.sphere_coefficient(1), "dimension"),
        (lambda: theory.threshold_coefficient(floor=-1), "floor"),
        (lambda: theory.pool_coefficient([1, 2]), "predictions"),
        (lambda: theory.pool_coefficient({"a": [1], "b": [1, 2]}), "predictions"),
        (lambda: theory.pool_coefficient([[1, np.nan]]), "missing"),
        (lambda: theory.pool_coefficient([[1, 2]], at=2), "position"),
        (lambda: theory.estimate_coefficient(Thresholds(), []), "sample"),
        (lambda: theory.estimate_coefficient(Intervals(), [1, 2], 0.5), "pair"),
        (lambda: theory.estimate_coefficient(Halfspaces(3), np.eye(3), [1, 0]), "3 weights"),
        (lambda: theory.estimate_coefficient("thresholds", [1, 2]), "Finite"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(TiebreakError, match=cause):
        call()
