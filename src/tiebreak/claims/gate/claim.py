"""`gate`'s learner, sentences and checks."""

import copy
from collections.abc import Sequence
from decimal import ROUND_FLOOR
from functools import partial
from typing import Any

import numpy as np

from tiebreak.arrays import Notes, Rows
from tiebreak.claims.gap import UNSEEN_ROWS
from tiebreak.claims.gate.checks import Check, Checks, Margins
from tiebreak.claims.gate.learner import Gating
from tiebreak.claims.gate.result import GateResult, Segment
from tiebreak.claims.models import ModelsClaim
from tiebreak.errors import VerificationError
from tiebreak.labels import Name
from tiebreak.learner import Learner, Verdict
from tiebreak.limits import share
from tiebreak.phrases import counted, listed, percent, quoted, rounded
from tiebreak.scales.amounts import skipped
from tiebreak.scales.base import Scale
from tiebreak.scales.failures import HOW_TO_DECLARE
from tiebreak.stats.losses import UNANSWERED, Losses
from tiebreak.stats.stakes import FOR_GATE, FOR_POPULATION, Rule
from tiebreak.study.record import Record
from tiebreak.study.result import confidence, opening
from tiebreak.study.settings import Progress, Settings

_SKIPS_ADVICE = (
    'The "can\'t tell" answers keep it from a decision. Have those rows labelled: export them, fill them '
    "in, and tell them with --replace (in Python, replace=True)."
)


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
        return FOR_POPULATION if self.population else FOR_GATE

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

    def learner(self, settings: Settings, notes: Notes) -> Learner:
        losses = gate_losses(self.scale)
        begin = partial(
            Checks,
            losses,
            self.order(),
            [self.source.pair_counts(losses), *self.source.segment_counts(losses)],
            self.data.get("segments"),
            self.known,
            margins=self.margins(settings.target),
            design=self.margins(self.options["design_margin"]),
            delta=settings.delta,
            stakes=self.stakes(),
        )
        return Gating(losses, begin)

    def reached(self, labelled: Sequence[int]) -> Rows:
        """Each segment reads on by itself, so with segments any item may have been reached."""
        return (
            np.arange(self.scale.answers.shape[1]) if "segments" in self.data else super().reached(labelled)
        )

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
            or (names and sum(sizes) != self.scale.item_count)
        ):
            raise VerificationError("The stored models or segments are not those that the settings name.")

    def result(self, verdict: Verdict, progress: Progress) -> GateResult:
        checks: Checks = verdict.choice
        overall, *segments = map(_segment, [None, *self.options["segments"]], checks.all)
        if checks.overall not in checks.needed and checks.decision == "pass":
            overall["decision"] = "pass"
        baseline, candidate = self.scale.models
        warnings = self._unanswered(checks.losses, decided=checks.decision != "undecided")
        warnings += [_SKIPS_ADVICE] if progress.status == "conditional" and progress.cant_tell else []
        if progress.status == "exhausted":
            warnings.append("To decide for the source, bring more rows or change the margin.")
        return GateResult(
            **progress.common_fields(),
            statement=self._statement(checks, overall, segments, progress),
            warnings=(*warnings, *self._scale_warnings(progress), *[UNSEEN_ROWS] * self.population),
            row_noun=self.units.noun,
            label_noun=self.units.words.label,
            decision=checks.decision,
            baseline=baseline,
            candidate=candidate,
            margin=progress.settings.target,
            margin_bound=verdict.bound,
            scope=self.options["scope"],
            overall=overall,
            segments=tuple(segments),
        )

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
        first = [quoted(ids[row]) for row in np.flatnonzero(losses.answers[0] == UNANSWERED)[:3].tolist()]
        fact = (
            f"The baseline {baseline} has no answer, or an error message, for "
            f"{counted(count, self.units.words.item)}{f' (such as {listed(first)})' if first else ''}. "
            "A pass has to hold even if it would have been right on all of them."
        )
        keep = f", and keep these {self.units.words.label}s with --reuse (in Python, known=)"
        advice = (
            f" To settle them, run {baseline} on them again, or leave them out for both models. "
            f"Then start a new gate{keep * (not self.population)}. "
            f"If such a text is a real answer, {HOW_TO_DECLARE[self.scale.graded]}."
        )
        return [fact + advice * (not decided)]

    def _statement(
        self, checks: Checks, overall: Segment, segments: list[Segment], progress: Progress
    ) -> str:
        baseline, candidate = map(quoted, self.scale.models)
        margins, sure = self.margins(progress.settings.target), confidence(progress.settings.delta)
        standard = f"{_standard(margins.overall, baseline)} in {self.scale.measure} {self.where}"
        if segments:
            each = "" if margins.segment == margins.overall else f" {_standard(margins.segment, 'it')}"
            standard += (
                f", {'and' if each else 'overall and'}{each} in each of {counted(len(segments), 'segment')}"
            )
        if checks.decision == "pass":
            claim = f"Certified: {candidate} passes. It is {standard}, {sure}."
        elif checks.decision == "fail":
            failed = [each for each in (overall, *segments) if each["decision"] == "fail"]
            places = listed([_place(each) for each in failed])
            claim = f"Failed: {candidate} had to be {standard}. It is not, {places}, {sure}."
        else:
            still = [quoted(each["name"]) for each in segments if each["decision"] == "undecided"]
            start = opening(progress.status)
            if progress.status == "conditional" and self.unanswered:
                start = f"Not certified, as {baseline} lacks answers"
            claim = f"{start}: it is undecided whether {candidate} is {standard}."
            claim += f" Segments still open: {listed(still)}." if still else ""
        extra = f"Its extra {self.scale.shortfall} overall is {_between(overall)}."
        skips = skipped(progress, "which helps neither a pass nor a fail")
        return " ".join(filter(None, [claim, extra, skips, self.scale.cost(progress)]))


def _segment(name: Name | None, check: Check) -> Segment:
    comparisons, (low, high) = check.comparisons, check.interval()
    losses = comparisons.losses
    items = comparisons.covered(np.union1d(losses.items(losses.told), losses.free_items))
    return {
        "name": name,
        "decision": check.decision,
        "low": low,
        "high": high,
        "margin": check.margin,
        "rows": comparisons.counts.rows,
        "differing": int(comparisons.counts.differing[0, 1]),
        "labelled": int(
            (losses.labelled(items) & (losses.answers[0, items] != losses.answers[1, items])).sum()
        ),
    }


def _standard(margin: float, baseline: str) -> str:
    if margin < 0:
        return f"at least {percent(-margin)} better than {baseline}"
    return f"at most {percent(margin)} worse than {baseline}" if margin else f"no worse than {baseline}"


def _place(segment: Segment) -> str:
    return "overall" if segment["name"] is None else f"in the segment {quoted(segment['name'])}"


def _between(segment: Segment) -> str:
    low, high = percent(rounded(segment["low"], 3, ROUND_FLOOR)), percent(rounded(segment["high"], 3))
    return low if low == high else f"between {low} and {high}"
