"""`tiebreak.learn` as users call it."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from streams import flipped, gaussian, learn, uniform

import tiebreak
from tiebreak import TiebreakError
from tiebreak.bounds.uniform import BOUNDS, Occam
from tiebreak.hypotheses import Finite, Halfspaces, Intervals, Sample, Solver, Thresholds
from tiebreak.hypotheses.thresholds import Threshold

METHODS = ["a2", "dhm", "cal", "passive"]


def above(points):
    return points >= 0.37


def tilted(points):
    return points.sum(axis=1) >= 0


def distance(result, rule, draw):
    points = draw(np.random.default_rng(99), 200_000)
    return np.mean((result.hypothesis.predict(points) > 0) != rule(points))


def test_a2_labels_grow_with_the_logarithm_of_one_over_epsilon():
    coarse, fine = (learn(Thresholds(), uniform, flipped(above, 0.1), epsilon=e) for e in (1e-2, 1e-4))
    assert coarse.certified and 0.8 * abs(coarse.hypothesis.cut - 0.37) <= 1e-2
    assert fine.certified and 0.8 * abs(fine.hypothesis.cut - 0.37) <= 1e-4
    assert fine.labels_used <= min(20_000, 5 * coarse.labels_used)
    assert str(fine).startswith("Certified") and json.dumps(fine.to_dict(), allow_nan=False)

    masses = [step.mass for step in {step.round: step for step in fine.trace}.values()]
    assert np.all(np.diff(masses) < 0) and masses[-1] < 1e-3
    assert (fine.trace[-1].labels, fine.trace[-1].gap) == (
        fine.labels_used,
        pytest.approx(fine.gap_bound, rel=0.01),
    )


@pytest.mark.parametrize(("method", "reference"), [("a2", 1.1e6), ("dhm", 22_470)])
def test_the_published_constants_cost_what_they_should(method, reference):
    result = learn(Thresholds(), uniform, flipped(above, 0.1), method=method, bound="published")
    assert result.certified and reference / 2 <= result.labels_used <= 2 * reference


@pytest.mark.parametrize(
    ("space", "draw", "rule", "flips", "options", "most"),
    [
        (Thresholds(), uniform, above, 0, {"method": "cal", "epsilon": 1e-4}, 60),
        (Intervals(), uniform, lambda x: abs(x - 0.5) < 0.15, 0.05, {}, 50_000),
        (Halfspaces(5), gaussian(5), tilted, 0, {"method": "cal"}, 250),
        (Halfspaces(2), gaussian(2), tilted, 0.1, {"epsilon": 1e-3}, 30_000),
        (Halfspaces(2, uniform=True), gaussian(2), tilted, 0.1, {}, 30_000),
        (Halfspaces(10, uniform=True), gaussian(10), tilted, 1.9e-5, {"epsilon": 1e-3}, 6_000),
        (Halfspaces(3), gaussian(3), tilted, 0, {"epsilon": 0.05}, 5_000),
        (Halfspaces(3), gaussian(3), tilted, 0.005, {"method": "dhm", "epsilon": 0.1}, 10_000),
    ],
)
def test_each_class_certifies(space, draw, rule, flips, options, most):
    result = learn(space, draw, flipped(rule, flips), **options)
    assert result.certified and result.labels_used <= most
    assert (1 - 2 * flips) * distance(result, rule, draw) <= result.epsilon
    assert ("assumes no noise" in str(result)) == (result.method == "cal")


@pytest.mark.parametrize("bound", BOUNDS)
@pytest.mark.parametrize("method", METHODS)
def test_bounds_are_interchangeable(method, bound):
    result = learn(Thresholds(), uniform, above, method=method, bound=bound, epsilon=0.25)
    assert result.certified and abs(result.hypothesis.cut - 0.37) <= 0.25


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("space", "rule"),
    [
        (Thresholds(), lambda x: x >= 0.97),
        (Thresholds(), lambda x: x >= 0.03),
        (Intervals(), lambda x: abs(x - 0.6) < 0.015),
    ],
)
def test_first_answers_of_one_class_do_not_end_the_asking(space, rule, method):
    answers = []

    def chance(points):
        answers.extend(rule(points))
        return rule(points)

    for seed in range(20):
        answers.clear()
        result = learn(space, uniform, chance, seed, method=method)
        if len(set(answers[:3])) == 1:
            break
    assert len(set(answers[:3])) == 1 and len(set(answers)) == 2
    assert result.certified and distance(result, rule, uniform) <= 0.01


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("space", [Thresholds(), Intervals()])
def test_a_stream_of_one_class_or_one_point_certifies(space, method):
    for draw in (uniform, lambda rng, count: np.full((count, 1), 7)):
        result = learn(space, draw, lambda x: np.zeros(len(x)), method=method, epsilon=0.1)
        assert result.certified and distance(result, lambda x: False, draw) <= 0.1


def test_cal_on_an_empty_interval_does_not_keep_every_version_space():
    result = learn(Intervals(), uniform, lambda x: x < 0, method="cal", epsilon=0.03)
    assert result.certified and distance(result, lambda x: False, uniform) == 0
    assert len(result.trace) < 2_020 < result.labels_used == result.trace[-1].labels


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("budget", [0, 1, 12])
def test_a_budget_is_spent_exactly(method, budget):
    asked = []
    result = learn(
        Thresholds(),
        uniform,
        lambda x: asked.extend(x) or above(x),
        method=method,
        epsilon=1e-9,
        budget=budget,
    )
    assert (result.status, result.certified, result.labels_used, len(asked)) == (
        "budget",
        False,
        budget,
        budget,
    )
    assert abs(np.clip(result.hypothesis.cut, 0, 1) - 0.37) <= result.gap_bound and "budget" in str(result)


@pytest.mark.parametrize("method", METHODS)
def test_the_limit_on_points_gives_the_bound_reached(method):
    drawn = []
    result = learn(
        Thresholds(),
        lambda rng, n: drawn.append(n) or rng.random(n),
        above,
        method=method,
        epsilon=1e-9,
        points=5000,
    )
    assert result.status == "exhausted" and sum(drawn) == result.rows == 5000
    assert abs(result.hypothesis.cut - 0.37) <= result.gap_bound < 0.05 and "limit on points" in str(result)


def test_a_hopeless_run_ends_by_itself():
    result = learn(Halfspaces(3, uniform=True), gaussian(3), flipped(tilted, 0.3))
    assert result.status == "budget" and "outer cap" in str(result) and 0.3 < result.gap_bound < 0.35


def test_dhm_accounts_for_every_point_and_runs_one_at_a_time():
    result = learn(Thresholds(), uniform, flipped(above, 0.05), method="dhm", growth=1, points=700)
    assert [step.size for step in result.trace] == list(range(1, 701))
    assert 0 < len(result.inferred.labels) == 700 - result.labels_used
    assert np.array_equal(result.inferred.labels > 0, above(result.inferred.points))


def test_a_true_prior_saves_labels():
    cuts = Finite([Threshold(cut) for cut in np.arange(100) / 100 + 1e-9][::-1])
    prior = np.where(np.arange(100) == 62, 0.9, 0.1 / 100)
    even, favoured = (
        learn(cuts, uniform, above, method="passive", epsilon=0.05, bound=Occam(prior=weights))
        for weights in (np.full(100, 1 / 100), prior)
    )
    assert favoured.hypothesis.index == 62 and favoured.labels_used < even.labels_used
    assert learn(cuts, uniform, above, epsilon=0.05, bound=Occam(prior=prior)).hypothesis.index == 62


def test_dhm_takes_a_users_own_learn():
    def fit(hard, soft):
        lowest = hard.points[hard.labels < 0].max(initial=-1) + 1e-12
        highest = hard.points[hard.labels > 0].min(initial=2)
        return Thresholds(lowest, highest).best(soft).hypothesis if lowest <= highest else None

    result = learn(Solver(fit, vc_dimension=1), uniform, above, method="dhm", epsilon=0.12)
    assert result.certified and not result.heuristic and len(result.inferred.labels) > 100
    assert Sample(*result.inferred).mistakes(Threshold(0.37)) == 0
    with pytest.raises(TiebreakError, match="no mistake on A"):
        learn(Solver(lambda hard, soft: Threshold(0.5), 1), uniform, above, method="dhm")


def test_estimators_as_members_and_as_a_stand_in():
    from sklearn.tree import DecisionTreeClassifier

    def column(rng, count):
        return rng.random((count, 1))

    stumps = [DecisionTreeClassifier().fit([[cut - 0.01], [cut + 0.01]], [0, 1]) for cut in (0.1, 0.37, 0.8)]
    chosen = learn(Finite(stumps), column, lambda x: above(x[:, 0]), epsilon=0.05)
    assert chosen.certified and chosen.hypothesis.classifier is stumps[1]

    result = learn(DecisionTreeClassifier(max_depth=1), uniform, above, method="dhm", epsilon=0.9, points=250)
    assert result.heuristic and not result.certified and result.gap_bound == 1 and "heuristic" in str(result)
    assert result.labels_used < 250 and distance(result, above, uniform) < 0.02


def test_a_fitted_estimator_takes_a_stream_of_plain_numbers():
    from sklearn.linear_model import LogisticRegression

    models = [LogisticRegression().fit([[cut - 1], [cut + 1]], [-1, 1]) for cut in (0.1, 0.37, 0.8)]
    result = learn(Finite(models), uniform, flipped(above, 0.1), epsilon=0.05)
    assert result.certified and result.hypothesis.classifier is models[1]


@pytest.mark.parametrize("method", METHODS)
def test_the_form_of_points_and_answers_changes_nothing(method):
    def run(shape, form):
        rng = np.random.default_rng(0)
        result = tiebreak.learn(
            Thresholds(),
            lambda count: shape(rng.poisson(3, count)),
            lambda points: form(np.where(points >= 3, 1, -1)),
            method,
            epsilon=0.05,
            seed=0,
        )
        return result.certified, result.hypothesis, result.labels_used

    plain = run(np.asarray, np.asarray)
    assert plain[0] and 2 < plain[1].cut <= 3
    for shape in (list, lambda points: points[:, None]):
        for form in (np.squeeze, np.transpose, lambda labels: (labels * 1.0).tolist()):
            assert run(shape, form) == plain


def test_the_manuals_examples_run():
    manual = (Path(__file__).parents[2] / "docs/papers/algorithms.md").read_text(encoding="utf-8")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
        assert names["result"].certified


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hypotheses": Thresholds}, r"write Thresholds\("),
        ({"hypotheses": [abs]}, "Finite"),
        ({"hypotheses": Halfspaces(3)}, r"shape \(n, 3\)"),
        ({"hypotheses": Halfspaces(3, uniform=True), "sample": lambda n: np.ones((n, 3))}, "uniform=True"),
        ({"hypotheses": Finite([np.sign, lambda x: 1])}, "Classifier 1 returned shape"),
        ({"hypotheses": Finite([np.sign, np.exp])}, "Classifier 1 must predict"),
        ({"hypotheses": Solver(min, 1)}, "With Solver, method must be one of dhm"),
        ({"sample": lambda n: np.zeros(n + 1)}, "must return shape"),
        ({"sample": lambda n: np.zeros((n, 2))}, "one number per point"),
        ({"sample": lambda n: np.full(n, np.nan)}, "NaN"),
        ({"sample": lambda n: ["a"] * n}, "one number per point"),
        ({"sample": None}, "sample must be a function"),
        ({"oracle": lambda x: np.zeros(len(x))}, r"-1 or \+1; got 0"),
        ({"oracle": lambda x: ["yes"] * len(x)}, "got 'yes'"),
        ({"oracle": lambda x: None}, "got None"),
        ({"oracle": lambda x: np.ones(len(x) + 1)}, "one label per point"),
        ({"method": "betting"}, "a2, dhm, cal, passive"),
        ({"bound": "best"}, "occam"),
        ({"bound": Occam(prior=[1])}, "prior needs a Finite"),
        ({"epsilon": 0}, "epsilon"),
        ({"growth": 0.5}, "growth"),
        ({"budget": -1}, "budget"),
    ],
)
def test_bad_input_names_its_cause(changes, message):
    arguments = {"hypotheses": Thresholds(), "sample": np.random.default_rng(0).random, "oracle": np.sign}
    with pytest.raises(TiebreakError, match=message):
        tiebreak.learn(**arguments | changes)
