"""The fast arithmetic against brute force."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pools import noisy_models, noisy_scores

import tiebreak
from tiebreak.stats.counts import count_disagreements
from tiebreak.stats.cuts import Cuts
from tiebreak.stats.order import Order
from tiebreak.study.loop import claim_of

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
    cuts = Cuts(Order.shuffled("", rows), scores, np.sort(scores), costs, 0.1, NONE_KNOWN)
    cuts.record(np.arange(rows), truth)

    def cost(cut):
        errors = ((scores >= cut) & (truth == 0)).sum(), ((scores < cut) & (truth == 1)).sum()
        return sum(Fraction(str(price)) * int(count) for price, count in zip(costs, errors, strict=True))

    least = min(map(cost, [*scores, np.inf]))
    cells, winners = np.arange(len(cuts.own)), range(len(cuts.winners))
    bounds = [
        int(cuts.assertions(winner, worst_case=False).worst_totals(cells).max()) * cuts.unit
        for winner in winners
    ]
    assert all(bounds[winner] >= cost(cuts.choice(winner)) - least for winner in winners)
    assert min(bounds) <= Fraction(rows, 10)


def compared(**options):
    """Seven models, and a copy of the second."""
    predictions, truth = noisy_models(errors=np.linspace(0.1, 0.5, 7))
    study = tiebreak.select(np.column_stack((predictions, predictions[:, 1])), **options)
    return claim_of(study).compared(0), truth


@pytest.mark.parametrize("scope", ["pool", "population"])
def test_each_challenger_gives_out_all_of_delta_and_no_more(scope):
    scores, known = noisy_scores(rows=2000)[0], NONE_KNOWN if scope == "pool" else None
    cuts = Cuts(Order.shuffled("", 2000), scores, np.sort(scores), (1, 2), 0.02, known)
    for kind, candidates in ((cuts, len(cuts.winners)), (compared(scope=scope)[0], 8)):
        totals = sum(kind.assertions(each, worst_case=False).shares for each in range(candidates))
        tested = totals[:-1] if kind is not cuts and scope == "pool" else totals
        assert 0.999 < tested.min() <= totals.max() <= 1 + 1e-12


def test_the_votes_sum_to_their_stated_totals_without_known_rows_or_a_copys_vote():
    models, truth = compared(known=dict.fromkeys(range(0, 400, 7), 0))
    models.record(np.arange(400), truth)
    pairs, members = models.assertions(2, worst_case=False), np.arange(8)
    positions = pairs.region(members, 0, 400)
    (votes,) = pairs.values(members, positions)[1] * pairs.own(members, positions)
    assert np.abs(votes).max() <= 1 + 1e-12
    assert votes.sum(axis=1) == pytest.approx(pairs.hint_totals[0])
