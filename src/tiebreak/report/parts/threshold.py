"""`threshold`'s part of the report: how the other cuts compare."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from tiebreak.arrays import Floats
from tiebreak.claims.threshold.claim import ThresholdClaim
from tiebreak.claims.threshold.promise import PromiseClaim, PromiseResult
from tiebreak.claims.threshold.result import CutResult, ThresholdResult
from tiebreak.claims.threshold.scored import ScoredClaim
from tiebreak.report.charts import DASHED, signed
from tiebreak.report.figures import GOOD, PANEL, QUIET, chart, is_narrow
from tiebreak.report.part import ReportPart
from tiebreak.report.parts.band_chart import band_chart
from tiebreak.report.parts.cost_curve import CostCurve, cost_curve
from tiebreak.study.record import Record
from tiebreak.study.yardstick import Yardstick

_FEWEST_REPLAY_POINTS, _REPLAY_WORK = 8, 2e7


def report_part(claim: ScoredClaim, record: Record, result: Any) -> ReportPart:
    part: Any = _promise_part if isinstance(claim, PromiseClaim) else _least_cost_part
    return part(claim, record, result)


def _least_cost_part(claim: ThresholdClaim, record: Record, result: ThresholdResult) -> ReportPart:
    curve = cost_curve(claim, record.progress(result.status), result)
    values = _cut_values(claim, record, result)
    values["curve"] = None if curve is None else cost_chart(curve, result.yardstick)
    # The challengers grow as 1/ε, and each moment costs a reading of every label by them all.
    work = record.labels_used * max(claim.costs) / result.epsilon
    moments = record.moments(max(_FEWEST_REPLAY_POINTS, _REPLAY_WORK / max(work, 1)))
    return ReportPart(Path(__file__).with_suffix(".html"), values, moments)


def _promise_part(claim: PromiseClaim, record: Record, result: PromiseResult) -> ReportPart:
    values = _cut_values(claim, record, result, (result.promise, result.promised))
    return ReportPart(Path(__file__).with_name("promise.html"), values)


def _cut_values(
    claim: ScoredClaim, record: Record, result: CutResult, promise: tuple[str, float] | None = None
) -> dict[str, Any]:
    constant_rules = {math.inf: "Flagging no row", -math.inf: "Flagging every row"}
    return {
        "rule": constant_rules.get(result.cut, f"{result.score} ≥ {result.cut_text}"),
        "band_on_table": claim.population and not claim.is_plain_sample,
        "band": band_chart(claim, record.progress(result.status), result, promise),
    }


def cost_chart(curve: CostCurve, stick: Yardstick) -> Markup:
    """The estimated cost of each cut, above the labels that it rests on."""
    first, last = curve.places[0], curve.places[-1]
    across = (curve.places - first) / (last - first)
    chosen = (curve.chosen_place - first) / (last - first)

    def draw(axes: Axes) -> None:
        grid = axes.figure.add_gridspec(2, 1, height_ratios=(4, 1))
        axes.set_subplotspec(grid[0])
        axes.axhline(0, color=QUIET, linewidth=0.8)
        axes.plot(across, curve.extra_costs, "o-" if len(across) < 40 else "-")
        axes.axvline(chosen, color=GOOD, linewidth=1, linestyle=DASHED)
        axes.plot(chosen, 0, "o", markersize=9, color=GOOD, markeredgecolor=PANEL, clip_on=False)
        side = "left" if chosen < 0.1 else "right" if chosen > 0.9 else "center"
        axes.text(chosen, 1.03, "Reported cut", color=GOOD, ha=side, transform=axes.get_xaxis_transform())
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: signed(stick.number(round(value, 12)))))
        axes.set_ylabel(f"Behind, in {stick.title}")
        axes.set_xlim(-0.005, 1.005)
        axes.xaxis.set_visible(False)
        axes.spines["bottom"].set_visible(False)

        below = axes.figure.add_subplot(grid[1], sharex=axes)
        edges = np.linspace(0, 1, len(curve.band_labels) + 1)
        below.bar(edges[:-1], curve.band_labels, 0.85 * edges[1], align="edge", color=QUIET, alpha=0.5)
        below.set_yticks([])
        below.set_ylabel("Labels", rotation=0, ha="right", va="center")
        ticks = _spaced(across, 0.26 if is_narrow(axes) else 0.13)
        cuts = _distinct_texts(curve.cuts[ticks])
        shares = _distinct_texts(100 * (1 - curve.places[ticks]))
        below.set_xticks(across[ticks], [f"{cut}\n{share}%" for cut, share in zip(cuts, shares, strict=True)])
        below.set_xlabel("Cut, and the share of rows that it flags")

    return chart(draw, "The estimated cost of each cut, and where the labels went.", height=3.9)


def _distinct_texts(values: Floats) -> list[str]:
    """With as few digits as tell the values apart."""
    for digits in range(3, 18):
        texts = [f"{value:.{digits}g}".replace("inf", "∞") for value in values]
        if len(set(texts)) == len(texts):
            break
    return texts


def _spaced(places: Floats, step: float) -> list[int]:
    """The first and the last place, and those between that leave about `step` to their neighbours."""
    kept = [0]
    for index, place in enumerate(places):
        if places[kept[-1]] + step <= place <= 1 - 0.75 * step:
            kept.append(index)
    return [*kept, len(places) - 1]
