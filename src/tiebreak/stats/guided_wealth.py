"""The test of `wealth.PoolWealth` with two guesses, and with stakes that follow the evidence so far."""

from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Floats, Indices, Mask
from tiebreak.stats.wealth import Block, mixture, running

# The running regression starts as if it had seen this many typical rows, with these slopes.
_PRIOR_ROWS = 20.0
_PRIOR_SLOPES = np.array([0.4, 0.1])
_PRIOR_SPREADS = np.array([0.3, 0.6])[:, None, None]
# The estimated lead is shrunk as if this many rows had shown none.
_DOUBT_ROWS = 40.0


class Bet(NamedTuple):
    """A share of the wealth, staked for a margin of so many ties, estimated leads and deviations of a row."""

    share: float
    ties: float
    leads: float
    deviations: float
    standard_errors: float = 0
    """Of the pair's total, spread over its unread rows: timid bets must not outlast a small pool."""


class Past(NamedTuple):
    """What a pair knows before a row, from the earlier ones alone."""

    read: Floats
    unread: Floats
    total: Floats
    squares: Floats
    """The sum of the differences' squared distances from their mean."""
    slopes: Floats
    guess_means: Floats
    mean: Floats
    """An estimate, for the unread rows."""
    variance: Floats
    unexplained: Floats
    """`variance` as a share of what it would be without the guesses."""


class GuidedWealth:
    """Tests that a pair's differences, drawn without replacement, sum to at most its allowance."""

    bets: tuple[Bet, ...] = (
        Bet(0.03, 0.3, 0, 0),
        Bet(0.2, 1.3, 0, 0.02),
        Bet(0.45, 1.3, 0.5, 0.12),
        Bet(0.32, 1.3, 0.5, 0.35),
    )
    most_at_risk = 0.95

    def __init__(
        self,
        *,
        sizes: Floats,
        allowances: Floats,
        design_allowance: Any,
        highest: Floats,
        variance: float,
        guess_totals: Floats,
        risks: Floats,
        guessing: tuple[bool, bool],
    ) -> None:
        """`guess_totals` has a row for each of two guesses, and `guessing` says which of them exist."""
        self._prior_slopes = (_PRIOR_SLOPES * guessing)[:, None, None]
        design = np.broadcast_to(design_allowance, sizes.shape)
        self._constants = np.vstack((sizes, allowances, design, highest, guess_totals))
        self.variance = variance
        shares, *self._multiples = np.array(self.bets).T[..., None, None]
        self._sums = np.zeros((10, len(sizes)))
        # Wealth is kept in units of 1/risk, so every pair's goal is 1.
        self._log_wealth = np.log(shares[..., 0] * risks)

    def bet(self, pairs: Indices, block: Block) -> Mask:
        d, g = block.differences, block.guesses
        assert g is not None
        terms = np.array((block.read, d, d * d, *g, *(d * g), *(g * g), g[0] * g[1]))
        sums = running(self._sums[:, pairs], terms)
        self._sums[:, pairs] = sums[..., -1]
        past = self._past(pairs, sums[..., :-1])
        _, allowance, _, highest = self._constants[:4, pairs, None]

        # Each guess less its known mean averages zero, and takes noise out of d.
        null_mean = (allowance - past.total) / past.unread
        gain = (null_mean - d + (past.slopes * (g - past.guess_means)).sum(axis=0)) * block.read
        worst_loss = highest - null_mean + (past.slopes * (1 + past.guess_means)).sum(axis=0)

        stakes = np.minimum(
            self.preferred_stakes(pairs, past), self.most_at_risk / np.maximum(worst_loss, 1e-9)
        )
        log_wealth = running(self._log_wealth[:, pairs], np.log1p(stakes * gain))
        self._log_wealth[:, pairs] = log_wealth[..., -1]
        return mixture(log_wealth).max(axis=1) >= 1

    def preferred_stakes(self, pairs: Indices, past: Past) -> Floats:
        """They must not depend on the allowance, or a larger one could lower the wealth."""
        return self.margins(pairs, past, past.variance) / past.variance

    def margins(self, pairs: Indices, past: Past, variance: Floats) -> Floats:
        """The mean gain on a row that each bet is sized for."""
        size, _, design = self._constants[:3, pairs, None]
        tie, deviation = design / past.unread, np.sqrt(variance)
        lead = np.maximum(-past.mean - past.total / past.unread, -0.5 * tie)
        ties, leads, deviations, errors = self._multiples
        error = deviation * np.sqrt(size) / past.unread
        return np.maximum(ties * tie + leads * lead + deviations * deviation + errors * error, 0)

    def progress(self, pairs: Indices, positions: Indices) -> Floats:
        return mixture(self._log_wealth[:, pairs])

    def outlook(self, pairs: Indices) -> tuple[Floats, Floats, Floats]:
        count, total = self._sums[:2, pairs]
        return count, total, self._past(pairs, self._sums[:, pairs, None]).mean[:, 0]

    def _past(self, pairs: Indices, sums: Floats) -> Past:
        count, sum_d, sum_dd = sums[:3]
        sum_g, sum_dg, sum_gg, sum_both = sums[3:5], sums[5:7], sums[7:9], sums[9]
        unread, seen = np.maximum(self._constants[0, pairs, None] - count, 1), count + _PRIOR_ROWS
        prior = _PRIOR_ROWS * self.variance * _PRIOR_SPREADS
        spreads = sum_gg - sum_g * sum_g / seen + prior
        covariances = sum_dg - sum_d * sum_g / seen + prior * self._prior_slopes
        overlap = sum_both - sum_g[0] * sum_g[1] / seen
        # Least squares for the user's guess, and then for the vote on what that leaves.
        second = (covariances[1] * spreads[0] - covariances[0] * overlap) / (
            spreads[0] * spreads[1] - overlap**2
        )
        second = np.minimum(np.maximum(second, 0), 1)
        first = np.minimum(np.maximum((covariances[0] - second * overlap) / spreads[0], 0), 1 - second)
        slopes = np.array((first, second))
        explained = (slopes * (2 * covariances - slopes * spreads)).sum(axis=0) - 2 * first * second * overlap
        squares = sum_dd - sum_d * sum_d / seen
        unguided = squares + _PRIOR_ROWS * self.variance
        variance = np.maximum((unguided - explained) / seen, 1e-6)
        guess_means = (self._constants[4:, pairs, None] - sum_g) / unread
        surprise = (sum_d - (slopes * sum_g).sum(axis=0)) / (count + _DOUBT_ROWS)
        mean = (slopes * guess_means).sum(axis=0) + surprise
        return Past(
            count, unread, sum_d, squares, slopes, guess_means, mean, variance, variance * seen / unguided
        )
