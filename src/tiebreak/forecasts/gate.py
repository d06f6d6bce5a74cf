"""What a gate is likely to cost, before any label. A heuristic, from how fast a bet's wealth grows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from tiebreak.claims.gate.claim import GateClaim, gate_losses
from tiebreak.claims.gate.lost_classes import Decision
from tiebreak.forecasts.plan import Plan, plan_fields, rough_count, rough_gap, rough_percent
from tiebreak.forecasts.reading import EXTRA_EVIDENCE, reading_depths, usual_variance
from tiebreak.labels import Name
from tiebreak.phrases import counted, listed, percent, quoted
from tiebreak.study.settings import Settings

# The candidate's mean extra loss where the two differ, in standard deviations of one such difference.
_CASES = {"much better": -0.5, "a little better": -0.15, "as good": 0.0, "much worse": 0.5}
_MARGINS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.08, 0.1, 0.15, 0.2, 0.3)


@dataclass(frozen=True)
class GateForecast:
    case: str
    difference: float
    """The candidate's true extra error, or shortfall in grade, that the case supposes."""
    decision: Decision
    labels: int
    may_run_out: bool


@dataclass(frozen=True, kw_only=True)
class GatePlan(Plan):
    differing: int
    unanswered: int
    """The rows for which the baseline has no answer. The forecasts take them for ordinary ones."""
    most_labels: int
    segments: int
    margin: float
    segment_margin: float | None
    forecasts: tuple[GateForecast, ...]
    classes: tuple[Name, ...]
    """Those that the candidate predicts clearly less often. The forecasts leave their checks out."""
    rows_needed: int | None
    wider_margin: float | None
    """If the table is too small to pass a candidate that is as good: the rows or the margin that would do."""

    def lines(self) -> Iterator[str]:
        row, label = self.nouns
        yield (
            f"Running both models on every {row} would take {self.most_labels:,} runs."
            if self.on_demand
            else (
                f"The two models differ on {self.differing:,} of {counted(self.rows, row)} "
                f"({rough_percent(self.differing / self.rows)}), so the gate takes at most "
                f"{counted(self.most_labels, label)}{' to compare them' * bool(self.classes)}."
            )
        )
        if self.classes:
            yield (
                f"The candidate predicts {listed([quoted(name) for name in self.classes])} clearly less "
                "often. If it misses too many of such a class's true rows, the gate fails whatever the table "
                "below says. Checking that takes more labels."
            )
        if self.unanswered:
            yield (
                f"The baseline has no answer for {counted(self.unanswered, row)}, and the forecast does not "
                "allow for that. Run the baseline on them first, or a pass may need the candidate to be up "
                f"to {rough_percent(self.unanswered / self.rows)} better than the table below says."
            )
        each = ""
        if self.segment_margin is not None:
            each = (
                f" overall and {percent(self.segment_margin)} in each of {counted(self.segments, 'segment')}"
            )
        yield from self.table(
            f"\n{label.title()}s to expect with a margin of {percent(self.margin)}{each}",
            ("If the candidate is", "difference", "outcome", f"{label}s"),
            [self._cells(forecast) for forecast in self.forecasts],
        )
        option = "" if self.wider_margin is None else f"--margin {percent(self.wider_margin)}"
        yield from self.too_small("to pass a candidate that is only as good", self.rows_needed, option)
        yield (
            f"The nearer the true difference is to the margin, the more {label}s it takes. "
            f"Known {label}s and a guess are not counted."
        )

    def _cells(self, forecast: GateForecast) -> tuple[str, ...]:
        difference, remark = rough_gap(forecast.difference), self.remark(forecast.may_run_out)
        return forecast.case, difference, forecast.decision, f"{forecast.labels:,}", remark


def plan(claim: GateClaim, settings: Settings) -> GatePlan:
    losses, margins = gate_losses(claim.scale), claim.margins(settings.target)
    # The first entry is for all the rows, and the rest for the segments.
    counts = [claim.source.pair_counts(losses), *claim.source.segment_counts(losses)]
    counts = [each.by_item(claim.scale.ways) for each in counts]
    readings = 1 if claim.reads_draws else claim.scale.ways
    rows, differing = np.array([(each.rows, each.differing[0, 1]) for each in counts]).T
    segments, sizes = len(counts) - 1, differing / rows
    limits = np.array([margins.overall, *[margins.segment] * segments])
    items = np.flatnonzero(losses.answers[0] != losses.answers[1])
    labels_per_item = readings * len(losses.open_among(losses.units(slice(None), items))) / max(len(items), 1)
    most = round(labels_per_item * int(differing[0]))
    variance = usual_variance(claim.options, losses)
    reading = partial(
        reading_depths,
        rows * (1 if claim.population else readings) / claim.rows_per_draw,
        sizes,
        population=claim.population,
        variance=variance,
    )

    def forecast(case: str, lean: float) -> GateForecast:
        true = lean * math.sqrt(variance) * sizes
        if (fails := true > limits).any():
            depths = reading(true, -limits, EXTRA_EVIDENCE - math.log(settings.delta / len(counts)))
            depths = np.full(len(counts), depths[fails].min())
        else:
            depths = reading(-true, limits, EXTRA_EVIDENCE - math.log(settings.delta))
        # The labels that the overall check reads serve the segments too.
        read = np.minimum(np.maximum(depths, depths[0]), 1) * differing
        labels = rough_count((read[1:].sum() if segments else read[0]) * labels_per_item, most)
        decision: Decision = "undecided" if depths.max() > 1 else "fail" if fails.any() else "pass"
        return GateForecast(case, float(true[0]) + 0.0, decision, labels, bool(depths.max() > 1))

    def depth_of_a_tie(margin: float) -> float:
        limits = np.array([(own := claim.margins(margin)).overall, *[own.segment] * segments])
        return float(reading(0 * sizes, limits, EXTRA_EVIDENCE - math.log(settings.delta)).max())

    too_small = settings.target > 0 and (depth := depth_of_a_tie(settings.target)) > 1
    return GatePlan(
        **plan_fields(settings, counts[0].rows),
        differing=int(differing[0]),
        unanswered=claim.unanswered,
        most_labels=most,
        segments=segments,
        classes=tuple((settings.classes or ())[each.code] for each in claim.thinned),
        rows_needed=claim.rough_rows(depth * counts[0].rows) if too_small else None,
        wider_margin=next((each for each in _MARGINS if depth_of_a_tie(each) <= 1), None)
        if too_small
        else None,
        margin=margins.overall,
        segment_margin=margins.segment if segments else None,
        forecasts=tuple(forecast(case, lean) for case, lean in _CASES.items() if differing[0] or not lean),
    )
