"""What an `estimate` study is likely to cost, before any label."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

from tiebreak.claims.estimate.claim import EstimateClaim
from tiebreak.forecasts.plan import Plan, plan_fields, rough_count, targets_near
from tiebreak.labels import Name
from tiebreak.limits import MIN_WITHIN
from tiebreak.phrases import counted, percent, quoted
from tiebreak.study.settings import Settings

_MULTIPLES = (2.5, 1.5, 1, 0.5)
_ACCURACIES = (0.95, 0.85, 0.7, 0.5)
# An interval that may be looked at any time needs about this many times the rows of a normal one.
_PRICE_OF_LOOKING = 1.15


@dataclass(frozen=True)
class WidthForecast:
    within: float
    labels: tuple[int, ...]
    """For each of the plan's `accuracies`."""
    may_run_out: bool


@dataclass(frozen=True, kw_only=True)
class EstimatePlan(Plan):
    model: Name
    helped: bool
    """Whether other models or a guess may save labels. The forecasts leave them out."""
    within: float
    accuracies: tuple[float, ...] = _ACCURACIES
    forecasts: tuple[WidthForecast, ...]

    def lines(self) -> Iterator[str]:
        (row, label), score = self.nouns, "mean grade" if self.graded else "accuracy"
        yield from self.table(
            f"{label.title()}s to expect for model {quoted(self.model)} on {counted(self.rows, row)}, "
            f"by what its {score} turns out to be",
            ("within", *map(percent, self.accuracies)),
            [self._cells(each) for each in self.forecasts],
        )
        yield f"Any {row} may need a {label}, since models that agree can all be wrong."
        if self.graded:
            yield "This is for grades that are all the worst or the best. Middling ones take fewer."
        if self.helped:
            yield f"It does not count the {label}s that other models or your guess may save."

    def _cells(self, forecast: WidthForecast) -> tuple[str, ...]:
        remark = self.remark(forecast.may_run_out, yours=forecast.within == self.within)
        return percent(forecast.within), *(f"{count:,}" for count in forecast.labels), remark


def plan(claim: EstimateClaim, settings: Settings) -> EstimatePlan:
    rows = claim.scale.item_count
    widths = [width for width in targets_near(settings.target, _MULTIPLES) if MIN_WITHIN <= width < 0.5]
    return EstimatePlan(
        **plan_fields(settings, rows),
        model=claim.scale.models[0],
        helped=not claim.population and ("dissent" in claim.data or "guess" in claim.data),
        within=settings.target,
        forecasts=tuple(_forecast(width, settings.delta, rows, claim.population) for width in widths),
    )


def _forecast(within: float, delta: float, rows: int, population: bool) -> WidthForecast:
    z = NormalDist().inv_cdf(delta / 2)
    # Even with no mistake in sight, it takes this many rows to rule out a rate of twice `within`.
    least = math.log(2 / delta) / (2 * within)
    needed = [max(_PRICE_OF_LOOKING * mean * (1 - mean) * (z / within) ** 2, least) for mean in _ACCURACIES]
    labels = needed if population else [1 / (1 / count + 1 / rows) for count in needed]
    rough = tuple(rough_count(count, rows) for count in labels)
    return WidthForecast(within, rough, population and max(needed) > rows)
