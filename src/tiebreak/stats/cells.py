"""Fair estimates, one from each row, of how the rows divide into cells. See docs/proofs/gate.md.

For each class, a row's *part* says who predicts that class, and its *outcome* whether the label is it.
A *cell* is a part and an outcome. Arrays of cells end with the axes class, part and outcome.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import CANT_TELL, UNLABELLED, Floats, Indices, Mask, Rows
from tiebreak.stats.order import Order
from tiebreak.stats.reader import Queues

FALSE, TRUE, UNSURE = range(3)

_FEWEST_ROWS, _GROWTH, _MOST_ROWS = 8, 0.04, 512
_ROWS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class Parts:
    voters: NDArray[Any]
    """By voter and row: the models' predictions, and then any guess. Voter v sets bit v of a part."""
    classes: Indices
    chances: Floats
    """By part: a guess at the chance that the label is the class."""
    weights: Floats
    """By part, up to 1: how often a row is labelled. A row has the largest of its parts' weights."""

    def of(self, rows: Any) -> NDArray[Any]:
        """Rows by classes."""
        return sum((own[rows, None] == self.classes) << bit for bit, own in enumerate(self.voters))  # type: ignore[return-value]

    @cached_property
    def row_weights(self) -> Floats:
        return np.concatenate([self.weights[parts].max(axis=1) for parts in self._in_pieces()])

    @cached_property
    def sizes(self) -> Floats:
        """The table's rows, by class and part."""
        shifts, shape = len(self.weights) * np.arange(len(self.classes)), (len(self.classes), -1)
        cells = len(shifts) * len(self.weights)
        counts = [np.bincount((parts + shifts).ravel(), minlength=cells) for parts in self._in_pieces()]
        return np.sum(counts, axis=0, dtype=float).reshape(shape)

    @property
    def guessed(self) -> Floats:
        """By part and outcome."""
        return np.column_stack((1 - self.chances, self.chances, 0 * self.chances))

    def cells(self, rows: Rows, labels: NDArray[Any]) -> tuple[Floats, Floats]:
        """For each row: 1 in the cell that it has for each class; and the same by the guessed chances."""
        in_part = np.eye(len(self.weights))[self.of(rows)][..., None]
        outcomes = np.where(labels[:, None] == CANT_TELL, UNSURE, labels[:, None] == self.classes)
        return in_part * np.eye(3)[outcomes][:, :, None], in_part * self.guessed

    def tally(self, rows: Rows, labels: NDArray[Any]) -> Floats:
        found = np.zeros((*self.sizes.shape, 3))
        for start in range(0, len(rows), _MOST_ROWS):
            found += self.cells(rows[start : start + _MOST_ROWS], labels[start : start + _MOST_ROWS])[0].sum(
                0
            )
        return found

    def _in_pieces(self) -> Iterator[NDArray[Any]]:
        for start in range(0, self.voters.shape[1], _ROWS_AT_ONCE):
            yield self.of(slice(start, start + _ROWS_AT_ONCE))


class Round(NamedTuple):
    """Some rows in turn. Given those before it, a row's `base + change` averages each cell's true share."""

    base: Floats
    """Rows by cells. It is known before the row is."""
    change: Floats
    spread: Floats
    """By row, and known before it."""
    reach: Floats
    """By class, part, case and true outcome: a class's change over the spread mixes one part's cases."""
    moved: int
    """The most classes that one row can change, but for the rows that are false and that nobody predicts."""


class CellReading:
    """Reads the table's rows by weight, or as independent draws of which only some need a label.

    It reads whole rounds, whose ends do not depend on the labels. So batches cannot change a digit.
    """

    def __init__(
        self, parts: Parts, labels: NDArray[Any], items: NDArray[Any], picked: Mask | None, known: Rows
    ) -> None:
        """`labels` is by row, and is filled in by the caller. `picked` is by position, for draws only."""
        self.parts, self._labels, self._items, self.of_draws = parts, labels, items, picked is not None
        self._picked = np.ones(len(items), dtype=bool) if picked is None else picked
        self._wanted = items[self._picked]
        self._places = np.append(np.flatnonzero(self._picked), len(items))
        self._queue = Queues(self._wanted, lambda rows: labels[rows] != UNLABELLED)
        self._unread_weight = parts.row_weights[items][::-1].cumsum()[::-1]
        self.tally = parts.tally(known, labels[known])
        """For the table: the cells of the known rows and of those that are read."""
        self.length, self.read, self._labelled = len(items), 0, 0

    @classmethod
    def of_table(cls, parts: Parts, labels: NDArray[Any], order: Order, known: Rows) -> "CellReading":
        with np.errstate(divide="ignore"):  # a row of weight 0 never comes
            weighted = order.by_time(parts.row_weights[order.items], 1)
        return cls(parts, labels, weighted.without(known).items, None, known)

    @classmethod
    def of_source(cls, parts: Parts, labels: NDArray[Any], order: Order, without: Rows) -> "CellReading":
        """One uniform number gives a row both its coin and its turn, so it picks much as `of_table` does."""
        kept = (parts.row_weights[order.items] > 0) & ~np.isin(order.items, without)
        items, uniform = order.items[kept], -np.expm1(-order.times())[kept]
        weights = parts.row_weights[items]
        picked = uniform < weights
        turns = np.where(picked, uniform / weights, (uniform - weights) / np.maximum(1 - weights, 1e-12))
        in_turn = turns.argsort(kind="stable")
        return cls(parts, labels, items[in_turn], picked[in_turn], without[:0])

    @property
    def unread(self) -> NDArray[Any]:
        """The rows whose labels it wants, in turn, from the first that has none."""
        return self._wanted[self._labelled :]

    def rounds(self) -> Iterator[Round]:
        """Those that the labels newly allow. `tally` and `read` leave out the round in hand."""
        self._labelled += len(self._queue.read()) if len(self._wanted) else 0
        while self.read < self.length:
            size = min(max(_FEWEST_ROWS, int(_GROWTH * self.read)), _MOST_ROWS)
            if (stop := min(self.read + size, self.length)) > self._places[self._labelled]:
                return
            turns = slice(self.read, stop)
            rows = self._items[turns]
            cells, guessed = self.parts.cells(rows, self._labels[rows])
            yield self._round(turns, cells - guessed, guessed)
            self.read, self.tally = stop, self.tally + cells.sum(axis=0) * (not self.of_draws)

    def _round(self, turns: slice, surprises: Floats, guessed: Floats) -> Round:
        parts, moved = self.parts, len(self.parts.voters) + 1
        scaled = (
            surprises * (self._picked[turns] / parts.row_weights[self._items[turns]])[:, None, None, None]
        )
        chances, most = parts.guessed[:, None, :2], 1 / np.where(parts.weights > 0, parts.weights, np.inf)
        # The cases are a false label and a true one, each at the least weight, and no label.
        cases = np.concatenate(((np.eye(2) - chances) * most[:, None, None], 0 * chances), axis=1)
        if self.of_draws:
            reach = np.broadcast_to(cases + chances, (len(parts.classes), *cases.shape))
            return Round(0 * guessed, guessed + scaled, np.ones(len(guessed)), reach, moved)
        unread, rows = parts.sizes - self.tally.sum(axis=-1), parts.voters.shape[1]
        base = self.tally + unread[..., None] * parts.guessed + surprises.cumsum(axis=0) - surprises
        spread = self._unread_weight[turns] / rows
        reach = cases * (unread > 0)[..., None, None]
        return Round(base / rows, scaled * spread[:, None, None, None], spread, reach, moved)
