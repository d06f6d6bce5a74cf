import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pools import cut_gap, noisy_scores

import tiebreak
from tiebreak import TiebreakError

SCORES, TRUTH = noisy_scores(rows=3000)


def run(scores=SCORES, truth=TRUTH, epsilon=0.05, **arguments):
    return tiebreak.threshold(scores, epsilon, seed=1, **arguments).run(lambda rows: truth[rows], batch=20)


@pytest.fixture(scope="module")
def usual():
    return run()


@pytest.mark.parametrize(
    "scores",
    [
        SCORES.tolist(),
        pd.Series(SCORES, index=[0] * 3000),
        pl.Series(SCORES),
        pa.array(SCORES),
        SCORES[:, None],
    ],
)
def test_every_kind_of_column_gives_the_same_result(scores, usual):
    assert run(scores) == usual


def test_the_result_says_how_many_rows_the_cut_flags(usual):
    result = usual
    assert result.flagged == (result.cut <= SCORES).sum()
    assert f"flags {result.flagged:,} of 3,000 rows" in str(result)
    assert cut_gap(SCORES, TRUTH, result.cut) <= result.gap_bound <= 0.05
    assert result.warnings == ()


def test_changing_the_callers_array_later_does_not_change_the_study(usual):
    scores = SCORES.copy()
    study = tiebreak.threshold(scores, 0.05, seed=1)
    scores[:] = 0
    assert study.run(lambda rows: TRUTH[rows], batch=20) == usual


def test_costs_move_the_cut():
    assert run(fn_cost=4).cut < 0.35 < 0.65 < run(fp_cost=4).cut


def test_labels_may_be_named_or_boolean(usual):
    assert (
        run(truth=np.array(["ham", "Spam"])[TRUTH], classes=("ham", "spam")) == run(truth=TRUTH == 1) == usual
    )


@pytest.mark.parametrize(("label", "cut", "text"), [(0, math.inf, "inf"), (1, -math.inf, "-inf")])
def test_equal_scores_give_a_constant_rule(label, cut, text):
    result = run(np.full(200, 0.5), np.full(200, label))
    assert (result.certified, result.cut, result.to_dict()["cut"]) == (True, cut, text)
    assert "All the scores are equal" in str(result)


def test_one_class_only():
    result = run(truth=np.zeros(3000))
    assert result.certified
    assert result.flagged <= 150
    assert "constant rule, flagging no row" in str(result)


def test_rare_positives_get_a_warning_and_following_it_finds_them():
    truth = SCORES > 0.99
    study = tiebreak.threshold(SCORES, 0.05, seed=1)
    assert "use a smaller epsilon" in str(study.run(lambda rows: truth[rows], batch=10))
    study.retarget(0.001)
    result = study.run(lambda rows: truth[rows], batch=10)
    assert (result.certified, result.warnings) == (True, ())
    assert abs(result.flagged - truth.sum()) <= 3


def test_population_scope_can_run_out_of_rows():
    assert run(scope="population").certified
    result = run(SCORES[:100], scope="population")
    assert (result.status, result.certified) == ("exhausted", False)
    assert result.gap_bound > 0.05


@pytest.mark.parametrize(
    ("scores", "arguments", "message"),
    [
        ([0.1, math.nan], {}, "Row 1: the score is missing or NaN"),
        ([0.1, 0.2, None], {"ids": ["a", "b", "c"]}, r"Row 2 \(id 'c'\): the score is missing"),
        ([0.1, "high"], {}, "Row 1: the score is 'high'"),
        ([0.1, math.inf], {}, "Row 1: the score is inf"),
        ([], {}, "no rows"),
        ([2**60, 2**60 + 1], {}, "too large a whole number"),
        ([0.1], {"classes": {"ham", "spam"}}, "no order"),
        (np.zeros((5, 2)), {}, "one value per row"),
        ([0.1], {"fp_cost": 0}, "fp_cost must be"),
        ([0.1], {"epsilon": 3, "fn_cost": 2}, "epsilon must be a number above 0 and below 2"),
        ([0.1], {"classes": "abc"}, "classes must be a list"),
        ([0.1], {"classes": [1, 2, 3]}, "two classes"),
    ],
)
def test_bad_input_is_refused_with_its_cause(scores, arguments, message):
    with pytest.raises(TiebreakError, match=message):
        tiebreak.threshold(scores, **arguments)


@pytest.mark.parametrize(("scope", "epsilon"), [("pool", 0.011), ("pool", 0.004), ("population", 0.004)])
def test_going_on_to_a_smaller_epsilon_keeps_the_gap_and_stays_cheap(scope, epsilon):
    scores = np.random.default_rng(0).normal(size=100_000)
    study = tiebreak.threshold(scores, 0.04, scope=scope, seed=0)
    coarse = study.run(lambda rows: scores[rows] > 0.123, batch=20)
    study.retarget(epsilon)
    assert study.result().gap_bound <= coarse.gap_bound
    assert study.run(lambda rows: scores[rows] > 0.123, batch=20, budget=1000).certified
