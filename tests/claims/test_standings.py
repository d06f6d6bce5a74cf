import numpy as np
import pytest
from error_rates import most_failures
from pools import noisy_models
from tiebreak.report.parts.standings import standings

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


def table(study):
    state, labels = study._state, study.labels
    rows, codes = np.array(list(labels), dtype=np.int64), state.space.codes(list(labels.values()))
    return standings(state.claim, state.settings, rows, codes, study.result())


def test_labels_picked_to_flatter_a_model_do_not_move_its_interval_off_the_truth():
    predictions, truth = noisy_models(rows=1000, errors=(0.2, 0.25, 0.5))
    errors = (predictions != truth[:, None]).mean(axis=0)
    flattering = np.flatnonzero((predictions[:, 2] == truth) & (predictions[:, 0] != truth))
    for seed in range(5):
        known = {int(row): truth[row] for row in flattering[::2]}
        study = tiebreak.select(predictions, 0.01, known=known, seed=seed)
        study.tell(flattering[1::2], truth[flattering[1::2]])
        best = study.run(lambda rows: truth[rows], batch=50).best
        rivals = table(study).rivals
        assert all(rival.low <= errors[rival.name] - errors[best] <= rival.high for rival in rivals)
        assert (rivals[-1].name, rivals[-1].estimate > 0.15) == (2, True)


@pytest.mark.parametrize("loss", [None, "squared"])
def test_with_every_row_labelled_each_interval_is_the_exact_difference(loss):
    predictions, truth = noisy_models(classes=2)
    study = tiebreak.select(predictions, loss=loss, seed=0)
    study.tell(range(400), [tiebreak.SKIP, *truth[1:]])
    losses = (predictions != truth[:, None])[1:].sum(axis=0) / 400 / (4 if loss else 1)
    for rival in table(study).rivals:
        exact = losses[rival.name] - losses[study.result().best]
        assert [rival.low, rival.estimate, rival.high] == pytest.approx([exact] * 3)
        assert rival.labelled == rival.differing


def test_a_whole_sample_still_leaves_doubt_about_its_source():
    predictions, truth = noisy_models()
    study = tiebreak.select(predictions, scope="population", seed=0)
    study.tell(range(400), truth)
    found = table(study)
    assert found.risk == pytest.approx(0.1)
    assert all(rival.low < 0.1 * rival.name < rival.high < rival.low + 0.4 for rival in found.rivals)
