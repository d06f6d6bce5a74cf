"""Stopping a simulation early catches what running all of it would."""

import numpy as np
import pytest
from error_rates import fails_too_often, is_too_often, most_failures
from scipy.stats import binom


@pytest.mark.parametrize(("runs", "delta"), [(16, 0.1), (30, 0.1), (50, 0.2), (150, 0.2), (200, 0.02)])
def test_the_chance_of_each_verdict_is_that_of_the_whole_simulation(runs, delta):
    rates = np.linspace(delta, 1, 100)
    undecided, caught = {0: np.ones_like(rates)}, 0
    for done in range(1, runs + 1):
        before, undecided = undecided, {}
        for failures in {*before, *(count + 1 for count in before)}:
            chance = before.get(failures, 0) * (1 - rates) + before.get(failures - 1, 0) * rates
            if (verdict := is_too_often(failures, done, runs, delta)) is None:
                undecided[failures] = chance
            elif verdict:
                caught += chance
    assert not undecided
    assert caught[0] < 0.002
    assert (caught > binom.sf(most_failures(runs, delta), runs, rates) - 0.005).all()


def test_it_counts_failures_and_refuses_runs_that_could_not_fail():
    assert fails_too_often(lambda seed: seed % 2, 150, 0.2)
    assert not fails_too_often(lambda seed: seed % 5 == 0, 150, 0.2)
    with pytest.raises(AssertionError, match="too few"):
        fails_too_often(lambda seed: True, 3, 0.2)
