"""What a gate is likely to cost, before any label. A heuristic, from how fast a bet's wealth grows."""

import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tiebreak.api.gate import gate_options
from tiebreak.api.starting import draft_on_models
from tiebreak.arrays import Floats
from tiebreak.claims.gate.checks import Decision
from tiebreak.claims.gate.claim import gate_losses, margins_of
from tiebreak.errors import TiebreakError
from tiebreak.forecasts.plan import HEURISTIC, rough_percent
from tiebreak.inputs.arguments import model_arguments
from tiebreak.limits import share
from tiebreak.phrases import aligned, counted, percent
from tiebreak.scales import drafted_scale

# The candidate's mean extra loss where the two differ, in standard deviations of one such difference.
_CASES = {"much better": -0.5, "a little better": -0.15, "as good": 0.0, "much worse": 0.5}
_UNSET_EPSILON = 0.01


@dataclass(frozen=True)
class GateForecast:
    case: str
    difference: float
    """The candidate's true extra error, or shortfall in grade, that the case supposes."""
    decision: Decision
    labels: int
    may_run_out: bool


@dataclass(frozen=True, kw_only=True)
class GatePlan:
    job: str = "gate"
    heuristic: bool = True
    rows: int
    differing: int
    unanswered: int
    """The rows for which the baseline has no answer. The forecasts take them for ordinary ones."""
    most_labels: int
    segments: int
    margin: float
    segment_margin: float | None
    delta: float
    scope: str
    graded: bool
    forecasts: tuple[GateForecast, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return "\n".join([*self._lines(), "", HEURISTIC])

    def _lines(self) -> Iterator[str]:
        row, label = ("item", "grade") if self.graded else ("row", "label")
        yield (
            f"The two models differ on {self.differing:,} of {counted(self.rows, row)} "
            f"({rough_percent(self.differing / self.rows)}), so the gate takes at most "
            f"{counted(self.most_labels, label)}."
        )
        if self.unanswered:
            yield (
                f"The baseline has no answer for {counted(self.unanswered, row)}, and the forecast does not "
                "allow for that. Run the baseline on them first, or a pass may need the candidate to be up "
                f"to {rough_percent(self.unanswered / self.rows)} better than the table below says."
            )
        each = ""
        if self.segment_margin is not None:
            each = (
                f" overall and {percent(self.segment_margin)} in each of {counted(self.segments, 'segment')}"
            )
        yield (
            f"\n{label.title()}s to expect with a margin of {percent(self.margin)}{each}, "
            f"at {percent(1 - self.delta)} confidence:\n"
        )
        table = [("If the candidate is", "difference", "outcome", f"{label}s", "")]
        for case in self.forecasts:
            remark = f"(the {row}s may run out)" * case.may_run_out
            table.append(
                (case.case, rough_percent(case.difference), case.decision, f"{case.labels:,}", remark)
            )
        yield from aligned(table)
        yield (
            f"\nThe nearer the true difference is to the margin, the more {label}s it takes. "
            f"Known {label}s and a guess are not counted."
        )


def is_meant(data: Any, arguments: Mapping[str, Any]) -> bool:
    return "baseline" in arguments or "candidate" in arguments


def plan(
    predictions: Any,
    epsilon: Any,
    *,
    baseline: Any = None,
    candidate: Any = None,
    margin: Any = 0.005,
    segments: Any = None,
    segment_margin: Any = None,
    grades: Any = None,
    grade_range: Any = None,
    best: Any = None,
    real_answers: Any = None,
    guess: Any = None,
    model_column: Any = None,
    output_column: Any = None,
    delta: Any = 0.05,
    scope: str = "pool",
    classes: Any = None,
    known: Any = None,
    ids: Any = None,
    shown: Any = None,
) -> GatePlan:
    given = model_arguments(locals())
    given.update(models=[baseline, candidate], has_baseline=True)
    if epsilon != _UNSET_EPSILON:
        raise TiebreakError("A gate has no epsilon. Give --margin (in Python, margin=).")
    if baseline is None or candidate is None:
        raise TiebreakError("A plan for a gate needs both baseline and candidate.")
    delta = share("delta", delta)
    options = gate_options(baseline, candidate, margin, segments, segment_margin, scope)
    draft, _ = draft_on_models("gate", options["design_margin"], options, predictions, **given)
    for warning in draft.warnings:
        warnings.warn(warning, stacklevel=3)

    losses = gate_losses(drafted_scale(draft))
    items = np.flatnonzero(losses.answers[0] != losses.answers[1])
    most = len(losses.open_among(losses.units(slice(None), items)))
    margins, count = margins_of(draft.target, draft.options), len(draft.options["segments"])
    # The first entry is for all the rows, and the rest for the segments.
    rows, differing = np.array([losses.answers.shape[1]]), np.array([len(items)])
    if count:
        rows = np.append(rows, np.bincount(draft.data["segments"]))
        differing = np.append(differing, np.bincount(draft.data["segments"][items], minlength=count))
    limits, sizes = np.array([margins.overall, *[margins.segment] * count]), differing / rows

    def forecast(case: str, lean: float) -> GateForecast:
        true = lean * math.sqrt(losses.variance) * sizes
        if (fails := true > limits).any():
            depths = _depths(rows, sizes, -true, -limits, losses.variance, delta / len(rows), scope)
            depths = np.full(len(rows), depths[fails].min())
        else:
            depths = _depths(rows, sizes, true, limits, losses.variance, delta, scope)
        # The labels that the overall check reads serve the segments too.
        read = np.minimum(np.maximum(depths, depths[0]), 1) * differing
        labels = (read[1:].sum() if count else read[0]) * most / max(len(items), 1)
        labels = min(round(float(f"{labels:.2g}")), most)
        return GateForecast(
            case, float(true[0]) + 0.0, "fail" if fails.any() else "pass", labels, bool(depths.max() > 1)
        )

    return GatePlan(
        rows=int(rows[0]),
        differing=len(items),
        unanswered=draft.options.get("unanswered", 0),
        most_labels=most,
        segments=count,
        margin=margins.overall,
        segment_margin=margins.segment if count else None,
        delta=delta,
        scope=scope,
        graded="grades" in draft.options,
        forecasts=tuple(forecast(case, lean) for case, lean in _CASES.items() if len(items) or not lean),
    )


def _depths(
    rows: Floats, sizes: Floats, true: Floats, limits: Floats, variance: float, risk: float, scope: str
) -> Floats:
    """The share of each group's rows to read, to show that its mean is within its limit."""
    room, noise = np.maximum(limits - true, 1e-6), np.maximum(variance * sizes, 1e-12)
    # Bennett's exponent, but no bet can gain more than the room on an average row.
    growth = np.minimum((noise + room) * np.log1p(room / noise) - room, room)
    depths = (1 - math.log(risk)) / (growth * rows)
    if scope == "population":
        return depths
    by_counting = (sizes - limits) / np.maximum(sizes - true, 1e-12)
    return np.clip(by_counting, 0, depths / (1 + depths))
