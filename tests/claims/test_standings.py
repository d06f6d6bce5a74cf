import re

import numpy as np
import pytest
from error_rates import most_failures
from graded import graded_outputs, grader
from pools import noisy_models

import tiebreak
from tiebreak.stats import intervals

RISK, RUNS, ROWS = 0.2, 150, 120


def miss_count(population):
    """Runs in which an interval ever misses, when it is looked at every few rows."""
    misses = 0
    for run in range(RUNS):
        rng = np.random.default_rng(run)
        values = np.resize([1.0, -1.0, 1.0, -1.0, 0.0, 1.0], ROWS)
        drawn = rng.choice(values, ROWS, replace=population)
        truth = values.mean() if population else values.sum()
        limits = (
            intervals.population_mean(drawn[:stop], stop, RISK)
            if population
            else intervals.pool_total(drawn[:stop], ROWS, RISK)
            for stop in range(0, ROWS + 1, 4)
        )
        misses += any(not low <= truth <= high for low, high in limits)
    return misses


@pytest.mark.parametrize("population", [False, True])
def test_intervals_hold_at_every_moment_and_those_for_a_fixed_sample_do_not(population, monkeypatch):
    assert miss_count(population) <= most_failures(RUNS, RISK)
    monkeypatch.setattr(intervals, "_radius", lambda values, _: 1.2816 * np.sqrt(values @ values))
    assert miss_count(population) > most_failures(RUNS, RISK)


def test_labels_picked_to_flatter_a_model_do_not_move_its_interval_off_the_truth():
    predictions, truth = noisy_models(rows=1000, errors=(0.2, 0.25, 0.5))
    errors = (predictions != truth[:, None]).mean(axis=0)
    flattering = np.flatnonzero((predictions[:, 2] == truth) & (predictions[:, 0] != truth))
    for seed in range(5):
        known = {int(row): truth[row] for row in flattering[::2]}
        study = tiebreak.select(predictions, 0.01, known=known, seed=seed)
        study.tell(flattering[1::2], truth[flattering[1::2]])
        best = study.run(lambda rows: truth[rows], batch=50).best
        rivals = study.result().standings[1:]
        assert all(each["low"] <= errors[each["model"]] - errors[best] <= each["high"] for each in rivals)
        assert (rivals[-1]["model"], rivals[-1]["behind"] > 0.15) == (2, True)


@pytest.mark.parametrize("loss", [None, "squared"])
def test_with_every_row_labelled_each_interval_is_exact_but_for_a_cant_tell(loss):
    predictions, truth = noisy_models(classes=2)
    study = tiebreak.select(predictions, loss=loss, seed=0)
    study.tell(range(400), [tiebreak.SKIP, *truth[1:]])
    losses = (predictions != truth[:, None])[1:].sum(axis=0) / 400 / (4 if loss else 1)
    for rival in study.result().standings[1:]:
        exact = losses[rival["model"]] - losses[study.result().best]
        doubt = (predictions[0, rival["model"]] != predictions[0, study.result().best]) / 400
        assert [rival["low"], rival["behind"], rival["high"]] == pytest.approx(
            [exact - doubt, exact, exact + doubt]
        )
        assert rival["labelled"] == rival["differing"]


def test_a_whole_sample_still_leaves_doubt_about_its_source():
    predictions, truth = noisy_models()
    study = tiebreak.select(predictions, scope="population", seed=0)
    study.tell(range(400), truth)
    result = study.result()
    assert result.standings_risk == pytest.approx(0.1)
    assert all(
        each["low"] < 0.1 * each["model"] < each["high"] < each["low"] + 0.4 for each in result.standings[1:]
    )


@pytest.mark.parametrize("alike", [0, 0.03, 0.5])
def test_a_model_has_a_score_only_if_nearly_all_rows_had_their_chance_of_a_label(alike):
    outputs, grades = graded_outputs(items=600, rates=(0.7, 0.6), wordings=10_000)
    same = np.flatnonzero(grades["m0"])[: int(600 * alike)]
    for item in same:
        outputs["m1"][item], grades["m1"][item] = outputs["m0"][item], 1
    study = tiebreak.select(outputs, 0.001, grades=[0, 1], seed=0, budget=400)
    scores = {each["model"]: each["score"] for each in study.run(grader(study), batch=100).standings}
    truth = {model: own.mean() for model, own in grades.items()}
    assert scores == (dict.fromkeys(truth) if alike > 0.05 else pytest.approx(truth, abs=0.08))


def test_a_lucky_run_of_disputed_rows_gives_no_score():
    """The models agree on a tenth of the rows, which are never asked about, and are wrong on all of those."""
    alike, truth = np.arange(600) < 60, np.zeros(600, dtype=int)
    models = {"a": np.where(alike, 1, np.arange(600) % 2), "b": np.where(alike, 1, 1 - np.arange(600) % 2)}
    for seed in range(20):
        study = tiebreak.select(models, 0.001, seed=seed, budget=80)
        assert study.run(truth.take, batch=80).standings[0]["score"] is None


def test_a_gap_that_takes_cant_tell_for_a_tie_limits_no_range():
    """A paper's method certifies with such a gap, once the worst case is within the target too."""
    truth, rows = np.zeros(200, dtype=int), np.arange(200)
    models = {"a": (rows < 5) + (rows >= 100) * 1, "b": (rows == 5) + (rows >= 100) * 2}
    study = tiebreak.select(models, 0.05, method="a2", seed=0)
    study.tell(rows, [tiebreak.SKIP] * 5 + truth[5:].tolist())
    result = study.result()
    assert (result.best, result.condition, result.gap_bound) == ("a", "", 0)
    assert result.standings[1]["low"] <= -4 / 200


def test_a_model_that_prices_rule_out_is_not_shown_further_ahead_than_that_allows():
    predictions, truth = noisy_models(rows=4000, errors=(0.18, 0.1, 0.1))
    result = tiebreak.select(predictions, 0.06, prices={0: 1, 1: 2, 2: 3}, seed=0).run(truth.take, 20)
    (cheap,) = (each for each in result.standings if each["model"] == 0)
    assert list(result.beaten_by) == ["0"] and cheap["low"] >= 0.03 - result.gap_bound


def test_a_newcomers_lead_on_a_short_range_is_not_shown_as_exact():
    rows = range(2000)
    outputs = {
        name: [f"{grade} {name} {row}" for row in rows] for name, grade in {"a": 0.2, "b": 0.1}.items()
    }
    study = tiebreak.select(outputs, 0.02, grade_range=(0, 1), seed=0)

    def grades(asked):
        return [float(each["output"].split()[0]) for each in study.shown(asked)]

    study.run(grades, 100)
    study.add_models({"c": [f"0.3 c {row}" for row in rows]})
    study.tell(asked := study.ask(1), grades(asked))
    study.tell(most := [row for row in range(5940) if row not in study.labels], grades(most))
    assert re.search(r"and [\d.]+ to [\d.]+ points on the rest", study.result().statement)
