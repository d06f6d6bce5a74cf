"""`plan`: what a `select` or `threshold` study is likely to cost, before any label."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from tiebreak.forecasts.reading import Aim, LabelsRange
from tiebreak.limits import share
from tiebreak.papers import bridge
from tiebreak.phrases import decimal, percent
from tiebreak.study.settings import Draft

_MULTIPLES = (5, 2, 1, 0.5, 0.2)
HEURISTIC = "This is a heuristic forecast, made without labels. Nothing here is certified."


@dataclass(frozen=True)
class Forecast(LabelsRange):
    coefficient: float
    """The worst case over the candidates, above the floor ε."""


@dataclass(frozen=True, kw_only=True)
class Plan(ABC):
    job: str
    heuristic: bool = True
    rows: int
    rows_examined: int
    """Fewer than `rows` if the disagreement was measured on a sample."""
    candidates: int
    """Distinct models, or cuts."""
    disagreement: float
    """The share of rows on which any two candidates differ."""
    coefficient: float
    epsilon: float
    delta: float
    scope: str
    forecasts: tuple[Forecast, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return "\n".join([*self.lines(), "", HEURISTIC])

    @abstractmethod
    def lines(self) -> Iterator[str]: ...

    def forecast_lines(self, in_errors: bool, labels: str = "Labels", rows: str = "rows") -> Iterator[str]:
        yield (
            f"The disagreement coefficient is {self.coefficient:.3g}. The further it is below 1/epsilon, "
            "the faster the region in dispute shrinks as candidates drop out."
        )
        yield f"\n{labels} to expect with the default method, at {percent(1 - self.delta)} confidence:\n"
        table: list[tuple[str, ...]] = [
            ("epsilon", f"in {rows}" if in_errors else "in all", "coefficient", "low", "typical", "high", "")
        ]
        for row in self.forecasts:
            remarks = ["<- yours"] * (row.epsilon == self.epsilon) + [
                f"(the {rows} may run out)"
            ] * row.may_run_out
            gap = round(row.epsilon * self.rows, 6)
            table.append(
                (
                    percent(row.epsilon) if in_errors else decimal(row.epsilon),
                    f"{int(gap):,}" if in_errors else f"{gap:,.10g}",
                    f"{row.coefficient:.3g}",
                    *(f"{count:,}" for count in (row.low, row.typical, row.high)),
                    " ".join(remarks),
                )
            )
        widths = [max(map(len, column)) + 3 for column in zip(*table, strict=True)]
        for *cells, remark in table:
            yield f"{''.join(map(str.rjust, cells, widths))}  {remark}".rstrip()
        yield ""


def plan_fields(
    draft: Draft,
    delta: Any,
    largest_loss: float,
    profiles: Sequence[bridge.Profile],
    forecast: Callable[[Aim], LabelsRange],
) -> dict[str, Any]:
    delta, scope = share("delta", delta), draft.options["scope"]
    epsilons = (draft.target if times == 1 else float(f"{times * draft.target:.12g}") for times in _MULTIPLES)
    return {
        "job": draft.job,
        "rows": draft.rows,
        "coefficient": bridge.coefficient(profiles, draft.target / largest_loss),
        "epsilon": draft.target,
        "delta": delta,
        "scope": scope,
        "forecasts": tuple(
            Forecast(
                **asdict(forecast(Aim(draft.rows, epsilon, delta, scope == "population"))),
                coefficient=bridge.coefficient(profiles, epsilon / largest_loss),
            )
            for epsilon in epsilons
            if 0 < epsilon < largest_loss
        ),
    }


def rough_percent(value: float) -> str:
    return percent(float(f"{value:.3g}"))
