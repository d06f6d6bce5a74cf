import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pools import noisy_scores

import tiebreak
from tiebreak import SKIP, TiebreakError


def reached(promise, scores, truth, cut):
    flagged = scores >= cut
    whole = flagged.sum() if promise == "precision" else truth.sum()
    return truth[flagged].sum() / whole if whole else 1.0


@settings(max_examples=20)
@given(
    st.integers(0, 999),
    st.integers(1, 400),
    st.sampled_from([None, 2, 12]),
    st.sampled_from(["precision", "recall"]),
    st.sampled_from([0.5, 0.75, 0.9]),
    st.integers(5, 40),
)
def test_the_promise_holds_at_every_moment_and_the_study_ends_near_the_best_cut(
    seed, rows, levels, promise, target, batch
):
    scores, truth = noisy_scores(seed, rows, levels)
    known = {row: truth[row] for row in range(0, rows, 9)}

    def start():
        return tiebreak.threshold(
            scores, delta=1e-7, scope="pool", known=known, seed=seed, **{promise: target}
        )

    study = start()
    while asked := study.ask(batch):
        study.tell(asked, truth[asked])
        assert reached(promise, scores, truth, study.result().cut) >= target
    result, again = study.result(), start()
    good = [
        (scores >= cut).sum() for cut in np.unique(scores) if reached(promise, scores, truth, cut) >= target
    ]
    assert result.status == ("certified" if good else "failed")
    if good:
        best = max(good) if promise == "precision" else min(good)
        assert min(result.flagged, result.best_flagged) <= best <= max(result.flagged, result.best_flagged)
        assert abs(best - result.flagged) <= 0.1 * max(best, result.flagged)
    again.tell(list(study.labels)[::-1], list(study.labels.values())[::-1])
    assert again.result() == result


def test_at_first_precision_flags_nothing_and_recall_everything():
    scores, _ = noisy_scores()
    first = tiebreak.threshold(scores, precision=0.9).result()
    assert (first.cut, first.flagged) == (np.inf, 0)
    assert "no cut yet" in first.statement
    assert tiebreak.threshold(scores, recall="95%").result().cut == -np.inf


@pytest.mark.parametrize("promise", ["precision", "recall"])
@pytest.mark.parametrize("scope", ["pool", "population"])
def test_more_labels_improve_the_cut(promise, scope):
    scores, truth = noisy_scores(rows=20_000)
    study = tiebreak.threshold(scores, scope=scope, tolerance=0.2, seed=0, **{promise: 0.8})
    results = [study.run(truth.take, 25, budget) for budget in (100, 300, 20_000)]
    flagged = [result.flagged for result in results]
    assert flagged == sorted(flagged, reverse=promise == "recall")
    assert all(reached(promise, scores, truth, result.cut) >= 0.8 for result in results)
    assert results[-1].certified
    assert results[-1].labels_used < len(scores) / 4


def test_skips_count_against_the_promise():
    scores, truth = noisy_scores(rows=300)
    result = tiebreak.threshold(scores, precision=0.8, scope="pool", seed=0).run(
        lambda rows: [truth[r] or SKIP for r in rows], 30
    )
    assert result.status == "conditional"
    assert reached("precision", scores, truth, result.cut) >= 0.8


@pytest.mark.parametrize(
    "arguments",
    [{"precision": 0.9, "recall": 0.9}, {"tolerance": 0.1}, {"precision": 0.9, "fn_cost": 2}, {"recall": 1}],
    ids=str,
)
def test_arguments_that_do_not_fit_are_refused(arguments):
    with pytest.raises(TiebreakError, match="recall"):
        tiebreak.threshold([0.1, 0.9], **arguments)


def test_a_budget_steers_what_is_asked_and_not_what_is_proved():
    scores, truth = noisy_scores(rows=5000)
    told, late, by_run, untold, replay = (
        tiebreak.threshold(scores, precision=0.8, seed=0, budget=budget) for budget in (200, *[None] * 4)
    )
    late.retarget(budget=200)
    result, *_ = (study.run(truth.take, 20, 200) for study in (told, late, by_run))
    for _ in range(10):
        untold.tell(rows := untold.ask(20), truth[rows])
    assert told.labels == late.labels == by_run.labels != untold.labels
    replay.tell(list(told.labels), list(told.labels.values()))
    assert (replay.result().cut, replay.result().best_flagged) == (result.cut, result.best_flagged)


@pytest.mark.parametrize("promise", ["precision", "recall"])
def test_rows_without_a_score_are_flagged_only_with_every_row(promise):
    scores, truth = np.repeat([1, -np.inf], 50), np.repeat([1, 0, 1], [50, 20, 30])
    result = tiebreak.threshold(scores, scope="pool", seed=0, **{promise: 0.9}).run(truth.take, 20)
    assert result.certified
    assert (result.cut, result.flagged) == ((1, 50) if promise == "precision" else (-np.inf, 100))


def test_the_limit_is_stated_with_a_risk_of_its_own():
    for scope, cuts in (("pool", "cut"), ("population", "cut tried")):
        study = tiebreak.threshold(np.arange(200.0), recall=0.9, delta=0.1, scope=scope, seed=0)
        study.tell(0, 0)
        assert ("With a separate" in study.result().statement) == (study.result().best_flagged > 1)
        result = study.run(lambda rows: [int(row >= 100) for row in rows], batch=200)
        assert f"With a separate 10% chance of error, no {cuts} that reaches the target" in result.statement


@pytest.mark.parametrize(("scope", "cuts"), [("pool", "cut"), ("population", "cut tried")])
def test_a_failure_speaks_only_of_the_cuts_that_were_ruled_out(scope, cuts):
    study = tiebreak.threshold(np.repeat([0.0, 1.0], 200), precision=0.9, scope=scope, seed=0)
    while len(rows := study.ask(50)):
        study.tell(rows, [0] * len(rows))
    assert study.result().headline == f"No {cuts} reaches 90% precision"


def test_a_target_without_its_percent_sign_is_told_how_to_write_it():
    with pytest.raises(tiebreak.TiebreakError, match=r"Write 90% or 0\.9\."):
        tiebreak.threshold([0.1, 0.9], precision=90)


def test_an_epsilon_is_refused_beside_a_promise_even_at_its_usual_value():
    with pytest.raises(tiebreak.TiebreakError, match="leave out epsilon"):
        tiebreak.threshold([0.1, 0.9], 0.01, precision=0.9)


@pytest.mark.parametrize("positives", [0, 5])
def test_a_recall_certified_without_any_positive_says_so(positives):
    study = tiebreak.threshold(np.arange(40.0), recall=0.9, scope="pool", seed=0)
    while len(rows := study.ask(40)):
        study.tell(rows, [int(row >= 40 - positives) for row in rows])
    assert study.result().certified
    assert ("No row was labelled positive" in str(study.result())) == (not positives)
