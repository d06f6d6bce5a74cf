"""What an `estimate` study is likely to cost, before any label."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any

from tiebreak.api.starting import draft_on_models
from tiebreak.claims.estimate.claim import checked_within
from tiebreak.claims.gap import SCOPES
from tiebreak.forecasts.plan import HEURISTIC
from tiebreak.inputs.arguments import model_arguments
from tiebreak.labels import Name
from tiebreak.limits import MIN_WITHIN, one_of, share
from tiebreak.phrases import counted, percent, quoted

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
class EstimatePlan:
    job: str = "estimate"
    heuristic: bool = True
    model: Name
    rows: int
    graded: bool
    helped: bool
    """Whether other models or a guess may save labels. The forecasts leave them out."""
    within: float
    delta: float
    scope: str
    accuracies: tuple[float, ...] = _ACCURACIES
    forecasts: tuple[WidthForecast, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        label, row, score = ("grade", "item", "mean grade") if self.graded else ("label", "row", "accuracy")
        lines = [
            f"{label.title()}s to expect for model {quoted(self.model)} on {counted(self.rows, row)}, at "
            f"{percent(1 - self.delta)} confidence, if its {score} turns out to be:\n",
            "".join(cell.rjust(10) for cell in ("within", *map(percent, self.accuracies))),
        ]
        for each in self.forecasts:
            cells = percent(each.within), *(f"{count:,}" for count in each.labels)
            remarks = ["<- yours"] * (each.within == self.within)
            remarks += [f"(the {row}s may run out)"] * each.may_run_out
            lines.append("  ".join(["".join(cell.rjust(10) for cell in cells), *remarks]))
        lines += ["", f"Any {row} may need a {label}, since models that agree can all be wrong."]
        if self.graded:
            lines.append("This is for grades that are all the worst or the best. Middling ones take fewer.")
        if self.helped:
            lines.append(f"It does not count the {label}s that other models or your guess may save.")
        return "\n".join([*lines, "", HEURISTIC])


def is_meant(data: Any, arguments: Mapping[str, Any]) -> bool:
    return bool(arguments.keys() & {"model", "within"})


def plan(
    predictions: Any,
    epsilon: Any,
    *,
    model: Any = None,
    within: Any = 0.02,
    models: Any = None,
    grades: Any = None,
    grade_range: Any = None,
    best: Any = None,
    real_answers: Any = None,
    guess: Any = None,
    model_column: str | None = None,
    output_column: str | None = None,
    delta: Any = 0.05,
    scope: str = "pool",
    classes: Any = None,
    known: Any = None,
    ids: Any = None,
    shown: Any = None,
) -> EstimatePlan:
    given = model_arguments(locals())
    within, delta = checked_within("within", within), share("delta", delta)
    population = one_of("scope", scope, SCOPES) == "population"
    draft, _ = draft_on_models("estimate", within, {"scope": scope}, predictions, measures_one=True, **given)
    items = draft.data["predictions"].shape[1]
    for warning in draft.warnings:
        warnings.warn(warning, stacklevel=3)
    widths = (within if times == 1 else float(f"{times * within:.12g}") for times in _MULTIPLES)
    return EstimatePlan(
        model=draft.options["models"][0],
        rows=items,
        graded="grades" in draft.options,
        helped=not population and bool(draft.data.keys() & {"dissent", "guess"}),
        within=within,
        delta=delta,
        scope=scope,
        forecasts=tuple(
            _forecast(width, delta, items, population) for width in widths if MIN_WITHIN <= width < 0.5
        ),
    )


def _forecast(within: float, delta: float, rows: int, population: bool) -> WidthForecast:
    z = NormalDist().inv_cdf(delta / 2)
    # Even with no mistake in sight, it takes this many rows to rule out a rate of twice `within`.
    least = math.log(2 / delta) / (2 * within)
    needed = [max(_PRICE_OF_LOOKING * mean * (1 - mean) * (z / within) ** 2, least) for mean in _ACCURACIES]
    labels = needed if population else [1 / (1 / count + 1 / rows) for count in needed]
    rough = tuple(min(round(float(f"{count:.2g}")), rows) for count in labels)
    return WidthForecast(within, rough, population and max(needed) > rows)
