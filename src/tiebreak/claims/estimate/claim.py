"""`estimate`'s learner, sentences and checks."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np

from tiebreak.arrays import Notes, Rows
from tiebreak.claims.estimate.result import EstimateResult
from tiebreak.claims.estimate.span import as_floats, as_shown, between
from tiebreak.claims.models import ModelsClaim
from tiebreak.errors import TiebreakError, VerificationError
from tiebreak.learner import Learner, Verdict
from tiebreak.limits import MIN_WITHIN, share
from tiebreak.phrases import percent, quoted, sentences
from tiebreak.policies.measuring import Evidence, Measuring
from tiebreak.scales.amounts import skipped
from tiebreak.stats.accuracy import Accuracy, Signs
from tiebreak.stats.losses import Losses
from tiebreak.stats.order import Order
from tiebreak.stats.source_accuracy import DrawnAccuracy, SteppedAccuracy
from tiebreak.study.record import Record
from tiebreak.study.result import later
from tiebreak.study.sample import NO_ROWS, FairRows, first_scope
from tiebreak.study.settings import Progress, Settings

_AGREEMENT = (
    "That is agreement with the labels as given: where they are wrong, a right answer counts as an error."
)
SKIPS_ADVICE = (
    'The "can\'t tell" answers leave the interval too wide. Have those rows labelled: export them, '
    "fill them in, and tell them with --replace (in Python, replace=True)."
)
WIDTHS = (0.002, 0.005, 0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.06, 0.08, 0.1, 0.15, 0.2, 0.3, 0.4)
# Bets that were sized for a smaller width need more rows than a new study would.
_MARGIN_OF_ROWS = 1.3


def checked_within(name: str, within: Any) -> float:
    if (within := share(name, within, 0.5)) < MIN_WITHIN:
        raise TiebreakError(f"{name} must be at least {percent(MIN_WITHIN)}; got {percent(within)}.")
    return within


class EstimateClaim(ModelsClaim):
    """Its data have the one model. `dissent` is the share of other models that differ on each item."""

    strata, steered_by = "rows", ("design_within",)
    target_field, bound_field = "within", "half_width"
    certificate_fields: ClassVar[Sequence[str]] = ("model", "low", "high", "scope")
    planning: ClassVar[dict[str, Any]] = {}
    """Further arguments for its evidence."""

    @property
    def ends(self) -> tuple[float, float]:
        """The worst score and the best."""
        return self.scale.score(Fraction(0)), self.scale.score(Fraction(1))

    def checked_target(self, name: str, target: Any) -> float:
        return checked_within(name, target)

    def steering(self) -> list[Any]:
        # The scale's fingerprint is the same if the classes trade places, which makes another model.
        answers = self.scale.answers.astype(np.int32)
        return [self.scale.fingerprint(), answers, self.data.get("dissent"), self.options["design_within"]]

    def reads_draws_of(self, sample: FairRows) -> bool:
        """A study that began on these rows draws them by weight, and its labels are then no run of draws."""
        has_draws = self.stops or not self._weighted or (len(sample.seen) > 0 and not self.source.holds_all)
        return sample.spent or (has_draws and not sample.is_clustered)

    @property
    def reads_a_prefix(self) -> bool:
        return super().reads_a_prefix and not self._weighted

    def read_on(self, order: Rows, stop: int) -> int:
        """Over empty outputs, which need no label."""
        return (
            stop + int(np.append(np.isin(order[stop:], self.scale.losses().free_items), False).argmin()) + 1
        )

    @property
    def _weighted(self) -> bool:
        return first_scope(self.options) == "pool"

    def learner(self, settings: Settings, notes: Notes) -> Learner:
        losses = self.scale.losses()
        measuring = Measuring(losses, partial(self._evidence, losses, settings.delta), settings.target)
        return self.or_for_the_table(measuring, settings)

    def _evidence(self, losses: Losses, delta: float) -> Evidence:
        within, guessed = self.options["design_within"], None
        if losses.guess is not None:
            guessed = losses.guessed(np.arange(losses.answers.shape[1]))[0]
        signs = Signs(self.data.get("dissent"), guessed)
        if self.reads_draws:
            return self.drawn(
                losses,
                self.sample.of(self.order()),
                signs,
                within=within,
                delta=self.risk_for(delta),
                **self.planning,
            )
        step, left_out = (
            self.step(part=self.risk_for(delta) / 2),
            self.sample.seen if self.population else NO_ROWS,
        )

        delta = self.risk_for(delta) if "order" in self.options else delta

        def of_table(taken: float) -> Accuracy:
            return Accuracy(
                losses,
                self.order(),
                signs,
                self.facts_known,
                within=max(within - taken, within / 3),
                delta=delta if step is None else delta * self.table_share,
                groups=self.source.groups(),
                weighted=self._weighted,
                left_out=left_out,
                **self.planning,
            )

        if step is None:
            return of_table(0)
        return SteppedAccuracy(
            of_table, step, self.scale.item_count - len(left_out), self.sample.doubted, leaves_room=self.stops
        )

    def drawn(self, losses: Losses, order: Order, signs: Signs, **terms: Any) -> DrawnAccuracy:
        return DrawnAccuracy(losses, order, signs, ends_by=max(order.length - len(order.doubted), 1), **terms)

    def check(self, record: Record) -> None:
        super().check(record)
        checked_within("The stored first width", self.options["design_within"])
        if len(self.scale.models) != 1:
            raise VerificationError("An estimate is of one model.")

    def result(self, verdict: Verdict, progress: Progress) -> EstimateResult:
        *_, left, evidence = verdict.choice
        (model,), scale, settings = self.scale.models, self.scale, progress.settings
        certified, (low, high, ends) = progress.status == "certified", self._interval(verdict, settings)
        rows_needed, wider = self._what_would_do(evidence, progress)

        @cache
        def other() -> tuple[EstimateClaim, float, float, tuple[str, str]]:
            claim, its_settings = self.in_other_scope(settings)
            return claim, *claim._interval(claim.told(its_settings, progress.labels).verdict(), settings)

        def statement() -> str:
            subject = f"the {scale.score_name} of model {quoted(model)} {self.where}"
            found = f"{subject} is {between(*ends)}, {self.sure(settings.delta)}"
            if (low, high) == self.ends:
                found = f"nothing is proved of {subject}"
            return sentences(
                f"{self.opening(progress.status)}: {'' if certified else 'so far, '}{found}.",
                "" if certified else f"The target is give or take {self.yardstick.amount(settings.target)}.",
                other()[0]._beside(*other()[1:], settings.delta),
                self.ways_on(progress.status, rows_needed, wider),
                self.sample_note(),
                "" if scale.graded else _AGREEMENT,
                skipped(progress, "and the interval allows for any labels there"),
                scale.cost(progress),
            )

        intervals = [(low, high), later(lambda: other()[1:3])]
        warnings = [SKIPS_ADVICE] if progress.status == "conditional" else []
        return EstimateResult(
            **progress.common_fields(),
            statement=later(statement),
            warnings=(*verdict.caveats, *warnings, *scale.warnings(progress)),
            row_noun=self.units.noun,
            label_noun=self.units.words.label,
            model=model,
            low=low,
            high=high,
            within=settings.target,
            half_width=verdict.bound,
            scope=self.options["scope"],
            pool_interval=intervals[self.population],
            new_rows_interval=intervals[not self.population],
            rows_needed=rows_needed,
            labels_left=0 if certified else None if verdict.caveats else left,
            ends=ends,
            yardstick=self.yardstick,
        )

    def _beside(self, low: float, high: float, ends: tuple[str, str], delta: float) -> str:
        """For a second claim."""
        where = (
            f"For new {self.items}" if self.population else f"On these {self.scale.item_count:,} {self.items}"
        )
        if 2 * (high - low) > self.ends[1] - self.ends[0]:
            return "" if not self.population or self.sample.spent else f"{where} little is proved so far."
        return f"{where} it is {between(*ends)}{f', {self.sure(delta)}' * self.population}."

    def _interval(self, verdict: Verdict, settings: Settings) -> tuple[float, float, tuple[str, str]]:
        (least_loss, most_loss, *_), scale, width = verdict.choice, self.scale, self.ends[1] - self.ends[0]
        widest = 2 * width * (settings.target if verdict.certified else 1)
        low, high = as_floats(scale.score(1 - most_loss), scale.score(1 - least_loss), widest)
        first, last = map(scale.score_text, as_shown(low, high, width, widest))
        return low, high, (first, last)

    def _what_would_do(self, evidence: Any, progress: Progress) -> tuple[int | None, str]:
        """For a table that is too small, rough estimates: how many rows, or which option."""
        if progress.status != "exhausted" or not self.population:
            return None, ""
        needed, target = partial(evidence.rows_needed, hopeful=False), progress.settings.target
        widths = (
            each for each in WIDTHS if each > target and needed(each) * _MARGIN_OF_ROWS <= evidence.rows
        )
        return self.rough_rows(needed(target)), next(
            (f"--within {percent(each)}, with more labels" for each in widths), ""
        )
