"""The papers' methods through `select` and `threshold`."""

import subprocess
import sys

import numpy as np
import pytest
from pools import cut_gap, model_gaps, noisy_models, noisy_scores

import tiebreak
from tiebreak import SKIP, TiebreakError
from tiebreak.bounds.uniform import BOUNDS

METHODS = ["a2", "dhm", "cal", "passive"]
JOBS = {
    "select": (tiebreak.select, *noisy_models(rows=600)),
    "threshold": (tiebreak.threshold, *noisy_scores(rows=600)),
}


def answers(truth):
    return lambda rows: [SKIP if truth[row] < 0 else truth[row] for row in rows]


@pytest.mark.parametrize(
    ("method", "job", "scope"),
    [
        (method, job, ("pool", "population")[(row + column) % 2])
        for row, method in enumerate(METHODS)
        for column, job in enumerate(JOBS)
    ],
)
def test_a_reloaded_study_matches_one_told_out_of_turn(method, job, scope, tmp_path):
    start, data, truth = JOBS[job]
    rng, path = np.random.default_rng(0), tmp_path / "study"
    known = {"known": {3: truth[3], 9: SKIP}, "untuned": scope == "population"}
    study = start(data, 0.1, method=method, scope=scope, seed=1, path=path, **known)
    while rows := study.ask(150):
        assert rows == study.ask(150) and len(set(rows)) == len(rows) and not set(rows) & set(study.labels)
        assert not set(study.ask(5, exclude=rows[:3])) & set(rows[:3])
        told = rng.permutation(list({*rows[:1], *rows[2:], int(rng.integers(600))} - set(study.labels)))
        study.tell(told, truth[told])
        reloaded = tiebreak.load(path)
        assert reloaded.ask(150) == study.ask(150) and reloaded.result() == study.result()
    assert study.result().status in ("certified", "conditional", *["exhausted"] * (scope != "pool"))

    rest = sorted(set(range(600)) - set(study.labels))
    study.tell(rest, truth[rest])
    assert study.verify().result == study.result()


@pytest.mark.parametrize("scope", ["pool", "population"])
@pytest.mark.parametrize("method", METHODS)
def test_rows_that_were_passed_over_are_named(method, scope, tmp_path):
    scores = np.arange(5000)
    study = tiebreak.threshold(scores, 1e-4, method=method, scope=scope, seed=0, path=tmp_path / "study")
    rows = study.ask(30)
    answered = rows[1:6] + rows[7:]
    study.tell(answered, (scores[answered] >= 1700) * 1)
    assert study.waiting_on() == tiebreak.load(study.path).waiting_on() == [rows[0], rows[6]]
    study.tell([rows[0], rows[6]], [SKIP, SKIP])
    assert study.waiting_on() == []


@pytest.mark.parametrize("method", ["a2", "dhm", "passive"])
def test_repeats_and_known_labels_hold_nothing_up(method):
    start, data, truth = JOBS["threshold"]
    study = start(data, 0.001, method=method, seed=0, known=dict(enumerate(truth[:400])))
    while rows := study.ask(25):
        assert study.waiting_on() == []
        study.tell(rows, truth[rows])


@pytest.mark.parametrize("scope", ["pool", "population"])
@pytest.mark.parametrize("method", ["a2", "dhm", "passive"])
def test_going_on_to_a_smaller_epsilon_is_the_same_as_starting_with_it(method, scope):
    scores, truth = noisy_scores(rows=6000)
    continued, direct = (
        tiebreak.threshold(scores, epsilon, fn_cost=2, method=method, scope=scope, seed=0)
        for epsilon in (0.6, 0.3)
    )
    early = continued.run(answers(truth), batch=200)
    continued.retarget(0.3)
    late, expected = (study.run(answers(truth), batch=200) for study in (continued, direct))
    assert early.certified and late.certified and late.gap_bound < early.gap_bound
    assert (late.cut, late.gap_bound) == (expected.cut, expected.gap_bound)


@pytest.mark.parametrize("bound", ["occam", "vc", "rademacher"])
@pytest.mark.parametrize("method", ["a2", "dhm", "passive"])
def test_a_tiny_epsilon_ends_with_the_exact_best(method, bound):
    options = {"method": method, "bound": bound, "seed": 0}
    predictions, truth = noisy_models(rows=150, errors=(0.3, 0.28, 0.29), classes=4)
    truth[::7] = -1
    result = tiebreak.select(predictions, 1e-9, **options).run(answers(truth), batch=40)
    assert (
        result.status == "conditional"
        and result.gap_bound == 0
        and model_gaps(predictions, truth)[result.best] == 0
    )

    scores, truth = noisy_scores(rows=150, levels=12)
    result = tiebreak.threshold(scores, 1e-9, fp_cost=5, **options).run(answers(truth), batch=40)
    assert result.certified and cut_gap(scores, truth, result.cut, fp_cost=5) == 0


@pytest.mark.parametrize("method", METHODS)
def test_labelling_every_disputed_row_is_enough(method):
    predictions, truth = noisy_models(errors=(0.1, 0.11))
    disputed = np.flatnonzero(predictions[:, 0] != predictions[:, 1])
    study = tiebreak.select(predictions, 1e-6, method=method, seed=0)
    study.tell(disputed, truth[disputed])
    assert study.result().certified and not study.ask(1)
    assert model_gaps(predictions, truth)[study.result().best] == 0


@pytest.mark.parametrize("method", ["a2", "dhm", "cal"])
def test_a_large_pool_needs_few_of_its_labels(method):
    scores = np.random.default_rng(0).normal(size=30_000)
    truth = (scores > 0.4).astype(int)
    result = tiebreak.threshold(scores, 0.01, method=method, seed=0).run(answers(truth), batch=10)
    assert result.status == ("conditional" if method == "cal" else "certified")
    assert result.labels_used < 1500 and result.cut in scores
    assert cut_gap(scores, truth, result.cut) <= 0.01


@pytest.mark.parametrize("cheap", [0, 1])
def test_costs_move_the_cut_before_the_pool_is_spent(cheap):
    scores, truth = noisy_scores(rows=60_000)
    costs = (1, 4) if cheap == 0 else (4, 1)
    study = tiebreak.threshold(scores, 0.2, fp_cost=costs[0], fn_cost=costs[1], method="a2", seed=0)
    result = study.run(answers(truth), batch=1000)
    assert result.certified and result.labels_used < 15_000
    assert cut_gap(scores, truth, result.cut, *costs) <= 0.05 < cut_gap(scores, truth, 0.5, *costs)


def test_cal_says_what_it_assumes_and_gives_way_to_contradicting_labels():
    scores = np.arange(2000.0)
    truth = (scores >= 700).astype(int)
    study = tiebreak.threshold(scores, 0.01, method="cal", seed=0)
    result = study.run(answers(truth))
    assert result.status == "conditional" and "assumes no noise" in str(result) and "A²" not in str(result)

    truth[[row for row in range(700, 1500) if row not in study.labels]] = 0
    rows = [row for row in range(1400, 1500) if row not in study.labels]
    study.tell(rows, truth[rows])
    assert not study.result().certified and "A² has taken over" in str(study.result())
    result = study.run(answers(truth), batch=50)
    assert result.certified and cut_gap(scores, truth, result.cut) <= 0.01


@pytest.mark.parametrize("method", ["a2", "dhm", "passive"])
def test_a_budget_or_a_spent_population_gives_the_gap_reached(method):
    predictions, truth = noisy_models(rows=1500, errors=(0.2, 0.2))
    study = tiebreak.select(predictions, 0.001, method=method, scope="population", seed=0)
    early = study.run(answers(truth), batch=50, budget=300)
    late = study.run(answers(truth), batch=200)
    assert (early.status, late.status) == ("budget", "exhausted")
    assert 0.001 < late.gap_bound < early.gap_bound < 1


@pytest.mark.parametrize("method", METHODS)
def test_degenerate_pools_end_at_once(method):
    assert tiebreak.select({"a": [1, 0], "b": [1, 0]}, method=method).result().certified
    assert tiebreak.threshold([0.5], method=method).run(lambda rows: [1]).cut == -np.inf
    assert tiebreak.threshold([1, 2, 3], method=method).run(lambda rows: [0] * len(rows)).cut == np.inf


def test_an_unknown_bound_is_refused_with_the_choices(tmp_path):
    with pytest.raises(TiebreakError, match=", ".join(BOUNDS)):
        tiebreak.threshold([1, 2], method="a2", bound="tight", path=tmp_path / "study")
    assert not list(tmp_path.iterdir())


def test_the_default_method_still_loads_no_scipy():
    code = "import sys, tiebreak; tiebreak.select([[0, 1], [1, 1]]).result(); print('scipy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
