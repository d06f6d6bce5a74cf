"""What a gate's result says, of these rows and of new ones."""

from decimal import ROUND_FLOOR
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tiebreak.claims.gate.checks import Check, Checks
from tiebreak.claims.gate.lost_classes import Decision
from tiebreak.claims.gate.result import CheckedClass, Segment
from tiebreak.labels import Name
from tiebreak.learner import Verdict
from tiebreak.phrases import counted, decimal, listed, percent, quoted, rounded, sentences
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


def outcome(claim: "GateClaim", verdict: Verdict, progress: Progress) -> GateOutcome:
    checks: Checks = verdict.choice
    overall, *segments = map(
        partial(_segment, ways=claim.scale.ways), [None, *claim.options["segments"]], checks.all
    )
    if checks.overall not in checks.needed and all(each["decision"] == "pass" for each in segments):
        overall["decision"] = "pass"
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
) -> str:
    """`other` is the claim in the other scope, and `its` the outcome there."""
    delta, is_too_small = progress.settings.delta, progress.status == "exhausted" and claim.population
    if is_too_small:
        can_widen = claim.options["segment_margin"] is None and 0 < own.bound < _LARGEST_MARGIN_TO_ADVISE
        can_widen &= its.decision != "fail"
        said = [
            _in_other_scope(other, its, own, delta),
            _in_other_scope(claim, own, its, delta),
            claim.ways_on(progress.status, rows, f"--margin {percent(rounded(own.bound, 1))}" * can_widen),
        ]
    else:
        whose = f"On new {claim.items} its" if claim.population else "Its"
        extra = f"{whose} extra {claim.scale.shortfall} overall is {_between(own.overall)}."
        if (
            own.overall["decision"] != "undecided"
            and own.overall["low"] < own.overall["margin"] < own.overall["high"]
        ):
            extra += " A decision needs less evidence than an interval, so that still crosses the margin."
        said = [
            extra * (not claim.sample.spent or not claim.population),
            _in_other_scope(other, its, own, delta),
        ]
    skips = skipped(progress, "which helps neither a pass nor a fail")
    return sentences(
        _verdict(claim, own, progress), *said, claim.sample_note(), skips, claim.scale.cost(progress)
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
    baseline, candidate = map(quoted, claim.scale.models)
    margins, sure = claim.margins(progress.settings.target), claim.sure(progress.settings.delta)
    standard = f"{_standard(margins.overall, baseline)} in {claim.scale.measure} {claim.where}"
    if own.segments:
        each = "" if margins.segment == margins.overall else f" {_standard(margins.segment, 'it')}"
        standard += (
            f", {'and' if each else 'overall and'}{each} in each of {counted(len(own.segments), 'segment')}"
        )
    if own.decision == "pass":
        names = listed([quoted(each["name"]) for each in own.classes])
        kept = (
            names
            and f"It predicts {names} less often, but finds at least {_kept(claim)} as many true rows here."
        )
        return sentences(f"Certified: {candidate} passes. It is {standard}, {sure}.", kept)
    if own.decision == "fail":
        places = listed([_place(each) for each in (own.overall, *own.segments) if each["decision"] == "fail"])
        lost = (_lost(claim, each, progress) for each in own.classes if each["decision"] == "fail")
        return "Failed: " + sentences(
            places and f"{candidate} had to be {standard}. It is not, {places}, {sure}.", *lost
        )
    still = [quoted(each["name"]) for each in own.segments if each["decision"] == "undecided"]
    start = claim.opening(progress.status)
    if progress.status == "conditional" and claim.unanswered:
        start = f"Not certified, as {baseline} lacks answers"
    return sentences(
        f"{start}: it is undecided whether {candidate} is {standard}.",
        f"Segments still open: {listed(still)}." if still else "",
    )


def _lost(claim: "GateClaim", lost: CheckedClass, progress: Progress) -> str:
    baseline, candidate = map(quoted, claim.scale.models)
    return (
        f"{candidate} has lost the class {quoted(lost['name'])}. In this table it finds under {_kept(claim)} "
        f"as many of its true rows as {baseline} does, {confidence(progress.settings.delta)}. It predicts "
        f"that class on {counted(lost['candidate'], 'row')}, and {baseline} on {lost['baseline']:,}."
    )


def _in_other_scope(claim: "GateClaim", found: GateOutcome, beside: GateOutcome, delta: float) -> str:
    """What is proved in this claim's scope. The classes' checks are the same in both, and are told once."""
    checks, items = (found.overall, *found.segments), claim.items
    failed = any(each["decision"] == "fail" for each in checks)
    too = " too" * (found.decision == beside.decision)
    amount = f"{decimal(rounded(found.bound * 100, 2))} points worse"
    if found.bound <= 0:
        amount = f"{decimal(rounded(-found.bound * 100, 2, ROUND_FLOOR))} points better"
    size = (
        f"may be up to {amount}{' somewhere' * bool(found.segments)}"
        if found.bound > 0
        else f"is at least {amount}"
    )
    if not claim.population:
        here = f"on these {claim.scale.item_count:,} {items}"
        if failed or found.decision == "pass":
            return f"{'Fails' if failed else 'Passes'} {here}{too}."
        return f"O{here[1:]} it {size}." if found.bound < 1 else f"Nothing is proved yet {here}."
    if claim.sample.spent:
        return ""
    if failed or found.decision == "pass":
        return f"For new {items} it {'fails' if failed else 'passes'}{too}, {claim.sure(delta)}."
    return (
        f"For new {items} it {size}, {claim.sure(delta)}."
        if found.bound < 1
        else f"Nothing is proved yet for new {items}."
    )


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
        "margin": check.margin,
        "rows": counts.rows,
        "differing": int(counts.differing[0, 1]),
        "labelled": len(np.unique(judged // ways)),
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
