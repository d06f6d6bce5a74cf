"""`estimate --at-least`: a pass or a fail against a floor, as soon as the interval is clear of it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, partial
from typing import Any, ClassVar

from tiebreak.arrays import Notes
from tiebreak.claims.estimate.claim import SKIPS_ADVICE, EstimateClaim
from tiebreak.claims.estimate.result import EstimateResult
from tiebreak.claims.estimate.span import as_shown
from tiebreak.claims.gate.lost_classes import Decision
from tiebreak.errors import TiebreakError
from tiebreak.learner import Learner, Verdict
from tiebreak.limits import between, read_share
from tiebreak.phrases import capitalised, quoted, sentences
from tiebreak.policies.measuring import Evidence, Measuring
from tiebreak.scales.amounts import skipped
from tiebreak.stats.accuracy import Accuracy
from tiebreak.stats.losses import Losses
from tiebreak.stats.stakes import OpenEnded
from tiebreak.study.result import ADVICE, later
from tiebreak.study.settings import Progress, Settings
from tiebreak.study.summary import KeyFigure, Measure

DESIGN_WITHIN = 0.05
"""No width is aimed at. This only sets how fine the limits are."""
_LEAST_DISTANCE = 0.002


def floor_of(given: Any, ends: tuple[float, float], name: str = "at_least") -> float:
    """In the scale's own units. With a percent sign, it is a share of the scale."""
    if isinstance(given, str):
        try:
            value = read_share(given)
        except ValueError:
            raise TiebreakError(
                f"{name} must be a number, such as 0.89 or 89%; got {quoted(given)}."
            ) from None
        given = float(f"{ends[0] + value * (ends[1] - ends[0]):.12g}") if "%" in given else value
    return between(name, given, *ends)


@dataclass(frozen=True, kw_only=True)
class FloorResult(EstimateResult):
    """`low` and `high` each hold with the study's confidence, and so a pass and a fail each do."""

    decision: Decision
    at_least: float
    pool_decision: Decision = field(metadata=ADVICE)
    new_rows_decision: Decision = field(metadata=ADVICE)
    is_share: bool = field(metadata=ADVICE)
    """Whether scores are shares, and not numbers on a range."""

    @property
    def measure(self) -> Measure:
        return Measure("score", self.low, self.at_least, self.is_share, is_floor=True)

    @property
    def gauge(self) -> Measure:
        """A limit would tell labellers which answer helps."""
        return Measure("uncertainty", 2 * self.half_width, 0, True, "Uncertainty")

    @property
    def findings(self) -> list[KeyFigure]:
        if self.blank or (self.decision != "fail" and self.measure.says_nothing):
            return []
        side, limit = ("most", self.ends[1]) if self.decision == "fail" else ("least", self.ends[0])
        name = f"{capitalised(self.yardstick.of)} at {side}"
        return [KeyFigure(name, limit.split()[0], f"a pass needs {self.measure.text(self.at_least)}")]

    @property
    def headline(self) -> str:
        return (
            f"{self.model} is {'at least' if self.certified else 'below'} {self.measure.text(self.at_least)}"
        )


class _Deciding(Measuring):
    def __init__(
        self,
        losses: Losses,
        begin: Callable[[], Evidence],
        most_loss: Fraction,
        score: Callable[[Fraction], float],
    ) -> None:
        super().__init__(losses, begin, DESIGN_WITHIN)
        self._most_loss, self._score = most_loss, score

    @property
    def certified(self) -> bool:
        return self._limits[1] <= self._most_loss

    @property
    def has_failed(self) -> bool:
        return self._limits[0] > self._most_loss

    @property
    def _distance(self) -> float:
        """The furthest that the truth could still be from the floor."""
        return max(float(max(abs(limit - self._most_loss) for limit in self._limits)), _LEAST_DISTANCE)

    def verdict(self) -> Verdict:
        found, low = super().verdict(), self._score(1 - self._limits[1])
        return replace(found, bound=low, ending="failed" if self.has_failed else found.ending)

    def _too_few_rows(self) -> bool:
        accuracy = self.accuracy
        return self.has_failed or (
            not isinstance(accuracy, Accuracy)
            and accuracy.rows_needed(self._distance, hopeful=True) > accuracy.rows
        )

    def _too_many_skips(self) -> bool:
        """Whether "can't tell" answers take up most of the interval, and the floor lies well inside it."""
        (low, high), doubt = self._limits, self.accuracy.interval.doubt
        return min(self._most_loss - low, high - self._most_loss) > high - low - doubt


class FloorClaim(EstimateClaim):
    target_field, bound_field = "at_least", "low"
    certificate_fields = (*EstimateClaim.certificate_fields, "decision")
    planning: ClassVar[dict[str, Any]] = {"rule": OpenEnded()}
    gauge_note = "The width of the range that the model's score could still be in."

    def checked_target(self, name: str, target: Any) -> float:
        return floor_of(target, self.ends, name)

    def learner(self, settings: Settings, notes: Notes) -> Learner:
        # Only one end can be wrong about the floor, so each may use all of δ.
        losses, (worst, best) = self.scale.losses(), map(Fraction, map(str, self.ends))
        evidence = partial(self._evidence, losses, min(2 * settings.delta, 1.0))
        most_loss = (best - Fraction(str(settings.target))) / (best - worst)
        return self.or_for_the_table(_Deciding(losses, evidence, most_loss, self.scale.score), settings)

    def result(self, verdict: Verdict, progress: Progress) -> FloorResult:
        settings, scale, (model,) = progress.settings, self.scale, self.scale.models
        low, high, decision = self._outcome(verdict)
        is_too_small = progress.status == "exhausted" and self.population
        distance = max(
            abs((low + high) / 2 - settings.target) / (self.ends[1] - self.ends[0]), _LEAST_DISTANCE
        )
        rows = (
            self.rough_rows(verdict.choice[-1].rows_needed(distance, hopeful=False)) if is_too_small else None
        )

        @cache
        def other() -> tuple["FloorClaim", float, float, Decision]:
            claim, its_settings = self.in_other_scope(settings)
            return claim, *claim._outcome(claim.told(its_settings, progress.labels).verdict())

        def statement() -> str:
            subject = f"the {scale.score_name} of model {quoted(model)} {self.where}"
            floor, sure = scale.score_text(settings.target), self.sure(settings.delta)
            least, most = self._texts(low, high, settings.target)
            said = {
                "pass": f"Certified: {subject} is at least {least}, {sure}. A pass needs {floor}.",
                "fail": f"Failed: {subject} is below {floor}, {sure}. It is at most {most}.",
                "undecided": f"{self.opening(progress.status)}: it is undecided whether {subject} is at "
                f"least {floor}." + f" It is at least {least}, {sure}." * (low > self.ends[0]),
            }
            return sentences(
                said[decision],
                other()[0]._decided_beside(*other()[1:], settings),
                self.ways_on(progress.status, rows),
                self.sample_note(),
                skipped(progress, "which helps neither a pass nor a fail"),
                scale.cost(progress),
            )

        intervals, decisions = (
            [(low, high), later(lambda: other()[1:3])],
            [decision, later(lambda: other()[3])],
        )
        first, last = self._texts(low, high, settings.target)
        return FloorResult(
            **progress.common_fields(),
            statement=later(statement),
            warnings=(
                *verdict.caveats,
                *[SKIPS_ADVICE] * (progress.status == "conditional"),
                *scale.warnings(progress),
            ),
            row_noun=self.units.noun,
            label_noun=self.units.words.label,
            model=model,
            low=low,
            high=high,
            within=DESIGN_WITHIN,
            half_width=(high - low) / (self.ends[1] - self.ends[0]) / 2,
            scope=self.options["scope"],
            pool_interval=intervals[self.population],
            new_rows_interval=intervals[not self.population],
            rows_needed=rows,
            labels_left=None,
            ends=(first, last),
            yardstick=self.yardstick,
            decision=decision,
            at_least=settings.target,
            pool_decision=decisions[self.population],
            new_rows_decision=decisions[not self.population],
            is_share=settings.classes is not None,
        )

    def _outcome(self, verdict: Verdict) -> tuple[float, float, Decision]:
        least_loss, most_loss, *_ = verdict.choice
        decision: Decision = (
            "pass" if verdict.certified else "fail" if verdict.ending == "failed" else "undecided"
        )
        return self.scale.score(1 - most_loss), self.scale.score(1 - least_loss), decision

    def _texts(self, low: float, high: float, floor: float) -> list[str]:
        """Rounded outwards, but never past a floor that they are clear of."""
        width = self.ends[1] - self.ends[0]
        least, most = as_shown(low, high, width, 2 * width)
        ends = floor if least < floor <= low else least, floor if high < floor < most else most
        return list(map(self.scale.score_text, ends))

    def _decided_beside(self, low: float, high: float, decision: Decision, settings: Settings) -> str:
        """For a second claim."""
        if (self.population and self.sample.spent) or (decision == "undecided" and low <= self.ends[0]):
            return ""
        where = (
            f"For new {self.items}" if self.population else f"On these {self.scale.item_count:,} {self.items}"
        )
        said = {"pass": "passes", "fail": "fails"}.get(
            decision, f"is only shown to be at least {self._texts(low, high, settings.target)[0]}"
        )
        return f"{where} it {said}{f', {self.sure(settings.delta)}' * self.population}."
