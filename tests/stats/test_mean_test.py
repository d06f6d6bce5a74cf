"""The two facts that every proof rests on, checked exactly on small cases, for every rule of comparisons."""

from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tiebreak.migrations import stakes as earlier
from tiebreak.stats.mean_test import Block, MeanTest
from tiebreak.stats.ranked import BOLD
from tiebreak.stats.stakes import FOR_GATE, FOR_POOL, FOR_POPULATION, GUESS, VOTE, OpenEnded

HINT = st.sampled_from([-1, -0.3, 0, 0.5, 1])
ROW = st.tuples(st.sampled_from([-1, -0.2, 0, 0.01, 1]), HINT, HINT)
# The smaller variance makes the bets bold enough to meet their cap.
VARIANCE = st.sampled_from([0.001, 0.8])
RULES = {
    "alone": (FOR_POOL, ()),
    "vote": (FOR_POOL, (VOTE,)),
    "both": (FOR_POOL, (VOTE, GUESS)),
    "gate": (FOR_GATE, (GUESS,)),
    "earlier classes": (earlier.FOR_CLASSES, (VOTE,)),
    "earlier guesses": (earlier.FOR_GUESSES, (VOTE, GUESS)),
    "earlier grades": (earlier.FOR_GRADES, (GUESS,)),
    "earlier gates": (earlier.FOR_GATES, (GUESS,)),
}
each_rule = pytest.mark.parametrize("rule", RULES)


def wealth_after(rule, orders, reads, limits, variance, blocks=1):
    """By limit, and by order of the same rows, which are (value, hint, hint)."""
    (stakes, hints), (count, size) = RULES[rule], orders.shape[:2]
    test = MeanTest(
        stakes,
        np.outer(limits, np.ones(count)),
        risks=1.0,
        sizes=np.full(count, size),
        design=1.0,
        variance=variance,
        hints=hints,
        hint_totals=orders[..., 1 : 1 + len(hints)].sum(axis=1).T,
    )
    for positions in np.array_split(np.arange(reads), blocks):
        values, *guesses = np.moveaxis(orders[:, positions], -1, 0)
        test.bet(np.arange(count), Block(np.ones(values.shape, bool), values, guesses[: len(hints)]))
    return test.now


@each_rule
@settings(max_examples=20)
@given(st.lists(ROW, min_size=2, max_size=6), VARIANCE)
def test_wealth_is_fair_over_all_orders_when_the_claim_only_just_fails(rule, rows, variance):
    orders = np.array(list(permutations(rows)), dtype=float)
    for reads in range(1, len(rows) + 1):
        assert abs(wealth_after(rule, orders, reads, orders[0, :, 0].sum(), variance).mean() - 1) < 1e-6


@each_rule
@settings(max_examples=20)
@given(st.lists(ROW, min_size=2, max_size=40), VARIANCE)
def test_a_larger_limit_never_lowers_the_wealth(rule, rows, variance):
    limits = np.linspace(-2 * len(rows), 2 * len(rows), 81)
    wealths = wealth_after(rule, np.array([rows], dtype=float), len(rows) // 2, limits, variance)
    assert (wealths[1:] >= wealths[:-1] * (1 - 1e-9)).all()


@pytest.mark.parametrize("trusted", [(1, 0), (0, 1), (1, 1)])
def test_the_worst_row_after_hints_that_were_always_right_leaves_some_wealth(trusted):
    rows = [(d, d * trusted[0], d * trusted[1]) for d in [-1, -1, 1, -1] * 5] + [(1, -1, -1)]
    orders = np.array([rows + [(-1, -1, -1), (1, 1, 1)] * 5], dtype=float)
    before, after = (wealth_after("both", orders, reads, -5, 0.001).item() for reads in (20, 21))
    assert 0 < after / before < 0.1


@each_rule
@settings(max_examples=20)
@given(st.lists(ROW, min_size=3, max_size=40), VARIANCE)
def test_batches_do_not_change_a_digit(rule, rows, variance):
    orders = np.array([rows], dtype=float)
    assert wealth_after(rule, orders, len(rows), 1, variance) == wealth_after(
        rule, orders, len(rows), 1, variance, 3
    )


@pytest.mark.parametrize("stakes", [FOR_POPULATION, earlier.FOR_GATES_IN_A_POPULATION])
def test_independent_draws_are_fair_at_the_boundary_though_the_zeros_are_not_read(stakes):
    chances = {-1: 0.1, 0: 0.7, 1: 0.2}
    draws = np.array(list(product(chances, repeat=5)), dtype=float)
    test = MeanTest(stakes, np.full((1, len(draws)), 0.1), risks=1.0, sizes=None, design=0.1)
    test.bet(slice(None), Block(draws != 0, draws, positions=np.arange(5)))
    test.wait(slice(None), np.full(len(draws), 5))
    assert np.vectorize(chances.get)(draws).prod(axis=1) @ test.now[0] == pytest.approx(1)


def test_rows_that_are_drawn_by_weight_are_fair():
    values, weights = np.array([0.9, -0.1, 0.9, 0, -0.1]), np.array([1, 0.35, 1, 0.35, 1])
    orders = np.array(list(permutations(range(5))))
    chances = (weights[orders] / weights[orders][:, ::-1].cumsum(axis=1)[:, ::-1]).prod(axis=1)
    limits, sizes = np.full((1, len(orders)), values.sum()), np.full(len(orders), weights.sum())
    test = MeanTest(BOLD, limits, risks=1.0, sizes=sizes, highest=0.9)
    test.bet(slice(None), Block(weights[orders[:, :3]], values[orders[:, :3]]))
    assert chances @ test.now[0] == pytest.approx(1)


@pytest.mark.parametrize("sizes", [None, np.array([60.0])])
def test_a_bet_on_one_row_is_the_bet_on_a_block_to_the_last_digit(sizes):
    limits = np.linspace(0, 1, 9)[:, None] * (1 if sizes is None else 60)
    by_row, by_block = (MeanTest(OpenEnded(), limits, risks=0.1, sizes=sizes) for _ in range(2))
    values = np.random.default_rng(0).random((1, 60))
    for value in values[0]:
        by_row.bet_on_row(value, value + 0.1, 1.1)
    by_block.bet(slice(None), Block(np.ones((1, 60), dtype=bool), values, steadied=(values + 0.1, 1.1)))
    for name in ("wealth", "now", "peaks", "read", "total", "squares"):
        assert np.array_equal(getattr(by_row, name), getattr(by_block, name))
