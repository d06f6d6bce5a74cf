"""From items to predictions: what an estimator is fed, and how its output is read."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from tiebreak.arrays import CANT_TELL, Rows
from tiebreak.errors import TiebreakError
from tiebreak.labels import Classes, plain
from tiebreak.training.features.items import Items

FOLDS = 3
_CHUNK = 100_000
_MOST_SCORES = 20_000_000
# Turns a gap in decision values into log odds of about the size that probabilities have.
_SHARPNESS = 2.5
_ENOUGH_TO_CROSS_VALIDATE = 5
_ENOUGH_ROWS = 200


@dataclass(frozen=True)
class Classifier:
    """A fitted estimator. It is None where only one class has been seen."""

    estimator: Any
    codes: NDArray[np.int32]

    def probabilities(self, inputs: Any) -> NDArray[Any]:
        """A column for each of `codes`."""
        scores, are_probabilities = self._scores(inputs)
        return scores if are_probabilities else softmax(_SHARPNESS * scores, axis=1)

    def guess(self, inputs: Any) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """Each row's likeliest class, and its lead over the next, from 0 to 1."""
        rows = _length(inputs)
        if self.estimator is None:
            return np.full(rows, self.codes[0]), np.ones(rows, dtype=np.float32)
        best, margins = np.empty(rows, dtype=np.int32), np.empty(rows, dtype=np.float32)
        for part in (parts := pieces(rows, len(self.codes))):
            scores, are_probabilities = self._scores(inputs if len(parts) == 1 else take(inputs, part))
            best[part] = self.codes[scores.argmax(axis=1)]
            top = scores if len(self.codes) == 2 else np.partition(scores, -2, axis=1)[:, -2:]
            lead = np.abs(top[:, 1] - top[:, 0])
            margins[part] = lead if are_probabilities else np.tanh(_SHARPNESS / 2 * lead)
        return best, np.nan_to_num(margins).clip(0, 1)

    def _scores(self, inputs: Any) -> tuple[NDArray[Any], bool]:
        if self.estimator is None:
            return np.ones((_length(inputs), 1)), True
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(_unwrapped(inputs))), True
        values = np.asarray(self.estimator.decision_function(_unwrapped(inputs)))
        if values.ndim > 1 and values.shape[1] != len(self.codes):
            raise TiebreakError(
                f"The estimator's decision_function gives {values.shape[1]:,} scores for {len(self.codes):,} "
                "classes. Give one that scores each class, or that has predict_proba."
            )
        return (np.column_stack((-values, values)) if values.ndim == 1 else values), False


def fit(estimator: Any, inputs: Any, codes: NDArray[np.int32], names: Classes | None = None) -> Classifier:
    """Fit a copy of `estimator`: on the labels in `names` if it can, or else on classes numbered from 0.

    If no way works, what it raised first is raised.
    """
    classes, numbered, counts = np.unique(codes, return_inverse=True, return_counts=True)
    if len(classes) == 1:
        return Classifier(None, classes)

    def attempt(rows: NDArray[Any], by_name: Classes | None) -> Classifier:
        fitted = clone(estimator, safe=False)
        targets = numbered if by_name is None else np.array(by_name.names)[codes]
        with warnings.catch_warnings():
            # An unfinished fit is still a fair guess, and the first rounds have nearly a class per row.
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes|The least populated class")
            fitted.fit(_unwrapped(take(inputs, rows)), targets[rows])
        found = Classifier(fitted, classes if by_name is None else _codes_of(fitted, targets, by_name))
        found.probabilities(take(inputs, rows[:1]))  # nearest neighbours find too few rows only here
        return found

    # Folds, neighbours and components need more rows than the first rounds, or a new class, can give.
    row_sets = [np.arange(len(codes))]
    repeats = np.maximum(_ENOUGH_TO_CROSS_VALIDATE / counts[numbered], _ENOUGH_ROWS / len(codes))
    if repeats.max() > 1:
        row_sets.append(np.repeat(row_sets[0], np.ceil(repeats).astype(int)))
    failures = []
    for by_name in [names, None] if _can_be_targets(names, codes) else [None]:
        for rows in row_sets:
            try:
                return attempt(rows, by_name)
            except TiebreakError:
                raise
            except ValueError as failure:
                failures.append(failure)
    raise failures[0]


def _can_be_targets(names: Classes | None, codes: NDArray[np.int32]) -> bool:
    return names is not None and CANT_TELL not in codes and len({type(name) for name in names.names}) == 1


def _codes_of(fitted: Any, targets: NDArray[Any], names: Classes) -> NDArray[np.int32]:
    """The class of each of its columns. A model that came fitted may know classes that no label has yet."""
    found = getattr(fitted, "classes_", np.unique(targets))
    if None in (codes := [names.code(name) for name in found]):
        raise TiebreakError(f"The estimator predicts {list(map(plain, found))}. Give them all in classes.")
    return np.array(codes, dtype=np.int32)


def folds(codes: NDArray[Any]) -> list[tuple[Rows, Rows]]:
    """Places to fit on and places to hold out, with each class spread evenly."""
    own = np.empty(len(codes), dtype=int)
    own[np.argsort(codes, kind="stable")] = np.arange(len(codes)) % FOLDS
    return [(np.flatnonzero(own != fold), np.flatnonzero(own == fold)) for fold in range(FOLDS)]


def pieces(rows: int, scores_each: int) -> list[slice]:
    """Stretches of rows whose scores fit in memory."""
    step = min(_CHUNK, _MOST_SCORES // scores_each)
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def take(inputs: Any, rows: Any) -> Any:
    if isinstance(inputs, Items):
        return inputs.take(np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows)
    return inputs[rows]


def _length(inputs: Any) -> int:
    return inputs.shape[0] if sparse.issparse(inputs) else len(inputs)


def _unwrapped(inputs: Any) -> Any:
    return inputs.raw() if isinstance(inputs, Items) else inputs
