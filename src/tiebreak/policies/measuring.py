"""The learner behind an estimate: it asks for the items in shuffle order until the interval is narrow."""

from collections.abc import Callable, Collection
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Notes, Rows
from tiebreak.learner import Verdict
from tiebreak.phrases import rounded
from tiebreak.policies.next_rows import busy_stretch
from tiebreak.stats.accuracy import Accuracy
from tiebreak.stats.losses import Losses
from tiebreak.stats.source_accuracy import DrawnAccuracy, SteppedAccuracy

_LOOK_AHEAD = 500

Evidence = Accuracy | DrawnAccuracy | SteppedAccuracy


class Measuring:
    """`begin` makes the evidence, once `losses` has the first labels, which include the known ones."""

    def __init__(self, losses: Losses, begin: Callable[[], Evidence], within: float) -> None:
        self._losses, self._begin, self._within = losses, begin, within
        self._accuracy: Evidence | None = None
        self._limits = Fraction(0), Fraction(1)
        self.notes: Notes = {}

    @property
    def accuracy(self) -> Evidence:
        assert self._accuracy is not None
        return self._accuracy

    @property
    def certified(self) -> bool:
        return self._limits[1] - self._limits[0] <= 2 * Fraction(str(self._within))

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        if self._accuracy is None:
            self._losses.record(rows, labels)
            self._accuracy = self._begin()
        else:
            self._accuracy.record(rows, labels)
        self._limits = self._accuracy.limits()

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        items = self.accuracy.unread[
            : 0 if self.certified or self._too_many_skips() or self._too_few_rows() else None
        ]
        pieces = (items[start : start + 64] for start in range(0, len(items), 64))
        units = (unit for piece in pieces for unit in self._open(piece) if unit not in exclude)
        return np.array(list(islice(units, count)), dtype=np.int64)

    def verdict(self) -> Verdict:
        (low, high), interval, unread = self._limits, self.accuracy.interval, self.accuracy.unread
        stuck = self._too_many_skips() or (
            not len(unread) and (isinstance(self.accuracy, Accuracy) or interval.doubt > self._within)
        )
        left = interval.planned(self._within)[0] - interval.read
        return Verdict(
            (low, high, round(left) if left > 0 else None, self.accuracy),
            min(rounded(float(high - low) / 2, 4), self._within if self.certified else 1),
            self.certified,
            waiting_on=() if self.certified else self._holding_up(unread[:_LOOK_AHEAD]),
            ending="conditional" if stuck and not self.certified else None,
        )

    def _open(self, items: NDArray[Any]) -> list[int]:
        return self._losses.open_among(self._losses.units(slice(None), items)).tolist()

    def _holding_up(self, items: NDArray[Any]) -> tuple[int, ...]:
        return tuple(self._open(items[: busy_stretch(self._losses.labelled(items))]))

    def _too_few_rows(self) -> bool:
        """Whether it is clear that the table is too small for the source's mean."""
        accuracy = self.accuracy
        return (
            not isinstance(accuracy, Accuracy)
            and accuracy.rows_needed(self._within, hopeful=True) > accuracy.rows
        )

    def _too_many_skips(self) -> bool:
        """Whether "can't tell" answers take up so much of the width that more labels would be wasted."""
        interval = self.accuracy.interval
        return interval.doubt > 1.5 * self._within and interval.read > interval.planned(2 * self._within)[0]
