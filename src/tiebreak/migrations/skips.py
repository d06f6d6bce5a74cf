"""Earlier tests certified with a few "can't tell" answers taken for ties, and format 1 with any condition."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from tiebreak.arrays import Rows
from tiebreak.claims.conditions import Conditional
from tiebreak.learner import Verdict
from tiebreak.stats.stages import AnyReferee

_FEW_SKIPS = Fraction(5, 100)


class TiesForSkips(Conditional):
    def __init__(self, *given: Any, referees: Sequence[AnyReferee], known: Rows, any_condition: bool) -> None:
        super().__init__(*given)
        self.referees, self._known, self._any_condition = referees, set(known.tolist()), any_condition
        self._hopeless = False

    def worst_gap(self, found: Verdict) -> float:
        gaps, hopeless = [self.largest_loss if self.referees else super().worst_gap(found)], []
        for referee in self.referees:
            if (candidate := referee.candidates.candidate(found.choice)) is not None:
                proof = (strict := referee.worst_case()).proof(candidate)
                gaps.append(strict.gap(proof))
                hopeless.append(proof.hopeless)
        self._hopeless = bool(hopeless) and all(hopeless)
        return max(min(gaps), found.bound)

    def condition(self, found: Verdict, worst: float | None) -> str:
        if self._any_condition:
            return ""
        asked, skipped = self.told - len(self._known), sum(row not in self._known for row in self.skipped)
        many = len(self.skipped) > _FEW_SKIPS * self.told or skipped > _FEW_SKIPS * asked
        return super().condition(found, worst if many or (found.certified and self._hopeless) else None)
