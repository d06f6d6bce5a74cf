"""What `threshold` hands back."""

from dataclasses import dataclass, field

from tiebreak.jobs.shared.gap import GapResult
from tiebreak.study.result import ADVICE


@dataclass(frozen=True, kw_only=True)
class ThresholdResult(GapResult):
    cut: float
    """Rows with `score >= cut` are positive. Infinite for a constant rule."""
    flagged: int
    """How many of the pool's rows that is."""
    fp_cost: float
    fn_cost: float
    suggested_epsilon: float | None = field(metadata=ADVICE)
    """A smaller ε to go on to, where a constant rule may do as well as the cut. A rough estimate."""

    @property
    def in_errors(self) -> bool:
        return self.fp_cost == self.fn_cost == 1

    @property
    def headline(self) -> str:
        if self.flagged in (0, self.rows):
            return "Flag every row" if self.flagged else "Flag no row"
        return f"Cut at {self.cut!r}"

    @property
    def suggested_target(self) -> float | None:
        return self.suggested_epsilon
