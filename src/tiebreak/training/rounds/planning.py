"""When to audit, and for how long: rough counts of the labels that each course would cost.

No certificate depends on these approximations. A poor plan only costs labels.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.stats.audit import Audit
from tiebreak.stats.audit_test import LOOK_SHARE

# A label that is trained on removes this many times the errors that it would remove alone.
_TRAINING_GAIN = 1.4
# With a confidence it counts for less than a repair, since a late audit wastes more than an early one.
_RANKED_GAIN = 0.85
# The relative error of the estimated number of errors, and equally likely outcomes in standard deviations.
_ESTIMATE_SPREAD, _RANKED_SPREAD = 0.25, 0.12
_OUTCOMES = np.array([-1.53, -0.89, -0.49, -0.16, 0.16, 0.49, 0.89, 1.53])
_LEARNING_RATE = 0.4
_RELUCTANCE_TO_DROP = 1.3
# An audit starts only below this share of the errors allowed, and is never dropped while it stays there.
_PROMISING = 0.85
# With a confidence it may start sooner, since repair stops at just the right row.
_REPAIRABLE = 1.5


@dataclass(frozen=True)
class ErrorEstimate:
    """The unlabelled rows by level of sureness, the doubtful ones first."""

    counts: Floats
    doubts: Floats
    allowed: int
    ranked: bool = False
    """Whether a confidence ranks them. Training then teaches little, and most of the work is repair."""

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def errors(self) -> float:
        return float(self.counts @ self.doubts)

    @property
    def promising(self) -> bool:
        return self.errors <= _PROMISING * self.allowed

    @property
    def repairable(self) -> bool:
        return self.ranked and self.errors <= _REPAIRABLE * self.allowed

    def labels_to_find(self, errors: Any) -> Any:
        """How many of the most doubtful rows hold this many errors. Labelling enough rows always does."""
        found, rows = (np.cumsum(np.append(0, steps)) for steps in (self.counts * self.doubts, self.counts))
        return np.minimum(np.interp(errors, found, rows), max(self.rows - self.allowed, 0))

    def labels_to_repair(self, errors: Any, unread: Any, after: Any = 0) -> Any:
        """As `labels_to_find`, for `after` errors, and then more once a sample has left this share unread."""
        if not self.ranked:  # the samples are small
            return self.labels_to_find(after + errors)
        before, unread = self.labels_to_find(after), np.maximum(unread, 1e-9)
        return before + unread * (self.labels_to_find(after + errors / unread) - before)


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
    gain, spread = (_RANKED_GAIN, _RANKED_SPREAD) if estimate.ranked else (_TRAINING_GAIN, _ESTIMATE_SPREAD)
    training = estimate.labels_to_find(removed / gain)
    left = np.maximum(rows - training, 1)
    reads = np.minimum(np.geomspace(min(10, rows), rows, 40).round()[:, None], left)
    rate = np.minimum((errors - removed) / left * np.exp(spread * _OUTCOMES), 0.99)
    bounds = _likely_bound(left, reads, rate, risk, at_look=estimate.ranked)
    excess = np.maximum(bounds - allowed, 0)
    costs = reads + estimate.labels_to_repair(excess, 1 - reads / left, after=removed / gain)

    # A look is placed before the outcome is known, whereas bets can stop when they like.
    totals = costs.mean(axis=2).min(axis=1) if estimate.ranked else costs.min(axis=1).mean(axis=1)
    if totals.min() >= rows - allowed:
        return AuditPlan(np.inf, 0, 1, rows - allowed)
    # Without a confidence the estimate is hopeful, so the audit is sized for one of the worse outcomes.
    size = (costs[0].mean(axis=1) if estimate.ranked else costs[0, :, -2]).argmin()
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
    revised = replace(estimate, doubts=np.minimum(estimate.doubts * scale, 1))

    sizes = np.unique(np.geomspace(min(read + 5, test.rows), test.rows, 80).round())
    if read < test.look:
        sizes = np.append(test.look, sizes[sizes > test.look])
    rates = (wrong.sum() + rate * (sizes - read)) / sizes
    bounds = _likely_bound(test.rows, sizes, rates, test.betting_risk)
    if read < test.look:
        bounds[0] = _likely_bound(test.rows, test.look, rates[0], test.risk, at_look=True)
    excess = bounds - (audit.mended - wrong.sum()) - estimate.allowed
    costs = sizes - read + estimate.labels_to_repair(excess, (test.rows - sizes) / max(test.rows - read, 1))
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


def _likely_bound(rows: Any, read: Any, rate: Any, risk: float, *, at_look: bool = False) -> Any:
    """Roughly the most errors left among the unread rows, by the square-root rule for counts."""
    z = -NormalDist().inv_cdf(risk * LOOK_SHARE) if at_look else np.sqrt(2 * np.log(1.4 / risk)) - 0.2
    root = np.sqrt(rate * read + 0.5) + z / 2 * np.sqrt((1 - rate) / np.maximum(1 - read / rows, 1e-9))
    return np.minimum(root**2 / read, 1) * (rows - read)
