"""Labels that users bring in a column, and columns that give the truth away."""

import os
from collections.abc import Callable, Container, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak import columns
from tiebreak.data.files.table import heading_key
from tiebreak.errors import TiebreakWarning
from tiebreak.inputs.reuse import Earlier
from tiebreak.inputs.warning import warn_caller
from tiebreak.labels import Name, distinct, key
from tiebreak.phrases import counted, quoted
from tiebreak.study.loop import Loop

_TRUTH_NAMES = {
    *("truth", "ground truth", "groundtruth", "true label", "true class", "y true", "label", "labels"),
    *("gold", "gold label", "gold answer", "correct answer", "human label", "actual", "expected", "target"),
}


def looks_like_truth(name: Any) -> bool:
    return isinstance(name, str) and heading_key(name) in _TRUTH_NAMES


class Factors:
    """A column of labels as its distinct values, and each row's place among them."""

    def __init__(self, values: Any, name: str) -> None:
        what = f"Column {quoted(name)}"
        self.values, self.places = columns.factorize(columns.column(values, what), what)

    def classes(self) -> list[Name]:
        return distinct((value, 1) for value in self.values)

    def where(self, test: Callable[[str], bool]) -> NDArray[np.bool_]:
        """For each row, whether its value's key passes."""
        return np.array([test(key(value)) for value in self.values])[self.places]


def with_earlier(known: Any) -> Any:
    """`known`, with a study or a file's path turned into its labels."""
    if not isinstance(known, Loop | os.PathLike):
        return known
    return Earlier(known if isinstance(known, Loop) else Path(known), warn_of_losses)


def warn_of_losses(remark: str, is_loss: bool) -> None:
    if is_loss:
        warn_caller(TiebreakWarning(remark))


def filled(labels: Any, name: str) -> dict[int, Any]:
    """A column's labels by position, without its empty cells."""
    known = Factors(labels, name)
    return {row: known.values[known.places[row]] for row in np.flatnonzero(known.where(bool)).tolist()}


def without_guesses(known: dict[int, Any], name: Any, table: Mapping[Any, Any]) -> tuple[dict[int, Any], str]:
    """An export may hold a model's guesses too, and those are not known. Also says how many it dropped."""
    if not may_hold_guesses(name, table):
        return known, ""
    guessed = Factors(table["source"], "source").where("model".__eq__)
    kept = {row: label for row, label in known.items() if not guessed[row]}
    return kept, guesses_left_out(len(known) - len(kept))


def may_hold_guesses(name: Any, headings: Container[Any]) -> bool:
    return name == "label" and "source" in headings and "confidence" in headings


def guesses_left_out(count: int) -> str:
    return f"Left out {counted(count, 'label')} whose source is 'model'." if count else ""
