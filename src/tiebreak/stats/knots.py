"""A table's scores in rising order, of which only some are at hand."""

from typing import Any, NoReturn

import numpy as np

from tiebreak.arrays import Floats, Integers


class Knots:
    """Stands in for the sorted array. A *knot* is a score for which the rows below and at it were counted.

    It hands out only knots, so every cut is one, and the number of rows that a cut flags is exact. The lowest
    and the highest score are knots.
    """

    def __init__(self, scores: Floats, below: Integers, counts: Integers) -> None:
        self._scores, self._ends = scores, below + counts
        self._below = np.append(below, self._ends[-1])

    def __len__(self) -> int:
        return int(self._ends[-1])

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        """NumPy's functions would otherwise spell it out row by row, and then miscount."""
        raise TypeError("Knots are no array. Use their own methods.")

    def __getitem__(self, places: Any) -> Any:
        """The lowest knot that is at least the score in each of these places."""
        return self._scores[self._ends.searchsorted(places + len(self) * np.less(places, 0), "right")]

    def searchsorted(self, scores: Any, side: Any = "left") -> Any:
        """Exact for a knot. Any other score seems to lie just under the next knot, and to have no rows."""
        knots = self._scores.searchsorted(scores)
        own = np.minimum(knots, len(self._scores) - 1)
        with_own = (self._scores[own] == scores) & (side == "right")
        return np.where(with_own, self._ends[own], self._below[knots])[()]

    @property
    def widest_gap(self) -> int:
        """The most rows between two neighbouring knots."""
        return int((self._below[1:] - self._ends).max())
