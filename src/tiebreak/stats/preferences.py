"""Labels that say which of two outputs is better. See docs/proofs/models.md.

A labeller may favour one side. So a test has two rows for each item, one for each way round, and a sum over
them all cannot depend on which model's output came first. Row 2·item has the lower number on the left.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Indices, Integers, Mask, Rows, is_cant_tell
from tiebreak.stats.losses import UNANSWERED, Known, Limits, Losses
from tiebreak.stats.order import Order
from tiebreak.stats.shuffle import random_words, shuffle

WAYS = 2
LEFT, TIE, RIGHT = range(3)


def both_ways(items: NDArray[Any]) -> Rows:
    return (WAYS * items.astype(np.int64)[:, None] + np.arange(WAYS)).ravel()


def with_sides(order: Order, *, once: bool) -> Order:
    """Each item first comes in its turn, the way round that a coin says.

    Unless it is read only `once`, it comes again the other way round, so that all the rows are in a uniformly
    random order.
    """
    items, is_again = order.items, np.zeros(len(order.items), dtype=bool)
    if not once:
        slots = shuffle(f"{order.key}/again", WAYS * len(items)) // WAYS
        firsts = np.unique(slots, return_index=True)[1]
        items, is_again = items[firsts.argsort().argsort()[slots]], firsts[slots] != np.arange(len(slots))
    coins = random_words(f"{order.key}/sides", int(items.max(initial=0)) + 1) % np.uint64(2) == 1
    return replace(
        order,
        rows=WAYS * order.rows,
        items=(WAYS * items + (coins[items] ^ is_again)).astype(np.int32),
        doubted=both_ways(order.doubted),
        spare=WAYS * order.spare,
    )


class PairNumbers:
    """A number for each two distinct outputs of an item, each way round. They are worked out, not stored."""

    def __init__(self, outputs: NDArray[Any]) -> None:
        """Models by items: the outputs' numbers, which run item by item, and -1 for an empty one."""
        ends = np.maximum.accumulate(outputs.max(axis=0).astype(np.int64) + 1)
        self._sizes = np.diff(ends, prepend=0)
        self._first_outputs = ends - self._sizes
        self.starts = np.append(0, np.cumsum(self._sizes * (self._sizes - 1)))
        """Each item's first pair, and then the number of all."""

    def of(self, items: Any, left: Any, right: Any) -> Integers:
        left, right = left - self._first_outputs[items], right - self._first_outputs[items]
        return self.starts[items] + left * (self._sizes[items] - 1) + right - (right > left)

    def parts(self, pairs: Any) -> tuple[Any, Any, Any]:
        """Their items, left outputs and right outputs."""
        items = self.starts.searchsorted(pairs, "right") - 1
        left, right = np.divmod(pairs - self.starts[items], self._sizes[items] - 1)
        return items, self._first_outputs[items] + left, self._first_outputs[items] + right + (right >= left)


class PreferenceLosses(Losses):
    """A model has no loss of its own. Beside another, it has 1 if it lost, -1 if it won and 0 for a tie."""

    steps, variance = 1, 0.5

    def __init__(self, outputs: NDArray[Any], pairs: PairNumbers, guess: NDArray[Any] | None) -> None:
        """`guess` is from 0 (worst) to 1, by output."""
        guess = None if guess is None else np.append(guess, 0)
        super().__init__(outputs.repeat(WAYS, axis=1), int(pairs.starts[-1]), np.int8, guess)
        self.pairs = pairs
        self.free_items = both_ways(np.flatnonzero((outputs < 0).any(axis=0)))

    def mark_unanswered(self, items: Rows) -> None:
        super().mark_unanswered(both_ways(items))

    def known(self, units: Rows) -> Known:
        found = super().known(units)
        found.on_item[rows := both_ways(np.unique(found.items // WAYS))] = True
        return found._replace(items=rows)

    def limits(
        self, items: NDArray[Any], among: Mask | None = None, without: Rows | None = None, beside: int = 0
    ) -> Limits:
        answers = self.answers.take(items, axis=1)
        units = self._between(answers[beside], answers, items)
        answered = (self.answered if among is None else among)[units]
        if without is not None:
            answered &= ~np.isin(units, without)
        unknown = (answered & is_cant_tell(self._labels[units])) | (answers == UNANSWERED)
        unknown |= unknown[beside] & (answers != answers[beside])
        unknown[beside] = False
        sure, lost = answered & ~unknown, self._lost(answers[beside], answers, items, units)
        return Limits(np.where(sure, lost, -1), np.where(sure, lost, 1), answered, unknown)

    def where_labelled(
        self, items: NDArray[Any], answers: NDArray[Any], beside: int = 0
    ) -> tuple[Integers, Integers]:
        lost = self._lost(answers[beside], answers, items, self._between(answers[beside], answers, items))
        return lost, lost

    def have(self, labelled: Mask, model: int, others: Indices, items: NDArray[Any]) -> Mask:
        return labelled[self._against(model, others, items)]

    def needed(self, model: int, others: Indices, items: NDArray[Any]) -> Rows:
        return self.open_among(self._against(model, others, items))

    def units(self, models: Any, items: NDArray[Any]) -> NDArray[Any]:
        """Beside the first of these models."""
        answers = self.answers[models, items]
        return self._between(answers[0], answers, items)

    def items(self, units: Rows) -> Rows:
        items, left, right = self.pairs.parts(units)
        return WAYS * items + (left > right)

    def left_leads(self, units: Rows) -> Integers:
        """By their labels: 1 if the left output won, -1 if it lost, and otherwise 0."""
        labels = self._labels[units]
        return (labels == LEFT).astype(np.int64) - (labels == RIGHT)

    def guessed(self, items: Any) -> Floats:
        """Stretched on each item, since a narrow win counts as much as a clear one."""
        assert self.guess is not None
        scores = self.guess[np.maximum(self.answers[:, items], -1)].astype(float)
        return (scores.max(axis=0) - scores) / np.maximum(np.ptp(scores, axis=0), 1e-12)

    def _against(self, model: int, others: Indices, items: NDArray[Any]) -> Integers:
        return self._between(self.answers[model, items], self.answers[others[:, None], items], items)

    def _between(self, own: NDArray[Any], others: NDArray[Any], items: NDArray[Any]) -> Integers:
        on_left = _is_on_left(own, others, items)
        units = self.pairs.of(items // WAYS, np.where(on_left, own, others), np.where(on_left, others, own))
        return np.where((own != others) & (own >= 0) & (others >= 0), units, -1)

    def _lost(self, own: NDArray[Any], others: NDArray[Any], items: NDArray[Any], units: Rows) -> Integers:
        """An empty output loses to any other."""
        by_label = self.left_leads(units) * np.where(_is_on_left(own, others, items), 1, -1)
        return np.where(units >= 0, by_label, (own >= 0).astype(np.int64) - (others >= 0))


def _is_on_left(own: NDArray[Any], others: NDArray[Any], rows: NDArray[Any]) -> Mask:
    return (own < others) ^ (rows % WAYS == 1)
