"""One suite for every class: on small inputs with ties, each agrees with a list of its members."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pytest
from scipy.optimize import linprog

from tiebreak.hypotheses import Finite, Halfspaces, HypothesisClass, Intervals, Sample, Solver, Thresholds
from tiebreak.hypotheses.cones import disjoint_conflicts
from tiebreak.hypotheses.intervals import Interval
from tiebreak.hypotheses.linear import Halfspace, unit
from tiebreak.hypotheses.thresholds import Threshold

LINE = np.arange(-3.0, 5)
CUTS = [Threshold(cut) for cut in (*LINE, np.inf)]
SPANS = [Interval(*ends) for ends in combinations_with_replacement((*LINE, np.inf), 2)]


def lattice(dimension, reach):
    return np.indices((2 * reach + 1,) * dimension).reshape(dimension, -1).T - float(reach)


def distinct_halfspaces(points):
    directions = np.random.default_rng(0).normal(size=(20_000, points.shape[1]))
    firsts = np.unique(np.packbits(directions @ points.T >= 0, axis=1), axis=0, return_index=True)[1]
    return [Halfspace(weights) for weights in directions[firsts]]


def search_cuts(hard, soft):
    return min((cut for cut in CUTS if not hard.mistakes(cut)), key=soft.mistakes, default=None)


@dataclass
class Case:
    space: Any
    points: np.ndarray
    members: list
    exact: bool = True


CASES = {
    "thresholds": Case(Thresholds(), LINE, CUTS),
    "intervals": Case(Intervals(), LINE, SPANS),
    "finite": Case(Finite(SPANS), LINE, SPANS),
    "solver": Case(Solver(search_cuts, 1), LINE, CUTS),
    "plane": Case(Halfspaces(2), lattice(2, 3), distinct_halfspaces(lattice(2, 3))),
    "space": Case(Halfspaces(3), lattice(3, 1), distinct_halfspaces(lattice(3, 1)), exact=False),
}


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


def table(case):
    return np.array([member.predict(case.points) for member in case.members])


def draw(case, rng, target, most, flips):
    """A sample, and every member's mistakes on it."""
    places = rng.integers(len(case.points), size=rng.integers(most))
    labels = target[places] * np.where(rng.random(len(places)) < flips, -1, 1)
    return Sample(case.points[places], labels), (table(case)[:, places] != labels).sum(axis=1)


def is_among(predictions, rows):
    return (rows == predictions).all(axis=1).any()


def test_fits_and_version_spaces_match_brute_force(case):
    rng, predictions = np.random.default_rng(0), table(case)
    assert isinstance(case.space, HypothesisClass)
    for _ in range(40):
        target, space, alive = rng.choice(predictions), case.space, np.ones(len(predictions), dtype=bool)
        for _ in range(rng.integers(3)):
            hard, mistakes = draw(case, rng, target, 4, flips=0)
            space, alive = space.within(hard, 0), alive & (mistakes == 0)
        assert np.array_equal(space.disputed(case.points), np.ptp(predictions[alive], axis=0) > 0)

        soft, mistakes = draw(case, rng, target, 40, flips=0.2)
        fit = space.best(soft)
        assert is_among(fit.hypothesis.predict(case.points), predictions[alive])
        assert fit.fewest <= mistakes[alive].min() <= fit.mistakes == soft.mistakes(fit.hypothesis)
        assert fit.fewest == fit.mistakes or not case.exact

        limit = fit.mistakes + rng.integers(3)
        disputed = space.within(soft, limit).disputed(case.points)
        assert np.all(disputed >= (np.ptp(predictions[alive & (mistakes <= limit)], axis=0) > 0))
        assert np.all(disputed <= space.disputed(case.points))


def test_plenty_of_evidence_shrinks_the_region(case):
    target = table(case)[len(case.members) // 2]
    sample = Sample(np.concatenate([case.points] * 30), np.tile(target, 30))
    if not case.exact:
        points = np.random.default_rng(0).normal(size=(3000, 3))
        sample = Sample(points, np.sign(points.sum(axis=1)))
    assert case.space.within(sample, 5).disputed(sample.points).mean() < 0.2


def test_capacity_is_not_understated(case):
    patterns = len(np.unique(table(case), axis=0))
    assert np.log(patterns) <= case.space.capacity.log_growth(len(case.points)) + 1e-9


def test_cuts_fall_between_neighbouring_floats():
    for low in (0.0, 1.0, -1e308, 5e-324):
        points = np.array([low, np.nextafter(low, np.inf)])
        sample = Sample(points, np.array([-1, 1]))
        assert sample.mistakes(Thresholds().best(sample).hypothesis) == 0
        assert not Thresholds().within(sample, 0).disputed(points).any()


def test_cones_dispute_what_linear_programs_do():
    rng = np.random.default_rng(0)
    points, tests = rng.normal(size=(40, 5)), rng.normal(size=(60, 5))
    labels = np.sign(points[:, 0])

    def possible(signed):
        walls = np.vstack((points * labels[:, None], signed))
        return linprog(np.zeros(5), A_ub=-walls, b_ub=-np.ones(len(walls)), bounds=(None, None)).success

    disputed = Halfspaces(5).within(Sample(points, labels), 0).disputed(tests)
    assert disputed.tolist() == [possible(test) and possible(-test) for test in tests]
    assert 0 < disputed.sum() < len(tests)


def test_probed_walls_keep_every_direction_within_the_limit():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1500, 3))
    labels = np.sign(points[:, 0]) * np.where(rng.random(1500) < 0.01, -1, 1)
    directions = np.eye(3)[0] + 0.08 * rng.normal(size=(3000, 3))
    kept = directions[(np.sign(directions @ points.T) != labels).sum(axis=1) <= 40]
    cone = Halfspaces(3).within(Sample(points, labels), 40)
    assert len(kept) > 100 and len(cone.walls) == 4
    assert np.all(kept @ cone.walls.T > 0)


def test_a_thin_margin_is_not_a_conflict():
    thin = unit(np.array([[1, 1e-8, 0], [-1, 1e-8, 0]]))
    assert disjoint_conflicts(np.empty((0, 3)), thin, 5) == 0
    assert Halfspaces(3).best(Sample(thin, np.ones(2))).mistakes == 0
    assert disjoint_conflicts(np.empty((0, 3)), np.vstack((thin, [0, -1, 0])), 5) == 1


def test_no_halfspace_disputes_the_origin():
    cone = Halfspaces(3).within(Sample(np.array([[1.0, 0.0, 0.0]]), np.array([1])), 0)
    assert cone.disputed(np.array([[0.0, 0.0, 0.0], [0.0, 1.0, 0.0]])).tolist() == [False, True]
