"""How much to stake. No rule sees the row at hand, and none for a comparison sees the limit under test."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.stats.mean_test import Bets, MeanTest, Past

VOTE, GUESS = "vote", "guess"
"""The hints at a difference: by the other models' answers, and by the user's guess."""

# The regression on the hints starts as if it had seen this many typical rows.
_PRIOR_ROWS = 20.0
_GUESS_PRIOR = (0.1, 0.6)
# The gain that would have reached the goal by now is worked out as if this many more rows had been read.
_HEAD_START = 18.0
# Until two candidates have differed, they are taken to do so on one row in this many.
_PRIOR_SPACING = 10.0


class Bet(NamedTuple):
    """A share of the wealth, and the gain on a row that it is staked for, as a sum of these multiples."""

    share: float
    ties: float
    """Of the gain if the two are equally good."""
    leads: float
    """Of the estimated lead."""
    deviations: float
    """Of one row's standard deviation."""
    standard_errors: float = 0
    """Of the total's, spread over the unread rows: timid bets must not outlast a small pool."""
    paces: float = 0
    """Of the gain that would have reached the goal by now. A long race is likely to be a close one."""


@dataclass(frozen=True)
class Adaptive:
    """For the rows of a table. Each stake is an expected gain over a variance, as Kelly's is."""

    table: tuple[Bet, ...]
    at_risk: float = 1.0
    caution: float = 0.27
    """Times the variance, it is taken off `at_risk`: with more noise, the worst row is likelier."""
    usual_rows: float = 150.0
    """A variance taken from a few rows misleads, so the usual one counts for this many."""
    doubt_rows: float = 20.0
    """The estimated lead is shrunk as if this many rows had shown none."""
    least_lead: float = -1.0
    """In ties."""
    vote_prior: tuple[float, float] = (0.25, 0.45)
    """The slope on the vote, and its spread, that the regression starts from."""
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
            slopes, explained = _regression(past, test, seen, self.vote_prior)
            variance *= np.maximum(1 - explained / (squares + _PRIOR_ROWS * test.variance), 1e-6)
            for slope, hint_sum, hint_mean in zip(slopes, past.hint_sums, past.hint_means, strict=False):
                surprise, hinted = surprise - slope * hint_sum, hinted + slope * hint_mean
        expected = hinted + surprise / (past.read + self.doubt_rows)

        (tie, spread), deviation = self.per_row(past), np.sqrt(variance)
        lead = np.maximum(-expected - total / past.unread, self.least_lead * tie)
        error = deviation * spread / past.unread
        pace = np.sqrt(variance * past.hurdle / (past.read + _HEAD_START))
        terms = np.array((tie, lead, deviation, error, pace))[:, None, None]
        gains = np.maximum((self._multiples * terms).sum(axis=0), 0)
        return Bets(self.sized(gains, variance), self.at_risk - self.caution * variance, slopes, expected)

    def per_row(self, past: Past) -> tuple[Floats, Any]:
        """The gain on a row in a tie, and the standard error of the total in deviations."""
        return past.design / past.unread, np.sqrt(past.size)

    def sized(self, gains: Floats, variance: Floats) -> Floats:
        return gains / variance


def _regression(
    past: Past, test: MeanTest, seen: Floats, vote_prior: tuple[float, float]
) -> tuple[Any, Floats]:
    """Least-squares slopes that sum to at most 1, and how much of the values' squares they explain."""
    count, spreads, covariances = len(test.hints), [], []
    for place, hint in enumerate(test.hints):
        own, products, squares = past.hint_sums[place : 3 * count : count]
        slope, spread = vote_prior if hint == VOTE else _GUESS_PRIOR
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


class ForSource(Adaptive):
    """For independent draws. In a tie, a row that is read gains the limit on each row since the last."""

    def per_row(self, past: Past) -> tuple[Floats, Any]:
        return past.design * (past.passed + _PRIOR_SPACING) / (past.read + 1), 0


class Steady:
    """For independent draws: stakes that never change, from timid to bold in equal ratios."""

    shares = np.full(8, 1 / 8)
    whole_steps = False
    at_risk = 0.8
    _boldness = np.linspace(0, 1, 8)[:, None, None, None]

    def bets(self, past: Past, test: MeanTest, members: Any) -> Bets:
        worst_loss, variance = self.spread(past, test, members)
        boldest = self.at_risk / worst_loss
        timid = np.minimum(np.maximum(2 * past.design / variance, 1e-9), boldest / 8)
        expected = past.total / (past.read + 25)
        return Bets(timid * (boldest / timid) ** self._boldness, self.at_risk, (), expected)

    def spread(self, past: Past, test: MeanTest, members: Any) -> tuple[Any, float]:
        """The worst loss on a row, and the variance, that the stakes are sized for."""
        return past.highest, test.variance


class OpenEnded:
    """For values from 0 to 1, at many limits, where nothing says which of those will matter."""

    shares = np.array([0.5, 0.5])
    # Each bet is for a gain on a row: these multiples of the estimated one, and of one that would just do.
    _leads, _paces = np.array([[0.6, 0.3], [0.2, 0.5]])[..., None, None, None]

    def bets(self, past: Past, test: MeanTest, members: Any) -> Bets:
        # The mean and the variance start as if from one row that was as spread as can be.
        mean = (past.total + 0.5) / (past.read + 1)
        variance = (past.squares + 0.5) / (past.read + 1) - mean * mean
        null = test.limits[..., None]
        lead = np.maximum(((null - past.total) / past.unread if test.finite else null) - mean, 0)
        pace = np.sqrt(2 * variance * past.hurdle / (past.read + 10))
        return Bets((self._leads * lead + self._paces * pace) / variance, 0.9)


FOR_POOL = Adaptive(
    (Bet(0.01, 0.5, 0, 0, 0.5), Bet(0.83, 0.95, 0.28, 0.02, 1, 0.3), Bet(0.16, 2.3, 0.1, 0.1, 0.2, 0.65))
)
# Before any run, nothing shows how alike the models are, so the usual variance counts for little.
FOR_RACE = replace(FOR_POOL, usual_rows=10)
# A gate's goal is low and its candidate often well ahead, so it can be bolder.
FOR_GATE = Adaptive(
    (Bet(0.05, 1, 0, 0), Bet(0.25, 1.4, 0.4, 0.09), Bet(0.7, 1.4, 0.35, 0.34)),
    at_risk=0.95,
    caution=0,
    usual_rows=20,
    doubt_rows=40,
)
FOR_POPULATION = ForSource(
    (
        Bet(0.06, 0, 0, 0, 0, 0.6),
        Bet(0.34, 1.1, 0.5, 0.05, 0, 0.2),
        Bet(0.5, 1.1, 0.3, 0.3),
        Bet(0.1, 2, 0, 0.9),
    ),
    at_risk=0.95,
    caution=0,
    usual_rows=20,
    doubt_rows=40,
    whole_steps=False,
)
# A cut has hundreds of challengers, and must not be unlucky with any.
FOR_CUTS_IN_A_POPULATION = Steady()

Rule = Adaptive | Steady
