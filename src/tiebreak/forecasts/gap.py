"""What the plans for `select` and `threshold` share: a range of labels for each of several gaps."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tiebreak.claims.gap import GapClaim
from tiebreak.forecasts.plan import Plan, rough_count, targets_near
from tiebreak.papers import bridge
from tiebreak.phrases import decimal, percent

# Runs on the same labels differ by luck, which the ends of the range allow for by these factors on evidence.
LUCKY, UNLUCKY = 0.6, 1.7
_MULTIPLES = (5, 2, 1, 0.5, 0.2)

Outcomes = Sequence[tuple[float, float]]
"""In an easy, a typical and a hard scenario: the labels, and the share of the order that is read."""


@dataclass(frozen=True)
class Forecast:
    epsilon: float
    low: int
    typical: int
    high: int
    may_run_out: bool
    """In population scope, whether the pool is too small to certify in the hardest scenario."""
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

    def forecast_lines(self, *, in_errors: bool, by_coefficient: bool = True) -> Iterator[str]:
        row, label = self.nouns
        about = (
            f"The disagreement coefficient is {self.coefficient:.3g}. The further it is below 1/epsilon, "
            "the faster the region in dispute shrinks as candidates drop out.\n"
        )
        yield from [about] * by_coefficient
        first = "epsilon", f"in {row}s" if in_errors else "in all", "coefficient", "low", "typical", "high"
        lines = (first, *(self._cells(each, in_errors) for each in self.forecasts))
        headings, *rows = (line if by_coefficient else (*line[:2], *line[3:]) for line in lines)
        yield from self.table(f"{label.title()}s to expect with the default method", headings, rows)

    def _cells(self, forecast: Forecast, in_errors: bool) -> tuple[str, ...]:
        gap = round(forecast.epsilon * self.rows, 6)
        return (
            percent(forecast.epsilon) if in_errors else decimal(forecast.epsilon),
            f"{int(gap):,}" if in_errors else f"{gap:,.10g}",
            f"{forecast.coefficient:.3g}",
            *(f"{count:,}" for count in (forecast.low, forecast.typical, forecast.high)),
            self.remark(forecast.may_run_out, yours=forecast.epsilon == self.epsilon),
        )


def range_fields(
    claim: GapClaim, target: float, profiles: Sequence[bridge.Profile], outcomes: Callable[[float], Outcomes]
) -> dict[str, Any]:
    def coefficient(epsilon: float) -> float:
        return bridge.coefficient(profiles, epsilon / claim.largest_target)

    def forecast(epsilon: float) -> Forecast:
        labels, depths = zip(*outcomes(epsilon), strict=True)
        counts = [rough_count(each, claim.rows) for each in labels]
        may_run_out = claim.population and bool(max(depths) > 1)
        return Forecast(epsilon, min(counts), counts[1], max(counts), may_run_out, coefficient(epsilon))

    epsilons = [each for each in targets_near(target, _MULTIPLES) if 0 < each < claim.largest_target]
    forecasts = tuple(map(forecast, epsilons))
    return {"epsilon": target, "coefficient": coefficient(target), "forecasts": forecasts}
