"""Intervals on the real line."""

import math
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Mask
from tiebreak.bounds.capacity import Capacity
from tiebreak.hypotheses.gaps import Gaps, median_minimum, on_line
from tiebreak.hypotheses.protocol import Fit, Points, Sample, signs


@dataclass(frozen=True)
class Interval:
    """Says +1 where `low <= x < high`."""

    low: float
    high: float

    def predict(self, points: Any) -> NDArray[np.int8]:
        values = on_line(points)
        return signs((values >= self.low) & (values < self.high))


@dataclass(frozen=True, eq=False, kw_only=True)
class Intervals:
    """Every interval, empty and unbounded ones too. A member says +1 where `low <= x < high`.

    The fields describe a version space.
    """

    lows: tuple[float, float] = (-math.inf, math.inf)
    """The least and the greatest lower end."""
    highs: tuple[float, float] = (-math.inf, math.inf)
    fences: Floats = field(default_factory=lambda: np.empty(0))
    """Points that no member holds, in order. Until a positive is seen, ranges alone cannot say that."""

    capacity: ClassVar[Capacity] = Capacity(
        2, growth=lambda n: 1 + n * (n + 1) // 2, brackets=lambda k: (2 * k + 1) * (k + 1)
    )

    def best(self, sample: Sample) -> Fit:
        if self._no_positive_yet(sample):
            return Fit(Interval(-math.inf, -math.inf), 0, 0)
        gaps, opening, closing = self._sweep(sample)
        by_start = opening + np.minimum.accumulate(closing[::-1])[::-1]
        start = median_minimum(by_start)
        stop = start + median_minimum(closing[start:])
        interval = Interval(gaps.middle(start, *self.lows), gaps.middle(stop, *self.highs))
        return Fit(interval, int(by_start[start]), int(by_start[start]))

    def within(self, sample: Sample, limit: int) -> "Intervals":
        if limit == 0 and self._no_positive_yet(sample):
            return Intervals(fences=self._fenced(sample))
        gaps, opening, closing = self._sweep(sample)
        limit = min(limit, len(sample.labels))
        starts = np.flatnonzero(opening + np.minimum.accumulate(closing[::-1])[::-1] <= limit)
        stops = np.flatnonzero(closing + np.minimum.accumulate(opening) <= limit)
        lows, highs = gaps.hull(starts, *self.lows), gaps.hull(stops, *self.highs)
        fences = self._fenced(sample) if limit == 0 else self.fences
        return Intervals(lows=lows, highs=highs, fences=fences[(fences >= lows[0]) & (fences < highs[1])])

    def disputed(self, points: Points) -> Mask:
        values = on_line(points)
        in_some = (values >= self.lows[0]) & (values < self.highs[1])
        in_all = (values >= self.lows[1]) & (values < self.highs[0])
        fenced = self.fences.searchsorted(values) < self.fences.searchsorted(values, "right")
        return in_some & ~in_all & ~fenced

    def _no_positive_yet(self, sample: Sample) -> bool:
        """Then CAL adds a fence for every point, and a sweep over them all each time would be slow."""
        return self.lows == self.highs == (-math.inf, math.inf) and not np.any(sample.labels > 0)

    def _fenced(self, sample: Sample) -> Floats:
        negatives = np.unique(on_line(sample.points)[sample.labels < 0])
        return np.insert(self.fences, self.fences.searchsorted(negatives), negatives)

    def _sweep(self, sample: Sample) -> tuple[Gaps, Floats, Floats]:
        """The interval from gap i to gap j >= i makes `opening[i] + closing[j]` mistakes."""
        fence_weights = np.full(len(self.fences), -2.0 * len(sample.labels) - 1)
        values = np.concatenate((on_line(sample.points), self.fences))
        gaps = Gaps(values, np.concatenate((sample.labels, fence_weights)))
        opening = np.count_nonzero(sample.labels > 0) + gaps.below + gaps.barred(*self.lows)
        return gaps, opening, gaps.barred(*self.highs) - gaps.below
