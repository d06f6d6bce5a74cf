"""The rows of a study in the random order in which its tests read them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Rows
from tiebreak.evidence.shuffle import shuffle


class ShuffledRows:
    """The rows in shuffle order, and their labels. A row's place in `order` is its *position*."""

    def __init__(self, rows: int, key: str, known: Rows, *, population: bool, label_type: type = np.int32):
        self.rows = rows
        self.population = population
        self.labelled = np.zeros(rows, dtype=bool)
        self.labels: NDArray[Any] = np.zeros(rows, dtype=label_type)
        self.order = shuffle(key, rows)
        # Known rows are no sample of a pool, but leaving them out would bias a population's sample.
        self.outside = np.zeros(rows, dtype=bool)
        """The rows of the pool that count towards its losses but are not in the shuffle."""
        if len(known) and not population:
            self.outside[known] = True
            self.order = self.order[~self.outside[self.order]]

    def set_aside(self, count: int) -> NDArray[np.int32]:
        """Take the last rows out of the shuffle, so that they can be used for tuning."""
        self.order, aside = np.split(self.order, [len(self.order) - count])
        return aside


class Head:
    """Some value of each row by position, worked out only as far into the shuffle as it is needed."""

    def __init__(self, pool: ShuffledRows, of_rows: Callable[[NDArray[np.int32]], NDArray[Any]]) -> None:
        self._pool, self._of_rows = pool, of_rows
        self._values = of_rows(pool.order[:0])

    def upto(self, stop: int) -> NDArray[Any]:
        """The values, with positions along the last axis, to at least `stop`."""
        have = self._values.shape[-1]
        if have < min(stop, len(self._pool.order)):
            more = self._of_rows(self._pool.order[have : max(stop, 2 * have, 1024)])
            self._values = np.concatenate((self._values, more), axis=-1)
        return self._values
