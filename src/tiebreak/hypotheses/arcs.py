"""Halfspaces in the plane, exactly: one sweep round the circle counts every direction's mistakes."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Mask
from tiebreak.bounds.capacity import Capacity
from tiebreak.hypotheses.gaps import Gaps, median_minimum
from tiebreak.hypotheses.linear import Halfspace, vectors
from tiebreak.hypotheses.protocol import Fit, Points, Sample

# Angles are whole ticks, so that rounding opens no false gap between points on one line.
_HALF_TURN = 1 << 40
_TURN = 2 * _HALF_TURN


@dataclass(frozen=True)
class Arc:
    """The cuts from tick `start` to `start + span`. Cut c says +1 on the half turn from tick c."""

    start: int = 0
    span: int = _TURN - 1

    capacity: ClassVar[Capacity] = Capacity(2, growth=lambda n: 2 * n, brackets=lambda k: 2 * k + 1)

    def best(self, sample: Sample) -> Fit:
        gaps, mistakes = self._sweep(sample)
        gap = median_minimum(mistakes)
        cut = self.start + math.floor(gaps.middle(gap, 0, self.span))
        angle = (cut - 0.5) * math.pi / _HALF_TURN
        hypothesis = Halfspace(np.array([-math.sin(angle), math.cos(angle)]))
        return Fit(hypothesis, sample.mistakes(hypothesis), int(mistakes[gap]))

    def within(self, sample: Sample, limit: int) -> "Arc":
        gaps, mistakes = self._sweep(sample)
        kept = np.flatnonzero(mistakes <= limit)
        first, last = gaps.hull(kept, 0, self.span)
        holes = gaps.lows[kept[1:]] - gaps.highs[kept[:-1]]
        if self.span == _TURN - 1 and len(holes) and holes.max() > first + _TURN - last:
            widest = holes.argmax()  # the shortest arc that holds them all passes tick 0
            first, last = gaps.lows[kept[widest + 1]], gaps.highs[kept[widest]] + _TURN
        return Arc((self.start + int(first)) % _TURN, int(last - first))

    def disputed(self, points: Points) -> Mask:
        plane = vectors(points, 2)
        return (self._ticks(plane) % _HALF_TURN < self.span) & ((plane[:, 0] != 0) | (plane[:, 1] != 0))

    def _ticks(self, plane: Points) -> NDArray[np.int64]:
        angles = np.arctan2(plane[:, 1], plane[:, 0])
        return (np.rint(angles * (_HALF_TURN / math.pi)).astype(np.int64) - self.start) % _TURN

    def _sweep(self, sample: Sample) -> tuple[Gaps, NDArray[np.float64]]:
        plane = vectors(sample.points, 2)
        at_origin = ~plane.any(axis=1)
        ticks, labels = self._ticks(plane[~at_origin]), sample.labels[~at_origin]
        # +1 where the first cut is right. That changes as a cut passes the point, and half a turn later.
        right = np.where(ticks < _HALF_TURN, labels, -labels)
        lines = ticks % _HALF_TURN
        gaps = Gaps(np.concatenate((lines, lines + _HALF_TURN)), np.concatenate((right, -right)))
        first = np.count_nonzero(right < 0) + np.count_nonzero(sample.labels[at_origin] < 0)
        return gaps, first + gaps.below + gaps.barred(0, self.span)
