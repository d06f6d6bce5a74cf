"""What the tests by betting need to know about the models or cuts that they compare."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol

from numpy.typing import NDArray

from tiebreak.arrays import Floats, Indices, Integers, Mask, Rows
from tiebreak.evidence.order import ShuffledRows


@dataclass(frozen=True)
class Pairs:
    """One candidate's pairs, an entry for each challenger. Nothing here depends on a sampled label."""

    sizes: Integers
    """How many rows of the shuffle the two may differ on."""
    highest: Integers
    """The most that the candidate can lose to the challenger on one row."""
    weights: Floats
    """This pair's share of δ. For any one challenger, the candidates' shares sum to at most 1."""
    known_totals: Integers
    """The difference summed over the rows outside the shuffle."""
    guess_totals: Floats


class Candidates(Protocol):
    """The candidates that may win, and their challengers.

    Differences in loss are whole numbers of `unit`, rounded against the candidate, so sums are exact.
    """

    pool: ShuffledRows
    unit: Fraction
    scale: int
    """The largest difference in either direction."""
    variance: float
    """The mean square of difference / scale that a tie would give. It only sizes bets."""

    def record(self, rows: Rows, labels: NDArray[Any]) -> None: ...

    def choice(self, candidate: int) -> Any:
        """The candidate as the job knows it."""

    def candidate(self, choice: Any) -> int | None:
        """The inverse of `choice`, or None if no such candidate may win."""

    def pairs(self, candidate: int) -> Pairs: ...

    def worst_totals(self, candidate: int, pairs: Indices) -> Integers:
        """The difference summed over the pool, if every unlabelled row went against the candidate."""

    def count_differing(self, candidate: int, rows: Rows) -> Integers:
        """For each pair, on how many of these rows it may differ."""

    def region(self, candidate: int, pairs: Indices, start: int, stop: int) -> Indices:
        """The positions from `start` to `stop` that any of these pairs may differ on."""

    def disagreement(self, candidate: int, pairs: Indices, positions: Indices) -> Mask:
        """Whether each pair may differ at each position."""

    def differences(
        self, candidate: int, pairs: Indices, positions: Indices
    ) -> tuple[Integers, Floats | None]:
        """Each pair's difference at labelled positions, and a guess at it. Both hold where they disagree."""
