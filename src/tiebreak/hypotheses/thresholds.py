"""Cuts on the real line."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Mask
from tiebreak.bounds.capacity import Capacity
from tiebreak.errors import TiebreakError
from tiebreak.hypotheses.gaps import Gaps, median_minimum, on_line
from tiebreak.hypotheses.protocol import Fit, Points, Sample, signs


@dataclass(frozen=True)
class Threshold:
    """Says +1 from `cut` upwards."""

    cut: float

    def predict(self, points: Any) -> NDArray[np.int8]:
        return signs(on_line(points) >= self.cut)


@dataclass(frozen=True)
class Thresholds:
    """Every cut from `low` to `high`; by default the whole line, with both constant rules.

    A member says +1 from its `cut` upwards.
    """

    low: float = -math.inf
    high: float = math.inf

    capacity: ClassVar[Capacity] = Capacity(1, growth=lambda n: n + 1, brackets=lambda k: k + 1)

    def __post_init__(self) -> None:
        if not self.low <= self.high:
            raise TiebreakError(f"Thresholds needs low <= high; got {self.low!r} and {self.high!r}.")

    def best(self, sample: Sample) -> Fit:
        gaps, mistakes = self._sweep(sample)
        gap = median_minimum(mistakes)
        return Fit(Threshold(gaps.middle(gap, self.low, self.high)), int(mistakes[gap]), int(mistakes[gap]))

    def within(self, sample: Sample, limit: int) -> "Thresholds":
        gaps, mistakes = self._sweep(sample)
        return Thresholds(*gaps.hull(np.flatnonzero(mistakes <= limit), self.low, self.high))

    def disputed(self, points: Points) -> Mask:
        values = on_line(points)
        return (values >= self.low) & (values < self.high)

    def _sweep(self, sample: Sample) -> tuple[Gaps, NDArray[np.float64]]:
        # A label's size is its weight, which only the choice of the best cut may rely on.
        gaps = Gaps(on_line(sample.points), sample.labels)
        return gaps, np.count_nonzero(sample.labels < 0) + gaps.below + gaps.barred(self.low, self.high)
