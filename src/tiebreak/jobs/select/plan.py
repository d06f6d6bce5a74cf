"""What a `select` study is likely to cost, before any label."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tiebreak.evidence.models import count_disagreements
from tiebreak.jobs.select.forecast import forecast_models
from tiebreak.jobs.shared.gap import gap_options
from tiebreak.jobs.shared.kinds import read_answers
from tiebreak.jobs.shared.plan import Plan, plan_fields, rough_percent
from tiebreak.labels import Name
from tiebreak.limits import share
from tiebreak.papers import bridge
from tiebreak.phrases import counted, quoted
from tiebreak.study.settings import Draft

# Beyond these sizes a sample of the rows, and some of the models as centres, keep a plan to seconds.
_MOST_PREDICTIONS = 20_000_000
_MOST_COMPARISONS = 1_000_000_000


@dataclass(frozen=True, kw_only=True)
class SelectPlan(Plan):
    models: tuple[Name, ...]
    central: Name
    """The model that agrees most with the others. It need not be the best."""
    pair_disagreement: dict[str, float] | None
    """The least, median and most that two distinct models differ by."""

    def lines(self) -> Iterator[str]:
        pairs, twins = self.pair_disagreement, len(self.models) - self.candidates
        about = "" if self.rows_examined == self.rows else "about "
        if pairs is None:
            yield f"No two models differ on the {counted(self.rows_examined, 'row')} examined."
            return
        distinct = f" ({self.candidates:,} distinct)" if twins else ""
        yield (
            f"The {len(self.models):,} models{distinct} disagree on {about}"
            f"{round(self.disagreement * self.rows):,} of {self.rows:,} rows "
            f"({rough_percent(self.disagreement)}). Only those rows can need a label."
        )
        if self.candidates > 2:
            yield (
                f"Two models differ on {rough_percent(pairs['least'])} to {rough_percent(pairs['most'])} "
                f"of the rows, typically {rough_percent(pairs['median'])}. "
                f"The one that agrees most with the others is {quoted(self.central)}."
            )
        yield from self.forecast_lines(in_errors=True)
        yield "Low is for a clear winner, and high for a close race. Only labels can show which you have."


def plan(
    predictions: Any,
    epsilon: Any,
    *,
    models: Any = None,
    delta: Any = 0.05,
    scope: str = "pool",
    classes: Iterable[Any] | None = None,
    known: Any = None,
    ids: Any = None,
    shown: Any = None,
) -> SelectPlan:
    epsilon = share("epsilon", epsilon)
    answers = read_answers(predictions, models=models, ids=ids, shown=shown, known=known, classes=classes)
    draft = answers.draft("select", epsilon, gap_options(epsilon, scope, "betting", None))
    for warning in draft.warnings:
        warnings.warn(warning, stacklevel=3)
    return _plan(draft, delta)


def _plan(draft: Draft, delta: Any) -> SelectPlan:
    predictions, names = draft.data["predictions"], draft.options["models"]
    if predictions.size > _MOST_PREDICTIONS:
        rows = np.random.default_rng(0).choice(draft.rows, _MOST_PREDICTIONS // len(names), replace=False)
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
    return SelectPlan(
        **plan_fields(draft, delta, 1, profiles, lambda t: forecast_models(t, differs, sizes, leader)),
        rows_examined=predictions.shape[1],
        candidates=len(distinct),
        disagreement=float(differs.any(axis=0).mean()),
        models=tuple(names),
        central=names[distinct[leader]],
        pair_disagreement={name: float(np.quantile(pairs, at)) for name, at in spread.items()}
        if len(pairs)
        else None,
    )
