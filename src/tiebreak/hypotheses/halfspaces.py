"""Linear separators through the origin."""

import numpy as np

from tiebreak.arrays import Mask
from tiebreak.errors import TiebreakError
from tiebreak.hypotheses.arcs import Arc
from tiebreak.hypotheses.cones import Cone, generic
from tiebreak.hypotheses.protocol import Effort, Fit, HypothesisClass, Points, Sample
from tiebreak.limits import whole_number

MAX_DIMENSION = 2_000


class Halfspaces:
    """The halfspaces through the origin of R^d whose boundary holds no mass, the origin apart.

    `uniform=True` declares that the points' directions are uniform on the sphere. A member has `weights`.
    """

    def __init__(self, d: int, uniform: bool = False) -> None:
        self.d, self.uniform = whole_number("d", d, 2), bool(uniform)
        if d > MAX_DIMENSION:
            raise TiebreakError(f"d = {d:,} is over the limit of {MAX_DIMENSION:,}. Use fewer features.")
        self._all: HypothesisClass = Arc() if d == 2 else Cone(np.empty((0, d)), generic(np.eye(1, d)[0]))
        self.capacity = self._all.capacity
        self.effort = Effort(points=500_000_000) if d == 2 else Effort(100_000, 20_000_000, least_growth=1.5)

    def __repr__(self) -> str:
        return f"Halfspaces({self.d}, uniform={self.uniform})"

    def best(self, sample: Sample) -> Fit:
        return self._all.best(sample)

    def within(self, sample: Sample, limit: int) -> HypothesisClass:
        return self._all.within(sample, limit)

    def disputed(self, points: Points) -> Mask:
        return self._all.disputed(points)
