"""The rows of a study in the random order in which its tests read them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Indices, Integers, Rows
from tiebreak.stats.shuffle import random_words, shuffle

WHOLE = 1 << 60
"""The depth of a stratum that has all of its rows at hand. `sample.py` has the others."""


class ShuffledRows:
    """The rows in shuffle order, and their labels. A row's place in `order` is its *position*."""

    def __init__(self, rows: int, key: str, known: Rows, *, population: bool, label_type: type = np.int32):
        self._arrange(rows, shuffle(key, rows), known, population, label_type)

    def _arrange(
        self, rows: int, order: NDArray[Any], known: Rows, population: bool, label_type: type
    ) -> None:
        self.rows, self.order, self.population = rows, order, population
        self.labelled = np.zeros(len(order), dtype=bool)
        self.labels: NDArray[Any] = np.zeros(len(order), dtype=label_type)
        # Known rows are no sample of a pool, but leaving them out would bias a population's sample.
        self.outside = np.zeros(len(order), dtype=bool)
        """The rows of the pool that count towards its losses but are not in the shuffle."""
        if len(known) and not population:
            self.outside[known] = True
            self.order = self.order[~self.outside[self.order]]

    def set_aside(self, count: int) -> NDArray[np.int32]:
        """Take the last rows out of the shuffle, so that they can be used for tuning."""
        self.order, aside = np.split(self.order, [len(self.order) - count])
        return aside

    def depths(self, first: Any, second: Any) -> Integers:
        """How far every row is at hand, among those where two models differ or those between two ranks."""
        return np.full(np.shape(second), WHOLE)

    def ends(self, depths: Integers) -> Indices:
        """The positions at which readers with these depths must stop."""
        return np.full(len(depths), len(self.order))

    def run_out(self, depths: Integers) -> None:
        """Readers with these depths have got to their ends."""

    def times(self, key: str) -> Floats:
        """Independent exponential times by position, so in rising order."""
        count = len(self.order)
        return np.cumsum(
            -np.log((random_words(f"{key}/times", count) + 1.0) / 2.0**64) / (count - np.arange(count))
        )


def time_at(places: Integers) -> Floats:
    """An exponential time for a place that is uniform below WHOLE."""
    with np.errstate(divide="ignore"):
        return -np.log1p(-places / WHOLE)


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
