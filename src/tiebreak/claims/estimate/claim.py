"""`estimate`'s learner, sentences and checks."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from tiebreak.arrays import Notes, Rows
from tiebreak.claims.estimate.result import EstimateResult
from tiebreak.claims.estimate.span import as_floats, as_shown
from tiebreak.claims.gap import UNSEEN_ROWS
from tiebreak.claims.models import ModelsClaim
from tiebreak.errors import TiebreakError, VerificationError
from tiebreak.learner import Learner, Verdict
from tiebreak.limits import MIN_WITHIN, share
from tiebreak.phrases import decimal, percent, quoted
from tiebreak.policies.measuring import Measuring
from tiebreak.scales.amounts import skipped
from tiebreak.stats.accuracy import Accuracy
from tiebreak.study.record import Record
from tiebreak.study.result import confidence, opening
from tiebreak.study.settings import Progress, Settings

_AGREEMENT = (
    "That is agreement with the labels as given: where they are wrong, a right answer counts as an error."
)
_SKIPS_ADVICE = (
    'The "can\'t tell" answers keep it from getting narrow enough. Have those rows labelled: export them, '
    "fill them in, and tell them with --replace (in Python, replace=True)."
)


def checked_within(name: str, within: Any) -> float:
    if (within := share(name, within, 0.5)) < MIN_WITHIN:
        raise TiebreakError(f"{name} must be at least {percent(MIN_WITHIN)}; got {percent(within)}.")
    return within


class EstimateClaim(ModelsClaim):
    """Its data have the one model. `dissent` is the share of other models that differ on each item."""

    strata, steered_by = "rows", ("design_within",)
    target_field, bound_field = "within", "half_width"
    certificate_fields = ("model", "low", "high", "scope")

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

    def learner(self, settings: Settings, notes: Notes) -> Learner:
        losses, order = self.scale.losses(), self.order().without(self.data.get("set_aside", ()))
        begin = partial(
            Accuracy,
            losses,
            order,
            self.data.get("dissent"),
            self.known,
            within=self.options["design_within"],
            delta=settings.delta,
            groups=self.source.groups(),
        )
        return Measuring(losses, begin, settings.target)

    def reached(self, labelled: Sequence[int]) -> Rows:
        """It reads on over empty outputs, which need no label, so the row after the last label counts too."""
        losses, aside = self.scale.losses(), self.data.get("set_aside", np.empty(0, dtype=np.int64))
        before = np.union1d(aside, super().reached(labelled))
        rest = self.order().without(before).items
        return np.union1d(before, rest[: np.append(np.isin(rest, losses.free_items), False).argmin() + 1])

    def check(self, record: Record) -> None:
        super().check(record)
        checked_within("The stored first width", self.options["design_within"])
        if len(self.scale.models) != 1 or ("set_aside" in self.data and not self.population):
            raise VerificationError("An estimate is of one model, and in pool scope of every row.")

    def result(self, verdict: Verdict, progress: Progress) -> EstimateResult:
        least_loss, most_loss, left = verdict.choice
        (model,), scale, settings = self.scale.models, self.scale, progress.settings
        certified, width = progress.status == "certified", self.ends[1] - self.ends[0]
        widest = 2 * width * (settings.target if certified else 1)
        low, high = as_floats(scale.score(1 - most_loss), scale.score(1 - least_loss), widest)
        first, last = map(scale.score_text, as_shown(low, high, width, widest))
        span = f"between {first.split()[0]} and {last}"  # the unit is said once
        target = percent(settings.target) if settings.classes else decimal(settings.target * width)
        sentences = [
            f"{opening(progress.status)}: {'' if certified else 'so far, '}the {scale.score_name} of model "
            f"{quoted(model)} {self.where} is {span}, {confidence(settings.delta)}.",
            "" if certified else f"The target is {target} either way.",
            "" if scale.graded else _AGREEMENT,
            skipped(progress, "and the interval allows for any labels there"),
            scale.cost(progress),
        ]
        warnings = [_SKIPS_ADVICE] if progress.status == "conditional" else []
        if progress.status == "exhausted":
            warnings.append("For a narrower interval on the source, bring more rows.")
        return EstimateResult(
            **progress.common_fields(),
            statement=" ".join(filter(None, sentences)),
            warnings=(*warnings, *scale.warnings(progress), *[UNSEEN_ROWS] * self.population),
            row_noun=self.units.noun,
            label_noun=self.units.words.label,
            model=model,
            low=low,
            high=high,
            within=settings.target,
            half_width=verdict.bound,
            scope=self.options["scope"],
            labels_left=0 if certified else left,
            interval_text=f"{scale.score_name} {span}",
        )
