"""What the plans for `select` and `threshold` share: the likely labels in three cases, for several gaps."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tiebreak.claims.gap import GapClaim
from tiebreak.forecasts.plan import Plan, rough_count, targets_near
from tiebreak.papers import bridge
from tiebreak.phrases import decimal, percent

_MULTIPLES = (5, 2, 1, 0.5, 0.2)


class Cost(NamedTuple):
    labels: float
    depth: float
    """The share of the order that is read. Over 1, the rows run out."""


Costs = Sequence[Cost]
"""In an easy, a typical and a hard case."""


@dataclass(frozen=True)
class Forecast:
    """The likely labels in three cases. For `select`: a clear winner, a small lead and a close race."""

    epsilon: float
    low: int
    typical: int
    high: int
    may_run_out: bool
    """In population scope, whether the pool is too small to certify in the hardest case."""
    coefficient: float
    """The worst case over the candidates, above the floor ε."""


@dataclass(frozen=True, kw_only=True)
class GapPlan(Plan):
    rows_examined: int
    """Those that the disagreement was measured on."""
    exact: bool
    """Whether `candidates` and `disagreement` are those of the whole table."""
    candidates: int
    """Distinct models, or cuts."""
    disagreement: float
    """The share of rows on which any two candidates differ."""
    coefficient: float
    epsilon: float
    forecasts: tuple[Forecast, ...]

    @property
    def forecast(self) -> Forecast:
        """The one for `epsilon`."""
        return next(each for each in self.forecasts if each.epsilon == self.epsilon)

    def forecast_lines(self, cases: dict[str, str], *, in_errors: bool) -> Iterator[str]:
        """`cases` has a name for each of the three, and what it supposes."""
        (row, label), own = self.nouns, self.forecast
        gap, _, *counts, _ = self._cells(own, in_errors)
        yield f"\n{label.title()}s to expect, to come within {gap} of the best:\n"
        for count, (name, meaning) in zip(counts, cases.items(), strict=True):
            yield f"  {count:>{len(counts[-1])}}  {name}: {meaning}"
        yield (
            f"\nOnly {label}s can show which case you have, so budget for the last. "
            "Luck often halves or doubles a figure.\n"
        )
        headings = "within", f"in {row}s" if in_errors else "in all", *cases
        rows = [self._cells(each, in_errors) for each in self.forecasts]
        yield from self.table("With another --epsilon", headings, rows)

    def _cells(self, forecast: Forecast, in_errors: bool) -> tuple[str, ...]:
        gap = round(forecast.epsilon * self.rows, 6)
        return (
            percent(forecast.epsilon) if in_errors else decimal(forecast.epsilon),
            f"{int(gap):,}" if in_errors else f"{gap:,.10g}",
            *(f"{count:,}" for count in (forecast.low, forecast.typical, forecast.high)),
            self.remark(forecast.may_run_out, yours=forecast.epsilon == self.epsilon),
        )


def range_fields(
    claim: GapClaim, target: float, profiles: Sequence[bridge.Profile], costs: Callable[[float], Costs]
) -> dict[str, Any]:
    def coefficient(epsilon: float) -> float:
        return bridge.coefficient(profiles, epsilon / claim.largest_target)

    def forecast(epsilon: float) -> Forecast:
        labels, depths = zip(*costs(epsilon), strict=True)
        counts = [rough_count(each, claim.rows) for each in labels]
        may_run_out = claim.population and bool(max(depths) > 1)
        return Forecast(epsilon, min(counts), counts[1], max(counts), may_run_out, coefficient(epsilon))

    epsilons = [each for each in targets_near(target, _MULTIPLES) if 0 < each < claim.largest_target]
    forecasts = tuple(map(forecast, epsilons))
    return {"epsilon": target, "coefficient": coefficient(target), "forecasts": forecasts}
