"""`gate`'s learner, sentences and checks."""

import copy
from collections.abc import Iterator
from functools import cache, cached_property, partial
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Mask, Notes, Rows
from tiebreak.claims.gate.checks import BASELINE, CANDIDATE, Checks, Margins
from tiebreak.claims.gate.learner import Gating
from tiebreak.claims.gate.lost_classes import ClassCheck, Predicted, class_counts, class_options
from tiebreak.claims.gate.result import Estimates, GateResult, Segment
from tiebreak.claims.gate.sentences import GateOutcome, class_advice, outcome, statement
from tiebreak.claims.models import ModelsClaim
from tiebreak.claims.pairs import PairReading
from tiebreak.errors import VerificationError
from tiebreak.learner import Learner, Verdict
from tiebreak.limits import share
from tiebreak.phrases import counted, listed, quoted
from tiebreak.policies.outlook import rows_to_settle
from tiebreak.scales.base import Scale
from tiebreak.scales.failures import HOW_TO_DECLARE
from tiebreak.stats.comparisons import Comparisons
from tiebreak.stats.losses import UNANSWERED, Losses
from tiebreak.stats.order import Order
from tiebreak.stats.proof import Terms
from tiebreak.stats.stakes import FOR_GATE, FOR_POPULATION, Rule
from tiebreak.study.record import Record
from tiebreak.study.result import later
from tiebreak.study.settings import Progress, Settings

SKIPS_ADVICE = (
    'The "can\'t tell" answers keep it from a decision. Have those rows labelled: export them, fill them '
    "in, and tell them with --replace (in Python, replace=True)."
)

# Of the δ for a fail, the classes' checks share this.
_CLASS_SHARE = 1 / 3


def checked_margin(name: str, margin: Any) -> float:
    return share(name, margin, low=-1) + 0.0


def margins_of(overall: float, options: dict[str, Any]) -> Margins:
    own = options["segment_margin"]
    return Margins(overall, max(overall, 0.0) if own is None else own)


def gate_losses(scale: Scale) -> Losses:
    losses = scale.losses()
    # An engine codes the missing answers itself.
    losses.mark_unanswered(scale.data.get("unanswered", np.flatnonzero(scale.answers[0] == UNANSWERED)))
    return losses


class GateClaim(ModelsClaim):
    steered_by = ("design_margin", "segment_margin")
    target_field, bound_field = "margin", "margin_bound"
    gauge_note = "The width of the range that the difference between the models could still be in."
    certificate_fields = ("decision", "baseline", "candidate", "scope")

    def checked_target(self, name: str, target: Any) -> float:
        return checked_margin(name, target)

    def stakes(self, stage: int = 0) -> Rule:
        return FOR_POPULATION if self.reads_draws else FOR_GATE

    def margins(self, overall: float) -> Margins:
        return margins_of(overall, self.options)

    def steering(self) -> list[Any]:
        return [
            self.scale.fingerprint(),
            self.scale.answers[1].astype(np.int32),  # the fingerprint does not say which is the candidate
            self.data.get("segments"),
            self.margins(self.options["design_margin"]),
            *([self.data["unanswered"]] if "unanswered" in self.data else []),
        ]

    @property
    def unanswered(self) -> int:
        """The items of the whole table for which the baseline has no answer."""
        return self.options.get("unanswered", 0)

    @cached_property
    def segments(self) -> NDArray[Any] | None:
        """For each row of its losses."""
        return self.data["segments"].repeat(self.scale.ways) if "segments" in self.data else None

    @cached_property
    def thinned(self) -> list[Predicted]:
        """The classes that the candidate predicts clearly less often than the baseline."""
        if not (fewer := self.options.get("fewer_predictions")):
            return []
        shared = self.source.shared_predictions(gate_losses(self.scale).answers, [code for code, *_ in fewer])
        found = (
            Predicted(code, old, new, both) for (code, old, new), both in zip(fewer, shared, strict=True)
        )
        return [each for each in found if each.is_clear(self.options["first_classes"])]

    def learner(self, settings: Settings, notes: Notes) -> Learner:
        losses = gate_losses(self.scale)
        return self.or_for_the_table(Gating(losses, partial(self._checks, settings, losses)), settings)

    def _checks(self, settings: Settings, losses: Losses, rows: Rows, labels: NDArray[Any]) -> Checks:
        order, drops = self.order(), sum(each.drop**2 for each in self.thinned)
        classes = [
            ClassCheck(
                each,
                losses.answers,
                self.source.class_order(order, each.code),
                (rows, labels, self.facts_known),
                margin=self.options["class_margin"],
                risks=(settings.delta, settings.delta * _CLASS_SHARE * each.drop**2 / drops),
            )
            for each in self.thinned
        ]
        # For new rows, a share must not depend on whether this sample happens to have such a class.
        has_classes = classes or (self.population and "class_margin" in self.options)
        parts = list(zip(self._compared(losses, order), self._terms(settings), strict=False))
        return Checks(parts, self.segments, classes, 1 - _CLASS_SHARE * bool(has_classes))

    def _compared(self, losses: Losses, order: Order) -> Iterator[Comparisons]:
        """All the rows, and then each segment."""
        order, segments, counts = (
            self.reading(order, self.sample),
            self.segments,
            self.source.segment_counts(losses),
        )
        known, shares = None if self.known is None else losses.known(self.known), 1 - np.eye(2)
        yield self.fresh(
            Comparisons(order, losses, self.source.pair_counts(losses), shares, known=known), self.sample
        )
        parts = () if segments is None else order.split(segments, [each.rows for each in counts])
        for part, its_counts in zip(parts, counts, strict=True):

            def covers(items: Rows, segments: Any = segments, segment: Any = part.segment) -> Mask:
                return segments[items] == segment

            yield self.fresh(
                Comparisons(part, losses, its_counts, shares, known=known, covers=covers), self.sample
            )

    def _terms(self, settings: Settings) -> Iterator[Terms]:
        pairs = zip(self.margins(settings.target), self.margins(self.options["design_margin"]), strict=True)
        overall, segment = (
            self.terms(margin, self.risk_for(settings.delta), design) for margin, design in pairs
        )
        return chain([overall], repeat(segment))

    def check(self, record: Record) -> None:
        super().check(record)
        for margin in self.margins(self.options["design_margin"]):
            checked_margin("A stored margin", margin)
        names, sizes = (
            self.options["segments"],
            [each.rows for each in self.source.segment_counts(self.scale.losses())],
        )
        if (
            len(self.scale.models) != 2
            or len(sizes) != len(names)
            or (names and sum(sizes) != self.scale.item_count * self.scale.ways)
        ):
            raise VerificationError("The stored models or segments are not those that the settings name.")
        if self.source.holds_all and "class_margin" in self.options:
            counts = class_counts(gate_losses(self.scale).answers, self.options["first_classes"])
            if (
                class_options(counts, self.options["class_margin"])["fewer_predictions"]
                != self.options["fewer_predictions"]
            ):
                raise VerificationError("The classes to check are not those that the predictions call for.")

    def result(self, verdict: Verdict, progress: Progress) -> GateResult:
        checks: Checks = verdict.choice
        own, by_class = outcome(self, verdict, progress), [each.decision for each in checks.classes]

        @cache
        def other() -> tuple[GateClaim, GateOutcome]:
            claim, settings = self.in_other_scope(progress.settings)
            found = claim.told(settings, progress.labels).verdict()
            decision = found.choice.decision_beside(by_class)  # which are the same in both scopes
            return claim, outcome(claim, found, progress)._replace(decision=decision)

        pool, new_rows = (lambda: own), (lambda: other()[1])
        if self.population:
            pool, new_rows = new_rows, pool
        (baseline, candidate), estimates = (
            self.scale.models,
            cache(partial(self._estimates, own.overall, progress)),
        )
        warnings = self._unanswered(checks.losses, decided=checks.decision != "undecided")
        warnings += [SKIPS_ADVICE] if progress.status == "conditional" and progress.cant_tell else []
        rows_needed = self._rows_needed(checks) if progress.status == "exhausted" else None
        return GateResult(
            **progress.common_fields(),
            statement=later(lambda: statement(self, own, *other(), progress, rows_needed, estimates())),
            warnings=(*verdict.caveats, *warnings, *class_advice(self, own), *self._scale_warnings(progress)),
            row_noun=self.units.noun,
            label_noun=self.units.words.label,
            decision=checks.decision,
            baseline=baseline,
            candidate=candidate,
            margin=progress.settings.target,
            margin_bound=verdict.bound,
            scope=self.options["scope"],
            overall=own.overall,
            segments=own.segments,
            classes=own.classes,
            pool_decision=later(lambda: pool().decision),
            pool_bound=later(lambda: pool().bound),
            new_rows_decision=later(lambda: new_rows().decision),
            new_rows_bound=later(lambda: new_rows().bound),
            rows_needed=rows_needed,
            estimates=later(estimates),
            yardstick=self.yardstick,
            where=self.where,
        )

    def _estimates(self, overall: Segment, progress: Progress) -> Estimates:
        losses = gate_losses(self.scale)  # the learner's own may have later labels by now
        losses.record(*self.coded(progress.settings, progress.labels))
        parts = list(self._compared(losses, self.order().quiet()))
        readings = [PairReading(told, BASELINE) for told in parts]
        found: list[Any] = [each.against(CANDIDATE).estimate for each in readings]
        if parts[1:]:
            # The overall order is read only as far as the slowest segment's, so the segments say more.
            sizes = [told.counts.rows for told in parts[1:]]
            found[0] = None if None in found[1:] else float(np.average(found[1:], weights=sizes))
        differences = tuple(found)
        if differences[0] is None or self.units.sides or (loss := self.estimated_loss(readings[0])) is None:
            return Estimates(differences)
        gap = min(max(differences[0], overall["at_least"]), overall["at_most"])
        return Estimates(differences, *map(self.scale.estimated_score, (loss + gap, loss)))

    def _rows_needed(self, checks: Checks) -> int | None:
        """A rough estimate: enough for every check to pass, or for one to fail."""
        open_ = [check for check in checks.needed if check.decision == "undecided"]
        if not (open_ and self.population):
            return None
        to_pass = max(rows_to_settle(check.passing) for check in open_)
        times = min(to_pass, *(rows_to_settle(check.failing) for check in open_))
        return self.rough_rows(times * checks.overall.comparisons.order.length)

    def _scale_warnings(self, progress: Progress) -> list[str]:
        """Without the baseline's missing answers among those that count as wrong."""
        scale, (of_baseline, of_candidate) = copy.copy(self.scale), self.options["invalid"]
        wrong = [max(of_baseline - self.unanswered, 0), of_candidate]
        scale.options = self.options | {"invalid": wrong}
        return scale.warnings(progress)

    def _unanswered(self, losses: Losses, *, decided: bool) -> list[str]:
        if not (count := self.unanswered):
            return []
        baseline, ids = quoted(self.scale.models[0]), self.units.item_ids
        items = np.flatnonzero(losses.answers[0, :: self.scale.ways] == UNANSWERED)
        first = [quoted(ids[item]) for item in items[:3].tolist()]
        fact = (
            f"The baseline {baseline} has no answer, or an error message, for "
            f"{counted(count, self.units.words.item)}{f' (such as {listed(first)})' if first else ''}. "
            "A pass has to hold even if it would have been right on all of them."
        )
        advice = (
            f" To settle them, run {baseline} on them again, or leave them out for both models. "
            f"Then start a new gate, and keep these {self.units.words.label}s with --reuse (in Python, "
            f"known=). If such a text is a real answer, {HOW_TO_DECLARE[self.scale.graded]}."
        )
        return [fact + advice * (not decided)]
