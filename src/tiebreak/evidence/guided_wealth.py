"""The test of `wealth.PoolWealth` with two guesses, and with stakes that follow the evidence so far."""

from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Floats, Indices, Mask
from tiebreak.evidence.wealth import Block, mixture, running

_MOST_AT_RISK = 0.95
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


_BETS = (Bet(0.03, 0.3, 0, 0), Bet(0.2, 1.3, 0, 0.02), Bet(0.45, 1.3, 0.5, 0.12), Bet(0.32, 1.3, 0.5, 0.35))


class GuidedWealth:
    """Tests that a pair's differences, drawn without replacement, sum to at most its allowance."""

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
        bets: tuple[Bet, ...] = _BETS,
    ) -> None:
        """`guess_totals` has a row for each of two guesses, and `guessing` says which of them exist."""
        self._prior_slopes = (_PRIOR_SLOPES * guessing)[:, None, None]
        design = np.broadcast_to(design_allowance, sizes.shape)
        self._constants = np.vstack((sizes, allowances, design, highest, guess_totals))
        self._variance = variance
        shares, self._ties, self._leads, self._deviations = np.array(bets).T[..., None, None]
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
        _, allowance, design, highest = self._constants[:4, pairs, None]

        # Each guess less its known mean averages zero, and takes noise out of d.
        null_mean = (allowance - past.total) / past.unread
        gain = (null_mean - d + (past.slopes * (g - past.guess_means)).sum(axis=0)) * block.read
        worst_loss = highest - null_mean + (past.slopes * (1 + past.guess_means)).sum(axis=0)

        tie = design / past.unread
        lead = np.maximum(-past.mean - past.total / past.unread, -0.5 * tie)
        margins = self._ties * tie + self._leads * lead + self._deviations * np.sqrt(past.variance)
        stakes = np.minimum(
            np.maximum(margins, 0) / past.variance, _MOST_AT_RISK / np.maximum(worst_loss, 1e-9)
        )
        log_wealth = running(self._log_wealth[:, pairs], np.log1p(stakes * gain))
        self._log_wealth[:, pairs] = log_wealth[..., -1]
        return mixture(log_wealth).max(axis=1) >= 1

    def progress(self, pairs: Indices, positions: Indices) -> Floats:
        return mixture(self._log_wealth[:, pairs])

    def outlook(self, pairs: Indices) -> tuple[Floats, Floats, Floats]:
        count, total = self._sums[:2, pairs]
        return count, total, self._past(pairs, self._sums[:, pairs, None]).mean[:, 0]

    def _past(self, pairs: Indices, sums: Floats) -> "_Past":
        count, sum_d, sum_dd = sums[:3]
        sum_g, sum_dg, sum_gg, sum_both = sums[3:5], sums[5:7], sums[7:9], sums[9]
        unread, seen = np.maximum(self._constants[0, pairs, None] - count, 1), count + _PRIOR_ROWS
        prior = _PRIOR_ROWS * self._variance * _PRIOR_SPREADS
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
        squares = sum_dd - sum_d * sum_d / seen + _PRIOR_ROWS * self._variance - explained
        guess_means = (self._constants[4:, pairs, None] - sum_g) / unread
        surprise = (sum_d - (slopes * sum_g).sum(axis=0)) / (count + _DOUBT_ROWS)
        mean = (slopes * guess_means).sum(axis=0) + surprise
        return _Past(unread, sum_d, slopes, guess_means, mean, np.maximum(squares / seen, 1e-6))


class _Past(NamedTuple):
    """What a pair knows before a row, from the earlier ones alone."""

    unread: Floats
    total: Floats
    slopes: Floats
    guess_means: Floats
    mean: Floats
    """An estimate, for the unread rows."""
    variance: Floats
