"""`gate` on preferences. The difference is the candidate's share of losses less its share of wins."""

from dataclasses import dataclass, field
from functools import cache

from tiebreak.claims.gate.checks import CANDIDATE
from tiebreak.claims.gate.claim import GateClaim, gate_losses
from tiebreak.claims.gate.result import GateResult
from tiebreak.claims.sides import HeadToHead, SideBySideClaim, preference
from tiebreak.learner import Verdict
from tiebreak.phrases import sentences
from tiebreak.study.result import ADVICE, later
from tiebreak.study.settings import Progress


@dataclass(frozen=True, kw_only=True)
class PreferenceGateResult(GateResult):
    head_to_head: tuple[HeadToHead, ...] = field(metadata=ADVICE)
    """The candidate against the baseline, once they have met."""


class PreferenceGateClaim(SideBySideClaim, GateClaim):
    def result(self, verdict: Verdict, progress: Progress) -> PreferenceGateResult:
        found = super().result(verdict, progress)

        @cache
        def records() -> tuple[HeadToHead, ...]:
            # The learner's own comparisons may have later labels by now.
            told = next(self._compared(gate_losses(self.scale), self.order()))
            told.record(*self.coded(progress.settings, progress.labels))
            return self.head_to_head(told, CANDIDATE)

        statement = later(lambda: sentences(found.statement, preference(found.candidate, records())))
        return PreferenceGateResult(**vars(found) | {"statement": statement}, head_to_head=later(records))
