"""Starting a `gate` study."""

import os
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from tiebreak.api.metrics import metric_option
from tiebreak.api.resuming import next_file, resumed
from tiebreak.api.starting import begin, draft_on_models, scope_options, shared_arguments, take_common
from tiebreak.api.study import Study
from tiebreak.claims.gate.claim import checked_margin
from tiebreak.claims.gate.result import GateResult
from tiebreak.errors import TiebreakError
from tiebreak.inputs.arguments import model_arguments
from tiebreak.inputs.known import warn_of_losses
from tiebreak.inputs.reuse import Earlier
from tiebreak.limits import file_path, share
from tiebreak.phrases import quoted
from tiebreak.study.creation import PathLike
from tiebreak.study.loop import Loop
from tiebreak.study.on_demand import OnDemand

_CLASS_MARGIN = 0.1


def gate(
    predictions: Any,
    baseline: Any,
    candidate: Any,
    margin: float | str = 0.005,
    *,
    metric: str | None = None,
    segments: Any = None,
    segment_margin: float | str | None = None,
    class_margin: float | str | None = None,
    grades: Iterable[Any] | None = None,
    grade_range: tuple[float, float] | None = None,
    best: Any = None,
    real_answers: Any = None,
    side_by_side: bool = False,
    guess: Any = None,
    judge: str | None = None,
    rubric: str | PathLike | None = None,
    trust_judge: bool | None = None,
    model_column: str | None = None,
    output_column: str | None = None,
    delta: float | str = 0.05,
    scope: str = "population",
    cluster: Any = None,
    untuned: bool = False,
    classes: Iterable[Any] | None = None,
    known: Any = None,
    ids: Any = None,
    shown: Any = None,
    double: float | str | None = None,
    budget: int | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    token_prices: Mapping[str, tuple[float, float]] | None = None,
    seed: int | None = None,
    path: PathLike | None = None,
    keep: PathLike | None = None,
) -> Study[GateResult]:
    """Start a study that decides whether `candidate` is no worse than `baseline` by more than `margin`.

    Args:
        predictions: A table with a column for each of the two, or a long table.
        baseline, candidate: The two models' names.
        margin: The extra error that you can accept. 0 means no worse, and -0.01 asks for 1% better.
        metric: In place of the error: "recall:CLASS", "precision:CLASS", "f1:CLASS" or "macro-f1".
        segments: A value for each row, such as its region, or their column's name. Each must pass too.
        segment_margin: The margin in each segment. By default it is `margin`, or 0 if that is negative.
        class_margin: Where the candidate predicts a class clearly less often, how many fewer of its true rows
            it may find: 10% if not given. 100% turns that check off.
        keep: In place of `path`, a folder that keeps every gate. Each reuses the labels of those before it.

    The other arguments are those of `select`, but it stops on new rows unless `scope` is "pool". The same
    gate on the same predictions reads the same rows, and resumes an earlier one in `path`, `known` or `keep`.
    """
    shared = shared_arguments(locals()) | {"models": [baseline, candidate], "has_baseline": True}
    options = gate_options(baseline, candidate, margin, segments, segment_margin) | scope_options(
        scope, untuned
    )
    shared["class_margin"] = _class_margin(
        class_margin, graded=side_by_side or grades is not None or grade_range is not None
    )
    options |= metric_option(locals())
    if metric is not None and class_margin is None:
        shared["class_margin"] = None
    folder = None if keep is None else file_path("keep", keep)
    if folder is not None:
        if path is not None or isinstance(known, Loop | os.PathLike):
            raise TiebreakError(
                "keep names the study's file, and has the earlier ones. Give no other beside it."
            )
        shared["path"] = next_file(folder, "gate")
        shared["known"] = Earlier(folder, warn_of_losses) if known is None else known
    # A fixed order is safe only if its key changes with the predictions, and here there are none yet.
    has_key = seed is not None or isinstance(predictions, OnDemand)
    common = take_common(shared | {"seed": seed if has_key else 0}, may_resume=True)
    arguments = model_arguments(shared)
    draft, roles = draft_on_models("gate", options["design_margin"], options, predictions, **arguments)
    if folder is not None and not isinstance(roles.known, Earlier):
        if "source" in draft.options:
            raise TiebreakError("For a table in a database, give either known or keep.")
        roles.known = Earlier(folder, warn_of_losses, roles.known)
    return resumed(draft, roles, common, in_place=folder is not None) or begin(draft, roles, common)


def _class_margin(margin: Any, *, graded: bool) -> float | None:
    if graded and margin is not None:
        raise TiebreakError("class_margin is for predictions of classes. With grades, leave it out.")
    if graded or margin in (1, "100%"):
        return None
    return (
        _CLASS_MARGIN
        if margin is None
        else 0.0
        if margin in (0, "0", "0%")
        else share("class_margin", margin)
    )


def gate_options(
    baseline: Any, candidate: Any, margin: Any, segments: Any, segment_margin: Any
) -> dict[str, Any]:
    margin = checked_margin("margin", margin)
    if segment_margin is not None and segments is None:
        raise TiebreakError("segment_margin goes with segments. Give those too, or leave it out.")
    if isinstance(baseline, Hashable) and isinstance(candidate, Hashable) and baseline == candidate:
        raise TiebreakError(f"The baseline and the candidate are both {quoted(baseline)}. Name two models.")
    return {
        "design_margin": margin,
        "segment_margin": None
        if segment_margin is None
        else checked_margin("segment_margin", segment_margin),
        "segments": [],
    }
