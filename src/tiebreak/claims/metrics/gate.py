"""`gate --metric`."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from tiebreak.arrays import UNLABELLED, Floats
from tiebreak.claims.gate.claim import SKIPS_ADVICE, GateClaim
from tiebreak.claims.gate.lost_classes import Decision
from tiebreak.claims.gate.result import Estimates, GateResult, Segment
from tiebreak.claims.gate.sentences import GateOutcome, statement
from tiebreak.claims.metrics.claim import MetricClaim
from tiebreak.claims.metrics.learner import MetricDeciding
from tiebreak.errors import TiebreakError
from tiebreak.learner import Verdict
from tiebreak.phrases import counted, quoted
from tiebreak.study.result import later
from tiebreak.study.settings import Progress

_STEPS = 800
_NO_ESTIMATES = Estimates((None,))
# A row where the two agree is worth the margin, so its weight keeps it from being worth more than another.
_WEIGHT_PER_MARGIN = 3


@dataclass(frozen=True, kw_only=True)
class MetricGateResult(GateResult):
    """A difference is the baseline's value of the metric less the candidate's: above 0 is worse."""

    metric: str


class MetricGating(MetricDeciding):
    @property
    def certified(self) -> bool:
        return self.limits(self.delta)[1] <= self.target

    @property
    def failed(self) -> bool:
        return self.limits(self.delta)[0] > self.target

    @property
    def decision(self) -> Decision:
        return "fail" if self.failed else "pass" if self.certified else "undecided"

    def _outcome(self) -> tuple[Any, float]:
        return self, self.limits(self.delta)[1]


class MetricGateClaim(MetricClaim, GateClaim):
    learner_type = MetricGating
    certificate_fields = (*GateClaim.certificate_fields, "metric")  # type: ignore[assignment]
    usual_rows = 20_000

    @property
    def points(self) -> Floats:
        return np.union1d(np.linspace(-1, 1, _STEPS + 1).round(12), [self.options["design_margin"]]) + 0.0

    @property
    def least_weight(self) -> float:
        return min(_WEIGHT_PER_MARGIN * abs(self.options["design_margin"]), 0.3)

    def check_start(self) -> None:
        super().check_start()
        if self.options["segments"] or "class_margin" in self.options:
            raise TiebreakError(
                "A gate on a metric checks only that metric, on all the rows. Leave out the segments and the "
                "class margin, or run a gate on each segment's rows."
            )
        if self.unanswered:
            raise TiebreakError(
                f"The baseline {quoted(self.scale.models[0])} has no answer, or an error message, for "
                f"{counted(self.unanswered, 'row')}. For a gate on a metric, run it on them again, or leave "
                "them out for both models."
            )

    def result(self, verdict: Verdict, progress: Progress) -> MetricGateResult:
        own, status = self._outcome(verdict), progress.status

        @cache
        def other() -> tuple[GateClaim, GateOutcome]:
            claim, settings = self.in_other_scope(progress.settings)
            return claim, claim._outcome(claim.told(settings, progress.labels).verdict())

        pool, new_rows = (lambda: own), (lambda: other()[1])
        if self.population:
            pool, new_rows = new_rows, pool
        rows_needed = self.rough_rows(verdict.choice.rows_to_decide()) if status == "exhausted" else None
        warnings = [*verdict.caveats, *[SKIPS_ADVICE] * (status == "conditional")]
        found = GateResult(
            **progress.common_fields(),
            statement=later(lambda: statement(self, own, *other(), progress, rows_needed, _NO_ESTIMATES)),
            warnings=(*warnings, *self.scale.warnings(progress)),
            decision=own.decision,
            baseline=self.scale.models[0],
            candidate=self.scale.models[1],
            margin=progress.settings.target,
            margin_bound=own.bound,
            scope=self.options["scope"],
            overall=own.overall,
            segments=(),
            classes=(),
            pool_decision=later(lambda: pool().decision),
            pool_bound=later(lambda: pool().bound),
            new_rows_decision=later(lambda: new_rows().decision),
            new_rows_bound=later(lambda: new_rows().bound),
            rows_needed=rows_needed,
            estimates=_NO_ESTIMATES,
            yardstick=self.yardstick,
            where=self.where,
        )
        return MetricGateResult(**self.with_notes(found, progress.labels))

    def _outcome(self, verdict: Verdict) -> GateOutcome:
        learner: MetricGating = verdict.choice
        (low, high), (old, new) = learner.limits(learner.delta / 2), self.scale.answers
        overall = Segment(
            name=None,
            decision=learner.decision,
            low=round(low, 12) + 0.0,
            high=high,
            at_least=round(learner.limits(learner.delta)[0], 12) + 0.0,
            at_most=verdict.bound,
            margin=learner.target,
            rows=len(old),
            differing=int((old != new).sum()),
            labelled=int(((old != new) & (learner.labels != UNLABELLED)).sum()),
        )
        return GateOutcome(learner.decision, verdict.bound, overall, (), ())
