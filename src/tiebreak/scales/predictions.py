"""Models' predictions as one compact array, models by rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak import columns
from tiebreak.errors import TiebreakError
from tiebreak.labels import Classes, Name, distinct
from tiebreak.limits import check_classes, check_models, check_rows
from tiebreak.phrases import listed, quoted
from tiebreak.stats.bounded_loss import Loss

NO_ANSWER = -2
"""The code of an empty prediction, or of one outside the classes. No label has it, so it is always wrong."""


def checked_columns(models: Mapping[Any, Any]) -> Any:
    """Each model's name and column. They are fetched one at a time, so a lazy mapping stays lazy."""
    if not models:
        raise TiebreakError("There are no models. Give at least one column of predictions.")
    rows = None
    for name in models:
        values = columns.column(models[name], f"Model {name!r}")
        if rows is None:
            rows = len(values)
            check_rows(rows)
            check_models(len(models), rows)
        if len(values) != rows:
            raise TiebreakError(
                f"Model {name!r} has {len(values):,} predictions, and the first model has {rows:,}. "
                "Every model needs one for each row."
            )
        yield name, values


def class_codes(
    models: Mapping[Any, Any], declared: Classes | None
) -> tuple[NDArray[Any], Classes, list[tuple[Name | None, int]]]:
    """The predictions' codes, the classes, and how often each model gives each of its answers."""
    factorized: list[Any] = []
    spellings: set[Name | None] = set()
    counted_values: list[tuple[Name | None, int]] = []
    for name, values in checked_columns(models):
        found, places = columns.factorize(values, f"Model {name!r}")
        if declared is None:  # before the slow work of matching their spellings
            spellings.update(found)
            check_classes(len(spellings) - (None in spellings))
        counted_values += zip(found, columns.tally(places).tolist(), strict=True)
        factorized.append((found, places))

    classes = classes_of(counted_values, declared)
    # Signed, with room to shift the codes up to zero.
    code_type = np.min_scalar_type(-len(classes.names) - 3)
    codes = np.empty((len(factorized), len(factorized[0][1])), dtype=code_type)
    for model in range(len(codes)):
        found, places = factorized[model]
        factorized[model] = None
        meanings = [NO_ANSWER if (code := classes.code(value)) is None else code for value in found]
        codes[model] = columns.looked_up(np.array(meanings, dtype=code_type), places)
    return codes, classes, counted_values


def classes_of(counted_values: list[tuple[Name | None, int]], declared: Classes | None) -> Classes:
    classes = declared or Classes(distinct(counted_values))
    if not classes.names:
        raise TiebreakError(
            "There are no classes: none was declared or predicted. Check the models' columns."
        )
    return classes


def scaled_scores(models: Mapping[Any, Any], loss: Loss, ids: Any) -> tuple[NDArray[np.float64], int]:
    """Real-valued predictions, clipped and scaled as the loss takes them, and how many were clipped."""
    scaled, clipped = [], 0
    for name, values in checked_columns(models):
        scores = columns.numbers(values, f"the prediction of model {name!r}", ids)
        clipped += int(np.count_nonzero((scores < loss.low) | (scores > loss.high)))
        scaled.append(loss.scaled(scores))
    return np.stack(scaled), clipped


def guessed_classes(guess: Any, classes: Classes, rows: int) -> NDArray[Any]:
    """A guess's codes. One that is empty or outside the classes is no guess."""
    values = columns.column(guess, "guess")
    if len(values) != rows:
        raise TiebreakError(f"There are {len(values):,} guesses for {rows:,} rows. Give one for each row.")
    codes = class_codes({"guess": values}, classes)[0][0]
    check_guess(bool((codes != NO_ANSWER).any()), classes)
    return codes


def check_guess(has_a_class: bool, classes: Classes) -> None:
    if not has_a_class:
        names = listed([quoted(name) for name in classes.names])
        raise TiebreakError(f"No guess is one of the classes ({names}). Spell them as the labels are spelt.")
