"""`estimate --metric`."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.claims.estimate.claim import EstimateClaim
from tiebreak.claims.estimate.result import EstimateResult
from tiebreak.claims.metrics.claim import MetricClaim
from tiebreak.claims.metrics.learner import MetricLearner
from tiebreak.learner import Verdict
from tiebreak.phrases import rounded
from tiebreak.study.settings import Progress

_POINTS_IN_WIDTH, _FEWEST_POINTS = 20, 400
# A rule of thumb for the labels still to go.
_GROWTH, _WIDEST_TO_GO_BY = 1.5, 0.15


@dataclass(frozen=True, kw_only=True)
class MetricEstimateResult(EstimateResult):
    metric: str


class MetricMeasuring(MetricLearner):
    @property
    def certified(self) -> bool:
        low, high = self._interval
        return high - low <= 2 * Fraction(str(self.target))

    @property
    def _interval(self) -> tuple[Fraction, Fraction]:
        low, high = (Fraction(f"{end:.12f}") for end in self.limits(self.delta / 2))
        return low, high

    def _gap(self, *, hopeful: bool) -> float:
        least, most = self._first.likely
        return self.target - (most - least) / 2 * (not hopeful)

    def _outcome(self) -> tuple[Any, float]:
        """As `Measuring` has it, in losses."""
        low, high = self._interval
        half_width = min(rounded(float(high - low) / 2, 4), self.target if self.certified else 1)
        left = round(self._told * (half_width / self.target) ** _GROWTH) - self._told
        return (1 - high, 1 - low, left if half_width < _WIDEST_TO_GO_BY else None, self), half_width


class MetricEstimateClaim(MetricClaim, EstimateClaim):
    learner_type = MetricMeasuring
    certificate_fields = (*EstimateClaim.certificate_fields, "metric")

    @property
    def points(self) -> Floats:
        steps = max(math.ceil(_POINTS_IN_WIDTH / self.options["design_within"]), _FEWEST_POINTS)
        return np.linspace(0, 1, steps + 1).round(12)

    @property
    def aim(self) -> float:
        return self.options["design_within"]

    def result(self, verdict: Verdict, progress: Progress) -> MetricEstimateResult:
        return MetricEstimateResult(**self.with_notes(super().result(verdict, progress), progress.labels))
