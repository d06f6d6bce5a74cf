"""An interval for a mean loss that holds at every moment, and is narrowest at the moment that is planned.

Every value on a grid is tested as an upper limit and as a lower one, by betting. docs/proofs/gate.md has
the argument. Only the stakes depend on the plan, and any stakes would be valid.
"""

import math
from fractions import Fraction
from statistics import NormalDist
from typing import Any

import numpy as np

from tiebreak.arrays import Floats, Integers
from tiebreak.stats.mean_test import Bets, MeanTest, Past

_STEPS_PER_WIDTH = 100
_MOST_AT_RISK = 0.95
# Each value's wealth is split four ways. Two parts aim at these multiples of the rows that a normal sample
# would need. The others make steady bets, in case both fall short or the study goes on to a smaller width.
_SHARES = np.array([0.9, 0.07, 0.015, 0.015])
_ENDS = (1.04, 1.35)
_STEADY_MULTIPLES = np.array([0.4, 1.2])[:, None, None]
# They are lengthened by this many relative standard errors of the variance.
_CAUTION = 1.3
# A plan never expects its end to be nearer than this share of its rows.
_LEAST_AHEAD = 0.03
# A band's mean, and the variance, start as if from this many rows.
_PRIOR_ROWS, _VARIANCE_ROWS = 8.0, 15.0

# The stake, in standard deviations of all the rows to come, that takes a normal sum from this wealth to its
# goal as often as any could: φ(z) / Φ(z), where Φ(z) is the wealth as a share of the goal.
_NORMAL = NormalDist()
_Z = np.linspace(-6, 3, 91).tolist()
_LOG_SHARES = np.array([math.log(math.erfc(-z / math.sqrt(2)) / 2) for z in _Z])
_BOLDNESS = np.array([_NORMAL.pdf(z) for z in _Z]) / np.exp(_LOG_SHARES)


class UpperLimit:
    """Reads losses from 0 to 1 in a random order. `limit` is above their mean, but for a chance of `risk`."""

    shares = _SHARES

    def __init__(
        self, *, within: float, risk: float, rows: int, sampled: int | None, known: float, rule: Any
    ) -> None:
        """`sampled` of the `rows` are in the order (None for a population). The others sum to `known`.

        A `rule` for the stakes takes the place of the plan.
        """
        steps = math.ceil(_STEPS_PER_WIDTH / within)
        self.means, self.limit, self.steps = np.arange(steps) / steps, 1.0, steps
        limits, sizes = (
            (self.means, None) if sampled is None else (self.means * rows - known, np.full(1, sampled))
        )
        self._test = MeanTest(rule or self, limits[:, None], risks=risk, sizes=sizes, hurdle=-math.log(risk))

    def bets(self, past: Past, test: MeanTest, members: Any) -> Bets:
        """They follow the wealth, so the test is given one row at a time."""
        stakes = np.empty(test.wealth.shape)
        np.divide(
            np.interp(np.log(test.wealth[:2] + 1e-300), _LOG_SHARES, _BOLDNESS), self._spreads, stakes[:2]
        )
        stakes[2:] = self._steady
        return Bets(stakes[..., None], _MOST_AT_RISK)

    def bet(self, loss: float, steadied: float, highest: float, spreads: Floats, steady: Floats) -> None:
        """`steadied` has the same expectation as `loss`, and could have been at most `highest`."""
        if not len(self.means):
            return
        self._spreads, self._steady = spreads, steady
        self._test.bet_on_row(loss, steadied, highest)
        # A value is a limit only once every value above it is refuted too.
        if self._test.peaks[-1, 0] >= 1:
            standing = np.flatnonzero(self._test.peaks < 1)
            kept = int(standing[-1]) + 1 if len(standing) else 0
            self.limit = float(self.means[kept])
            self.keep(slice(kept))

    def keep(self, part: slice) -> None:
        self.means = self.means[part]
        self._test.keep(part)


class MeanInterval:
    """Rows come in bands, such as by how many other models agree. A band's mean so far steadies the bets."""

    def __init__(
        self,
        *,
        within: float,
        delta: float,
        rows: int,
        band_sizes: Integers | None,
        band_priors: Floats,
        band_weights: Integers,
        known: tuple[float, float],
        variance: float,
        ends_by: float = math.inf,
        rule: Any = None,
    ) -> None:
        """`band_sizes` count the rows in the order, or are None for a population, which has one band.

        A row's chance to come next is in proportion to its band's weights.
        `known` is the least and the most that the other rows sum to. No plan is for over `ends_by` rows.
        """
        self._within, self._rows, self._z = within, rows, -_NORMAL.inv_cdf(delta / 2 * _SHARES[0])
        self._left = None if band_sizes is None else band_sizes.astype(float)
        self._weights, self._ends_by, self._goal = band_weights, ends_by, math.log(2 / delta)
        self._sampled = sampled = None if band_sizes is None else int(band_sizes.sum())
        outside = 0 if sampled is None else rows - sampled
        self._sides = [
            UpperLimit(within=within, risk=delta / 2, rows=rows, sampled=sampled, known=total, rule=rule)
            for total in (known[1], outside - known[0])
        ]
        self._sums, self._counts = band_priors * _PRIOR_ROWS, np.full(len(band_priors), _PRIOR_ROWS)
        self._squares, self._doubt, self._known_doubt = variance * _VARIANCE_ROWS, 0.0, known[1] - known[0]
        self.read = 0

    @classmethod
    def of_draws(cls, **terms: Any) -> "MeanInterval":
        one_band: dict[str, Any] = {
            "band_priors": np.array([0.2]),
            "band_weights": np.ones(1, dtype=np.int64),
        }
        return cls(rows=0, band_sizes=None, known=(0.0, 0.0), **one_band, **terms)

    @property
    def limits(self) -> tuple[Fraction, Fraction]:
        upper, lower = (Fraction(round(side.limit * side.steps), side.steps) for side in self._sides)
        return 1 - lower, upper

    @property
    def variance(self) -> float:
        return self._squares / (self.read + _VARIANCE_ROWS)

    @property
    def doubt(self) -> float:
        """An estimate of the width that "can't tell" answers leave, however many rows are read."""
        per_row = self._doubt / (self.read + _VARIANCE_ROWS)
        return (
            per_row if self._sampled is None else (self._known_doubt + per_row * self._sampled) / self._rows
        )

    def planned(self, within: float) -> list[float]:
        """The rows in all after which each of the two plans should give this half-width."""
        width = max(within - self.doubt / 2, within / 2)
        # Too bold a start cannot be made up for, so the plan is cautious while the variance is uncertain.
        caution = 1 + _CAUTION / math.sqrt(1 + self._squares)
        rows = [end * caution * self.variance * (self._z / width) ** 2 for end in _ENDS]
        if self._sampled is None:
            return rows
        scale = (self._sampled / self._rows) ** 2
        return [1 / (1 / max(each * scale, 1e-9) + 1 / max(self._sampled, 1)) for each in rows]

    def rows_needed(self, within: float, *, hopeful: bool) -> float:
        """A rule of thumb for independent draws. Even with no loss in sight, it takes some."""
        doubt = max(1 - 2 / math.sqrt(1 + self._squares), 0) if hopeful else sum(_ENDS) / 2
        return max(doubt * self.variance * (self._z / within) ** 2, self._goal / (2 * within))

    def take(self, low: float, high: float, band: int, offset: float = 0, reach: float = 0) -> None:
        """The next row, whose loss lies between `low` and `high`.

        `offset` averages 0, lies within `reach` of that, and takes noise out of the loss.
        """
        # This runs for every row, so it keeps to plain numbers where it can: they are quicker than numpy's.
        low, high, variance = float(low), float(high), self.variance
        ends = [min(end, self._ends_by) for end in self.planned(self._within)]
        ahead = [max(end - self.read, _LEAST_AHEAD * end, 1) for end in ends]
        # A loss x in a band counts as shift + lift * x, whose expectation is the mean of the unread rows.
        shift, lift, least, most = offset, 1.0, 0.0, 1.0
        if self._left is not None:
            means, unread, present = self._sums / self._counts, sum(self._left.tolist()), self._left > 0
            lifts = self._left @ self._weights / (unread * self._weights) * present
            shifts = means @ self._left / unread - lifts * means
            shift, lift = shifts.item(band) + offset, lifts.item(band)
            least, most = min(shifts.tolist()), max((shifts + lifts).tolist())
            ahead = [each * (unread / max(unread - each, 1)) for each in ahead]
            self._left[band] -= 1
        spreads = np.array([math.sqrt(variance * each) for each in ahead])[:, None, None]
        steady = _STEADY_MULTIPLES * (self._within / variance)
        upper, lower = self._sides
        upper.bet(high, shift + lift * high, most + reach, spreads, steady)
        lower.bet(1 - low, 1 - shift - lift * low, 1 - least + reach, spreads, steady)
        # Values that the other side has passed can never be limits.
        for side, other in ((upper, lower), (lower, upper)):
            if passed := int(side.means.searchsorted(1 - other.limit)):
                side.keep(slice(passed, None))

        middle, mean = (low + high) / 2, self._sums.item(band) / self._counts.item(band)
        self._squares += (lift * (middle + offset - mean)) ** 2
        self._doubt += lift * (high - low)
        self._sums[band] += middle
        self._counts[band] += 1
        self.read += 1
