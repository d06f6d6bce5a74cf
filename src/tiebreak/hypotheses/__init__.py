"""Hypothesis classes and their version spaces, for `tiebreak.learn`."""

from tiebreak.bounds.capacity import Capacity
from tiebreak.hypotheses.finite import Finite
from tiebreak.hypotheses.halfspaces import Halfspaces
from tiebreak.hypotheses.intervals import Intervals
from tiebreak.hypotheses.protocol import Fit, HypothesisClass, Sample
from tiebreak.hypotheses.solvers import Solver, StandIn
from tiebreak.hypotheses.thresholds import Thresholds

__all__ = [
    "Capacity",
    "Finite",
    "Fit",
    "Halfspaces",
    "HypothesisClass",
    "Intervals",
    "Sample",
    "Solver",
    "StandIn",
    "Thresholds",
]
