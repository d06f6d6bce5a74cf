"""What `gate` hands back."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple, TypedDict

from tiebreak.claims.gate.lost_classes import Decision
from tiebreak.labels import Name
from tiebreak.phrases import capitalised, sentences, short_name, sureness
from tiebreak.study.result import ADVICE, PER_ROW, Result, confidence
from tiebreak.study.summary import KeyFigure, Measure, without_empty_columns
from tiebreak.study.yardstick import Yardstick

# In δs: all the lower ends have one, the upper ends of the intervals a half, and the bound of a pass one.
_RISK_OF_RANGES = 2.5
LIKELY_PASS = "likely pass"
_WORST_FIRST = ["fail", "undecided", LIKELY_PASS, "pass"]


class Segment(TypedDict):
    name: Name | None
    """None for all the rows together."""
    decision: Decision
    low: float
    high: float
    """An interval for the difference. Those of all the segments hold together, but decide nothing."""
    at_least: float
    at_most: float
    """The same, narrowed by the tests that decide, so that it never crosses the margin against a decision."""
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


class Estimates(NamedTuple):
    """No guarantee covers these. Each is None where the labels are too few, or no fair sample for it."""

    differences: tuple[float | None, ...]
    """Overall, and then in each segment."""
    candidate: float | None = None
    baseline: float | None = None
    """Each model's own score."""


class ShownCheck(NamedTuple):
    """All the rows or one segment, with its figures as they are rounded for a reader."""

    of: Segment
    outcome: str
    low: float
    high: float
    estimate: float | None

    @classmethod
    def shown(cls, of: Segment, stick: Yardstick, estimate: float | None = None) -> "ShownCheck":
        low, high = stick.down(of["at_least"], of["margin"]), stick.up(of["at_most"], of["margin"])
        # Each segment's pass has all of δ, which is sound only for a gate that needs every one of them.
        outcome = LIKELY_PASS if of["decision"] == "pass" and high > of["margin"] else of["decision"]
        return cls(of, outcome, low, high, None if estimate is None else stick.rough(estimate, low, high))


def upper_limits(
    bound: float, overall: Segment, segments: tuple[Segment, ...], stick: Yardstick
) -> list[float]:
    """The most that the difference can be overall and in any segment, by `margin_bound`, as shown."""
    return [stick.up(shifted(bound, overall, each), each["margin"]) for each in (overall, *segments[:1])]


def shifted(bound: float, overall: Segment, segment: Segment) -> float:
    """What `margin_bound` proves in a segment, whose margin may be another."""
    return segment["margin"] + round(bound - overall["margin"], 12)


@dataclass(frozen=True, kw_only=True)
class GateResult(Result):
    """A difference is the candidate's gap to the baseline, as a share of the scale: above 0 is behind."""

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
    estimates: Estimates = field(metadata=PER_ROW, repr=False)
    yardstick: Yardstick = field(metadata=PER_ROW, repr=False)
    where: str = field(metadata=PER_ROW, repr=False)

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
        return Measure("difference", self.margin_bound, self.margin, True, yardstick=self.yardstick)

    @property
    def gauge(self) -> Measure:
        """A bound would rise or fall with each answer, and tell whose it favoured. A width does not."""
        width = fmean(each["high"] - each["low"] for each in (self.overall, *self.segments))
        return Measure("uncertainty", width, 0, True, "Uncertainty")

    @property
    def lines(self) -> list[ShownCheck]:
        """The failures come first. Among the rest, all the rows together come before any segment."""
        parts = zip((self.overall, *self.segments), self.estimates.differences, strict=True)
        lines = [ShownCheck.shown(each, self.yardstick, estimate) for each, estimate in parts]
        return sorted(
            lines,
            key=lambda line: (
                line.outcome != "fail",
                line.of["name"] is not None,
                _WORST_FIRST.index(line.outcome),
                -line.low,
            ),
        )

    @property
    def findings(self) -> list[KeyFigure]:
        stick, lines, found = self.yardstick, self.lines, []

        def figure(place: str, gap: float, limits: tuple[str, str], margin: float) -> KeyFigure:
            name = f"{place}{'ahead' if gap < 0 else 'behind'} by at {limits[gap < 0]}"
            return KeyFigure(
                capitalised(name), stick.amount(abs(gap)), f"{stick.of_what}; margin: {stick.stands(margin)}"
            )

        if self.decision == "fail":
            for line in (line for line in lines[:2] if line.outcome == "fail"):
                place = "overall, " if line.of["name"] is None else f"in {short_name(line.of['name'])}, "
                found.append(
                    figure(place * bool(self.segments), line.low, ("least", "most"), line.of["margin"])
                )
            found += [KeyFigure("Lost class", short_name(name), "") for name in self.lost_classes[:1]]
            if not self.failed_in:
                return found
        elif not self.blank:
            limits = upper_limits(self.margin_bound, self.overall, self.segments, stick)
            places = (
                ("overall, " * bool(self.segments), self.overall),
                *(("in every segment, ", each) for each in self.segments[:1]),
            )
            found = [
                figure(place, limit, ("most", "least"), each["margin"])
                for (place, each), limit in zip(places, limits, strict=True)
                if limit < stick.widest
            ]
        (gap,) = (line.estimate for line in lines if line.of["name"] is None)
        if gap is not None:
            name = f"{'overall, ' * bool(self.segments)}{'ahead' if gap < 0 else 'behind'} by"
            found.append(
                KeyFigure(capitalised(name), stick.amount(abs(gap)), f"{stick.of_what}, an estimate")
            )
        if (new := self.estimates.candidate) is not None and (old := self.estimates.baseline) is not None:
            remark = f"an estimate; {short_name(self.baseline)} {stick.score(old)}"
            found.append(KeyFigure(capitalised(stick.of), stick.score(new), remark))
        return found

    @property
    def lines_table(self) -> list[list[str]]:
        stick = self.yardstick
        cells = (
            [
                "(overall)" if each["name"] is None else short_name(each["name"]),
                outcome,
                "" if estimate is None else stick.side(estimate),
                stick.between(low, high),
                stick.side(each["margin"]),
                f"{each['rows']:,}",
                f"{each['labelled']:,} of {each['differing']:,}",
            ]
            for each, outcome, low, high, estimate in self.lines
        )
        headings = ["Segment", "Decision", "Gap (estimate)", "Gap (proved)", "Margin", "Size", "Judged"]
        return without_empty_columns([headings, *cells])

    @property
    def breakdown(self) -> list[list[str]]:
        return self.lines_table if self.segments else []

    @property
    def breakdown_note(self) -> str:
        risk = _RISK_OF_RANGES * self.delta
        together = f"The proved ranges hold together with {sureness(risk)} confidence." * (risk < 1)
        return sentences(
            f"Gaps are to {short_name(self.baseline)} {self.where}, in {self.yardstick.title}.",
            together if self.segments else f"Each end of the range holds {confidence(self.delta)}.",
            '"Judged" counts where the two answer differently.',
            f'A "{LIKELY_PASS}" needs no more {self.label_noun}s, but is proved only if the gate passes.'
            * any(line.outcome == LIKELY_PASS for line in self.lines),
        )

    @property
    def headline(self) -> str:
        where = f" {self.where}" * (self.scope == "pool")
        return f"{self.candidate} {'passes' if self.certified else 'fails'} against {self.baseline}{where}"

    @property
    def labels_to_go(self) -> None:
        """It depends on how far the truth is from the margin, which only the end shows."""
