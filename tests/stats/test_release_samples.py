"""What makes the rows that a gate, an addition or an estimate reads a fair sample."""

import numpy as np
import pytest
from pools import noisy_models

import tiebreak
from tiebreak.stats import mean, stages
from tiebreak.stats.order import Order
from tiebreak.study.loop import claim_of

PREDICTIONS, TRUTH = noisy_models(rows=3000, errors=(0.2, 0.25, 0.3, 0.4))
MODELS = dict(zip("abcd", PREDICTIONS.T, strict=True))


def test_swapped_models_or_classes_get_a_fresh_shuffle():
    gates = [tiebreak.gate(MODELS, *pair, seed=0) for pair in ("ab", "ba")]
    estimates = [tiebreak.estimate({"a": (MODELS["a"] + turn) % 3}, seed=0) for turn in (0, 1)]
    for one, other in (gates, estimates):
        assert one.ask(20) != other.ask(20)


@pytest.mark.parametrize("additions", range(4))
def test_no_challenger_is_given_more_than_delta(additions):
    assert sum(stages.stage_shares(additions)) == pytest.approx(1)
    assert stages.newcomers_shares(3 + additions, 2, 1).sum(axis=0) == pytest.approx(1)


def test_an_item_comes_first_in_proportion_to_its_weight():
    firsts = [
        Order(str(key), 3, np.arange(3)).weighted(np.array([1, 2, 3]), 3).items[0] for key in range(1500)
    ]
    assert np.bincount(firsts) / 1500 == pytest.approx([1 / 6, 2 / 6, 3 / 6], abs=0.04)


def test_a_weighted_loss_averages_the_unread_losses_and_stays_under_its_cap(monkeypatch):
    losses, bands, weights = np.array([0, 1, 1, 0, 0.5]), np.array([0, 0, 2, 2, 2]), np.array([1, 2, 3])
    bets = []
    monkeypatch.setattr(mean.UpperLimit, "bet", lambda _, *given: bets.append(given[1:3]))
    for loss, band in zip(losses, bands, strict=True):
        bands_are = {"band_sizes": np.bincount(bands), "band_priors": np.array([0.1, 0.9, 0.6])}
        interval = mean.MeanInterval(
            within=0.1, delta=0.05, rows=5, band_weights=weights, known=(0, 0), variance=0.1, **bands_are
        )
        interval.take(loss, loss, band)
    steadied, highest = np.reshape(bets, (5, 2, 2)).T
    assert np.average(steadied, axis=1, weights=weights[bands]) == pytest.approx([0.5, 0.5])
    assert (steadied <= highest + 1e-12).all()


def population_study(models, **options):
    study = tiebreak.select(
        {name: MODELS[name] for name in models}, 0.05, scope="population", seed=0, **options
    )
    study.run(TRUTH.take, 10)
    return study


def test_rows_that_were_set_aside_stay_so():
    study = population_study("ab")
    study.add_models({"c": MODELS["c"]})
    first = tiebreak.estimate(study, "c", within=0.1, seed=0)
    first.run(TRUTH.take, 10)
    aside = set(claim_of(first).sample.seen.tolist())
    assert set(study.labels) < aside
    assert not aside & set(tiebreak.estimate(first, within=0.05, seed=0).ask(3000))


def test_a_second_addition_begins_past_what_the_first_has_read():
    study = population_study("ab")
    for name in "cd":
        study.add_models({name: MODELS[name]})
    _, first, second = claim_of(study).stages
    assert set(first.reached.tolist()) < set(second.reached.tolist())


def test_a_known_label_is_not_taken_on_trust_as_a_draw():
    sample = claim_of(tiebreak.estimate(population_study("ab", known={0: TRUTH[0]}))).sample
    assert 0 in {*sample.doubted.tolist(), *sample.seen.tolist()}


def test_picked_labels_leave_no_fair_sample_of_a_population():
    picked = np.flatnonzero(MODELS["a"] != MODELS["b"])[:100].tolist()
    study = population_study("ab", known={row: TRUTH[row] for row in picked})
    for result in (study.result(), tiebreak.estimate(study, within=0.1).run(TRUTH.take, 50)):
        assert result.status == "exhausted"
        assert "Nothing can be proved for new rows" in result.statement


def test_a_withdrawn_label_does_not_make_its_row_fresh_again():
    kept, withdrawn = (population_study("ab") for _ in range(2))
    withdrawn.withdraw(list(withdrawn.labels))
    for study in (kept, withdrawn):
        study.add_models({"new": TRUTH})
    aside = [claim_of(study).passed_over.tolist() for study in (kept, withdrawn)]
    assert aside[0] == aside[1] and len(aside[0]) > len(kept.labels) > 0
