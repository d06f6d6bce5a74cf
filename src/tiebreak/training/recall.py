"""What a bound on all the wrong labels implies for one class. docs/proofs/cuts.md has the argument."""

import math
from decimal import ROUND_FLOOR
from fractions import Fraction
from typing import NamedTuple

from tiebreak.phrases import rounded


class ClassCounts(NamedTuple):
    by_people: int
    by_model: int
    elsewhere: int
    """Rows without a person's label that the model did not give this class."""
    wrong: int
    """The most labels that can be wrong, over all the classes."""

    @property
    def least_recall(self) -> float:
        """Each error is either a false member of the class or a missed one. This is the worst split."""
        most_false = min(self.by_model, self.wrong)
        # Recall is monotone on each side of the split at which every row elsewhere is a miss.
        corner = min(most_false, max(0, self.wrong - self.elsewhere))
        return min(self._recall(false) for false in (0, corner, most_false))

    def _recall(self, false: int) -> float:
        found, missed = self.by_people + self.by_model - false, min(self.wrong - false, self.elsewhere)
        return found / (found + missed) if missed else 1.0

    def errors_that_secure(self, recall: float) -> int:
        """With this many wrong labels or fewer the class has that recall, whatever the model does next."""
        wanted = Fraction(str(recall))
        fewest_members = Fraction(self.by_people + max(0, self.by_model - self.wrong))
        return math.floor((1 - wanted) * max(self.by_people / wanted, fewest_members))


def max_error_allowing(errors: int, rows: int) -> float:
    """A share with two digits that allows at most that many errors."""
    return rounded((errors + 0.5) / rows, 2, ROUND_FLOOR)
