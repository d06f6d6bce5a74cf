"""A gate's check that the candidate has not lost a class, which a rare one could be with little extra error.

It is always about the table's own rows. docs/proofs/gate.md has the argument.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import CANT_TELL, UNLABELLED, Rows
from tiebreak.stats.mean_test import Block, MeanTest
from tiebreak.stats.order import Order
from tiebreak.stats.ranked import Risking
from tiebreak.stats.reader import Queues

Decision = Literal["pass", "fail", "undecided"]

# A drop is clear if two equal models would show one as large, in any class, with at most this chance.
_CHANCE = 0.05
# A class that the candidate never predicts is checked from this many of the baseline's predictions.
_FEWEST_TO_LOSE = 3
_LEAST_WEIGHT = 0.05
_STAKES = Risking(np.array([0.1, 0.3, 0.75]), np.array([0.25, 0.45, 0.3]))
_MISS, _HIT, _UNSURE = 0, 1, 2


class Predicted(NamedTuple):
    """On how many rows each model predicts a class, and on how many both do."""

    code: int
    baseline: int
    candidate: int
    both: int

    @property
    def drop(self) -> float:
        return 1 - self.candidate / self.baseline

    def is_clear(self, classes: int) -> bool:
        """By a sign test on the rows where only one of the two predicts it."""
        from scipy.special import bdtr

        lost, gained = self.baseline - self.both, self.candidate - self.both
        never = not self.candidate and self.baseline >= _FEWEST_TO_LOSE
        return never or bool(bdtr(gained, gained + lost, 0.5) <= _CHANCE / classes)


def class_counts(answers: NDArray[Any], classes: int) -> list[list[int]]:
    return [np.bincount(own[own >= 0], minlength=classes).tolist() for own in answers]


def class_options(counts: Sequence[Sequence[int]], margin: float) -> dict[str, Any]:
    """From each model's count of each class. Those of the classes that drop by over the margin are kept."""
    pairs, kept = enumerate(zip(*counts, strict=True)), 1 - Fraction(str(margin))
    fewer = [[code, old, new] for code, (old, new) in pairs if new < kept * old and old >= _FEWEST_TO_LOSE]
    return {"class_margin": margin, "first_classes": len(counts[0]), "fewer_predictions": fewer}


class ClassCheck:
    """The candidate finds at least 1 - `margin` times as many of the class's true rows as the baseline.

    A row is of one of three kinds: only the baseline predicts the class, only the candidate does, or both do.
    """

    def __init__(
        self,
        predicted: Predicted,
        answers: NDArray[Any],
        order: Order,
        first: tuple[Rows, NDArray[Any], Rows],
        *,
        margin: float,
        risks: tuple[float, float],
    ) -> None:
        """`first` has the labels so far, and the known rows. `risks` are for a pass and for a fail."""
        self.predicted, (rows, labels, known) = predicted, first
        self._kinds = ((answers[0] == predicted.code) + 2 * (answers[1] == predicted.code) - 1).astype(
            np.int8
        )
        self._sizes = np.array([predicted.baseline, predicted.candidate, 2 * predicted.both]) - predicted.both
        self._margin, self._outcomes = Fraction(str(margin)), np.full(answers.shape[1], UNLABELLED, np.int8)
        self._tally = np.zeros((3, 3), dtype=np.int64)
        """By kind and outcome."""
        is_known = np.isin(rows, known)
        self._count(rows[is_known], labels[is_known])

        # A row that both predict is nearly always a hit, so its value is shifted to 0 and it is seldom read.
        kept, self._weights = 1 - margin, np.array([1, 1, max(margin, _LEAST_WEIGHT)])
        passing = [[0, kept, kept], [0, -1, 0], [margin, 0, margin]]
        self._values = np.array([passing, [[0, -kept, 0], [0, 1, 1], [-margin, 0, 0]]])
        limits = margin * predicted.both * np.array([1, -1]) - (self._values * self._tally).sum(axis=(1, 2))
        unread = (self._sizes - self._tally.sum(axis=1)) @ self._weights
        self._test = MeanTest(_STAKES, limits[None], risks=np.array(risks), sizes=np.full(2, unread))
        order = replace(order, items=order.items[self._kinds[order.items] >= 0]).without(known)
        self._order = order.by_time(self._weights[self._kinds[order.items]], 1)
        self._queue, self._read = Queues(self._order.items, lambda items: self._outcomes[items] >= 0), 0
        self.record(rows[~is_known], labels[~is_known])

    @property
    def unread(self) -> NDArray[Any]:
        return self._order.items[self._read :]

    @property
    def wealth(self) -> float:
        """For a pass, as a share of its goal."""
        return float(self._test.now[0, 0])

    @property
    def labelled(self) -> int:
        return int(self._tally.sum())

    def record(self, rows: Rows, labels: NDArray[Any]) -> None:
        self._count(rows, labels)
        if len(items := self._queue.read()):
            kinds, self._read = self._kinds[items], self._read + len(items)
            weights = np.tile(self._weights[kinds], (2, 1))
            self._test.bet(slice(None), Block(weights, self._values[:, kinds, self._outcomes[items]]))
        least, most = self._tally[:, _HIT].tolist(), (self._sizes - self._tally[:, _MISS]).tolist()
        passes, fails = (self._test.peaks[0] >= 1).tolist()
        fails |= self._excess(least[0], most[1], most[2]) > 0
        passes |= self._excess(most[0], least[1], least[2]) <= 0
        self.decision: Decision = "fail" if fails else "pass" if passes else "undecided"
        if self.decision == "undecided" and not len(self.unread):
            self._order.run_out(self._order.depths(0, 0))

    def _excess(self, old: int, new: int, both: int) -> Fraction:
        """Given the true rows of each kind. It is over 0 if the class is lost."""
        return (1 - self._margin) * (old + both) - (new + both)

    def _count(self, rows: Rows, labels: NDArray[Any]) -> None:
        own = self._kinds[rows] >= 0
        outcomes = np.where(labels == CANT_TELL, _UNSURE, labels == self.predicted.code)[own]
        self._outcomes[rows[own]] = outcomes
        np.add.at(self._tally, (self._kinds[rows[own]], outcomes), 1)
