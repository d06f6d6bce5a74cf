"""Sweeping a cut along a line: only the gaps between sample points matter."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.errors import TiebreakError


class Gaps:
    """Gap i holds the cuts from `lows[i]` to `highs[i]`, which all have the same values strictly below."""

    def __init__(self, values: NDArray[Any], weights: NDArray[Any]) -> None:
        distinct, groups = np.unique(values, return_inverse=True)
        after = distinct + 1 if distinct.dtype.kind == "i" else np.nextafter(distinct, np.inf)
        self.lows = np.concatenate(([-np.inf], after))
        self.highs = np.concatenate((distinct, [np.inf]))
        self.below = np.concatenate(([0], np.bincount(groups, weights).cumsum()))
        """The weight below each gap."""

    def barred(self, low: float, high: float) -> NDArray[np.float64]:
        """0 for the gaps with a cut from `low` to `high`, and infinity for the others."""
        return np.where((self.lows <= high) & (self.highs >= low), 0.0, np.inf)

    def hull(self, gaps: NDArray[np.intp], low: float, high: float) -> tuple[float, float]:
        """The first and last cut of these gaps, which are in order, that lie from `low` to `high`."""
        return max(float(self.lows[gaps[0]]), low), min(float(self.highs[gaps[-1]]), high)

    def middle(self, gap: int, low: float, high: float) -> float:
        first, last = self.hull(np.array([gap]), low, high)
        return first if first == -math.inf else min(max(first / 2 + last / 2, first), last)


def median_minimum(values: NDArray[Any]) -> int:
    least = np.flatnonzero(values == values.min())
    return int(least[len(least) // 2])


def on_line(points: Any) -> NDArray[np.float64]:
    values = np.asarray(points)
    if values.dtype.kind not in "biuf" or values.shape[1:] not in ((), (1,)):
        raise TiebreakError(
            f"Thresholds and intervals take one number per point; got {values.dtype} of shape {values.shape}."
        )
    return values.astype(np.float64, copy=False).reshape(-1)
