"""The papers' guarantees under random and adversarial noise, and broken versions that fail the same tests."""

import numpy as np
import pytest
import streams
from error_rates import fails_too_often, most_failures
from pools import cut_gap, model_gaps

import tiebreak
from tiebreak.bounds.uniform import BOUNDS, Occam
from tiebreak.hypotheses import Finite, Halfspaces, Intervals, Thresholds
from tiebreak.hypotheses.thresholds import Threshold
from tiebreak.papers.algorithms import cap, sources

DELTA, EPSILON, RUNS = 0.1, 0.05, 25
BROKEN = streams.Narrowed(Occam(), 0.03)
GRID = (np.arange(2000) + 0.5) / 2000


def decoy(place):
    """The best boundary is at 0.3. One at 0.7 is just over ε worse, with a ridge of error between them."""
    return np.array([0.1, 0.9, 0.23, 0.9])[np.searchsorted([0.3, 0.5, 0.7], place, "right")]


def on_circle(place):
    return np.column_stack((np.cos(np.pi * place), np.sin(np.pi * place)))


def half_turns(points):
    return np.arctan2(points[:, 1], points[:, 0]) / np.pi


CLASSES = {
    # The class, the point at each place in [0, 1), and the inverse of that.
    "thresholds": (Thresholds(), np.asarray, np.asarray),
    "atoms": (Thresholds(), lambda place: np.floor(place * 10) * 1e6 - 5, lambda x: (x + 5) / 1e7 + 0.05),
    "intervals": (Intervals(), np.asarray, np.asarray),
    "finite": (Finite([Threshold(cut / 10) for cut in range(11)]), np.asarray, np.asarray),
    "plane": (Halfspaces(2), on_circle, half_turns),
}
NOISES = {"flips": streams.flipped(lambda place: place >= 0.3, 0.15), "decoy": decoy}


def errs_too_often(name, noise, method, bound, runs=RUNS):
    """A run errs if it certifies wrongly, loses the best member or infers a label against it."""
    space, point_at, place_of = CLASSES[name]
    points = point_at(GRID)

    def best(points):
        return place_of(points) >= 0.3

    def chance(points):
        return NOISES[noise](place_of(points))

    def errs(seed):
        options = {"method": method, "epsilon": EPSILON, "delta": DELTA, "bound": bound, "budget": 200_000}
        result = streams.learn(space, lambda rng, n: point_at(rng.random(n)), chance, seed, **options)
        assert result.certified
        wrong = streams.excess(result.hypothesis, best, chance, points) > result.gap_bound
        survivors, inferred = result.trace[-1].survivors, result.inferred
        agreed = points[~survivors.disputed(points)]
        member = survivors.best(inferred.where(slice(0))).hypothesis
        lost = np.any((member.predict(agreed) > 0) != best(agreed)) or np.any(
            (inferred.labels > 0) != best(inferred.points)
        )
        return wrong or lost

    return fails_too_often(errs, runs, DELTA)


@pytest.mark.parametrize("method", ["a2", "dhm"])
@pytest.mark.parametrize(("name", "noise"), [("thresholds", "flips"), *((name, "decoy") for name in CLASSES)])
def test_the_best_member_survives_and_certificates_hold(name, noise, method):
    assert not errs_too_often(name, noise, method, None, runs=12)


@pytest.mark.parametrize("method", ["a2", "dhm", "passive"])
def test_a_narrowed_bound_is_caught(method):
    assert not errs_too_often("thresholds", "decoy", method, None)
    assert errs_too_often("thresholds", "decoy", method, BROKEN)


def cone_outcomes(method, bound, runs):
    """For each run, whether it failed and whether its region shrank. One side of the boundary is noisy."""
    best = np.array([2, -1, 2]) / 3
    points = np.random.default_rng(99).normal(size=(50_000, 3))

    def chance(points):
        height = points @ best / np.linalg.norm(points, axis=1)
        return np.where((height > 0) & (height < 0.01), 0.55, height > 0)

    for seed in range(runs):
        options = {"method": method, "delta": 0.01, "bound": bound, "budget": 9_900, "growth": 3}
        result = streams.learn(Halfspaces(3), streams.gaussian(3), chance, seed, epsilon=0.002, **options)
        lost = any(np.any(step.survivors.walls @ best <= 0) for step in result.trace)
        contradicted = np.any(result.inferred.labels * (result.inferred.points @ best) < 0)
        wrong = streams.excess(result.hypothesis, lambda x: x @ best > 0, chance, points) > result.gap_bound
        yield lost or contradicted or wrong, result.trace[-1].survivors.disputed(points[:500]).mean() < 0.9


@pytest.mark.parametrize("method", ["a2", "dhm"])
def test_cones_keep_the_best_direction_and_a_narrowed_bound_is_caught(method):
    runs, allowed = 3, most_failures(3, 0.01)
    failed, shrank = np.sum(list(cone_outcomes(method, None, runs)), axis=0)
    assert failed <= allowed and shrank == runs
    assert sum(failed for failed, _ in cone_outcomes(method, BROKEN, runs)) > allowed


def test_a2_shares_out_delta_whatever_the_length_of_earlier_rounds():
    class Watched(streams.Narrowed):
        def limits(self, trial):
            deltas.append(trial.delta)
            return super().limits(trial)

    shares, lengths = {}, set()
    for flips in (0, 0.1, 0.3):
        deltas = []
        chance = streams.flipped(lambda place: place >= 0.3, flips)
        result = streams.learn(Thresholds(), streams.uniform, chance, delta=DELTA, bound=Watched(Occam(), 1))
        rounds = [step.round for step in result.trace]
        lengths.add(rounds.count(1))
        for place, (round, delta) in enumerate(zip(rounds, deltas, strict=True)):
            assert shares.setdefault((round, place - rounds.index(round)), delta) == delta
    assert len(lengths) == 3 and sum(shares.values()) <= 0.9 * DELTA


def cal_errs_too_often(chance):
    def errs(seed):
        options = {"method": "cal", "epsilon": 0.01, "delta": DELTA}
        result = streams.learn(Thresholds(), streams.uniform, chance, seed, **options)
        return result.certified and abs(result.hypothesis.cut - 0.3) > 0.01

    return fails_too_often(errs, RUNS, DELTA)


def test_cal_holds_without_noise_and_only_then():
    assert not cal_errs_too_often(lambda points: points >= 0.3)
    assert cal_errs_too_often(NOISES["flips"])


def test_taking_an_estimated_mass_for_exact_is_caught(monkeypatch):
    monkeypatch.setattr(sources, "anytime_upper_limit", lambda hits, tries, _: hits / tries if tries else 1)
    assert cal_errs_too_often(lambda points: points >= 0.3)


def cap_errs_too_often():
    """The fitter is off by a random turn, and one side of the boundary is noisy."""

    def errs(seed):
        result = streams.learn(
            Halfspaces(4, uniform=True),
            streams.gaussian(4),
            lambda points: np.where((points[:, 0] > 0) & (points[:, 0] < 0.01), 0.55, points[:, 0] > 0),
            seed,
            epsilon=0.02,
            delta=DELTA,
            budget=1500,
        )
        caps = [step.survivors for step in result.trace if step.survivors.angle < np.pi / 2]
        distance = np.arccos(result.hypothesis.weights[0]) / np.pi
        # The noise has mass below 0.004, so the excess is at least the distance less that.
        return distance - 0.004 > result.gap_bound or any(np.arccos(c.centre[0]) > c.angle for c in caps)

    return fails_too_often(errs, RUNS, DELTA)


def test_the_outer_cap_holds_with_a_poor_fitter(monkeypatch):
    rng, fit = np.random.default_rng(0), cap.fit_direction
    monkeypatch.setattr(cap, "fit_direction", lambda signed: fit(signed) + 0.1 * rng.normal(size=4))
    assert not cap_errs_too_often()
    monkeypatch.setattr(cap, "upper_limit", lambda mistakes, size, _: (mistakes + 0.1) / size / 2)
    assert cap_errs_too_often()


def pool_errs_too_often(job, method, scope):
    """In population scope each run has its own pool, drawn from the source that it is judged on."""
    rng = np.random.default_rng(0)
    if job == "select":
        truth = np.where(np.arange(2000) < 200, -1, 0)
        data = np.column_stack([rng.permutation(error > GRID) * 2 for error in (0.37, 0.37, 0.37, 0.3)])
    else:
        data, truth = GRID, (rng.random(2000) < decoy(GRID)).astype(int)

    def errs(seed):
        rows = rng.integers(2000, size=4000) if scope == "population" else np.arange(2000)
        options = {"method": method, "scope": scope, "delta": DELTA, "seed": seed}
        if job == "select":
            study = tiebreak.select(data[rows], EPSILON, classes=[0, 1, 2], **options)
        else:
            study = tiebreak.threshold(data[rows], 2 * EPSILON, fn_cost=2, **options)
        learner = study._state.learner()  # below the study, which would spend the test's time on storage
        while len(asked := learner.ask(500)):
            learner.tell(asked, truth[rows][asked])
        verdict = learner.verdict()
        gap = (
            model_gaps(data, truth)[verdict.choice]
            if job == "select"
            else cut_gap(data, truth, verdict.choice, 1, 2)
        )
        return gap > verdict.bound + 1e-12

    return fails_too_often(errs, RUNS, DELTA)


@pytest.mark.parametrize("method", ["a2", "dhm", "passive"])
@pytest.mark.parametrize(("job", "scope"), [("select", "population"), ("threshold", "pool")])
def test_pool_certificates_hold_and_a_narrowed_bound_is_caught(job, scope, method, monkeypatch):
    assert not pool_errs_too_often(job, method, scope)
    monkeypatch.setitem(BOUNDS, "occam", BROKEN)
    assert pool_errs_too_often(job, method, scope)
