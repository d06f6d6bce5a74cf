"""The fast arithmetic against brute force."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pools import noisy_models, noisy_scores
from tiebreak.stats.models import Models, count_disagreements

from tiebreak.stats.cuts import Cuts
from tiebreak.stats.order import ShuffledRows

NONE_KNOWN = np.empty(0, dtype=np.int64)
SEEDS = st.integers(0, 10**6)


@given(SEEDS, st.integers(1, 200), st.sampled_from([np.int8, np.int16, np.float64]))
def test_disagreements_are_counted_exactly(seed, rows, dtype):
    predictions = np.random.default_rng(seed).choice([-2, 0, 1, 5, 124], size=(4, rows)).astype(dtype)
    assert (count_disagreements(predictions) == (predictions[:, None] != predictions).sum(axis=2)).all()


@given(
    SEEDS,
    st.integers(1, 300),
    st.sampled_from([None, 3, 30]),
    st.sampled_from([(1, 1), (0.5, 3), (1 / 3, 1)]),
)
def test_a_stand_in_is_as_good_as_any_cut_and_a_winner_is_near_it(seed, rows, levels, costs):
    scores, truth = noisy_scores(seed, rows, levels)
    cuts = Cuts(ShuffledRows(rows, "", NONE_KNOWN, population=False), scores, np.sort(scores), costs, 0.1)
    cuts.record(np.arange(rows), truth)

    def cost(cut):
        errors = ((scores >= cut) & (truth == 0)).sum(), ((scores < cut) & (truth == 1)).sum()
        return sum(Fraction(str(price)) * int(count) for price, count in zip(costs, errors, strict=True))

    least = min(map(cost, [*scores, np.inf]))
    cells, winners = np.arange(len(cuts.pairs(0).sizes)), range(len(cuts._winners))
    bounds = [int(cuts.worst_totals(winner, cells).max()) * cuts.unit for winner in winners]
    assert all(bounds[winner] >= cost(cuts.choice(winner)) - least for winner in winners)
    assert min(bounds) <= Fraction(rows, 10)


@pytest.mark.parametrize("population", [False, True])
def test_each_challenger_gives_out_all_of_delta_and_no_more(population):
    scores, _ = noisy_scores(rows=2000)
    predictions = noisy_models(errors=np.linspace(0.1, 0.5, 7))[0].T.copy()
    cuts = Cuts(
        ShuffledRows(2000, "", NONE_KNOWN, population=population), scores, np.sort(scores), (1, 2), 0.02
    )
    models = Models(
        ShuffledRows(400, "", NONE_KNOWN, population=population),
        predictions,
        count_disagreements(predictions),
    )
    for kind, candidates in ((cuts, len(cuts._winners)), (models, 7)):
        totals = sum(kind.pairs(candidate).weights for candidate in range(candidates))
        assert 0.999 < totals.min() <= totals.max() <= 1 + 1e-12


def test_the_guesses_sum_to_their_stated_totals():
    predictions = noisy_models(errors=np.linspace(0.1, 0.5, 5))[0].T.copy()
    pool = ShuffledRows(400, "", np.arange(0, 400, 7), population=False)
    models, pairs = Models(pool, predictions, count_disagreements(predictions)), np.arange(5)
    positions = models.region(2, pairs, 0, len(pool.order))
    _, guesses = models.differences(2, pairs, positions)
    assert np.abs(guesses).max() <= 1
    assert guesses.sum(axis=1) == pytest.approx(models.pairs(2).guess_totals)
