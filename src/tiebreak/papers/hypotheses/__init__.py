"""Hypothesis classes and their version spaces, for `tiebreak.learn`."""

from tiebreak.papers.bounds.capacity import Capacity
from tiebreak.papers.hypotheses.finite import Finite
from tiebreak.papers.hypotheses.halfspaces import Halfspaces
from tiebreak.papers.hypotheses.intervals import Intervals
from tiebreak.papers.hypotheses.protocol import Fit, HypothesisClass, Sample
from tiebreak.papers.hypotheses.solvers import Solver, StandIn
from tiebreak.papers.hypotheses.thresholds import Thresholds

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
