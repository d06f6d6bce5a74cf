"""What can be counted about models' answers before any label."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Integers
from tiebreak.stats.losses import Losses, in_pieces

_ROWS_PER_CHUNK = 1 << 16


class PairCounts(NamedTuple):
    """Of a whole table, or of one segment of it."""

    rows: int
    differing: Integers
    """For each two models, the rows on which their answers differ."""
    guessed: Floats
    """Each model's loss by the guess, or zeros."""

    def less(self, part: "PairCounts") -> "PairCounts":
        return PairCounts(self.rows - part.rows, self.differing - part.differing, self.guessed - part.guessed)

    def by_item(self, ways: int) -> "PairCounts":
        """Where each item is this many rows."""
        return PairCounts(self.rows // ways, self.differing // ways, self.guessed / ways)

    def of(self, models: Any) -> "PairCounts":
        return PairCounts(self.rows, self.differing[models][:, models], self.guessed[models])


def count_pairs(losses: Losses, items: NDArray[Any] | None = None) -> PairCounts:
    """On these items, or on all."""
    answers = losses.answers if items is None else losses.answers[:, items]
    guessed = np.zeros(len(answers))
    if losses.guess is not None:
        for piece in in_pieces(np.arange(answers.shape[1]) if items is None else items, len(answers)):
            guessed += losses.guessed(piece).sum(axis=1)
    return PairCounts(answers.shape[1], count_disagreements(answers), guessed)


def count_disagreements(predictions: NDArray[Any]) -> Integers:
    """For each two models, the number of rows on which their predictions differ."""
    models = len(predictions)
    counts = np.zeros((models, models), dtype=np.int64)
    for start in range(0, predictions.shape[1], _ROWS_PER_CHUNK):
        planes = _bit_planes(predictions[:, start : start + _ROWS_PER_CHUNK])
        for model in range(models - 1):
            differing = np.bitwise_or.reduce(planes[:, model + 1 :] ^ planes[:, model, None])
            counts[model, model + 1 :] += np.bitwise_count(differing).sum(axis=1, dtype=np.int64)
    return counts + counts.T


def _bit_planes(chunk: NDArray[Any]) -> NDArray[np.uint64]:
    """Each bit of the predictions, packed so that one operation compares 64 rows."""
    codes = np.zeros((len(chunk), -(-chunk.shape[1] // 64) * 64), dtype=f"u{chunk.itemsize}")
    codes[:, : chunk.shape[1]] = (chunk if chunk.dtype.kind == "f" else chunk - chunk.min()).view(codes.dtype)
    bits = range(max(int(codes.max()).bit_length(), 1))
    return np.stack([np.packbits(codes & (1 << bit) != 0, axis=1).view(np.uint64) for bit in bits])
