"""The two facts that the proof rests on, checked exactly on small cases."""

from itertools import permutations, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from tiebreak.stats.wealth import Block, PoolWealth, PopulationWealth

ROW = st.tuples(st.sampled_from([-1, -0.2, 0, 1]), st.sampled_from([-1, -0.3, 0, 0.5, 1]))


def pool_wealth(orders, reads, allowance, with_guesses=True):
    """The wealth after `reads` rows, for each order of the same rows."""
    count, size = orders.shape[:2]
    ones, pairs = np.ones(count), np.arange(count)
    wealth = PoolWealth(
        sizes=size * ones,
        allowances=allowance * ones,
        design_allowance=1.0,
        highest=ones,
        variance=1.0,
        guess_totals=orders[..., 1].sum(axis=1),
        risks=ones,
    )
    differences, guesses = orders[:, :reads, 0], orders[:, :reads, 1]
    read = np.ones(differences.shape, dtype=bool)
    wealth.bet(pairs, Block(np.arange(reads), read, differences, guesses if with_guesses else None))
    return wealth.progress(pairs, pairs)


@given(st.lists(ROW, min_size=2, max_size=6), st.booleans())
def test_wealth_is_fair_over_all_orders_when_the_claim_only_just_fails(rows, with_guesses):
    orders = np.array(list(permutations(rows)))
    total = orders[0, :, 0].sum()
    for reads in range(1, len(rows) + 1):
        assert abs(pool_wealth(orders, reads, total, with_guesses).mean() - 1) < 1e-6


@given(st.lists(ROW, min_size=2, max_size=40), st.booleans())
def test_a_larger_allowance_never_lowers_the_wealth(rows, with_guesses):
    reads = len(rows) // 2
    # Beyond this, arithmetic has settled the pair before the bet.
    certain = sum(d for d, _ in rows[:reads]) + len(rows) - reads
    allowances = np.linspace(-len(rows), certain, 15)
    wealths = [pool_wealth(np.array([rows]), reads, allowance, with_guesses)[0] for allowance in allowances]
    assert (np.diff(wealths) >= -1e-12).all()


def test_population_wealth_is_fair_at_the_boundary():
    chances = {-1: 0.1, 0: 0.7, 1: 0.2}
    draws = np.array(list(product(chances, repeat=5)), dtype=float)
    ones, pairs = np.ones(len(draws)), np.arange(len(draws))
    wealth = PopulationWealth(epsilon=0.1, design_epsilon=0.1, highest=ones, variance=1.0, risks=ones)
    wealth.bet(pairs, Block(np.arange(5), draws != 0, draws, None))
    likelihoods = np.vectorize(chances.get)(draws).prod(axis=1)
    assert abs(likelihoods @ wealth.progress(pairs, np.full(len(draws), 5)) - 1) < 1e-9
