"""A sequential test of how many of a fixed set of predictions are wrong. See docs/proofs/cuts.md."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.stats.mean_test import Bets, Block, MeanTest, Past

# The bets stake on these powers of the expected odds.
_POWERS = np.array([0.15, 0.5, 1, 2, 6])[:, None, None, None]
_ODDS_RANGE = (0.05, 0.95)
# Of an audit's risk, for its one exact test, if it has one.
LOOK_SHARE = 0.95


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
    look: int = 0
    """After this many rows it makes one exact test, which is sharper than the bets. 0 for none."""

    shares = np.array([0.03, 0.27, 0.45, 0.2, 0.05])
    """Of the wealth, for the bets on each power of the odds."""

    @property
    def betting_risk(self) -> float:
        return self.risk * (1 - LOOK_SHARE) if self.look else self.risk

    def bets(self, past: Past, test: MeanTest, members: Any) -> Bets:
        """Each is the stake that makes its factor a likelihood ratio."""
        odds = np.clip(self.odds, *_ODDS_RANGE) ** _POWERS
        chance = np.clip((test.limits[..., None] - past.total) / past.unread, 0, 1)
        return Bets((1 - odds) / (1 + (odds - 1) * chance), 1)

    def wealth(self, errors: int, wrong: NDArray[np.bool_]) -> float:
        """The evidence against `errors` wrong predictions among all, given which of the first rows are."""
        test = MeanTest(self, np.full((1, 1), float(errors)), risks=1.0, sizes=np.full(1, self.rows))
        if len(wrong):
            test.bet(slice(None), Block(np.ones((1, len(wrong)), dtype=bool), wrong[None].astype(float)))
        return test.now.item()

    def refutes(self, errors: int, wrong: NDArray[np.bool_]) -> bool:
        """Whether `errors` or more wrong predictions are ruled out. Then so is every larger count.

        The risk covers asking after every row. Only the wealth at the end counts, and not its peak: that
        would be as valid, but would let a lucky start outweigh the rows that came after it.
        """
        if errors <= wrong.sum():
            return False
        if errors > self.rows - np.count_nonzero(~wrong):
            return True
        if 0 < self.look <= len(wrong) and self._chance_at_look(errors, wrong) <= self.risk * LOOK_SHARE:
            return True
        return self.wealth(errors, wrong) * self.betting_risk >= 1

    def most_errors(self, wrong: NDArray[np.bool_]) -> int:
        """The largest number of wrong predictions that is not ruled out."""
        return bisect_left(range(self.rows + 1), True, key=lambda errors: self.refutes(errors, wrong)) - 1

    def _chance_at_look(self, errors: int, wrong: NDArray[np.bool_]) -> float:
        """That the first `look` rows hold so few wrong predictions, if there are `errors` among all."""
        from scipy.stats import hypergeom  # slow to import

        found = np.arange(wrong[: self.look].sum() + 1)
        return float(np.exp(hypergeom.logpmf(found, self.rows, errors, self.look)).sum())
