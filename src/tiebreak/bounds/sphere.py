"""The uniform sphere's geometry, which both the outer cap and the theory rest on."""

import math

from scipy.special import betainc, gammaln


def mass_within(dimension: int, distance: float) -> float:
    """The share of the unit sphere within `distance` of a hyperplane through its centre."""
    return float(betainc(0.5, (dimension - 1) / 2, distance**2))


def halfspace_coefficient(dimension: int) -> float:
    """The disagreement coefficient of halfspaces through the origin, as the radius goes to 0."""
    return 2 * math.sqrt(math.pi) * math.exp(gammaln(dimension / 2) - gammaln((dimension - 1) / 2))
