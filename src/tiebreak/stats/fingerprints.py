"""Hashes of what a test depends on, to join its shuffle's key. They are the same on every machine."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats
from tiebreak.columns import looked_up

_ROWS_PER_BLOCK = 1 << 20
_ROWS_TO_RANK_CLASSES = 10_000


def fingerprint(*parts: Any) -> str:
    """A hash of arrays and JSON values."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype.kind}{part.itemsize}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part, part.dtype.newbyteorder("<")).data)
        else:
            digest.update(json.dumps(part, sort_keys=True).encode())
    return digest.hexdigest()


def scores_fingerprint(scores: Floats, ordered: Floats) -> str:
    """Rounded to 32 bits if that merges no two scores, so that 0.1 is the same from CSV and from Parquet."""
    with np.errstate(over="ignore"):
        rounded = ordered.astype(np.float32)
        merges = np.count_nonzero(rounded[1:] != rounded[:-1]) < np.count_nonzero(ordered[1:] != ordered[:-1])
        del rounded
        blocks = (scores[start : start + _ROWS_PER_BLOCK] for start in range(0, len(scores), _ROWS_PER_BLOCK))
        # Adding zero turns -0.0 into 0.0.
        return fingerprint(
            [fingerprint(block.astype(float if merges else np.float32) + 0) for block in blocks]
        )


def predictions_fingerprint(predictions: NDArray[Any]) -> str:
    """Of models by rows. It ignores the models' order, repeated models, and the classes' names."""
    models: Iterable[NDArray[Any]] = (
        predictions if predictions.dtype.kind == "f" else _renumbered(predictions)
    )
    return fingerprint(sorted(set(map(fingerprint, models))))


def _renumbered(predictions: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Each model's codes, with classes in order of the first row that has them, then of how many do."""
    head = np.sort(predictions[:, :_ROWS_TO_RANK_CLASSES].T, axis=1)
    rows, places = np.nonzero((head >= 0) & (np.diff(head, axis=1, prepend=-1) != 0))
    codes, firsts, counts = np.unique(head[rows, places], return_index=True, return_counts=True)
    first, count = np.full((2, int(predictions.max(initial=0)) + 1), len(head))
    first[codes], count[codes] = rows[firsts], counts
    # Negative codes, which stand for no answer, stay as they are.
    numbers = np.append(np.lexsort((count, first)).argsort(), [-2, -1]).astype(predictions.dtype)
    for model in predictions:
        codes = looked_up(numbers, model)
        yield codes.astype(np.min_scalar_type(-max(int(codes.max()), 0) - 1), copy=False)
