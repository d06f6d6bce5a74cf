"""The disagreement coefficient, and what the theorems say about the number of labels.

`guarantees` holds the formulas with real constants, and `growth` those that give only a rate.
"""

from tiebreak.theory import growth, guarantees
from tiebreak.theory.estimates import estimate_coefficient, pool_coefficient
from tiebreak.theory.exact import (
    band_mass,
    interval_coefficient,
    sphere_coefficient,
    threshold_coefficient,
)

__all__ = [
    "band_mass",
    "estimate_coefficient",
    "growth",
    "guarantees",
    "interval_coefficient",
    "pool_coefficient",
    "sphere_coefficient",
    "threshold_coefficient",
]
