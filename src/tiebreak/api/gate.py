"""Starting a `gate` study."""

from collections.abc import Hashable, Iterable
from typing import Any

from tiebreak.api.study import Study, start
from tiebreak.claims.gap import SCOPES
from tiebreak.claims.gate.claim import checked_margin
from tiebreak.claims.gate.result import GateResult
from tiebreak.engines.opening import engine_of
from tiebreak.errors import TiebreakError
from tiebreak.inputs.frames import Roles
from tiebreak.inputs.segments import read_segments
from tiebreak.limits import one_of
from tiebreak.phrases import quoted
from tiebreak.scales import read_answers
from tiebreak.scales.unanswered import unanswered_rows
from tiebreak.study.creation import PathLike
from tiebreak.study.settings import Draft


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
    if (engine := engine_of(predictions)) is not None:
        from tiebreak.api.in_engine import begin_gate
        from tiebreak.api.opening import Opening

        options = _options(baseline, candidate, margin, segments, segment_margin, scope)
        refused = {"grades": grades, "grade_range": grade_range, "best": best, "real_answers": real_answers}
        refused |= {"model_column": model_column, "output_column": output_column}
        given = {"ids": ids, "shown": shown, "known": known, "scope": scope, "refused": refused}
        opening = Opening(engine, **given, delta=delta, seed=seed, path=path, budget=budget)
        return begin_gate(
            opening, options, [baseline, candidate], segments=segments, classes=classes, guess=guess
        )
    draft, roles = drafted(
        predictions,
        baseline,
        candidate,
        margin,
        segments=segments,
        segment_margin=segment_margin,
        scope=scope,
        grades=grades,
        grade_range=grade_range,
        best=best,
        real_answers=real_answers,
        guess=guess,
        model_column=model_column,
        output_column=output_column,
        classes=classes,
        known=known,
        ids=ids,
        shown=shown,
    )
    return start(draft, roles.common(delta=delta, seed=seed, path=path, budget=budget))


def drafted(
    predictions: Any,
    baseline: Any,
    candidate: Any,
    margin: Any,
    *,
    segments: Any,
    segment_margin: Any,
    scope: str,
    **reading: Any,
) -> tuple[Draft, Roles]:
    """`reading` has the arguments of `read_answers`."""
    options = _options(baseline, candidate, margin, segments, segment_margin, scope)
    answers = read_answers(predictions, models=[baseline, candidate], any_stuck_text=True, **reading)
    declared = None if reading["classes"] is None else answers.classes
    if len(rows := unanswered_rows(answers, declared)):
        options["unanswered"], answers.data["unanswered"] = len(rows), rows
    if segments is not None:
        if not isinstance(segments, str):
            values = answers.roles.by_position(segments, "segments")
        elif answers.item_column is not None:
            values = answers.item_column(segments, "segments")
        else:
            values = answers.roles.take(segments, "segments")
        options["segments"], answers.data["segments"] = read_segments(values, answers.items)
    return answers.draft("gate", options["design_margin"], options), answers.roles


def _options(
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
