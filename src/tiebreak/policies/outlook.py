"""Whether a table has enough rows to settle a comparison for new rows, and how many would. Rules of thumb."""

import math
from typing import NamedTuple

import numpy as np

from tiebreak.stats.proof import Proof

_STAKES = np.geomspace(1e-4, 0.95, 60)
# The unread rows are hoped to be this many standard errors better than those that were read.
_HOPE = 2.0
# What bets lose, in logarithms, by not knowing the best stake beforehand.
_REGRET = 1.0
_PRIOR_ROWS = 4


class _Outlook(NamedTuple):
    """Values are in largest differences."""

    rows: int
    differing: float
    read: float
    total: float
    squares: float
    limit: float
    goal: float
    largest: int

    @classmethod
    def of(cls, proof: Proof) -> "_Outlook":
        """For the first member that is not settled."""
        assertions, test, terms, member = proof.assertions, proof.test, proof.terms, proof.unsettled[0]
        candidates, known = assertions.candidates, assertions.differing[member] - assertions.sizes[member]
        rows, read = candidates.order.length, test.read[member] + known
        total = test.total[member] + assertions.facts[member] / candidates.steps
        squares = test.squares[member] + known * candidates.variance
        differing = max(assertions.differing[member] * rows / max(candidates.order.rows, 1), read)
        largest = 1 if terms.step is None else terms.step.clusters.largest
        return cls(rows, differing, read, total, squares, terms.limit, -math.log(terms.delta), largest)

    def evidence(self, total: float, squares: float) -> float:
        """The logarithm of the wealth at the best stake, if the rows that differ summed to these."""
        size = math.sqrt(squares / self.differing) if squares else 1.0
        lost = np.clip((self.differing + total / size) / 2, 0, self.differing)
        counts = np.array([self.rows - self.differing, lost, self.differing - lost])
        stakes = _STAKES[:, None] / (self.largest * (1 - self.limit))
        return float((np.log1p(stakes * (self.limit - np.array([0, size, -size]))) @ counts).max())

    def square(self, usual: float) -> float:
        return (self.squares + _PRIOR_ROWS * usual) / (self.read + _PRIOR_ROWS)


def may_settle(proof: Proof) -> bool:
    """False only once even a lucky rest of the table would fall short."""
    if proof.complete or proof.lost:
        return proof.complete
    now = _Outlook.of(proof)
    unread, square = max(now.differing - now.read, 0), now.square(proof.assertions.candidates.variance)
    luck = _HOPE * math.sqrt(square * (1 / max(now.read, 0.1) + 1 / max(unread, 0.1)))
    mean = max(now.total / max(now.read, 1) - luck, -1)
    squares = (now.squares + unread * max(square, mean**2)) / (2 if proof.assertions.hints else 1)
    return now.evidence(now.total + unread * mean, squares) >= now.goal


def rows_to_settle(proof: Proof) -> float:
    """As a multiple of the rows that there are, if the others are like those read. It may be infinite."""
    if proof.complete:
        return 1.0
    now = _Outlook.of(proof)
    # Rows of one cluster tend to go the same way.
    square = min(now.square(proof.assertions.candidates.variance) * (1 + now.largest) / 2, 1)
    evidence = now.evidence(now.total / (now.read + _PRIOR_ROWS) * now.differing, square * now.differing)
    return (now.goal + _REGRET) / evidence if evidence > 0 else math.inf
