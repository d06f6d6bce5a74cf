"""An interval for hits / (hits + misses), where only a row's label says how much of each it has.

The ratio is at least t just if (1 - t) · hits - t · misses sums to 0 or more. So each t on a grid is one
assertion for the one test. docs/proofs/gate.md has the argument, under "Ratios".
"""

import math
from typing import Any

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.stats.mean_test import Bets, Block, MeanTest, Past

_STEPS, _ROWS_AT_ONCE = 400, 128
_AT_RISK = 0.9
_PRIOR_SQUARES = 1.0
# Each stake is a sum of these multiples: of Kelly's, and of one that would just do by now.
_LEADS, _PACES = np.array([[0.6, 0.3], [0.2, 0.5]])[..., None, None, None]


class Ratio:
    """Reads rows in a random order. Each end is wrong with a chance of at most half of `risk`."""

    shares = np.array([0.5, 0.5])

    def __init__(self, risk: float, size: int | None) -> None:
        """`size` is that of the table, or None for independent draws."""
        self._size, self._totals, self.read = size, np.zeros(3), 0
        # The first half of the members is for the ratio, and the second for 1 less the ratio.
        self._points = np.tile(np.arange(1, _STEPS) / _STEPS, 2)[:, None]
        self._test = MeanTest(
            self,
            np.zeros((1, len(self._points))),
            risks=risk / 2,
            sizes=None if size is None else np.full(len(self._points), size),
            highest=1 - self._points[:, 0],
            hurdle=math.log(2 / risk),
        )

    def bets(self, past: Past, test: MeanTest, members: Any) -> Bets:
        squares = past.squares + _PRIOR_SQUARES
        lead = np.maximum(-past.total * (1 + past.read / past.unread), 0)
        return Bets(_LEADS * lead / squares + _PACES * np.sqrt(2 * past.hurdle / squares), _AT_RISK)

    def take(self, hits: Floats, misses: Floats, unknown: Floats) -> None:
        """The next rows. A row's parts sum to at most 1, and what is `unknown` may be either or neither."""
        self._totals, self.read = (
            self._totals + np.sum([hits, misses, unknown], axis=1),
            self.read + len(hits),
        )
        for start in range(0, len(hits), _ROWS_AT_ONCE):
            sides = np.array([hits, misses])[:, start : start + _ROWS_AT_ONCE].repeat(_STEPS - 1, axis=0)
            most = sides + unknown[start : start + _ROWS_AT_ONCE]
            values = (1 - self._points) * most - self._points * sides[::-1]
            self._test.bet(slice(None), Block(np.ones(values.shape, dtype=bool), values))

    @property
    def limits(self) -> tuple[float, float]:
        """If there is no hit and no miss at all, there is no ratio for them to miss."""
        # A value is a limit only once every value above it is refuted too.
        standing = (self._test.peaks[0] < 1).reshape(2, -1) * np.arange(1, _STEPS)
        high, low = ((standing.max(axis=1) + 1) / _STEPS).tolist()
        low, (hits, misses, unknown) = round(1 - low, 9), self._totals.tolist()
        if self._size is not None and (whole := hits + misses + (open_ := unknown + self._size - self.read)):
            least, most = round(hits / whole, 12), round((hits + open_) / whole, 12)
            low, high = min(max(low, least), most), max(min(high, most), least)
        return min(low, high), max(low, high)
