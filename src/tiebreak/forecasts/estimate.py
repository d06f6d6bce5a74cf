"""What an `estimate` study is likely to cost, before any label."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

from tiebreak.claims.estimate.claim import WIDTHS, EstimateClaim
from tiebreak.forecasts.plan import Plan, plan_fields, rough_count, targets_near
from tiebreak.labels import Name
from tiebreak.limits import MIN_WITHIN
from tiebreak.phrases import counted, percent, quoted
from tiebreak.study.settings import Settings

_MULTIPLES = (2.5, 1.5, 1, 0.5)
_USUAL = 0.85
_ACCURACIES = (0.95, _USUAL, 0.7, 0.5)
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
    rows_needed: int | None
    wider: float | None
    """If the table is too small for a model that is 85% right: the rows, or the half-width, that would do."""

    def lines(self) -> Iterator[str]:
        (row, label), score = self.nouns, "mean grade" if self.graded else "accuracy"
        yield from self.table(
            f"{label.title()}s to expect for model {quoted(self.model)} on {counted(self.rows, row)}, "
            f"by what its {score} turns out to be",
            ("within", *map(percent, self.accuracies)),
            [self._cells(each) for each in self.forecasts],
        )
        option = "" if self.wider is None else f"--within {percent(self.wider)}"
        yield from self.too_small(f"if the {score} is near {percent(_USUAL)}", self.rows_needed, option)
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

    def needed(within: float, mean: float = _USUAL) -> float:
        # Even with no mistake in sight, it takes this many rows to rule out a rate of twice `within`.
        least, z = math.log(2 / settings.delta) / (2 * within), NormalDist().inv_cdf(settings.delta / 2)
        return claim.rows_per_draw * max(_PRICE_OF_LOOKING * mean * (1 - mean) * (z / within) ** 2, least)

    def forecast(within: float) -> WidthForecast:
        draws = [needed(within, mean) for mean in _ACCURACIES]
        labels = draws if claim.population else [1 / (1 / count + 1 / rows) for count in draws]
        rough = tuple(rough_count(count, rows) for count in labels)
        return WidthForecast(within, rough, claim.population and max(draws) > rows)

    too_small = claim.population and needed(settings.target) > rows
    return EstimatePlan(
        **plan_fields(settings, rows),
        model=claim.scale.models[0],
        helped=("dissent" in claim.data or "guess" in claim.data),
        within=settings.target,
        forecasts=tuple(map(forecast, widths)),
        rows_needed=claim.rough_rows(needed(settings.target)) if too_small else None,
        wider=next((each for each in WIDTHS if needed(each) <= rows), None) if too_small else None,
    )
