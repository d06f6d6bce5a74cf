"""The disagreement coefficient, and what the theorems say about the number of labels.

`guarantees` holds the formulas with real constants, and `growth` those that give only a rate. This is the
public name of `papers.theory`.
"""

from tiebreak.papers.theory.estimates import estimate_coefficient
from tiebreak.papers.theory.exact import (
    band_mass,
    interval_coefficient,
    sphere_coefficient,
    threshold_coefficient,
)
from tiebreak.papers.theory.profiles import pool_coefficient
from tiebreak.theory import growth, guarantees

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
