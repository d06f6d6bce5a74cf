"""What a claim hands to the test: assertions that some values, one for each row, sum to at most a limit."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Indices, Integers, Mask, Rows
from tiebreak.stats.draws import Draws, StepToSource
from tiebreak.stats.order import Order
from tiebreak.stats.own_means import OwnMeans


class Candidates(ABC):
    """Models or cuts that are to be compared, and the labels so far.

    Losses are whole numbers of `unit`, and any rounding is against the candidate, so sums are exact.
    """

    order: Order
    population: bool
    """Whether the rows are read as independent draws from a source, and the assertions are about that."""
    unit: Fraction
    steps: int
    """The largest difference on one row, in either direction."""
    variance: float
    """The mean square of difference / steps that a tie would give. It only sizes bets."""
    own_means: OwnMeans | None = None
    """Limits on each one's own mean, which may settle a pair too. They have their own part of δ."""

    @property
    @abstractmethod
    def labels_told(self) -> int: ...

    @property
    @abstractmethod
    def any_unknown(self) -> bool:
        """Whether some loss can never be known, as after a "can't tell"."""

    @abstractmethod
    def record(self, rows: Rows, labels: NDArray[Any]) -> None: ...

    @abstractmethod
    def assertions(self, candidate: int, *, worst_case: bool) -> "Assertions":
        """With `worst_case`, a "can't tell" counts against the candidate. Otherwise it is a tie."""

    @abstractmethod
    def choice(self, candidate: int) -> Any:
        """The candidate as a result names it."""

    @abstractmethod
    def candidate(self, choice: Any) -> int | None:
        """The inverse of `choice`, or None if no such candidate may win."""

    @abstractmethod
    def unlabelled(self, items: NDArray[Any]) -> Rows:
        """All that could still be labelled on these rows of the table."""

    def items_of(self, labelled: Rows) -> Rows:
        """The rows of the table that these labels would belong to."""
        return labelled


class Assertions(ABC):
    """One candidate against each challenger. A row's value is the candidate's loss less the challenger's.

    Each pair is a *member*, which reads the rows on which the two may differ. The arrays have an entry for
    each member, and none of them depends on a label that a member reads.
    """

    candidates: Candidates
    candidate: int
    sizes: Integers
    """How many rows it reads in all."""
    facts: Integers
    """The sum over the other rows, whose labels were known beforehand."""
    highest: Integers
    """The largest value that a row can have."""
    shares: Floats
    """Of δ, or 0 if it is not tested. For any one challenger, the candidates' shares sum to at most 1."""
    depths: Integers
    """How far into the order all of its rows are at hand."""
    differing: Integers
    """On how many rows of the table the two may differ, known ones included."""
    least_known: Integers
    """The least that the rows with any known label can sum to."""
    hints: Sequence[str] = ()
    hint_totals: Any = ()
    """By hint, over the rows that it reads."""

    @abstractmethod
    def region(self, members: Indices, start: int, stop: int) -> Indices: ...

    @abstractmethod
    def own(self, members: Indices, positions: Indices) -> Mask: ...

    @abstractmethod
    def ready(self, members: Indices, positions: Indices) -> Mask:
        """These three are as in `reader.Readable`."""

    @abstractmethod
    def values(self, members: Indices, positions: Indices) -> tuple[Integers, Sequence[Floats]]:
        """With the hints at them. Both hold where a member's own row is ready."""

    @abstractmethod
    def worst_totals(self, members: Indices) -> Integers:
        """The sum over the table, if every missing label went against the candidate."""

    def most_totals(self, step: StepToSource, members: Indices, limits: Floats) -> Floats:
        """As `StepToSource.most_total`, in largest differences. It uses no label but the known ones."""
        rows, largest = self.candidates.order.rows, step.clusters.largest
        most = step.most_total(Draws.packed(largest, rows, self.differing[members], -1), limits)
        if not step.doubted:
            return most
        rest = Draws.packed(
            largest, rows - step.doubted, np.minimum(self.sizes[members], rows - step.doubted), -1
        )
        return np.minimum(
            most, step.most_total(rest, limits) + self.least_known[members] / self.candidates.steps
        )

    def settled_by_draws(self, step: StepToSource, members: Indices, limits: Floats) -> Any:
        """By limit and member: whether the step holds with every missing label against the candidate."""
        return np.zeros((len(limits), len(members)), dtype=bool)

    def needs(self, members: Indices, items: NDArray[Any]) -> Rows:
        """What these members still need labelled on some rows of their region, in turn."""
        return self.candidates.unlabelled(items)
