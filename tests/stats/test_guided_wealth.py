"""The two facts that the proof rests on, for the bets that follow guesses, checked exactly on small cases."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiebreak.stats.grades import GradeWealth
from tiebreak.stats.guided_wealth import GuidedWealth
from tiebreak.stats.wealth import Block

GUESS = st.sampled_from([-1, -0.3, 0, 0.5, 1])
ROW = st.tuples(st.sampled_from([-1, -0.2, 0, 0.01, 1]), GUESS, GUESS)
# The smaller variance makes the bets bold enough to meet their cap.
VARIANCE = st.sampled_from([0.001, 0.8])
LEAST_FACTOR = {GuidedWealth: 0.05, GradeWealth: 0.01}

pytestmark = pytest.mark.parametrize("kind", LEAST_FACTOR)


def wealth_after(kind, orders, reads, allowances, variance, blocks=1):
    """For each order of the same rows, which are (difference, vote, guess)."""
    count, size = orders.shape[:2]
    ones, pairs = np.ones(count), np.arange(count)
    wealth = kind(
        sizes=size * ones,
        allowances=allowances * ones,
        design_allowance=1.0,
        highest=ones,
        variance=variance,
        guess_totals=orders[..., 1:].sum(axis=1).T,
        risks=ones,
        guessing=(True, True),
    )
    for positions in np.array_split(np.arange(reads), blocks):
        differences, *guesses = np.moveaxis(orders[:, positions], -1, 0)
        wealth.bet(pairs, Block(positions, np.ones(differences.shape, bool), differences, np.array(guesses)))
    return wealth.progress(pairs, pairs)


@given(st.lists(ROW, min_size=2, max_size=6), VARIANCE)
def test_wealth_is_fair_over_all_orders_when_the_claim_only_just_fails(kind, rows, variance):
    orders = np.array(list(permutations(rows)))
    for reads in range(1, len(rows) + 1):
        assert abs(wealth_after(kind, orders, reads, orders[0, :, 0].sum(), variance).mean() - 1) < 1e-6


@given(st.lists(ROW, min_size=2, max_size=40), VARIANCE)
def test_a_larger_allowance_never_lowers_the_wealth(kind, rows, variance):
    allowances = np.linspace(-2 * len(rows), 2 * len(rows), 81)
    wealths = wealth_after(kind, np.array([rows] * 81), len(rows) // 2, allowances, variance)
    assert (wealths[1:] >= wealths[:-1] * (1 - 1e-9)).all()


@pytest.mark.parametrize("trusted", [(1, 0), (0, 1), (1, 1)])
def test_the_worst_row_after_guesses_that_were_always_right_leaves_some_wealth(kind, trusted):
    rows = [(d, d * trusted[0], d * trusted[1]) for d in [-1, -1, 1, -1] * 5] + [(1, -1, -1)]
    orders = np.array([rows + [(-1, -1, -1), (1, 1, 1)] * 5], dtype=float)
    before, after = (wealth_after(kind, orders, reads, -5, 0.001)[0] for reads in (20, 21))
    assert LEAST_FACTOR[kind] - 1e-9 <= after / before < 0.1


@given(st.lists(ROW, min_size=3, max_size=40), VARIANCE)
def test_batches_do_not_change_a_digit(kind, rows, variance):
    whole, in_three = (
        wealth_after(kind, np.array([rows]), len(rows), 1, variance, blocks) for blocks in (1, 3)
    )
    assert whole == in_three
