"""The disagreement coefficient where it has a closed form.

θ is the largest Z(B(h, r)) / r over radii r above `floor`: the mass disputed by the hypotheses within r
of h, over r. Naming h gives CAL's coefficient, or DHM's with `floor` = η + ε. Leaving h out gives the
worst case over the class, which with that floor is A²'s.
"""

import math

from tiebreak.bounds.sphere import halfspace_coefficient, mass_within
from tiebreak.theory.arguments import checked


@checked
def threshold_coefficient(quantile: float | None = None, *, floor: float = 0) -> float:
    """Thresholds under any continuous distribution, at the cut that has `quantile` of the mass below it."""
    below = 0.5 if quantile is None else quantile
    if floor == 0:
        return 2.0 if 0 < below < 1 else 1.0
    return (min(floor, below) + min(floor, 1 - below)) / floor


@checked
def interval_coefficient(width: float | None = None, *, floor: float = 0) -> float:
    """Intervals under any continuous distribution, at one of mass `width` with equal mass on either side."""
    # From this radius on, the ball holds a tiny interval round any point, so it disputes everything.
    whole = max(width or 0, floor)
    if whole == 0:
        return math.inf
    if whole == floor:
        return 1 / floor
    if floor == 0:
        return max(4.0 if whole < 1 else 2.0, 1 / whole)
    return max((min(2 * floor, whole) + min(2 * floor, 1 - whole)) / floor, 1 / whole)


@checked
def sphere_coefficient(dimension: int, *, floor: float = 0) -> float:
    """Halfspaces through the origin on the uniform sphere, where every one has the same coefficient."""
    if floor == 0:
        return halfspace_coefficient(dimension)
    return band_mass(dimension, math.sin(math.pi * min(floor, 0.5))) / floor


@checked
def band_mass(dimension: int, distance: float) -> float:
    """The share of the unit sphere that lies within `distance` of a hyperplane through its centre."""
    return mass_within(dimension, distance)
