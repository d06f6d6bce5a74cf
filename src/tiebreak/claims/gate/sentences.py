"""What a gate's result says, of these rows and of new ones."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tiebreak.claims.gate.checks import Check, Checks
from tiebreak.claims.gate.lost_classes import Decision
from tiebreak.claims.gate.result import CheckedClass, Estimates, Segment, ShownCheck, shifted, upper_limits
from tiebreak.claims.pairs import estimate_sentence
from tiebreak.labels import Name
from tiebreak.learner import Verdict
from tiebreak.phrases import capitalised, counted, listed, percent, quoted, rounded, sentences
from tiebreak.scales.amounts import skipped
from tiebreak.study.result import confidence
from tiebreak.study.settings import Progress

if TYPE_CHECKING:
    from tiebreak.claims.gate.claim import GateClaim

_LARGEST_MARGIN_TO_ADVISE = 0.3


class GateOutcome(NamedTuple):
    """In one scope."""

    decision: Decision
    bound: float
    overall: Segment
    segments: tuple[Segment, ...]
    classes: tuple[CheckedClass, ...]

    @property
    def is_within_margins(self) -> bool:
        return all(each["decision"] == "pass" for each in (self.overall, *self.segments))


def outcome(claim: "GateClaim", verdict: Verdict, progress: Progress) -> GateOutcome:
    checks: Checks = verdict.choice
    overall, *segments = map(
        partial(_segment, ways=claim.scale.ways), [None, *claim.options["segments"]], checks.all
    )
    if checks.overall not in checks.needed and all(each["decision"] == "pass" for each in segments):
        overall["decision"] = "pass"
    for each in (overall, *segments):
        # The lesser of two limits has the risks of both, which only a table of segments allows for.
        most = min(each["high"] if segments else 1, shifted(verdict.bound, overall, each))
        # The two ends can cross only where a test has erred, and then they follow the decision.
        if each["decision"] == "fail":
            most = max(most, each["at_least"])
        each["at_least"], each["at_most"] = min(each["at_least"], most), most
    classes = (
        CheckedClass(
            name=(progress.settings.classes or ())[each.predicted.code],
            decision=each.decision,
            baseline=each.predicted.baseline,
            candidate=each.predicted.candidate,
            labelled=each.labelled,
        )
        for each in checks.classes
    )
    return GateOutcome(checks.decision, verdict.bound, overall, tuple(segments), tuple(classes))


def statement(
    claim: "GateClaim",
    own: GateOutcome,
    other: "GateClaim",
    its: GateOutcome,
    progress: Progress,
    rows: int | None,
    estimates: Estimates,
) -> str:
    """`other` is the claim in the other scope, and `its` the outcome there."""
    wider = ""
    if claim.options["segment_margin"] is None and 0 < own.bound < _LARGEST_MARGIN_TO_ADVISE:
        wider = f"--margin {percent(rounded(own.bound, 2))}" * (its.decision != "fail")
    return sentences(
        _verdict(claim, own, progress),
        _estimate(claim, own, estimates, progress),
        "" if progress.blank else _in_other_scope(other, its, own, progress.settings.delta),
        claim.ways_on(progress.status, rows, wider),
        claim.sample_note(),
        skipped(progress, "which helps neither a pass nor a fail"),
        claim.scale.cost(progress),
    )


def class_advice(claim: "GateClaim", own: GateOutcome) -> list[str]:
    if (
        not (open_ := [each for each in own.classes if each["decision"] == "undecided"])
        or own.decision == "fail"
    ):
        return []
    baseline, candidate = map(quoted, claim.scale.models)
    return [
        f"{candidate} predicts {listed([quoted(each['name']) for each in open_])} clearly less often than "
        f"{baseline}, so a pass also needs it to find at least {_kept(claim)} as many of the true rows. If "
        "that is no class, start again with the real ones in --classes (in Python, classes=)."
    ]


def _verdict(claim: "GateClaim", own: GateOutcome, progress: Progress) -> str:
    (baseline, candidate), stick = map(quoted, claim.scale.models), claim.yardstick
    margins, sure = claim.margins(progress.settings.target), claim.sure(progress.settings.delta)
    needs = f"A pass needs it to be {_everywhere(claim, own, margins)}."
    if own.decision == "fail":
        parts = (ShownCheck.shown(each, stick) for each in (own.overall, *own.segments))
        failed = sorted((line for line in parts if line.outcome == "fail"), key=lambda line: -line.low)
        places = [
            stick.no_better_than(line.low, baseline * (not number), strictly=line.low == line.of["margin"])
            + f" {_place(line.of)}" * bool(own.segments)
            for number, line in enumerate(failed)
        ]
        found = f"{claim.where}, {candidate} is {listed(places)}, {sure}. {needs}" * bool(places)
        lost = (_lost(claim, each, progress) for each in own.classes if each["decision"] == "fail")
        return f"Failed: {sentences(found, *lost)}"
    limits = upper_limits(own.bound, own.overall, own.segments, stick)
    found = f"{_everywhere(claim, own, limits, baseline)}, {sure}."
    if own.decision == "pass":
        names = listed([quoted(each["name"]) for each in own.classes])
        kept = (
            names
            and f"It predicts {names} less often, but finds at least {_kept(claim)} as many true rows here."
        )
        return sentences(
            f"Certified: {candidate} passes.", f"{capitalised(claim.where)}, it is {found}", needs, kept
        )
    still = [quoted(each["name"]) for each in own.segments if each["decision"] == "undecided"]
    start, least = claim.opening(progress.status), ShownCheck.shown(own.overall, stick).low
    if progress.status == "conditional" and claim.unanswered:
        start = f"Not certified, as {baseline} lacks answers"
    start = f"{start}: it is undecided whether {candidate} passes against {baseline} {claim.where}."
    if own.is_within_margins:
        names = listed([quoted(each["name"]) for each in own.classes if each["decision"] == "undecided"])
        return sentences(start, f"It is {found}", f"That is within the margin, but it may have lost {names}.")
    return sentences(
        start,
        needs,
        f"So far it is only shown to be {found}" * (max(limits) < stick.widest and not progress.blank),
        f"It is also shown to be {stick.no_better_than(least)}{' overall' * bool(own.segments)}."
        * (least > 0 and max(limits) < stick.widest),
        f"Segments still open: {listed(still)}." if still else "",
    )


def _everywhere(claim: "GateClaim", found: GateOutcome, limits: Sequence[float], baseline: str = "") -> str:
    """The most that it is behind, given that overall and then that in any segment."""
    overall = claim.yardstick.no_worse_than(limits[0], baseline)
    if not found.segments:
        return overall
    each = "" if limits[1] == limits[0] else f"{claim.yardstick.no_worse_than(limits[1])} "
    return f"{overall} overall and {each}in each of {counted(len(found.segments), 'segment')}"


def _estimate(claim: "GateClaim", own: GateOutcome, estimates: Estimates, progress: Progress) -> str:
    gap = ShownCheck.shown(own.overall, claim.yardstick, estimates.differences[0]).estimate
    if gap is None or claim.units.sides:
        return ""
    baseline = quoted(claim.scale.models[0]) + " overall" * bool(own.segments)
    ties = bool(progress.cant_tell or claim.unanswered)
    return estimate_sentence(claim.yardstick, gap, baseline, estimates[1:], ties=ties)


def _lost(claim: "GateClaim", lost: CheckedClass, progress: Progress) -> str:
    baseline, candidate = map(quoted, claim.scale.models)
    return (
        f"{candidate} has lost the class {quoted(lost['name'])}. In this table it finds under {_kept(claim)} "
        f"as many of its true rows as {baseline} does, {confidence(progress.settings.delta)}. It predicts "
        f"that class on {counted(lost['candidate'], 'row')}, and {baseline} on {lost['baseline']:,}."
    )


def _in_other_scope(claim: "GateClaim", found: GateOutcome, beside: GateOutcome, delta: float) -> str:
    """What is proved in this claim's scope. The classes' checks are the same in both, and are told once."""
    failed = any(each["decision"] == "fail" for each in (found.overall, *found.segments))
    if claim.population and claim.sample.spent:
        return ""
    where, sure = f"On these {claim.scale.item_count:,} {claim.items}", ""
    if claim.population:
        where, sure = f"For new {claim.items}", f", {claim.sure(delta)}"
    if failed or found.decision == "pass":
        too = " too" * (found.decision == beside.decision)
        aside = f", but this gate is about new {claim.items}" * (not (too or claim.population))
        return f"{where} it {'fails' if failed else 'passes'}{too}{sure}{aside}."
    if not claim.population and (beside.decision != "undecided" or len(claim.sample.seen)):
        return ""  # the labels were not chosen for the table, so a weak bound there is no news
    limits = upper_limits(found.bound, found.overall, found.segments, claim.yardstick)
    if beside.decision == "fail" or max(limits) >= claim.yardstick.widest:
        return f"{where} it is undecided." * (beside.decision != "undecided")
    only = "" if found.is_within_margins else "only shown to be "
    return f"{where} it is {only}{_everywhere(claim, found, limits)}{sure}."


def _kept(claim: "GateClaim") -> str:
    return percent(1 - claim.options["class_margin"])


def _segment(name: Name | None, check: Check, ways: int) -> Segment:
    comparisons, (low, high) = check.comparisons, check.interval()
    losses = comparisons.losses
    items = comparisons.covered(np.union1d(losses.items(losses.told), losses.free_items))
    judged = items[losses.labelled(items) & (losses.answers[0, items] != losses.answers[1, items])]
    counts = comparisons.counts.by_item(ways)
    return {
        "name": name,
        "decision": check.decision,
        "low": low,
        "high": high,
        "at_least": check.floor(),
        "at_most": high,
        "margin": check.margin,
        "rows": counts.rows,
        "differing": int(counts.differing[0, 1]),
        "labelled": len(np.unique(judged // ways)),
    }


def _place(segment: Segment) -> str:
    return "overall" if segment["name"] is None else f"in the segment {quoted(segment['name'])}"
