"""What a `select` study is likely to cost, before any label."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tiebreak.api.starting import draft_on_models
from tiebreak.claims.gap import gap_options
from tiebreak.forecasts.models import forecast_grades, forecast_models
from tiebreak.forecasts.plan import Plan, plan_fields, rough_percent
from tiebreak.inputs.arguments import model_arguments
from tiebreak.labels import Name
from tiebreak.limits import share
from tiebreak.papers import bridge
from tiebreak.phrases import counted, quoted
from tiebreak.scales import drafted_scale
from tiebreak.stats.counts import count_disagreements
from tiebreak.study.settings import Draft

# Beyond these sizes a sample of the rows, and some of the models as centres, keep a plan to seconds.
_MOST_PREDICTIONS = 20_000_000
_MOST_COMPARISONS = 1_000_000_000


@dataclass(frozen=True, kw_only=True)
class SelectPlan(Plan):
    _row, _label = "row", "label"

    models: tuple[Name, ...]
    central: Name
    """The model that agrees most with the others. It need not be the best."""
    pair_disagreement: dict[str, float] | None
    """The least, median and most that two distinct models differ by."""
    guess: bool = False
    """Whether a guess was given. The forecasts leave it out."""

    def lines(self) -> Iterator[str]:
        if self.pair_disagreement is None:
            yield f"No two models differ on the {counted(self.rows_examined, self._row)} examined."
            return
        yield self._extent()
        if self.candidates > 2:
            least, median, most = map(rough_percent, self.pair_disagreement.values())
            yield (
                f"Two models differ on {least} to {most} of the {self._row}s, typically {median}. "
                f"The one that agrees most with the others is {quoted(self.central)}."
            )
        yield from self.forecast_lines(True, f"{self._label.title()}s", f"{self._row}s")
        yield (
            "Low is for a clear winner, and high for a close race. "
            f"Only {self._label}s can show which you have."
        )
        if self.guess:
            yield f"The forecast does not count the {self._label}s that your guess may save."

    def _extent(self) -> str:
        about = "" if self.rows_examined == self.rows else "about "
        distinct = f" ({self.candidates:,} distinct)" if len(self.models) > self.candidates else ""
        return (
            f"The {len(self.models):,} models{distinct} disagree on {about}"
            f"{round(self.disagreement * self.rows):,} of {self.rows:,} {self._row}s "
            f"({rough_percent(self.disagreement)}). Only those {self._row}s can need a {self._label}."
        )


@dataclass(frozen=True, kw_only=True)
class GradesPlan(SelectPlan):
    """Its `rows` are the items, and its forecasts count grades."""

    _row, _label = "item", "grade"

    outputs: int
    """The distinct outputs, each of which can take one grade."""

    def _extent(self) -> str:
        return f"{super()._extent()} Grading every distinct output would take {self.outputs:,}."


def plan(
    predictions: Any,
    epsilon: Any,
    *,
    models: Any = None,
    grades: Iterable[Any] | None = None,
    grade_range: tuple[float, float] | None = None,
    best: Any = None,
    real_answers: Any = None,
    guess: Any = None,
    model_column: str | None = None,
    output_column: str | None = None,
    delta: Any = 0.05,
    scope: str = "pool",
    classes: Iterable[Any] | None = None,
    known: Any = None,
    ids: Any = None,
    shown: Any = None,
) -> SelectPlan:
    given = model_arguments(locals())
    epsilon = share("epsilon", epsilon)
    options = gap_options(epsilon, scope, "betting", None)
    draft, _ = draft_on_models("select", epsilon, options, predictions, **given)
    for warning in draft.warnings:
        warnings.warn(warning, stacklevel=3)
    return _plan(draft, delta)


def _plan(draft: Draft, delta: Any) -> SelectPlan:
    predictions, names = draft.data["predictions"], draft.options["models"]
    items = predictions.shape[1]
    if predictions.size > _MOST_PREDICTIONS:
        rows = np.random.default_rng(0).choice(items, _MOST_PREDICTIONS // len(names), replace=False)
        predictions = predictions.take(np.sort(rows), axis=1)
    sizes = count_disagreements(predictions) / predictions.shape[1]
    distinct = np.flatnonzero(~np.tril(sizes == 0, -1).any(axis=1))
    predictions, sizes = predictions[distinct], sizes[np.ix_(distinct, distinct)]

    by_dissent = sizes.sum(axis=1).argsort(kind="stable")
    leader, pairs = int(by_dissent[0]), sizes[np.triu_indices(len(sizes), 1)]
    differs = predictions != predictions[leader]
    centres = by_dissent[:: 1 + len(sizes) * predictions.size // _MOST_COMPARISONS]
    profiles = [bridge.model_profile(predictions != predictions[centre]) for centre in centres]
    spread = {"least": 0, "median": 0.5, "most": 1}
    make: Callable[..., SelectPlan] = SelectPlan
    forecast = partial(forecast_models, differs=differs, sizes=sizes, leader=leader)
    if "grades" in draft.options:
        variance = drafted_scale(draft).losses().variance
        make = partial(GradesPlan, outputs=draft.rows)
        forecast = partial(
            forecast_grades,
            outputs=predictions,
            sizes=sizes,
            leader=leader,
            variance=variance,
            in_all=draft.rows,
        )
    return make(
        **plan_fields(replace(draft, rows=items), delta, 1, profiles, forecast),
        guess="guess" in draft.data,
        rows_examined=predictions.shape[1],
        candidates=len(distinct),
        disagreement=float(differs.any(axis=0).mean()),
        models=tuple(names),
        central=names[distinct[leader]],
        pair_disagreement={name: float(np.quantile(pairs, at)) for name, at in spread.items()}
        if len(pairs)
        else None,
    )
