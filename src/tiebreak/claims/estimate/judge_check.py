"""`estimate --check-judge`: how often a judge's verdicts differ from people's grades, and in whose favour.

It reads whole items in a random order, so every model's output on each is graded.
docs/proofs/gate.md has the argument.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_FLOOR
from functools import cache, cached_property
from itertools import islice
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Notes, Rows
from tiebreak.claims.estimate.claim import checked_within
from tiebreak.claims.estimate.judge_errors import JudgeErrors, Rates
from tiebreak.claims.estimate.result import give_or_take
from tiebreak.claims.models import ModelsClaim
from tiebreak.errors import TiebreakError
from tiebreak.labels import Label, Name
from tiebreak.learner import Learner, Verdict
from tiebreak.phrases import capitalised, counted, decimal, percent, quoted, rounded, sentences
from tiebreak.policies.next_rows import busy_stretch
from tiebreak.scales.amounts import skipped
from tiebreak.study.result import ADVICE, PER_ROW, Result, later
from tiebreak.study.sample import FairRows
from tiebreak.study.settings import Progress, Settings
from tiebreak.study.summary import KeyFigure, Measure
from tiebreak.study.yardstick import Yardstick

USUAL_WITHIN = 0.1
_POINTS, _OPEN = Yardstick("error rate"), "an unknown share"
_ITEMS_AT_ONCE, _LOOK_AHEAD = 64, 500


class Disagreement(TypedDict):
    id: str
    judge: Name
    people: Name
    reason: str


@dataclass(frozen=True, kw_only=True)
class JudgeResult(Result):
    """Each pair is a low and a high limit. They all hold together."""

    false_passes: tuple[float, float]
    """Of the outputs that people do not give the best grade, the share that the judge grades higher."""
    false_fails: tuple[float, float]
    """Of those that they do not give the worst, the share that it grades lower."""
    errors: tuple[float, float]
    errors_of_commonest: tuple[float, float]
    """How often it differs from people, and how often always giving their commonest grade would."""
    favours: dict[Name, tuple[float, float]]
    """For each model: how much higher the judge grades it than others that people grade the same."""
    within: float
    half_width: float
    scope: str
    other_scope: dict[str, Any] = field(metadata=ADVICE)
    """The first five, for the scope that it does not stop on."""
    disagreements: tuple[Disagreement, ...] = field(metadata=ADVICE)
    disagreeing_rows: tuple[int, ...] = field(metadata=PER_ROW, repr=False)
    lines: list[list[str]] = field(metadata=PER_ROW, repr=False)

    @property
    def measure(self) -> Measure:
        return give_or_take(self.half_width, self.within, _POINTS)

    @property
    def findings(self) -> list[KeyFigure]:
        rates = [KeyFigure(capitalised(name), span, "") for name, span in self.lines[1:3] if span != _OPEN]
        return [] if self.blank else rates + super().findings

    @property
    def headline(self) -> str:
        return f"The judge differs from people on {_span(self.errors)}"

    @property
    def breakdown(self) -> list[list[str]]:
        return [] if self.blank else self.lines

    @property
    def breakdown_note(self) -> str:
        return "These hold together. The report lists where the judge and people disagree."


class _Checking:
    notes: Notes = {}  # noqa: RUF012

    def __init__(self, evidence: JudgeErrors, within: float) -> None:
        self._evidence, self._within = evidence, within

    @property
    def certified(self) -> bool:
        return self._evidence.rates.half_width <= self._within

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        self._evidence.record(rows, labels)

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        items = self._evidence.unread[: 0 if self.certified else None]
        pieces = (self._open(items[at : at + _ITEMS_AT_ONCE]) for at in range(0, len(items), _ITEMS_AT_ONCE))
        units = (unit for piece in pieces for unit in piece if unit not in exclude)
        return np.array(list(islice(units, count)), dtype=np.int64)

    def verdict(self) -> Verdict:
        rates, ahead = self._evidence.rates, self._evidence.unread[: 0 if self.certified else _LOOK_AHEAD]
        waiting_on = self._open(ahead[: busy_stretch(self._evidence.losses.labelled(ahead))])
        return Verdict(rates, rates.half_width, self.certified, waiting_on=tuple(waiting_on))

    def _open(self, items: NDArray[Any]) -> list[int]:
        losses = self._evidence.losses
        return losses.open_among(losses.units(slice(None), items)).tolist()


class JudgeClaim(ModelsClaim):
    """`data["judged"]` has the code of the judge's verdict, by model and item, or NaN."""

    strata = "rows"
    target_field, bound_field = "within", "half_width"
    certificate_fields = ("false_passes", "false_fails", "scope")
    not_tuned = "the judge was not"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.hidden = "The judge's verdicts"

    def checked_target(self, name: str, target: Any) -> float:
        return checked_within(name, target)

    def steering(self) -> list[Any]:
        return [self.scale.fingerprint(), self.data.get("judged")]

    def reads_draws_of(self, sample: FairRows) -> bool:
        return True

    def check_start(self) -> None:
        if (classes := self._settings.classes) is None or not (self.scale.graded or len(classes) == 2):
            raise TiebreakError(
                "A judge is checked on grades that have names, such as --grades fail,pass, or on two "
                "classes, such as --classes fail,pass. For more classes, use --metric."
            )

    def guess_data(
        self, labels: Sequence[Label | None], confidences: Sequence[float | None]
    ) -> dict[str, Any]:
        names: list[Any] = self._settings.classes or []
        by_unit = np.array([*(np.nan if each is None else names.index(each) for each in labels), np.nan])
        return {"judged": by_unit[self.scale.losses().units(slice(None), np.arange(self.scale.item_count))]}

    @cached_property
    def judged(self) -> Floats:
        """An empty output is not for a judge to grade."""
        units = self.scale.losses().units(slice(None), np.arange(self.scale.item_count))
        return np.where(units < 0, np.nan, self.data.get("judged", np.zeros(units.shape)))

    def learner(self, settings: Settings, notes: Notes) -> Learner:
        order, of_item = self.order(), self.sample.clusters.of_item
        if self.population:
            order = self.sample.of(order) if of_item is None else self.sample.of(order).thinned(of_item)
        evidence = JudgeErrors(
            self.scale.losses(),
            order,
            self.judged,
            grades=len(settings.classes or ()),
            delta=settings.delta,
            population=self.population,
        )
        return _Checking(evidence, settings.target)

    def result(self, verdict: Verdict, progress: Progress) -> JudgeResult:
        settings, rates = progress.settings, verdict.choice
        names, rows = self._names(settings), self._disagreeing(progress)

        @cache
        def other() -> tuple[JudgeClaim, Rates]:
            claim, its_settings = self.in_other_scope(settings)
            return claim, claim.told(its_settings, progress.labels).verdict().choice

        def statement() -> str:
            claim, its = other()
            unjudged = int(np.isnan(self.judged).sum())
            beside = f"{claim.where.capitalize()}, the first two are {' and '.join(map(_span, its[:2]))}"
            return sentences(
                f"{self.opening(progress.status)}: {'so far, ' * (not verdict.certified)}{self.where}, "
                f"the judge {names[0]} {_span(rates.false_passes)} of {names[1]}, and {names[2]} "
                f"{_span(rates.false_fails)} of {names[3]}, {self.sure(settings.delta)}.",
                f"The target is give or take {_POINTS.amount(settings.target)}." * (not verdict.certified),
                f"In all it differs from people on {_span(rates.errors)}, and always giving their commonest "
                f"grade would on {_span(rates.errors_of_commonest)}." * (_span(rates.errors) != _OPEN),
                self._favouritism(rates) * (not progress.blank),
                f"{beside}{f', {claim.sure(settings.delta)}' * claim.population}." * (its.half_width < 0.4),
                self.ways_on(
                    progress.status,
                    target=f"--within {percent(rounded(rates.half_width, 1))}" * (rates.half_width <= 0.4),
                ),
                self.sample_note(),
                f"This leaves out {counted(unjudged, self.units.words.unit)} with no verdict."
                * bool(unjudged),
                skipped(progress, "and the limits allow for any grades there"),
                self.scale.cost(progress),
            )

        lines = [
            ["The judge", "Proved"],
            [
                "false passes" if len(settings.classes or ()) == 2 else "graded too high",
                _span(rates.false_passes),
            ],
            [
                "false fails" if len(settings.classes or ()) == 2 else "graded too low",
                _span(rates.false_fails),
            ],
            ["differs from people", _span(rates.errors)],
            ["the commonest grade would", _span(rates.errors_of_commonest)],
            *(
                [f"favours {name} by", _points(each)]
                for name, each in self._fields(rates)["favours"].items()
                if each != (-1, 1)
            ),
        ]
        return JudgeResult(
            **progress.common_fields(),
            **self._fields(rates),
            statement=later(statement),
            warnings=tuple(self.scale.warnings(progress)),
            row_noun=self.units.noun,
            label_noun=self.units.words.label,
            within=settings.target,
            half_width=rates.half_width,
            scope=self.options["scope"],
            other_scope=later(lambda: self._fields(other()[1])),
            disagreements=later(lambda: tuple(self._disagreement(*each, progress) for each in rows.items())),
            disagreeing_rows=tuple(rows),
            lines=lines,
        )

    def _fields(self, rates: Rates) -> dict[str, Any]:
        return rates._asdict() | {"favours": dict(zip(self.scale.models, rates.favours, strict=False))}

    def _names(self, settings: Settings) -> tuple[str, str, str, str]:
        classes, noun = settings.classes or [], self.units.noun
        if len(classes) > 2:
            return "grades too high", f"the {noun} that could be", "too low", "those that could be"
        worst, best = map(quoted, classes)
        return (
            f"says {best} of",
            f"the {noun} that people call {worst}",
            f"{worst} of",
            f"those that they call {best}",
        )

    def _favouritism(self, rates: Rates) -> str:
        favours = self._fields(rates)["favours"]
        shown = [
            f"It favours {quoted(name)}, by {_points((low, high))}."
            if low > 0
            else f"It is harder on {quoted(name)}, by {_points((-high, -low))}."
            for name, (low, high) in favours.items()
            if low > 0 or high < 0
        ]
        most = decimal(
            rounded(100 * max((abs(end) for each in favours.values() for end in each), default=0), 2)
        )
        none = "It is not shown to favour any model"
        none += "." if most == "100" else f", though it may by up to {most} points."
        return sentences(
            *shown, "That is among outputs that people grade the same." * bool(shown)
        ) or none * bool(favours)

    def _disagreeing(self, progress: Progress) -> dict[int, tuple[int, int]]:
        """Each labelled unit on which the judge differs, with its model and item."""
        rows, codes = self.coded(progress.settings, progress.labels)
        losses = self.scale.losses()
        given, items = np.full(self.units.count + 1, -1), np.unique(losses.items(rows))
        given[rows] = codes
        units, judged = losses.units(slice(None), items), self.judged[:, items]
        cells = np.argwhere(((given[units] >= 0) & (given[units] != judged) & ~np.isnan(judged)).T).tolist()
        return {
            int(units[model, place]): (model, int(items[place]))
            for place, model in cells
            if "judged" in self.data
        }

    def _disagreement(self, row: int, cell: tuple[int, int], progress: Progress) -> Disagreement:
        reasons, said = self.data.get("reasons"), self.source.ledger.verdicts.get(row)
        return Disagreement(
            id=self.units.ids[row],
            judge=(progress.settings.classes or [])[int(self.judged[cell])],
            people=progress.labels[row],  # type: ignore[typeddict-item]
            reason=said.reason
            if said
            else ""
            if reasons is None
            else reasons.column(cell[0])[cell[1]].as_py(),
        )


def _span(limits: Sequence[float]) -> str:
    if limits[0] < 0.001 and limits[1] > 0.999:
        return _OPEN
    return " to ".join(
        dict.fromkeys(
            map(
                percent,
                (math.floor(limits[0] * 1000 + 1e-6) / 1000, math.ceil(limits[1] * 1000 - 1e-6) / 1000),
            )
        )
    )


def _points(limits: Sequence[float]) -> str:
    ends = rounded(100 * limits[0], 2, ROUND_FLOOR), rounded(100 * limits[1], 2)
    return f"{' to '.join(dict.fromkeys(map(decimal, ends)))} points"
