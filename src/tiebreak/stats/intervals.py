"""Intervals for a mean of differences in [-1, 1], valid however the reading was stopped.

For 0 <= λ < 1 and d >= -1, exp(λd - ψ(λ)d²) <= 1 + λd, where ψ(λ) = -log(1 - λ) - λ (Fan's inequality). So
exp(λ Σ(d - E d) - ψ(λ) Σd²) is a supermartingale, and likewise for -d. docs/proofs/models.md has the rest.
"""

import math

import numpy as np

from tiebreak.arrays import Floats

_STAKES = np.array([0.01, 0.02, 0.04, 0.08, 0.15, 0.25, 0.4, 0.6, 0.8])
_PSI = -np.log1p(-_STAKES) - _STAKES


def _radius(differences: Floats, risk: float) -> float:
    """How far the differences' sum can be from the sum of their conditional means, on either side."""
    squares = float(differences @ differences)
    return float(((math.log(2 * len(_STAKES) / risk) + _PSI * squares) / _STAKES).min())


def pool_total(differences: Floats, size: int, risk: float) -> tuple[float, float]:
    """Limits on the sum of `size` values, from the first ones in a random order."""
    if not len(differences):
        return -math.inf, math.inf
    # A value's conditional mean is (the total - the earlier values) / the number unread.
    weights = 1 / (size - np.arange(len(differences)))
    earlier = np.cumsum(differences) - differences
    centre, radius = float(differences.sum() + earlier @ weights), _radius(differences, risk)
    return (centre - radius) / float(weights.sum()), (centre + radius) / float(weights.sum())


def population_mean(differences: Floats, draws: int, risk: float) -> tuple[float, float]:
    """Limits on the mean of independent draws. Those that are not among `differences` were zero."""
    if not draws:
        return -1.0, 1.0
    centre, radius = float(differences.sum()), _radius(differences, risk)
    return max((centre - radius) / draws, -1.0), min((centre + radius) / draws, 1.0)
