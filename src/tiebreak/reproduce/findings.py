"""What an experiment reports, and the rules that decide whether a prediction was observed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from scipy.stats import binom

from tiebreak.phrases import decimal, percent
from tiebreak.report.figures import SERIES, add_legend, chart
from tiebreak.reproduce.lab import DELTA

SIGNIFICANCE = 0.001
GROWTH_TOLERANCE = 2


@dataclass(frozen=True)
class Finding:
    source: str
    predicted: str
    observed: str
    holds: bool


@dataclass(frozen=True)
class Section:
    title: str
    setting: str
    charts: Sequence[Markup]
    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]
    checks: Sequence[Finding]
    note: str = ""


def too_many(failures: Sequence[Any], delta: float = DELTA) -> bool:
    """Whether a failure rate of `delta` would all but never give this many."""
    return bool(np.count_nonzero(failures) > binom.isf(SIGNIFICANCE, len(failures), delta))


def rarely(source: str, event: str, failures: Iterable[Any], delta: float = DELTA) -> Finding:
    happened = list(failures)
    predicted = f"{event} in at most {percent(delta)} of runs."
    return Finding(source, predicted, tally(happened), not too_many(happened, delta))


def always(source: str, predicted: str, successes: Iterable[Any]) -> Finding:
    happened = list(successes)
    return Finding(source, predicted, tally(happened), all(happened))


def grows(
    source: str, what: str, rate: Sequence[float], observed: Sequence[float], tight: bool = False
) -> Finding:
    """Compares growth from the first value to the last. A `tight` rate is a lower limit too."""
    allowed, seen = rate[-1] / rate[0], observed[-1] / observed[0]
    holds = seen <= GROWTH_TOLERANCE * allowed and (not tight or seen >= allowed / GROWTH_TOLERANCE)
    predicted = f"{what} are multiplied by {'about' if tight else 'at most about'} {figure(allowed)}."
    over = (
        f", over it by under a factor of {GROWTH_TOLERANCE}"
        if holds and not tight and seen > 1.05 * allowed
        else ""
    )
    return Finding(source, predicted, f"× {figure(seen)}{over}", bool(holds))


def steady(source: str, what: str, labels: Sequence[float]) -> Finding:
    """`labels` are for values of ε a constant factor apart."""
    steps = np.diff(labels)
    holds = steps.min() > 0 and steps.max() <= GROWTH_TOLERANCE * steps.min()
    return Finding(
        source,
        f"{what} adds about the same number of labels.",
        ", ".join(f"{step:+,.0f}" for step in steps),
        bool(holds),
    )


def tally(happened: Sequence[Any]) -> str:
    return f"{np.count_nonzero(happened):,} of {len(happened):,}"


def figure(value: float) -> str:
    """Three significant digits, or all those of a whole number of labels."""
    return f"{value:,.0f}" if abs(value) >= 100 else decimal(float(f"{value:.3g}"))


def anchored(rate: Sequence[float], observed: Sequence[float], at: int = 0) -> list[float]:
    """A rate has no constant, so it is scaled to pass through one observation."""
    return [value * observed[at] / rate[at] for value in rate]


def lines(
    description: str,
    x_label: str,
    y_label: str,
    observed: Mapping[str, Mapping[Any, float]],
    predicted: Mapping[str, Mapping[Any, float]],
    *,
    falling: bool = False,
    logarithmic: bool = True,
) -> Markup:
    """Solid observations, and dashed predictions in the same order. `falling` turns the x axis round."""

    def draw(axes: Axes) -> None:
        for series, style, width in ((observed, "o-", 2), (predicted, "--", 1.3)):
            for colour, (name, values) in zip(SERIES, series.items(), strict=False):
                axes.plot(list(values), list(values.values()), style, label=name, lw=width, color=colour)
        if logarithmic:
            axes.set(xscale="log", yscale="log")
        ticks = sorted({x for values in observed.values() for x in values})
        axes.set_xticks(ticks, [figure(tick) for tick in ticks])
        axes.set(xlabel=x_label, ylabel=y_label, title=description)
        axes.xaxis.set_inverted(falling)
        add_legend(axes)

    return chart(draw, description, height=3.3)
