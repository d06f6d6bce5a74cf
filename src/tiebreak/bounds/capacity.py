"""How rich a hypothesis class is: all that a uniform bound needs to know about it."""

import math
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Capacity:
    """Any entry may be too large, but none too small. Only `vc_dimension` is required."""

    vc_dimension: int
    size: int | None = None
    """The number of members of a finite class."""
    growth: Callable[[int], int] | None = None
    """The most ways in which the class can label n points."""
    brackets: Callable[[int], int] | None = None
    """For any distribution and k: how many groups cover the class, if each disputes mass 1/k at most."""

    def log_growth(self, points: int) -> float:
        """ln S(H, n), by Sauer's lemma where nothing better is known."""
        if self.growth is not None:
            return math.log(self.growth(points))
        if self.size is not None:
            return math.log(self.size)
        return math.log(sum(math.comb(points, some) for some in range(self.vc_dimension + 1)))
