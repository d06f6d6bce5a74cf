"""What a `threshold` study is likely to cost, before any label."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from tiebreak.api.starting import draft_on_scores
from tiebreak.api.threshold import blank_draft, with_promise
from tiebreak.claims.threshold.scored import are_probabilities
from tiebreak.forecasts.cuts import forecast_cuts
from tiebreak.forecasts.plan import Plan, plan_fields, rough_percent
from tiebreak.forecasts.promise import PromisePlan, promise_plan
from tiebreak.papers import bridge
from tiebreak.phrases import counted
from tiebreak.study.settings import Draft

# Beyond this many, a sample of the scores keeps a plan to seconds.
_MOST_SCORES = 200_000


@dataclass(frozen=True, kw_only=True)
class ThresholdPlan(Plan):
    fp_cost: float
    fn_cost: float
    largest_tie: float
    """The share of rows with the commonest score."""
    probabilities: bool
    """Whether the typical forecast took the scores for calibrated probabilities."""

    def lines(self) -> Iterator[str]:
        yield (
            f"There are {self.candidates:,} cuts on {counted(self.rows, 'row')}, both constant rules "
            "included. Two cuts disagree only on the rows between them."
        )
        if self.largest_tie > self.epsilon / max(self.fp_cost, self.fn_cost) and self.candidates <= self.rows:
            tied = rough_percent(self.largest_tie)
            yield f"One score is shared by {tied} of the rows, which no cut can split."
        yield from self.forecast_lines(in_errors=self.fp_cost == self.fn_cost == 1)
        yield (
            "Low is for a sharp boundary or a rare class, and high for classes that overlap widely. "
            "Only labels can show which you have."
            + (" Typical takes the scores for calibrated probabilities." if self.probabilities else "")
        )


def is_meant(data: Any, arguments: Mapping[str, Any]) -> bool:
    """Whether `tiebreak.plan` was given a threshold's arguments, or one number per row."""
    if arguments.keys() & {"score", "fp_cost", "fn_cost", "precision", "recall"}:
        return True
    if isinstance(data, list | tuple):
        return bool(data) and isinstance(data[0], Real)
    return isinstance(data, pa.Array | pa.ChunkedArray) or (
        len(getattr(data, "shape", ())) == 1 and not getattr(data.dtype, "names", None)
    )


def plan(
    scores: Any,
    epsilon: Any,
    *,
    score: Any = None,
    precision: Any = None,
    recall: Any = None,
    tolerance: Any = None,
    budget: int | None = None,
    fp_cost: float = 1,
    fn_cost: float = 1,
    delta: Any = 0.05,
    scope: str = "pool",
    classes: Iterable[Any] | None = None,
    known: Any = None,
    ids: Any = None,
    shown: Any = None,
) -> ThresholdPlan | PromisePlan:
    blank = blank_draft(epsilon, (fp_cost, fn_cost), scope, classes, "betting", None)
    draft, _ = draft_on_scores(blank, scores, score, ids=ids, shown=shown, known=known)
    if (precision, recall, tolerance) == (None, None, None):
        return _plan(draft, delta)
    draft = with_promise(draft, {"precision": precision, "recall": recall}, tolerance)
    return promise_plan(draft, delta, budget)


def _plan(draft: Draft, delta: Any) -> ThresholdPlan:
    ordered, (fp_cost, fn_cost) = np.sort(draft.data["scores"]), draft.options["costs"]
    examined = ordered[:: -(-len(ordered) // _MOST_SCORES)]
    line = bridge.Line(examined)
    profiles = [line.cut_profile(gap) for gap in line.spread_gaps(11)]
    largest = max(fp_cost, fn_cost)
    return ThresholdPlan(
        **plan_fields(
            draft, delta, largest, profiles, lambda t: forecast_cuts(t, ordered, (fp_cost, fn_cost))
        ),
        rows_examined=len(examined),
        candidates=int(np.count_nonzero(ordered[1:] != ordered[:-1])) + 2,
        disagreement=1.0,
        fp_cost=fp_cost,
        fn_cost=fn_cost,
        largest_tie=float(line.masses.max()),
        probabilities=are_probabilities(ordered),
    )
