"""Models as candidates: every one may win, and every other one challenges it."""

from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import CANT_TELL, Floats, Indices, Integers, Mask, Rows
from tiebreak.stats.candidates import Candidates, Pairs
from tiebreak.stats.cant_tell import against_one
from tiebreak.stats.order import Head, ShuffledRows

_ROWS_PER_CHUNK = 1 << 16
_VOTES_KEPT = 50_000
# The prior: this share of it is even, and the rest falls off at this rate with a model's dissent.
_EVEN_SHARE = 0.25
_TILT = 3.0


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


def consensus_prior(disagreements: Integers, *, even: bool) -> Floats:
    """Weights that favour the models that agree with the others. They use no label."""
    prior = equal = np.full(len(disagreements), 1 / len(disagreements))
    if even or len(prior) < 3:
        return equal
    # In the second round, agreeing with a favoured model counts for more.
    for _ in range(2):
        dissent = disagreements @ prior / (1 - prior)
        dissent -= dissent.min()
        # Less than this is rounding, or too little to go by.
        if (typical := np.median(dissent)) < 0.01:
            break
        tilted = np.exp(-_TILT * dissent / typical)
        prior = _EVEN_SHARE * equal + (1 - _EVEN_SHARE) * tilted / tilted.sum()
    return prior


class Models(Candidates):
    """Predictions are class codes, models by rows. A mistake costs 1."""

    unit = Fraction(1)
    scale = 1
    variance = 1.0
    _rounding = 0

    def __init__(self, pool: ShuffledRows, predictions: NDArray[Any], disagreements: Integers) -> None:
        self.pool = pool
        self._predictions = predictions
        # Twins on a pool may still differ on the population that it came from.
        is_repeat = np.tril(disagreements == 0, -1).any(axis=1) & (not pool.population)
        self._models = np.flatnonzero(~is_repeat)
        self._head = Head(pool, self._predicted)
        disagreements = disagreements[np.ix_(self._models, self._models)]
        self._disagreements = disagreements
        self._sizes = disagreements - count_disagreements(self._predicted(np.flatnonzero(pool.outside)))
        self.prior = consensus_prior(disagreements, even=pool.population)
        self._votes = lru_cache(_VOTES_KEPT)(self._count_votes)
        self.losses = np.zeros(len(self._models), dtype=np.int64)
        """Each candidate's loss on the labelled rows."""
        self._known_losses = self.losses.copy()
        self._labelled_rows: list[int] = []
        self._labelled_disagreements: dict[int, tuple[int, Integers]] = {}

    def _predicted(self, rows: Any) -> NDArray[Any]:
        return self._predictions.take(rows, axis=1)[self._models]

    def _loss(self, predicted: NDArray[Any], labels: NDArray[Any]) -> Integers:
        return ((predicted != labels) & (labels != CANT_TELL)).astype(np.int64)

    def record(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.pool.labelled[rows], self.pool.labels[rows] = True, labels
        for start in range(0, len(rows), 4096):
            piece = slice(start, start + 4096)
            losses = self._loss(self._predicted(rows[piece]), labels[piece])
            self.losses += losses.sum(axis=1)
            self._known_losses += losses[:, self.pool.outside[rows[piece]]].sum(axis=1)
        self._labelled_rows += rows.tolist()

    def choice(self, candidate: int) -> int:
        return int(self._models[candidate])

    def candidate(self, choice: int) -> int | None:
        return next(iter(np.flatnonzero(self._models == choice).tolist()), None)

    def pairs(self, candidate: int) -> Pairs:
        count = len(self._models)
        # A challenger needs no share of δ against itself, so the others divide it.
        weights = self.prior[candidate] / np.maximum(1 - self.prior, self.prior[candidate])
        weights[candidate] = 0
        dissent = self._sizes.sum(axis=1)
        known_rows = self._disagreements[candidate] - self._sizes[candidate]
        return Pairs(
            sizes=self._sizes[candidate],
            highest=np.full(count, self.scale),
            weights=weights,
            known_totals=self._known_losses[candidate] - self._known_losses + self._rounding * known_rows,
            guess_totals=(dissent[candidate] - dissent) * self._vote_weight(),
            depths=self.pool.depths(self._models[candidate], self._models),
        )

    def worst_totals(self, candidate: int, pairs: Indices) -> Integers:
        counted, labelled = self._labelled_disagreements.get(candidate, (0, self.losses * 0))
        if counted < len(self._labelled_rows):
            labelled = labelled + self._count_differing(candidate, np.array(self._labelled_rows[counted:]))
            self._labelled_disagreements[candidate] = len(self._labelled_rows), labelled
        unlabelled = self._disagreements[candidate] - labelled
        return (self.losses[candidate] - self.losses + self._rounding * labelled + self.scale * unlabelled)[
            pairs
        ]

    def harsh(self, candidate: int) -> Candidates:
        return against_one(self, candidate, partial(self._count_differing, candidate))

    def _count_differing(self, candidate: int, rows: Rows) -> Integers:
        predicted = self._predicted(rows)
        return (predicted != predicted[candidate]).sum(axis=1)

    def region(self, candidate: int, pairs: Indices, start: int, stop: int) -> Indices:
        head = self._head.upto(stop)[:, start:stop]
        return start + (head[pairs] != head[candidate]).any(axis=0).nonzero()[0]

    def disagreement(self, candidate: int, pairs: Indices, positions: Indices) -> Mask:
        head = self._head.upto(0)
        return head[pairs[:, None], positions] != head[candidate, positions]

    def differences(
        self, candidate: int, pairs: Indices, positions: Indices
    ) -> tuple[Integers, Floats | None]:
        predicted = self._head.upto(0)[:, positions]
        labels = self.pool.labels[self.pool.order[positions]]
        differences = self._loss(predicted[candidate], labels) - self._loss(predicted[pairs], labels)
        if not self._vote_weight():
            return differences + self._rounding, None
        # The guess is the other models' vote: those that side with the challenger, less the candidate's.
        votes = np.array([self._votes(position) for position in positions.tolist()]).T
        return differences, (votes[pairs] - votes[candidate]) * self._vote_weight()

    def _count_votes(self, position: int) -> NDArray[np.int16]:
        """For each model, how many predict as it does at this position."""
        predicted = self._head.upto(0)[:, position]
        ordered = np.sort(predicted)
        return (ordered.searchsorted(predicted, "right") - ordered.searchsorted(predicted)).astype(np.int16)

    def _vote_weight(self) -> float:
        others = len(self._models) - 2
        return 1 / others if others > 0 and not self.pool.population else 0.0
