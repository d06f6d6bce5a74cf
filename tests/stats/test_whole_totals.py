"""With grades a pair bets against the first whole total over ε. Checked exactly, on all orders of a pool."""

from itertools import permutations

import numpy as np
import pytest
from tiebreak.stats.grades import GradeRivals
from tiebreak.stats.marks import GradeMarks
from tiebreak.stats.models import count_disagreements
from tiebreak.stats.rivals import Lineup

from tiebreak.stats.order import ShuffledRows
from tiebreak.stats.referee import Referee

# On a scale of 0 to 2, the first model is 2 steps behind over 5 items: a gap of 0.2.
GRADES = np.array([[0, 2, 1, 1, 1], [2, 1, 2, 1, 1]])
DELTA = 1e-6


def mean_wealth(epsilon, known):
    answers, wealths = np.arange(GRADES.size).reshape(GRADES.shape), []
    facts = answers[:, :known].ravel()
    lineup = Lineup(count_disagreements(answers), np.zeros(2), 1 - np.eye(2), facts)
    for order in permutations(range(GRADES.shape[1])):
        pool = ShuffledRows(len(order), "", facts[:0], population=False)
        pool.order = np.array(order)
        rivals = GradeRivals(pool, GradeMarks(answers, 0, 2, None, whole=True), lineup, harsh=True)
        referee = Referee(rivals, epsilon=epsilon, design_epsilon=0.1, delta=DELTA)
        referee.record(answers.ravel(), GRADES.ravel())
        (progress,) = referee.contest(0).progress()
        wealths.append(progress / DELTA)
    return np.mean(wealths)


@pytest.mark.parametrize("known", [0, 2])
@pytest.mark.parametrize("epsilon", [0.1, 0.15, 0.1999])
def test_the_bets_are_exactly_fair_at_any_epsilon_within_a_step_of_the_gap(epsilon, known):
    assert mean_wealth(epsilon, known) == pytest.approx(1)


@pytest.mark.parametrize("epsilon", [0, 0.0999])
def test_they_lose_further_from_the_gap(epsilon):
    assert mean_wealth(epsilon, known=0) < 0.9


def test_one_step_more_would_be_unfair(monkeypatch):
    monkeypatch.setattr(GradeRivals, "least_false_total", lambda self, limit: int(limit) + 2)
    assert mean_wealth(0.15, known=0) > 1.1
