"""What `gate` hands back."""

from dataclasses import dataclass, field
from typing import TypedDict

from tiebreak.evidence.gate import Decision
from tiebreak.labels import Name
from tiebreak.study.result import ADVICE, Result
from tiebreak.study.summary import Measure


class Segment(TypedDict):
    name: Name | None
    """None for all the rows together."""
    decision: Decision
    low: float
    high: float
    margin: float
    rows: int
    differing: int
    labelled: int
    """Of the rows where the two differ."""


@dataclass(frozen=True, kw_only=True)
class GateResult(Result):
    """A difference is the candidate's error, or shortfall in grade, less the baseline's: above 0 is worse."""

    decision: Decision
    baseline: Name
    candidate: Name
    margin: float
    margin_bound: float
    """The least margin proved so far. A segment with another margin counts by its excess over that."""
    scope: str
    overall: Segment = field(metadata=ADVICE)
    segments: tuple[Segment, ...] = field(metadata=ADVICE)
    """The intervals of these and of `overall` all hold together."""

    @property
    def low(self) -> float:
        return self.overall["low"]

    @property
    def high(self) -> float:
        return self.overall["high"]

    @property
    def failed_in(self) -> list[Name | None]:
        """The segments where it is proved worse, with None for all the rows together."""
        return [each["name"] for each in (self.overall, *self.segments) if each["decision"] == "fail"]

    @property
    def measure(self) -> Measure:
        return Measure("difference", self.margin_bound, self.margin, True, "Certified difference")

    @property
    def headline(self) -> str:
        return f"{self.candidate} {'passes' if self.certified else 'fails'}"

    @property
    def labels_to_go(self) -> None:
        """It depends on how far the truth is from the margin, which only the end shows."""
