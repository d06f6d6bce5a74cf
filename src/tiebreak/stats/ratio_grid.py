"""Limits on a ratio of two sums over cells, by a test at each point of a grid. See docs/proofs/gate.md."""

import math
from typing import Any

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.stats.cells import Round
from tiebreak.stats.mean_test import Bets, Block, MeanTest, Past
from tiebreak.stats.pace import Pace, kelly

_AT_RISK = 0.85
# A point that the rows so far are clear of is bet against as if the truth were this much of the way there.
_LEAD = 0.7
# The rows that lose are taken to lose this share of the most that they could.
_SKEW = 0.8
# Of a round's squares, this much is remembered a round later. They fall as the heavy rows run out.
_MEMORY = 0.96


class RatioGrid:
    """Each end of `limits(risk)` is wrong with at most that chance, which is no less than `least_risk`."""

    shares = np.ones(1)

    def __init__(self, tops: Floats, bottoms: Floats, points: Floats, least_risk: float, pace: Pace) -> None:
        """`tops` and `bottoms` are by part and true outcome. `points` rise through all the ratios."""
        self._points, self._least_risk, self._pace, self._bottoms = points, least_risk, pace, bottoms
        # The first half of the members refutes "at least this point", and the second "at most this point".
        excess = tops - points[:, None, None] * bottoms
        self._values = np.concatenate((excess, -excess))
        members = len(self._values)
        self._test = MeanTest(self, np.zeros((1, members)), risks=least_risk, sizes=None)
        self._sums, self._squares = np.zeros((2, members))
        self._information = self._remembered = self._bottom = 0.0
        self._stakes = np.zeros(0)

    def bets(self, past: Past, test: MeanTest, members: Any) -> Bets:
        return Bets(self._stakes, _AT_RISK)

    def take(self, rows: Round) -> None:
        low, high = self.limits(self._least_risk)
        useful = np.concatenate((self._points >= low, self._points <= high))
        if not len(members := np.flatnonzero(useful & (self._test.peaks[0] < 1))):
            return
        values, count = self._values[members], len(rows.spread)
        by_cell = np.dstack((values, values.max(axis=-1))).reshape(len(members), -1)  # unsure is the worse
        base, change = (by_cell @ each.reshape(count, -1).T for each in (rows.base, rows.change))
        reach = np.einsum("mpo,pco->mpc", values, rows.reach[0]).max(axis=(1, 2))[:, None]
        z, precisions = base + change, rows.spread**-2

        variance = (self._squares[members, None] + reach**2 / 2) / (self._remembered + 1) + 1e-12
        lead = np.maximum(-self._sums[members, None], 0) / (self._information + 1e-12)
        information, variance = (self._information + precisions.cumsum()) / variance, variance / precisions
        unit = max(self._bottom, 1) / (self._information + 1)
        distance = self._pace.distance(-math.log(self._least_risk), variance, information, unit)
        highest = base + reach * rows.spread
        self._stakes = kelly(np.maximum(distance, _LEAD * lead), variance, _SKEW * highest)[None, None]
        self._test.bet(members, Block(np.ones(z.shape, dtype=bool), z, steadied=(z, highest)))

        bottoms = np.tensordot((rows.base + rows.change)[:, 0, :, :2], self._bottoms)
        self._bottom += float(bottoms @ precisions)
        self._sums[members] += z @ precisions
        self._squares[members] = _MEMORY * self._squares[members] + z**2 @ precisions
        self._information, self._remembered = (
            self._information + precisions.sum(),
            _MEMORY * self._remembered + count,
        )

    def limits(self, risk: float) -> tuple[float, float]:
        """A point is a limit only once every point beyond it is refuted too."""
        above, below = (self._test.peaks[0] < self._least_risk / risk).reshape(2, -1)
        high = min(np.flatnonzero(above).max(initial=-1) + 1, len(above) - 1)
        low = np.flatnonzero(below).min(initial=len(below)) - 1
        # A refuted point is itself ruled out.
        least = self._points[0] if low < 0 else math.nextafter(self._points[low], 2)
        return float(least), float(self._points[high])
