"""What `gate` hands back."""

from dataclasses import dataclass, field
from decimal import ROUND_FLOOR
from statistics import fmean
from typing import TypedDict

from tiebreak.claims.gate.lost_classes import Decision
from tiebreak.labels import Name
from tiebreak.phrases import percent, rounded
from tiebreak.study.result import ADVICE, Result, confidence
from tiebreak.study.summary import Measure

_LONGEST_NAME = 60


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


class CheckedClass(TypedDict):
    name: Name
    decision: Decision
    baseline: int
    candidate: int
    """On how many rows each predicts it."""
    labelled: int
    """Of the rows where either does."""


def signed_percent(share: float) -> str:
    return f"{'+' * (share > 0)}{percent(share)}"


def interval_text(segment: Segment) -> str:
    """Rounded outwards."""
    ends = rounded(segment["low"], 3, ROUND_FLOOR), rounded(segment["high"], 3)
    return " to ".join(dict.fromkeys(map(signed_percent, ends)))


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
    classes: tuple[CheckedClass, ...] = field(metadata=ADVICE)
    """Those that the candidate predicts clearly less often, and must not have lost."""
    pool_decision: Decision = field(metadata=ADVICE)
    pool_bound: float = field(metadata=ADVICE)
    new_rows_decision: Decision = field(metadata=ADVICE)
    new_rows_bound: float = field(metadata=ADVICE)
    """As `decision` and `margin_bound`, for these rows and for new ones, whichever the study stops on."""
    rows_needed: int | None = field(metadata=ADVICE)
    """If the table is too small, a rough estimate of the rows that would do."""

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
    def lost_classes(self) -> list[Name]:
        return [each["name"] for each in self.classes if each["decision"] == "fail"]

    @property
    def measure(self) -> Measure:
        return Measure("difference", self.margin_bound, self.margin, True)

    @property
    def gauge(self) -> Measure:
        """A bound would rise or fall with each answer, and tell whose it favoured. A width does not."""
        width = fmean(each["high"] - each["low"] for each in (self.overall, *self.segments))
        return Measure("uncertainty", width, 0, True, "Uncertainty")

    @property
    def breakdown(self) -> list[list[str]]:
        if not self.segments:
            return []
        return [
            ["Segment", "Decision", "Difference", "Margin", "Size", "Differ", "Judged"],
            *(
                [
                    "(overall)"
                    if each["name"] is None
                    else " ".join(str(each["name"]).split())[:_LONGEST_NAME],
                    each["decision"],
                    interval_text(each),
                    signed_percent(each["margin"]),
                    *(f"{count:,}" for count in (each["rows"], each["differing"], each["labelled"])),
                ]
                for each in (self.overall, *self.segments)
            ),
        ]

    @property
    def breakdown_note(self) -> str:
        together = "The intervals hold together" if self.segments else "The interval holds"
        return (
            f"A difference above 0 is worse. {together} {confidence(self.delta)}. "
            "A decision needs less evidence, so an interval may cross the margin even after one."
        )

    @property
    def headline(self) -> str:
        return f"{self.candidate} {'passes' if self.certified else 'fails'} against {self.baseline}"

    @property
    def labels_to_go(self) -> None:
        """It depends on how far the truth is from the margin, which only the end shows."""
