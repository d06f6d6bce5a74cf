"""Starting a `gate` study."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.api.frames import Roles
from tiebreak.api.known import Factors
from tiebreak.api.study import Study, start
from tiebreak.errors import TiebreakError
from tiebreak.jobs.gate.job import checked_margin
from tiebreak.jobs.gate.result import GateResult
from tiebreak.jobs.shared.gap import SCOPES
from tiebreak.jobs.shared.kinds import read_answers
from tiebreak.labels import SKIP, Name, distinct, key, number
from tiebreak.limits import MAX_SEGMENTS, one_of
from tiebreak.phrases import quoted
from tiebreak.study.creation import PathLike
from tiebreak.study.settings import Draft

_NO_SEGMENT = "(none)"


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
    margin = checked_margin("margin", margin)
    if segment_margin is not None and segments is None:
        raise TiebreakError("segment_margin goes with segments. Give those too, or leave it out.")
    options = {
        "scope": one_of("scope", scope, SCOPES),
        "design_margin": margin,
        "segment_margin": None
        if segment_margin is None
        else checked_margin("segment_margin", segment_margin),
        "segments": [],
    }
    answers = read_answers(predictions, models=[baseline, candidate], **reading)
    if len(answers.options["models"]) < 2:
        raise TiebreakError(f"The baseline and the candidate are both {quoted(baseline)}. Name two models.")
    if segments is not None:
        if not isinstance(segments, str):
            values = answers.roles.by_position(segments, "segments")
        elif answers.item_column is not None:
            values = answers.item_column(segments, "segments")
        else:
            values = answers.roles.take(segments, "segments")
        options["segments"], answers.data["segments"] = _segments(values, answers.items)
    return answers.draft("gate", margin, options), answers.roles


def _segments(values: Any, items: int) -> tuple[list[Name], NDArray[np.int16]]:
    """Their names, and each item's. Empty values form a segment of their own."""
    found = Factors(values, "segments")
    if len(found.places) != items:
        raise TiebreakError(
            f"There are {len(found.places):,} segments' values for {items:,} rows. Give one each."
        )
    spellings = defaultdict(list)
    for value in found.values:
        spellings[_segment_key(value)].append((value, 1))
    spellings.pop("", None)
    names = [distinct(each)[0] for each in spellings.values()]
    # As classes are ordered, and then by spelling among those that would be one class.
    ranks = {key(name): rank for rank, name in enumerate(found.classes())}
    names.sort(key=lambda name: (ranks[key(name)], str(name)))
    if len(names) > MAX_SEGMENTS:
        raise TiebreakError(f"{len(names):,} segments are over the limit of {MAX_SEGMENTS:,}. Group them.")
    numbers = {_segment_key(name): place for place, name in enumerate(names)}
    codes = np.array([numbers.get(_segment_key(value), len(names)) for value in found.values], dtype=np.int16)
    return [*names, *[_NO_SEGMENT] * (len(names) in codes)], codes[found.places]


def _segment_key(value: Any) -> str:
    """As labels match, except that the versions "1.1" and "1.10" are two segments: one could hide a fault."""
    if key(value) in (_NO_SEGMENT, SKIP.value):
        return ""
    return value.strip() if isinstance(value, str) and math.isfinite(number(value)) else key(value)
