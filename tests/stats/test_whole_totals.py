"""A pair bets against the first whole total over ε. Checked exactly, on all orders of a pool."""

from itertools import permutations

import numpy as np
import pytest

from tiebreak.stats import proof
from tiebreak.stats.comparisons import Comparisons
from tiebreak.stats.counts import count_pairs
from tiebreak.stats.losses import GradeLosses
from tiebreak.stats.order import Order
from tiebreak.stats.stakes import FOR_POOL

# On a scale of 0 to 2, the first model is 2 steps behind over 5 items: a gap of 0.2.
GRADES = np.array([[0, 2, 1, 1, 1], [2, 1, 2, 1, 1]])
DELTA = 1e-6


def mean_wealth(epsilon, known, strict=False):
    answers, wealths = np.arange(GRADES.size).reshape(GRADES.shape), []
    for order in permutations(range(GRADES.shape[1])):
        losses = GradeLosses(answers, 0, 2, None, whole=True)
        losses.record(answers.ravel(), GRADES.ravel())
        facts = losses.known(answers[:, :known].ravel())
        models = Comparisons(
            Order("", 5, np.array(order)), losses, count_pairs(losses), 1 - np.eye(2), known=facts
        )
        terms = proof.Terms(epsilon, DELTA, FOR_POOL, 0.1, strict)
        wealths.append(
            proof.Proof(models.assertions(0, worst_case=True), terms).advance().progress().item() / DELTA
        )
    return np.mean(wealths)


@pytest.mark.parametrize("known", [0, 2])
@pytest.mark.parametrize("epsilon", [0.1, 0.15, 0.1999])
def test_the_bets_are_exactly_fair_at_any_epsilon_within_a_step_of_the_gap(epsilon, known):
    assert mean_wealth(epsilon, known) == pytest.approx(1)


@pytest.mark.parametrize("epsilon", [0, 0.0999])
def test_they_lose_further_from_the_gap(epsilon):
    assert mean_wealth(epsilon, known=0) < 0.9


@pytest.mark.parametrize("epsilon", [0.1001, 0.2])
def test_to_be_strictly_under_a_limit_it_bets_against_the_limit_itself(epsilon):
    assert mean_wealth(epsilon, known=0, strict=True) == pytest.approx(1)


def test_one_step_more_would_be_unfair(monkeypatch):
    monkeypatch.setattr(proof, "_most", lambda *given, real=proof._most: real(*given) + 1)
    monkeypatch.setattr(proof, "_worst", lambda *given: given[-1] + 100)  # or counting would settle it
    assert mean_wealth(0.15, known=0) > 1.1
