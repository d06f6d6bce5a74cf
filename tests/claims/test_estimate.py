import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from graded import graded_outputs, grader
from pools import noisy_models

import tiebreak
from tiebreak import SKIP, TiebreakError
from tiebreak.claims.estimate.span import as_floats, as_shown

PREDICTIONS, TRUTH = noisy_models(rows=3000, errors=(0.2, 0.3, 0.4))
FRAME = pd.DataFrame(PREDICTIONS, columns=list("abc"))
RIGHT = FRAME["a"].to_numpy() == TRUTH
OUTPUTS, GRADES = graded_outputs(items=1500)
SCOPES = pytest.mark.parametrize("scope", ["pool", "population"])
KINDS = pytest.mark.parametrize("kind", ["classes", "grades"])


def started(kind, **options):
    """A study, its oracle, and whether the model is right on each row."""
    options = {"within": 0.05, "delta": 0.01, "seed": 0} | options
    if kind == "classes":
        return tiebreak.estimate(FRAME, "a", **options), TRUTH.take, RIGHT
    study = tiebreak.estimate(OUTPUTS, "m1", grades=[0, 1], **options)
    return study, grader(study), GRADES["m1"]


def unsure(oracle, every):
    return lambda rows: [SKIP if row % every == 0 else y for row, y in zip(rows, oracle(rows), strict=True)]


@pytest.mark.parametrize(("kind", "scope"), [("classes", "population"), ("grades", "pool")])
@pytest.mark.usefixtures("coarse_grids")
def test_a_few_cant_tells_cost_labels_and_many_end_it_as_conditional(kind, scope):
    results = []
    for every in (None, 60, 4):
        study, oracle, right = started(kind, scope=scope)
        result = study.run(unsure(oracle, every) if every else oracle, 20)
        unknown = np.arange(len(right)) % every == 0 if every else np.zeros(len(right), dtype=bool)
        assert result.low <= (right & ~unknown).mean() <= (right | unknown).mean() <= result.high
        results.append(result)
    assert [result.status for result in results] == ["certified", "certified", "conditional"]
    assert results[0].labels_used < results[1].labels_used
    assert results[2].high - results[2].low > 0.1
    assert "--replace" in str(results[2])

    rows = [row for row, label in study.labels.items() if label is SKIP]
    study.tell(rows, oracle(rows), replace=True)
    assert study.run(oracle, 20).certified
    assert study.verify()


@KINDS
@pytest.mark.usefixtures("coarse_grids")
def test_a_good_guess_saves_labels_and_a_bad_one_is_not_believed(kind):
    good, bad = (TRUTH, FRAME["a"]) if kind == "classes" else (GRADES, {"m1": np.ones(1500)})
    used = []
    for guess in (None, good, bad):
        study, oracle, right = started(kind, guess=guess)
        result = study.run(oracle, 10)
        assert result.low <= right.mean() <= result.high
        used.append(result.labels_used)
    assert used[1] < used[0]


@pytest.mark.parametrize(("rows", "within"), [(150, "2%"), (150, "3.3%"), (700, "3.3%"), (2999, "4.7%")])
def test_the_limits_are_no_further_apart_than_asked_and_those_shown_contain_them(rows, within):
    result = tiebreak.estimate(FRAME[:rows], "a", within, scope="pool", seed=0).run(TRUTH.take)
    low, high = map(Decimal, re.search(r"between (.*?)% and (.*?)%", result.statement).groups())
    assert high - low <= 2 * Decimal(within[:-1]) + Decimal("0.0001")
    assert float(low) <= 100 * result.low + 1e-10
    assert float(high) >= 100 * result.high - 1e-10
    assert result.high - result.low <= 2 * result.within


def test_ends_are_always_rounded_outwards():
    assert as_shown(0.81234, 0.84234, 1, 0.04) == (0.8123, 0.8424)
    assert as_shown(0.81234, 0.85234, 1, 0.04) == (0.81234, 0.85234)
    assert as_shown(1 / 3, 1 / 3 + 0.04, 1, 0.04) == (0.333333, 0.373334)
    assert as_shown(1000.1234, 1000.2, 4, 0.16) == (1000.123, 1000.2)
    low, high = as_floats(0.83, 0.87, 0.04)
    assert high - low <= 0.04 < 0.87 - 0.83


def test_a_long_table_gives_the_same_study_as_a_wide_one():
    long = FRAME.reset_index(names="id").melt("id", var_name="system", value_name="answer")
    study = tiebreak.estimate(long, "a", 0.05, model_column="system", output_column="answer", seed=0)
    assert study.run(TRUTH.take, 50) == tiebreak.estimate(FRAME, "a", 0.05, seed=0).run(TRUTH.take, 50)


@SCOPES
def test_a_study_lends_its_labels_and_the_estimate_has_a_scope_of_its_own(scope):
    earlier = tiebreak.select(FRAME, 0.02, scope=scope, seed=0)
    earlier.run(TRUTH.take, 10)
    for options, its_scope in (({}, "population"), ({"scope": "pool"}, "pool")):
        study = tiebreak.estimate(earlier, within=0.05, seed=0, **options)
        assert study.labels == earlier.labels
        assert not set(study.ask(3000)) & set(earlier.labels)
        result = study.run(TRUTH.take, 20)
        assert (result.certified, result.model, result.scope) == (True, "a", its_scope)
    for name, value in {"guess": TRUTH, "model_column": "system"}.items():
        with pytest.raises(TiebreakError, match=f"takes {name} from that study"):
            tiebreak.estimate(earlier, **{name: value})


@SCOPES
def test_the_forecast_is_near_what_a_study_takes(scope):
    plan = tiebreak.plan(FRAME[["b"]], model="b", within="4%", scope=scope)
    (own,) = (each for each in plan.forecasts if each.within == 0.04)
    accuracy = (FRAME["b"] == TRUTH).mean()
    expected = np.interp(accuracy, plan.accuracies[::-1], own.labels[::-1])
    studies = (tiebreak.estimate(FRAME[["b"]], within=0.04, scope=scope, seed=seed) for seed in range(3))
    assert np.median([each.run(TRUTH.take, 20).labels_used for each in studies]) == pytest.approx(
        expected, rel=0.2
    )
    assert "heuristic" in str(plan)


def test_the_report_draws_the_interval_on_the_scale_of_the_grades(tmp_path):
    study = tiebreak.estimate({"<b>": OUTPUTS["m1"]}, within=0.05, grade_range=(1, 5), seed=0)
    for budget in (0, 30, 1500):
        result = study.run(lambda rows: [1 + 4 * y for y in grader(study)(rows)], 30, budget)
        study.report(tmp_path / "r.html")
        page = (tmp_path / "r.html").read_text("utf-8")
        bar = re.search(r'class="bar ?" style="left: (.*?)%; right: (.*?)%', page)
        assert bool(bar) == bool(budget)  # the whole scale would say nothing
        left, right = map(float, bar.groups()) if bar else (0, 0)
        assert (1 + left / 25, 5 - right / 25) == pytest.approx((result.low, result.high), abs=1e-3)
        assert "<em>&lt;b&gt;</em>" in page
        assert ("wider than the target" in page) == (budget == 30)
    assert result.high - result.low <= 0.4
