from functools import partial

import numpy as np
import pytest
from graded import graded_outputs, grader
from pools import noisy_models, noisy_scores
from races import passes

import tiebreak
from tiebreak import TiebreakError
from tiebreak.forecasts import race


def for_models(predictions, scope="pool"):
    return tiebreak.plan(predictions, scope=scope)


def for_cuts(scores, fn_cost=1, scope="pool"):
    return tiebreak.plan(scores, scope=scope, fn_cost=fn_cost)


def median_labels(start, truth, seeds=3, batch=25):
    return np.median(
        [start(seed=seed).run(truth.__getitem__, batch=batch).labels_used for seed in range(seeds)]
    )


def is_within_twice(used, forecast):
    return forecast / 2 < used < 2 * forecast


@pytest.mark.parametrize("scope", ["pool", "population"])
@pytest.mark.parametrize(("rates", "case"), [((0.85, 0.8), "low"), ((0.85, 0.85), "high")])
def test_a_clear_winner_and_a_close_race_each_cost_about_their_figure(rates, case, scope):
    predictions, truth = passes(rates, items=10_000).T.astype(int), np.ones(10_000, dtype=int)
    found = tiebreak.plan(predictions, 0.02, scope=scope)
    used = median_labels(partial(tiebreak.select, predictions, 0.02, scope=scope), truth, seeds=15)
    # In a tie either model may win, so the figure to budget on leans high.
    assert (1 / 3 if case == "high" else 1 / 2) < used / getattr(found.forecast, case) < 2
    assert found.clear_lead == 0.05 and found.forecast.high > 4 * found.forecast.low
    assert f"{found.forecast.low}  clear winner: the best model is 5 points ahead" in str(found)


def test_a_race_on_demand_costs_about_its_figure():
    scores = passes((0.85, 0.8), items=1000)
    models = tiebreak.on_demand(
        {"item": range(1000)}, range(2), score=lambda model, item: scores[model, item["item"]]
    )
    found = tiebreak.plan(models, 0.05, grade_range=(0, 1))
    studies = [tiebreak.select(models, 0.05, grade_range=(0, 1), seed=seed) for seed in range(5)]
    used = np.median([each.run(batch=20).labels_used for each in studies])
    assert found.clear_lead == 0.05 and is_within_twice(used, found.forecast.low)


def test_a_clear_lead_is_one_that_such_alike_models_could_have():
    found = tiebreak.plan(noisy_models(rows=5000, errors=(0.01, 0.01))[0], 0.002)
    assert 0 < found.small_lead < found.clear_lead < found.disagreement / 2


@pytest.mark.parametrize("fn_cost", [1, 3])
def test_calibrated_scores_cost_about_the_typical_forecast(fn_cost):
    scores, truth = noisy_scores(rows=10_000)
    forecast = for_cuts(scores, fn_cost).forecasts[1]
    used = median_labels(
        lambda seed: tiebreak.threshold(scores, 0.02, fn_cost=fn_cost, seed=seed), truth, batch=100
    )
    assert forecast.low < forecast.typical / 2 < used < 2 * forecast.typical
    assert used < forecast.high


@pytest.mark.parametrize("scope", ["pool", "population"])
def test_forecasts_are_ordered_and_fit_the_pool(scope):
    scores = [noisy_scores(levels=levels)[0] for levels in (None, 3)] + [[5.0], [1, 1, 1], [-np.inf, 0]]
    models = [noisy_models(rows=rows)[0] for rows in (1, 400)] + [[[1], [2]]]
    for found in [for_cuts(each, scope=scope) for each in scores] + [for_models(m, scope) for m in models]:
        table = np.array([[row.low, row.typical, row.high, found.rows] for row in found.forecasts])
        assert table.min() >= 0
        assert np.all(np.diff(table, axis=0) >= 0) and np.all(np.diff(table, axis=1) >= 0)


def test_a_sample_of_a_large_pool_gives_about_the_same_plan(monkeypatch):
    predictions, _ = noisy_models(rows=20_000)
    whole = for_models(predictions)
    monkeypatch.setattr(race, "_MOST_PREDICTIONS", 15_000)
    part = for_models(predictions)
    assert (part.rows, part.rows_examined) == (20_000, 5_000)
    assert "disagree on about" in str(part) and "disagree on about" not in str(whole)
    assert part.coefficient == pytest.approx(whole.coefficient, rel=0.1)
    assert part.forecasts[2].high == pytest.approx(whole.forecasts[2].high, rel=0.2)


@pytest.mark.parametrize(("rates", "case"), [((0.7, 0.8, 0.75), "low"), ((0.8, 0.8), "high")])
def test_gradings_cost_about_their_figure(rates, case):
    outputs, _ = graded_outputs(items=3000, rates=rates, wordings=50)
    forecast = tiebreak.plan(outputs, 0.05, grades=[0, 1]).forecasts[2]
    studies = [tiebreak.select(outputs, 0.05, grades=[0, 1], seed=seed) for seed in range(5)]
    used = np.median([study.run(grader(study), 25).labels_used for study in studies])
    assert forecast.epsilon == 0.05
    assert is_within_twice(used, getattr(forecast, case))


@pytest.mark.parametrize("scale", [{"grades": ["fail", "pass"]}, {"grade_range": (-25, 0)}])
def test_a_plan_for_grades_counts_each_distinct_output_once(scale):
    outputs = {"a": ["x", "x", "", "x"], "b": ["x", "y", "z", ""], "c": ["x", "y", "z", "w"]}
    found = tiebreak.plan(outputs, **scale)
    assert (found.rows, found.to_dict()["outputs"], found.forecasts[-1].high) == (4, 6, 5)
    assert "disagree on 3 of 4 items" in str(found) and "Grades to expect" in str(found)
    assert "label" not in str(found).replace("made without labels", "") and " rows" not in str(found)


def test_a_plan_for_grades_may_sample_the_items(monkeypatch):
    outputs, _ = graded_outputs(items=8000)
    whole = tiebreak.plan(outputs, grades=[0, 1])
    monkeypatch.setattr(race, "_MOST_PREDICTIONS", 6000)
    part = tiebreak.plan(outputs, grades=[0, 1])
    assert (part.rows, part.rows_examined, part.outputs) == (8000, 2000, whole.outputs)
    assert part.forecasts[2].high == pytest.approx(whole.forecasts[2].high, rel=0.1)


def test_a_forecast_says_that_it_leaves_a_guess_out():
    (outputs, grades), (predictions, truth) = graded_outputs(), noisy_models()
    for data, scale, guess in ((outputs, {"grades": [0, 1]}, grades), (predictions, {}, truth)):
        alone, helped = tiebreak.plan(data, **scale), tiebreak.plan(data, guess=guess, **scale)
        assert helped.forecasts == alone.forecasts
        assert "your guess may save" in str(helped) and "guess" not in str(alone)


def test_a_rare_disagreement_that_the_sample_misses_is_still_counted(monkeypatch):
    monkeypatch.setattr(race, "_MOST_PREDICTIONS", 20)
    found = tiebreak.plan({"a": [0] * 10_000, "b": [1] + [0] * 9_999})
    assert (found.candidates, found.disagreement) == (2, 0.0001)


def test_a_plan_writes_no_file_even_given_a_path(tmp_path):
    tiebreak.plan(noisy_models()[0], path=tmp_path / "study.tiebreak")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"prices": {"a": 1, "b": 2}}, "cannot forecast a study with prices"),
        ({"method": "a2"}, "not method"),
        ({"modles": ["a"]}, "not modles"),
        ({"baseline": "a"}, "needs baseline and candidate"),
        ({"baseline": "a", "candidate": "a"}, "Name two models"),
        ({"model": "a", "epsilon": 0.02}, "Give --within"),
        ({"score": "a", "recall": 0.9, "epsilon": 0.02}, "leave out epsilon"),
        ({"budget": -1}, "budget"),
    ],
)
def test_what_has_no_forecast_or_would_start_no_study_is_refused(arguments, cause):
    with pytest.raises(TiebreakError, match=cause):
        tiebreak.plan({"a": [0, 1, 1], "b": [1, 1, 0]}, **arguments)
