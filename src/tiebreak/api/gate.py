"""Starting a `gate` study."""

from collections.abc import Hashable, Iterable
from typing import Any

from tiebreak.api.starting import shared_arguments, start_on_models
from tiebreak.api.study import Study
from tiebreak.claims.gap import SCOPES
from tiebreak.claims.gate.claim import checked_margin
from tiebreak.claims.gate.result import GateResult
from tiebreak.errors import TiebreakError
from tiebreak.limits import one_of
from tiebreak.phrases import quoted
from tiebreak.study.creation import PathLike


def gate(
    predictions: Any,
    baseline: Any,
    candidate: Any,
    margin: float | str = 0.005,
    *,
    segments: Any = None,
    segment_margin: float | str | None = None,
    grades: Iterable[Any] | None = None,
    grade_range: tuple[float, float] | None = None,
    best: Any = None,
    real_answers: Any = None,
    guess: Any = None,
    model_column: str | None = None,
    output_column: str | None = None,
    delta: float | str = 0.05,
    scope: str = "pool",
    classes: Iterable[Any] | None = None,
    known: Any = None,
    ids: Any = None,
    shown: Any = None,
    budget: int | None = None,
    seed: int | None = None,
    path: PathLike | None = None,
) -> Study[GateResult]:
    """Start a study that decides whether `candidate` is no worse than `baseline` by more than `margin`.

    Args:
        predictions: A table with a column for each of the two, or a long table.
        baseline, candidate: The two models' names.
        margin: The extra error that you can accept. 0 means no worse, and -0.01 asks for 1% better.
        segments: A value for each row, such as its region, or their column's name. Each must pass too.
        segment_margin: The margin in each segment. By default it is `margin`, or 0 if that is negative.

    The other arguments are those of `select`.
    """
    shared = shared_arguments(locals()) | {"models": [baseline, candidate], "has_baseline": True}
    options = gate_options(baseline, candidate, margin, segments, segment_margin, scope)
    return start_on_models("gate", options["design_margin"], options, predictions, **shared)


def gate_options(
    baseline: Any, candidate: Any, margin: Any, segments: Any, segment_margin: Any, scope: str
) -> dict[str, Any]:
    margin = checked_margin("margin", margin)
    if segment_margin is not None and segments is None:
        raise TiebreakError("segment_margin goes with segments. Give those too, or leave it out.")
    if isinstance(baseline, Hashable) and isinstance(candidate, Hashable) and baseline == candidate:
        raise TiebreakError(f"The baseline and the candidate are both {quoted(baseline)}. Name two models.")
    return {
        "scope": one_of("scope", scope, SCOPES),
        "design_margin": margin,
        "segment_margin": None
        if segment_margin is None
        else checked_margin("segment_margin", segment_margin),
        "segments": [],
    }
