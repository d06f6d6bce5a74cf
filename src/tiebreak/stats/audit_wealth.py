"""A sequential test of how many of a fixed set of predictions are wrong. docs/train.md has the proof."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# The bets stake on these powers of the expected odds, and start with these shares of the wealth.
_POWERS = np.array([0.15, 0.5, 1, 2, 6])[:, None]
_SHARES = np.array([0.03, 0.27, 0.45, 0.2, 0.05])
_ODDS_RANGE = (0.05, 0.95)


def audit_risk(delta: float, number: int) -> float:
    """The part of `delta` that audit 1, 2, 3, ... spends, passed or not. The parts sum to `delta`."""
    return delta * (0.75 if number == 1 else 0.25 / (number * (number - 1)))


@dataclass(frozen=True)
class AuditTest:
    """Reads predictions in a uniformly random order. Its fields are fixed before that order is drawn."""

    rows: int
    odds: float
    """The odds of a wrong row that it expects, as a multiple of those that it has to rule out."""
    risk: float

    def log_wealth(self, errors: int, wrong: NDArray[np.bool_]) -> float:
        """The evidence against `errors` wrong predictions among all, given which of the first rows are."""
        odds = np.clip(self.odds, *_ODDS_RANGE) ** _POWERS
        chance = np.clip((errors - np.cumsum(wrong) + wrong) / (self.rows - np.arange(len(wrong))), 0, 1)
        steps = wrong * np.log(odds) - np.log1p((odds - 1) * chance)
        return np.logaddexp.reduce(np.log(_SHARES) + steps.sum(axis=1))

    def refutes(self, errors: int, wrong: NDArray[np.bool_]) -> bool:
        """Whether `errors` or more wrong predictions are ruled out. Then so is every larger count.

        The risk covers asking after every row. Only the wealth at the end counts, and not its peak: that
        would be as valid, but would let a lucky start outweigh the rows that came after it.
        """
        if errors <= wrong.sum():
            return False
        if errors > self.rows - np.count_nonzero(~wrong):
            return True
        return bool(self.log_wealth(errors, wrong) >= -np.log(self.risk))

    def most_errors(self, wrong: NDArray[np.bool_]) -> int:
        """The largest number of wrong predictions that is not ruled out."""
        return bisect_left(range(self.rows + 1), True, key=lambda errors: self.refutes(errors, wrong)) - 1
