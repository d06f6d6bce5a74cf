"""`estimate --metric --at-least`."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.claims.estimate.floor import FloorClaim, FloorResult
from tiebreak.claims.metrics.claim import MetricClaim
from tiebreak.claims.metrics.learner import MetricDeciding
from tiebreak.learner import Verdict
from tiebreak.study.settings import Progress

_STEPS = 1000


@dataclass(frozen=True, kw_only=True)
class MetricFloorResult(FloorResult):
    metric: str


class _AboveFloor(MetricDeciding):
    @property
    def certified(self) -> bool:
        return self.limits(self.delta)[0] >= self.target

    @property
    def failed(self) -> bool:
        return self.limits(self.delta)[1] < self.target

    def _outcome(self) -> tuple[Any, float]:
        """As `Measuring` has it, in losses."""
        low, high = (Fraction(f"{end:.12f}") for end in self.limits(self.delta))
        return (1 - high, 1 - low, None, self), float(low)


class MetricFloorClaim(MetricClaim, FloorClaim):
    learner_type = _AboveFloor
    certificate_fields = (*FloorClaim.certificate_fields, "metric")

    @property
    def points(self) -> Floats:
        return np.linspace(0, 1, _STEPS + 1).round(12)

    def result(self, verdict: Verdict, progress: Progress) -> MetricFloorResult:
        return MetricFloorResult(**self.with_notes(super().result(verdict, progress), progress.labels))
