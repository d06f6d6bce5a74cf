"""The test of `rivals.Rivals`, sharpened for grades, where a study often reads much of a small pool."""

import math
from fractions import Fraction

import numpy as np

from tiebreak.arrays import Floats, Indices
from tiebreak.stats.guided_wealth import Bet, GuidedWealth, Past
from tiebreak.stats.rivals import Rivals

# A variance taken from a few grades misleads, so the usual one counts for this many items.
_USUAL_ITEMS = 100.0


class GradeWealth(GuidedWealth):
    bets = (Bet(0.02, 0.5, 0, 0, 0.5), Bet(0.33, 0.7, 0.4, 0.02, 1.8), Bet(0.65, 0.3, 0.25, 0.32, 1))
    # Where grades hardly vary, this alone limits how fast the wealth grows.
    most_at_risk = 0.99

    def preferred_stakes(self, pairs: Indices, past: Past) -> Floats:
        steady = (past.squares + _USUAL_ITEMS * self.variance) / (past.read + _USUAL_ITEMS)
        variance = steady * past.unexplained
        margins = self.margins(pairs, past, variance)
        # Kelly's stake divides by the mean square of the gain, which is well over its variance near the end.
        return margins / (variance + np.square(margins))


class GradeRivals(Rivals):
    wealth = GradeWealth

    def least_false_total(self, limit: Fraction) -> Fraction:
        # Totals are whole numbers, so one that is over 5.3 is at least 6.
        return Fraction(math.floor(limit) + 1)
