"""A table's scores in rising order, of which only some are at hand."""

from typing import Any, NoReturn

import numpy as np

from tiebreak.arrays import Floats, Integers


class Quantiles:
    """Stands in for the sorted array. A *quantile* is a score whose rows, and those below, were counted.

    It hands out only those, so every cut is one, and the number of rows that a cut flags is exact. The lowest
    and the highest score are among them.
    """

    def __init__(self, scores: Floats, below: Integers, counts: Integers, next_lower: Floats) -> None:
        self._scores, self._ends, self._next_lower = scores, below + counts, next_lower
        self._below = np.append(below, self._ends[-1])

    def __len__(self) -> int:
        return int(self._ends[-1])

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        """NumPy's functions would otherwise spell it out row by row, and then miscount."""
        raise TypeError("Quantiles are no array. Use their own methods.")

    def __getitem__(self, places: Any) -> Any:
        """The lowest quantile that is at least the score in each of these places."""
        return self._scores[self._ends.searchsorted(places + len(self) * np.less(places, 0), "right")]

    def searchsorted(self, scores: Any, side: Any = "left") -> Any:
        """Exact for a quantile. Any other score seems to lie just under the next one, and to have no rows."""
        quantiles = self._scores.searchsorted(scores)
        own = np.minimum(quantiles, len(self._scores) - 1)
        with_own = (self._scores[own] == scores) & (side == "right")
        return np.where(with_own, self._ends[own], self._below[quantiles])[()]

    def under(self, place: int) -> float:
        """The score just below the quantile that has this many rows under it."""
        return float(self._next_lower[self._below.searchsorted(place)])

    @property
    def widest_gap(self) -> int:
        """The most rows between two neighbouring quantiles."""
        return int((self._below[1:] - self._ends).max())
