"""What `threshold` hands back."""

from dataclasses import dataclass, field

from tiebreak.claims.gap import GapResult
from tiebreak.claims.threshold.sql import condition
from tiebreak.study.result import ADVICE, PER_ROW, Result
from tiebreak.study.summary import KeyFigure


@dataclass(frozen=True, kw_only=True)
class CutResult(Result):
    cut: float
    """Rows with `score >= cut` are flagged. Infinite for a constant rule."""
    flagged: int
    """How many of the pool's rows that is."""
    score: str = field(metadata=ADVICE)
    """The column's name, as the sentences give it."""
    cut_text: str = field(metadata=ADVICE)
    """The cut as they give it: in pool scope, the shortest number that flags the same rows."""
    precision_bounds: tuple[float, float] | None = field(metadata=ADVICE)
    recall_bounds: tuple[float, float] | None = field(metadata=ADVICE)
    """The least and the most that the cut can have, with a risk δ of their own. None if nothing is proved."""
    _column: str | None = field(default=None, metadata=PER_ROW, repr=False)

    def to_sql(self, dialect: str | None = None, *, column: str | None = None) -> str:
        """The rule as a condition, such as `"risk" >= 0.73`. `column` replaces the scores' name."""
        return condition(self._column if column is None else column, self.cut_text, dialect)

    @property
    def flagged_figure(self) -> KeyFigure:
        return KeyFigure("Rows flagged", f"{self.flagged:,}", f"of {self.rows:,}")

    @property
    def headline(self) -> str:
        if self.flagged in (0, self.rows):
            return "Flag every row" if self.flagged else "Flag no row"
        return f"Cut {self.score} at {self.cut_text}"


@dataclass(frozen=True, kw_only=True)
class ThresholdResult(CutResult, GapResult):
    fp_cost: float
    fn_cost: float
    suggested_epsilon: float | None = field(metadata=ADVICE)
    """A smaller ε to go on to, where a constant rule may do as well as the cut. A rough estimate."""

    @property
    def in_errors(self) -> bool:
        return self.fp_cost == self.fn_cost == 1

    @property
    def findings(self) -> list[KeyFigure]:
        return [] if self.blank else [self.flagged_figure, *super().findings]

    @property
    def suggested_target(self) -> float | None:
        return self.suggested_epsilon
