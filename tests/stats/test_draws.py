"""The step from a table to its source, against a count of every case."""

from itertools import product

import numpy as np
import pytest

from tiebreak.stats.draws import Clusters, Draws, StepToSource
from tiebreak.stats.order import Order


def wealth(sizes, sums, limit, largest):
    """With three stakes, as for 100 clusters, and without the one that would gain the most."""
    stakes = np.array([0.9, 0.45, 0.225])[:, None] / (largest * (1 - limit))
    factors = 1 + stakes * (limit * sizes - sums)
    return (factors.prod(axis=1) / np.maximum(factors.max(axis=1), 1)).mean()


@pytest.mark.parametrize("limit", [-0.1, 0.2, 0.6])
@pytest.mark.parametrize("seed", range(3))
def test_any_sums_within_the_total_reach_the_goal(limit, seed):
    sizes = np.random.default_rng(seed).integers(1, 4, 7)
    most = np.minimum(sizes, 2)
    step = StepToSource(0.5, Clusters(100, 3))
    tallied, packed = Draws.tallied(sizes, -most, most), Draws.packed(3, sizes.sum(), most.sum(), -1)
    total, looser = (step.most_total(draws, np.array([limit])).item() for draws in (tallied, packed))
    every = np.array(list(product(*(range(-own, own + 1) for own in most))))
    within = every[every.sum(axis=1) <= total]
    assert looser <= total and len(within)
    assert min(wealth(sizes, sums, limit, 3) for sums in within[:: len(within) // 2000 + 1]) >= 2


def test_the_least_limit_is_where_that_total_is_just_allowed():
    step, draws = StepToSource(0.05, Clusters(1000)), Draws.packed(1, 1000, 1000, 0)
    limit = step.least_limit(draws, 200)
    assert 0.2 + 1.64 * 0.0126 < limit < 0.245
    assert step.most_total(draws, np.array([limit])).item() == pytest.approx(200, abs=0.01)


def test_thinning_keeps_one_row_of_a_cluster_in_proportion_to_its_size():
    clusters = np.repeat(np.arange(3000), np.tile([1, 2, 4], 1000))
    kept = clusters[Order.shuffled("key", len(clusters)).thinned(clusters).items]
    assert len(set(kept)) == len(kept)
    assert np.bincount(kept % 3) == pytest.approx([250, 500, 999], abs=40)
    assert np.mean(kept[:400] % 3 == 2) == pytest.approx(4 / 7, abs=0.08)
