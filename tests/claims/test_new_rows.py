"""What a result says of these rows and of new ones, and going on from one scope to the other."""

import pickle
import re

import numpy as np
import pytest
from pools import noisy_models, noisy_scores

import tiebreak
from tiebreak import TiebreakError

PREDICTIONS, TRUTH = noisy_models(rows=3000, errors=(0.1, 0.14, 0.3))
MODELS = dict(zip("abc", PREDICTIONS.T, strict=True))
SCORES, FLAGS = noisy_scores(rows=3000)
JOBS = {
    "select": lambda **more: (tiebreak.select(MODELS, 0.03, seed=0, **more), TRUTH),
    "gate": lambda **more: (tiebreak.gate(MODELS, "b", "a", **more), TRUTH),
    "estimate": lambda **more: (tiebreak.estimate(MODELS, "a", 0.05, seed=0, **more), TRUTH),
    "threshold": lambda **more: (tiebreak.threshold(SCORES, 0.05, seed=0, **more), FLAGS),
    "precision": lambda **more: (
        tiebreak.threshold(SCORES, precision=0.7, tolerance=0.4, seed=0, **more),
        FLAGS,
    ),
    "recall": lambda **more: (tiebreak.threshold(SCORES, recall=0.7, tolerance=0.4, seed=0, **more), FLAGS),
}
ASSUMPTION = re.compile(r"confidence, if these rows are a random sample that [\w ]+ tuned on")


def finished(study, truth):
    return study.run(truth.take, batch=50)


def small(count=200):
    return {name: own[:count] for name, own in MODELS.items()}


@pytest.mark.parametrize("job", JOBS)
def test_a_promise_stops_on_new_rows_and_a_choice_on_these_and_each_says_both(job):
    result = finished(*JOBS[job]())
    is_choice = job in ("select", "threshold")
    assert result.certified and result.scope == ("pool" if is_choice else "population")
    assert re.search(r"[Oo]n these (3,000 )?rows", result.statement)
    assert ("For new rows" if is_choice else "new rows like these") in result.statement
    assert ASSUMPTION.search(result.statement)
    assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.parametrize(
    ("job", "scopes"),
    [
        *((job, ("pool", "population")) for job in ("select", "gate", "threshold", "precision")),
        *((job, ("population", "pool")) for job in ("select", "estimate", "recall")),
    ],
)
@pytest.mark.usefixtures("coarse_grids")
def test_it_goes_on_to_the_other_scope_with_the_same_labels(job, scopes, tmp_path):
    study, truth = JOBS[job](scope=scopes[0], path=tmp_path / "study.tiebreak")
    finished(study, truth)
    labels = study.labels
    study.retarget(scope=scopes[1])
    again = tiebreak.load(study.path)
    assert again.labels == labels
    result = finished(again, truth)
    assert result.certified and result.scope == scopes[1] and again.verify()
    assert study.result() == result


def test_a_gates_other_claim_is_the_one_that_it_would_go_on_to():
    study, _ = JOBS["gate"](scope="pool")
    before = finished(study, TRUTH)
    study.retarget(scope="population")
    after = study.result()
    assert (after.decision, after.margin_bound) == (before.new_rows_decision, before.new_rows_bound)
    assert (after.pool_decision, after.pool_bound) == ("pass", before.margin_bound)


def test_the_bound_for_new_rows_is_wider_and_narrows_with_more_rows():
    bounds = []
    for rows in (300, 30_000):
        predictions, truth = noisy_models(1, rows, errors=(0.1, 0.1, 0.3))
        result = finished(tiebreak.select(predictions, 0.02, seed=0), truth)
        assert result.pool_bound == result.gap_bound <= result.new_rows_bound
        bounds.append(result.new_rows_bound)
    assert bounds[1] < 0.035 < bounds[0] < 0.2


def test_twins_on_a_table_may_differ_on_new_rows():
    result = tiebreak.select({"a": TRUTH[:100], "b": TRUTH[:100]}).result()
    assert result.certified and result.gap_bound == 0 and 0.03 < result.new_rows_bound < 0.1


def test_a_table_that_is_too_small_says_what_would_do():
    study = tiebreak.gate(small(), "a", "b", "8%")
    result = finished(study, TRUTH)
    assert (result.status, result.decision, result.pool_decision) == ("exhausted", "undecided", "pass")
    assert (
        "On these 200 rows it passes, but this gate is about new rows." in result.statement
        and "only shown to be at most" in result.statement
    )
    assert (
        f"About {result.rows_needed:,} rows might settle it" in result.statement and result.rows_needed > 200
    )
    assert "the target, and --scope pool decides only for these rows." in result.statement
    study.retarget(re.search(r"settle for less: --margin (\S+) ", result.statement)[1])
    assert study.result().certified


@pytest.mark.usefixtures("coarse_grids")
def test_it_buys_no_label_once_that_is_clear_and_these_rows_are_decided():
    one = TRUTH[:200].copy()
    one[0] = 5
    result = tiebreak.gate({"old": TRUTH[:200], "new": one}, "old", "new").result()
    assert (result.status, result.labels_used, result.pool_decision) == ("exhausted", 0, "pass")

    study = tiebreak.estimate({"c": MODELS["c"][:1000]}, seed=0)
    assert any("too small" in text for text in study.run(TRUTH.take, 20, budget=300).warnings)
    study.retarget(budget=1000)
    result = finished(study, TRUTH)
    assert result.status == "exhausted" and result.labels_used < 850 and 1500 < result.rows_needed < 3500
    assert np.ptp(result.pool_interval) <= 0.04 < np.ptp(result.new_rows_interval)
    study.retarget(re.search(r"--within (\S+),", result.statement)[1])
    assert finished(study, TRUTH).certified


@pytest.mark.parametrize("promise", ["precision", "recall"])
def test_a_plan_for_a_cut_says_so_too(promise):
    scores = noisy_scores(rows=30_000)[0]
    assert "too small" in str(tiebreak.plan(scores[:100], **{promise: 0.9}))
    assert "too small" not in str(tiebreak.plan(scores, **{promise: 0.9}))


def test_a_plan_says_so_beforehand():
    gate, estimate = tiebreak.plan(small(), baseline="a", candidate="b"), tiebreak.plan(small(), model="a")
    assert gate.rows_needed > 10_000 and 1000 < estimate.rows_needed < 2000
    assert "too small" in str(gate) and f"--within {estimate.wider:.0%} " in str(estimate)
    assert (
        tiebreak.plan(small(), model="a", scope="pool").rows_needed
        is tiebreak.plan(MODELS, model="a").rows_needed
        is None
    )


@pytest.mark.parametrize("job", ["gate", "estimate"])
@pytest.mark.usefixtures("coarse_grids")
def test_a_good_guess_saves_labels_for_new_rows(job):
    predictions, truth = noisy_models(rows=20_000, errors=(0.3, 0.32))

    def labels(seed, **guess):
        if job == "gate":
            return finished(tiebreak.gate(predictions, 1, 0, 0.03, seed=seed, **guess), truth).labels_used
        return finished(
            tiebreak.estimate(predictions[:, :1], within=0.05, seed=seed, **guess), truth
        ).labels_used

    assert sum(labels(seed, guess=truth) for seed in range(4)) < 0.8 * sum(map(labels, range(4)))


def test_what_has_no_such_claim_is_refused_and_changes_nothing():
    with pytest.raises(TiebreakError, match="only about its own rows"):
        tiebreak.train(PREDICTIONS, classes=[0, 1, 2]).retarget(scope="population")
    study = tiebreak.select(small(), method="a2", known={0: TRUTH[0]}, seed=0)
    for scope, words in (("population", "papers' methods"), ("new", "scope must be")):
        with pytest.raises(TiebreakError, match=words):
            study.retarget(0.2, scope=scope)
    assert (study.result().scope, study.result().epsilon) == ("pool", 0.01)
    with pytest.raises(TiebreakError, match="untuned must be"):
        tiebreak.gate(MODELS, "a", "b", untuned="no")
