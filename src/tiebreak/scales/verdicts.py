"""A judge's verdicts that are in the table, for a study that trusts them as its labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.arrays import Floats
from tiebreak.errors import TiebreakError
from tiebreak.labels import SKIP, Classes, Numbers, key, number
from tiebreak.phrases import decimal, quoted
from tiebreak.scales.grades import by_model
from tiebreak.scales.outputs import numbered, output_texts


def logged_grades(
    models: Mapping[Any, Any], verdicts: Any, space: Classes | Numbers
) -> tuple[dict[Any, Any], Floats]:
    """The outputs, and their grades by model and item, with NaN for none.

    An agent may say "Done." whether it did well or badly. So where a grade cannot go with its text, as equal
    texts share one and an empty one has the worst, the text gains a line that tells it apart.
    """
    texts = output_texts(models)
    numbers = numbered(texts, "")
    grades = verdict_codes(verdicts, list(models), numbers, space)
    least, most = np.full((2, numbers.max() + 2), [[np.inf], [-np.inf]])
    np.minimum.at(least, numbers, np.nan_to_num(grades, nan=-np.inf, neginf=-np.inf))
    np.maximum.at(most, numbers, np.nan_to_num(grades, nan=-np.inf, neginf=-np.inf))
    worst = 0 if isinstance(space, Classes) else space.low
    clashes = np.where(numbers < 0, grades > worst, (least != most)[numbers])
    for model in np.flatnonzero(clashes.any(axis=1)).tolist():
        marks = [
            f"\n[scored {decimal(grade) if grade == grade else 'nothing'}]" if clash else ""
            for grade, clash in zip(grades[model].tolist(), clashes[model], strict=True)
        ]
        texts[model] = pc.binary_join_element_wise(
            texts[model], pa.array(marks, pa.large_string()), pa.scalar("", pa.large_string())
        )
    return dict(zip(models, texts, strict=True)), grades


def verdict_codes(verdicts: Any, models: list[Any], numbers: Any, space: Classes | Numbers) -> Floats:
    """By model and item: a grade's code or number, or NaN."""
    factors = by_model(verdicts, "guess", models, numbers)
    grades = np.array(
        [np.array([_grade(value, space) for value in each.values])[each.places] for each in factors]
    )
    if np.isnan(grades).all():
        raise TiebreakError("The judge's column has no grades.")
    return grades


def by_unit(grades: Floats, numbers: Any) -> Floats:
    found = np.empty(numbers.max() + 2)
    found[numbers] = grades
    return found[:-1]


def _grade(value: Any, space: Classes | Numbers) -> float:
    """Logs score from 0 to 1, so a number that is no grade's name may be a share of the scale."""
    if key(value) in ("", SKIP.value):
        return np.nan
    if isinstance(space, Numbers):
        if space.low <= number(value) <= space.high:
            return number(value)
    elif (code := space.code(value)) is not None:
        return code
    elif np.isnan(list(map(number, space.names))).all():
        step = number(value) * (len(space.names) - 1)
        if step in range(len(space.names)):
            return step
    raise TiebreakError(
        f"The judge's {quoted(value)} is not on the scale, so it cannot be taken as a grade. Give the "
        "judge's own scale, with --grades or --grade-range."
    )
