"""The charts in a study's report."""

import math
from collections.abc import Sequence

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from tiebreak.phrases import capitalised
from tiebreak.report.figures import ACCENT, GOOD, PANEL, chart, is_narrow
from tiebreak.study.summary import Measure

_MOST_TICKS = 7
DASHED = (0, (4, 3))


def progress_chart(
    points: Sequence[tuple[int, float]],
    measure: Measure,
    phase: str,
    phases: Sequence[tuple[int, int]],
    label: str,
    certified: bool,
) -> Markup:
    """The bound against the labels used. The last point is the present."""
    used, bounds = zip(*points, strict=True)
    target, top = measure.target, max(*bounds, 2 * measure.target)
    floor = (
        0 if target > 0 <= min(bounds) else min(*bounds, target) - 0.1 * (top - min(*bounds, target) or 0.01)
    )

    reach = max(max(bounds), target) - min(*bounds, target) or 0.01
    good = (target, max(*bounds, target) + 0.15 * reach) if measure.is_floor else (floor, target)

    stick = measure.yardstick
    tick = stick.number if stick else measure.text

    def draw(axes: Axes) -> None:
        axes.set_ylim(floor, max(top * 1.25, target - floor / 2))
        if measure.is_floor:
            axes.set_ylim(min(*bounds, target) - 0.05 * reach, good[1])
        elif floor == 0:
            # Linear up to the target, so that a bound of zero has a place, and logarithmic above it.
            axes.set_yscale("symlog", linthresh=target, linscale=0.18 * max(math.log10(top / target), 1))
            axes.set_yticks([0, target, *_round_values(target * 1.9, top * 1.25)])
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: tick(round(value, 12) + 0.0)))
        if stick:
            axes.set_ylabel(capitalised(stick.title))
        axes.yaxis.set_minor_locator(NullLocator())
        axes.axhspan(*good, color=GOOD, alpha=0.1, linewidth=0)
        axes.axhline(target, color=GOOD, linewidth=1, linestyle=DASHED)
        axes.text(
            0.008,
            sum(good) / 2,
            "Target",
            color=GOOD,
            va="center",
            transform=axes.get_yaxis_transform(),
        )

        for number, (start, end) in enumerate(phases, 1):
            axes.axvspan(start, end, color=ACCENT, alpha=0.08, linewidth=0)
            axes.axvline(start, color=ACCENT, alpha=0.4, linewidth=0.8)
            has_room = end - start > used[-1] / (4 if is_narrow(axes) else 12) or len(phases) == 1
            name = f"{phase} {number}" if has_room else str(number)
            axes.text(
                (start + end) / 2, 1.02, name, color=ACCENT, ha="center", transform=axes.get_xaxis_transform()
            )

        axes.plot(used, bounds, "o-", markersize=3.5)
        colour = GOOD if certified else ACCENT
        axes.plot(used[-1], bounds[-1], "o", markersize=9, color=colour, markeredgecolor=PANEL, clip_on=False)
        axes.annotate(
            measure.bound_text.split()[0],
            (used[-1], bounds[-1]),
            (9, 0),
            textcoords="offset points",
            color=colour,
            weight="bold",
            va="center",
            bbox={"boxstyle": "round,pad=0.2", "facecolor": PANEL, "linewidth": 0},  # over the target's line
        )
        axes.set_xlim(-0.01 * used[-1], 1.1 * used[-1])
        axes.xaxis.set_major_locator(
            MaxNLocator(4 if is_narrow(axes) else 8, integer=True, steps=[1, 2, 5, 10])
        )
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
        axes.set_xlabel(f"{label.capitalize()}s used")

    summary = f"The bound came to {measure.bound_text} over {used[-1]:,} {label}s."
    return chart(draw, summary)


def _round_values(low: float, high: float) -> list[float]:
    """A few round numbers in a range, evenly spread on a logarithmic axis."""
    decades = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    for digits in ("125", "13", "1"):
        values = [float(f"{digit}e{decade}") for decade in decades for digit in digits]
        values = [value for value in values if low <= value <= high]
        if len(values) <= _MOST_TICKS:
            break
    return values[:: len(values) // (_MOST_TICKS + 1) + 1]


def signed(number: str) -> str:
    """A number's text with its sign spelt out."""
    return number.replace("-", "−") if number.startswith("-") or number.rstrip("%") == "0" else f"+{number}"
