"""When to audit, and for how long: rough counts of the labels that each course would cost.

No certificate depends on these approximations. A poor plan only costs labels.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.stats.audit import Audit

# A label that is trained on removes this many times the errors that it would remove alone.
_TRAINING_GAIN = 1.4
# The relative error of the estimated number of errors, and equally likely outcomes in standard deviations.
_ESTIMATE_SPREAD = 0.25
_OUTCOMES = np.array([-1.53, -0.89, -0.49, -0.16, 0.16, 0.49, 0.89, 1.53])
_LEARNING_RATE = 0.4
_RELUCTANCE_TO_DROP = 1.3
# An audit starts only below this share of the errors allowed, and is never dropped while it stays there.
_PROMISING = 0.85


@dataclass(frozen=True)
class ErrorEstimate:
    """The unlabelled rows by level of sureness, the doubtful ones first."""

    counts: Floats
    doubts: Floats
    allowed: int

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def errors(self) -> float:
        return float(self.counts @ self.doubts)

    @property
    def promising(self) -> bool:
        return self.errors <= _PROMISING * self.allowed

    def labels_to_find(self, errors: Any) -> Any:
        """How many of the most doubtful rows hold this many errors. Labelling enough rows always does."""
        found, rows = (np.cumsum(np.append(0, steps)) for steps in (self.counts * self.doubts, self.counts))
        return np.minimum(np.interp(errors, found, rows), max(self.rows - self.allowed, 0))


@dataclass(frozen=True)
class AuditPlan:
    training: float
    """Labels to train on first."""
    sample: int
    odds: float
    cost: float


def plan_audit(estimate: ErrorEstimate, risk: float) -> AuditPlan:
    """The cheapest mix of further training and one audit. Axes: training, rows read, outcome."""
    rows, errors, allowed = estimate.rows, estimate.errors, estimate.allowed
    removed = errors * np.linspace(0, 0.95, 24)[:, None, None]
    training = estimate.labels_to_find(removed / _TRAINING_GAIN)
    left = np.maximum(rows - training, 1)
    reads = np.minimum(np.geomspace(min(10, rows), rows, 40).round()[:, None], left)
    rate = np.minimum((errors - removed) / left * np.exp(_ESTIMATE_SPREAD * _OUTCOMES), 0.99)
    bounds = _likely_bound(left, reads, rate, risk)
    costs = reads + estimate.labels_to_find(removed / _TRAINING_GAIN + np.maximum(bounds - allowed, 0))

    totals = costs.min(axis=1).mean(axis=1)
    if totals.min() >= rows - allowed:
        return AuditPlan(np.inf, 0, 1, rows - allowed)
    # The estimate is hopeful, so the audit is sized for one of the worse outcomes.
    size = costs[0, :, -2].argmin()
    sample, expected = reads[0, size, 0], rate[0, 0, -2]
    to_refute = np.clip(max(bounds[0, size, -2], allowed) / max(rows - sample, 1), 1e-9, 0.99)
    odds = expected / (1 - expected) * (1 - to_refute) / to_refute
    return AuditPlan(training[totals.argmin()].item(), int(sample), odds, totals.min())


def rows_to_read(estimate: ErrorEstimate, audit: Audit, next_risk: float) -> tuple[int, float] | None:
    """How many rows an audit should have read before it turns to doubtful ones, and the cost.

    None means that it is cheaper to drop it.
    """
    test, wrong, read = audit.test, audit.wrong, len(audit.wrong)
    # The model's own estimate counts as a few errors' worth of rows.
    rate = (wrong.sum() + 4) / (read + 4 * estimate.rows / estimate.errors)
    scale = rate * estimate.rows / estimate.errors
    revised = ErrorEstimate(estimate.counts, np.minimum(estimate.doubts * scale, 1), estimate.allowed)

    sizes = np.unique(np.geomspace(min(read + 5, test.rows), test.rows, 80).round())
    bounds = _likely_bound(test.rows, sizes, (wrong.sum() + rate * (sizes - read)) / sizes, test.risk)
    costs = sizes - read + estimate.labels_to_find(bounds - (audit.mended - wrong.sum()) - estimate.allowed)
    course = int(sizes[costs.argmin()]), costs.min()
    by_repair = estimate.labels_to_find(audit.most_errors() - estimate.allowed)
    if by_repair <= course[1]:
        course = read, by_repair
    if revised.promising:
        return course
    # A refit would learn from the audit's labels too.
    learnt = (audit.labels_before / (audit.labels_before + read)) ** _LEARNING_RATE
    restart = plan_audit(replace(revised, doubts=revised.doubts * learnt), next_risk)
    return None if course[1] > _RELUCTANCE_TO_DROP * restart.cost else course


def _likely_bound(rows: Any, read: Any, rate: Any, risk: float) -> Any:
    """Roughly the most errors left among the unread rows, by the square-root rule for counts."""
    z = np.sqrt(2 * np.log(1.4 / risk)) - 0.2
    root = np.sqrt(rate * read + 0.5) + z / 2 * np.sqrt((1 - rate) / np.maximum(1 - read / rows, 1e-9))
    return np.minimum(root**2 / read, 1) * (rows - read)
