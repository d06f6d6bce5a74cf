"""How much to stake on a comparison. Nothing here sees the row at hand, or the limit that is being tested."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.stats.mean_test import Bets, MeanTest, Past

VOTE, GUESS = "vote", "guess"
"""The hints at a difference: by the other models' answers, and by the user's guess."""

# The regression on the hints starts as if it had seen this many rows, with these slopes and spreads.
_PRIOR_ROWS = 20.0
_PRIORS = {VOTE: (0.4, 0.3), GUESS: (0.1, 0.6)}
# The estimated lead is shrunk as if this many rows had shown none.
_DOUBT_ROWS = 40.0


class Bet(NamedTuple):
    """A share of the wealth, staked for a gain of so many ties, estimated leads and deviations of a row."""

    share: float
    ties: float
    leads: float
    deviations: float
    standard_errors: float = 0
    """Of the total, spread over the unread rows: timid bets must not outlast a small pool."""


@dataclass(frozen=True)
class Adaptive:
    """For the rows of a table. Each stake is an expected gain over a variance, as Kelly's is."""

    table: tuple[Bet, ...]
    at_risk: float = 0.99
    usual_rows: float = 100.0
    """A variance taken from a few rows misleads, so the usual one counts for this many."""
    whole_steps: bool = True
    """Whether to bet against 6 where the limit is 5.3, since a total is a whole number of steps."""

    @cached_property
    def shares(self) -> Floats:
        return np.array([bet.share for bet in self.table])

    @cached_property
    def _multiples(self) -> Floats:
        return np.array(self.table)[:, 1:].T[..., None, None, None]

    def bets(self, past: Past, test: MeanTest, members: Any) -> Bets:
        seen, total = past.read + _PRIOR_ROWS, past.total
        squares = past.squares - total * total / seen
        variance = (squares + self.usual_rows * test.variance) / (past.read + self.usual_rows)
        slopes, surprise, hinted = (), total, 0.0
        if test.hints:
            slopes, explained = _regression(past, test, seen)
            variance *= np.maximum(1 - explained / (squares + _PRIOR_ROWS * test.variance), 1e-6)
            for slope, hint_sum, hint_mean in zip(slopes, past.hint_sums, past.hint_means, strict=False):
                surprise, hinted = surprise - slope * hint_sum, hinted + slope * hint_mean
        expected = hinted + surprise / (past.read + _DOUBT_ROWS)

        tie, deviation = past.design / past.unread, np.sqrt(variance)
        lead = np.maximum(-expected - total / past.unread, -0.5 * tie)
        error = deviation * np.sqrt(past.size) / past.unread
        terms = np.array((tie, lead, deviation, error))[:, None, None]
        gains = np.maximum((self._multiples * terms).sum(axis=0), 0)
        return Bets(self.sized(gains, variance), self.at_risk, slopes, expected)

    def sized(self, gains: Floats, variance: Floats) -> Floats:
        return gains / variance


def _regression(past: Past, test: MeanTest, seen: Floats) -> tuple[Any, Floats]:
    """Least-squares slopes that sum to at most 1, and how much of the values' squares they explain."""
    count, spreads, covariances = len(test.hints), [], []
    for place, hint in enumerate(test.hints):
        own, products, squares = past.hint_sums[place : 3 * count : count]
        slope, spread = _PRIORS[hint]
        prior, mean = _PRIOR_ROWS * test.variance * spread, own / seen
        spreads.append(squares - own * mean + prior)
        covariances.append(products - past.total * mean + prior * slope)
    if count == 1:
        fit = np.minimum(np.maximum(covariances[0] / spreads[0], 0), 1)
        return (fit,), fit * (2 * covariances[0] - fit * spreads[0])

    # The user's guess comes first, and the vote is fitted to what that leaves.
    overlap = past.hint_sums[-1] - past.hint_sums[0] * past.hint_sums[1] / seen
    guess = (covariances[1] * spreads[0] - covariances[0] * overlap) / (spreads[0] * spreads[1] - overlap**2)
    guess = np.minimum(np.maximum(guess, 0), 1)
    vote = np.minimum(np.maximum((covariances[0] - guess * overlap) / spreads[0], 0), 1 - guess)
    slopes = np.array((vote, guess))
    explained = (slopes * (2 * np.array(covariances) - slopes * spreads)).sum(axis=0)
    return slopes, explained - 2 * vote * guess * overlap


class Steady:
    """For independent draws: stakes that never change, from timid to bold in equal ratios."""

    shares = np.full(8, 1 / 8)
    whole_steps = False
    at_risk = 0.8
    _boldness = np.linspace(0, 1, 8)[:, None, None, None]

    def bets(self, past: Past, test: MeanTest, members: Any) -> Bets:
        worst_loss, variance = self.spread(past, test, members)
        boldest = self.at_risk / worst_loss
        timid = np.minimum(2 * past.design / variance, boldest / 8)
        expected = past.total / (past.read + 25)
        return Bets(timid * (boldest / timid) ** self._boldness, self.at_risk, (), expected)

    def spread(self, past: Past, test: MeanTest, members: Any) -> tuple[Any, float]:
        """The worst loss on a row, and the variance, that the stakes are sized for."""
        return past.highest, test.variance


FOR_POOL = Adaptive((Bet(0.02, 0.5, 0, 0, 0.5), Bet(0.33, 1.2, 0.4, 0.05, 1), Bet(0.65, 1.4, 0.3, 0.3, 0.5)))
FOR_POPULATION = Steady()

Rule = Adaptive | Steady
