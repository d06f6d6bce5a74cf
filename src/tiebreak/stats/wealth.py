"""Sequential tests by betting, for many pairs of candidates at once. docs/guarantee.md has the proof.

A pair's difference d is the candidate's loss on a row less its challenger's, scaled into [-1, 1]. Each
test bets that the differences are small. Whatever sizes a bet comes from earlier rows only, and a
larger allowance never lowers the wealth. Sums run row by row, so batching cannot change a digit.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tiebreak.arrays import Floats, Indices, Mask

# No bet may lose more than this share of its wealth on one row.
_MOST_AT_RISK = 0.8
# Each bet is sized for one guess at the truth: this multiple of a tie's margin, plus this lead per row.
_TIE_MULTIPLES = np.array([0.3, 1.3, 1.3, 1.3])[:, None]
_LEADS = np.array([0, 0.02, 0.15, 0.45])[:, None]
_SHARES = np.array([0.03, 0.22, 0.42, 0.33])[:, None]
# The running variance and regression start as if they had seen this many typical rows.
_PRIOR_ROWS = 25.0
_PRIOR_SLOPE = 0.4
_PRIOR_GUESS_VARIANCE = 0.3
_LARGEST_SLOPE = 1.0


@dataclass(frozen=True)
class Block:
    """The next rows in shuffle order, as columns, for some of the pairs."""

    positions: Indices
    read: Mask
    """Whether a pair reads a row. The two arrays below are zero where it does not."""
    differences: Floats
    guesses: Floats | None
    """A guess in [-1, 1] at each difference, made without labels."""


def running(start: Floats, steps: Floats) -> Floats:
    """Totals along the last axis: before each step, and after the last."""
    return np.concatenate((start[..., None], steps), axis=-1).cumsum(axis=-1)


def mixture(log_wealth: Floats) -> Floats:
    return np.exp(np.minimum(log_wealth, 50)).sum(axis=0)


class Wealth(Protocol):
    def bet(self, pairs: Indices, block: Block) -> Mask:
        """Whether each pair's wealth reaches its goal within the block."""

    def progress(self, pairs: Indices, positions: Indices) -> Floats:
        """Each pair's wealth as a share of its goal, having read every row before its position."""

    def outlook(self, pairs: Indices) -> tuple[Floats, Floats, Floats]:
        """For policies: the rows that each pair has read, their sum, and a guess at the mean of the rest."""


class PoolWealth:
    """Tests that a pair's differences, drawn without replacement, sum to at most its allowance."""

    def __init__(
        self,
        *,
        sizes: Floats,
        allowances: Floats,
        design_allowance: float,
        highest: Floats,
        variance: float,
        guess_totals: Floats,
        risks: Floats,
    ) -> None:
        self._constants = np.stack((sizes, allowances, highest, guess_totals))
        self._variance = variance
        self._sums = np.zeros((6, len(sizes)))
        # Wealth is kept in units of 1/risk, so every pair's goal is 1.
        self._log_wealth = np.log(_SHARES * risks)
        self._margins = _TIE_MULTIPLES * design_allowance + _LEADS * variance / highest * sizes
        self.peaks = np.zeros(len(sizes))
        """The most that each pair's wealth has been, as a share of its goal."""

    def bet(self, pairs: Indices, block: Block) -> Mask:
        d, g = block.differences, block.guesses
        terms = (block.read, d, d * d) if g is None else (block.read, d, d * d, g, d * g, g * g)
        sums = running(self._sums[: len(terms), pairs], np.array(terms))
        self._sums[: len(terms), pairs] = sums[..., -1]
        count, sum_d, sum_dd = sums[:3, :, :-1]
        size, allowance, highest, guess_total = self._constants[:, pairs, None]

        unread, seen = np.maximum(size - count, 1), count + _PRIOR_ROWS
        null_mean = (allowance - sum_d) / unread
        gain, worst_loss = null_mean - d, highest - null_mean
        squares = sum_dd + _PRIOR_ROWS * self._variance
        if g is not None:
            # A control variate: the guess less its known mean averages zero, and takes noise out of d.
            sum_g, sum_dg, sum_gg = sums[3:, :, :-1]
            covariance = sum_dg - sum_d * sum_g / seen + _PRIOR_ROWS * _PRIOR_GUESS_VARIANCE * _PRIOR_SLOPE
            spread = sum_gg - sum_g * sum_g / seen + _PRIOR_ROWS * _PRIOR_GUESS_VARIANCE
            slope = np.minimum(np.maximum(covariance / spread, 0), _LARGEST_SLOPE)
            mean_guess = (guess_total - sum_g) / unread
            gain += slope * (g - mean_guess)
            worst_loss += slope * (1 + mean_guess)
            squares -= slope * covariance
        gain *= block.read

        stakes = np.minimum(
            self._margins[:, pairs, None] / np.maximum(unread * squares / seen, 1e-9),
            _MOST_AT_RISK / np.maximum(worst_loss, 1e-9),
        )
        log_wealth = running(self._log_wealth[:, pairs], np.log1p(stakes * gain))
        self._log_wealth[:, pairs] = log_wealth[..., -1]
        self.peaks[pairs] = np.maximum(self.peaks[pairs], mixture(log_wealth).max(axis=1))
        return self.peaks[pairs] >= 1

    def progress(self, pairs: Indices, positions: Indices) -> Floats:
        return mixture(self._log_wealth[:, pairs])

    def outlook(self, pairs: Indices) -> tuple[Floats, Floats, Floats]:
        count, total = self._sums[:2, pairs]
        return count, total, total / (count + _PRIOR_ROWS)


class PopulationWealth:
    """Tests that a pair's differences, drawn independently, average at most `epsilon`.

    A row where the pair agrees is a difference of 0 and multiplies a bet's wealth by a constant. So the
    wealth is kept as what the other rows changed, and such rows are counted by position alone.
    """

    def __init__(
        self,
        *,
        epsilon: float | Floats,
        design_epsilon: float,
        highest: Floats,
        variance: float,
        risks: Floats,
    ) -> None:
        boldest = _MOST_AT_RISK / highest
        timid = np.minimum(2 * design_epsilon / variance, boldest / 8)
        self._epsilon = np.broadcast_to(epsilon, risks.shape)
        self._stakes = timid * (boldest / timid) ** np.linspace(0, 1, 8)[:, None]
        self._drift = np.log1p(self._stakes * epsilon)
        self._log_wealth = np.log(np.broadcast_to(risks / len(self._stakes), self._stakes.shape))
        self._sums = np.zeros((2, len(risks)))

    def bet(self, pairs: Indices, block: Block) -> Mask:
        """Whether each pair's wealth reaches its goal just before a row that it reads, where it peaks."""
        self._sums[:, pairs] = running(self._sums[:, pairs], np.array((block.read, block.differences)))[
            ..., -1
        ]
        stakes, drift = self._stakes[:, pairs, None], self._drift[:, pairs, None]
        steps = (np.log1p(stakes * (self._epsilon[pairs, None] - block.differences)) - drift) * block.read
        log_wealth = running(self._log_wealth[:, pairs], steps)
        self._log_wealth[:, pairs] = log_wealth[..., -1]
        return (mixture(log_wealth[..., :-1] + drift * block.positions) * block.read).max(axis=1) >= 1

    def progress(self, pairs: Indices, positions: Indices) -> Floats:
        return mixture(self._log_wealth[:, pairs] + self._drift[:, pairs] * positions)

    def outlook(self, pairs: Indices) -> tuple[Floats, Floats, Floats]:
        count, total = self._sums[:, pairs]
        return count, total, total / (count + _PRIOR_ROWS)
