"""What the tests by betting need to know about the models or cuts that they compare."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from numpy.typing import NDArray

from tiebreak.arrays import Floats, Indices, Integers, Mask, Rows
from tiebreak.stats.order import ShuffledRows
from tiebreak.stats.wealth import PoolWealth, Wealth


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
    depths: Integers
    """How far into the shuffle all of the pair's rows are at hand."""


class Candidates(ABC):
    """The candidates that may win, and their challengers.

    Differences in loss are whole numbers of `unit`, rounded against the candidate, so sums are exact.
    """

    pool: ShuffledRows
    unit: Fraction
    scale: int
    """The largest difference in either direction."""
    variance: float
    """The mean square of difference / scale that a tie would give. It only sizes bets."""

    pool_wealth: Callable[..., Wealth] = PoolWealth

    @abstractmethod
    def record(self, rows: Rows, labels: NDArray[Any]) -> None: ...

    def least_false_total(self, limit: Fraction) -> Fraction:
        """What a pair bets against. No total over `limit` is below it, and it never falls as that grows."""
        return limit

    def ready(self, candidate: int, pairs: Indices, positions: Indices) -> Mask:
        """Whether each pair has the labels that it needs. `positions` broadcast against a column of pairs."""
        return self.pool.labelled[self.pool.order[positions]]

    def needs(self, candidate: int, pairs: Indices, rows: Rows) -> Rows:
        """What these pairs still need labelled on these rows, in turn."""
        return self.unlabelled(rows)

    def rows_of(self, labelled: Rows) -> Rows:
        """The rows that these labels would belong to."""
        return labelled

    def unlabelled(self, rows: NDArray[Any]) -> Rows:
        """All that could still be labelled on these rows."""
        return rows[~self.pool.labelled[rows]]

    @abstractmethod
    def choice(self, candidate: int) -> Any:
        """The candidate as the job knows it."""

    @abstractmethod
    def candidate(self, choice: Any) -> int | None:
        """The inverse of `choice`, or None if no such candidate may win."""

    @abstractmethod
    def pairs(self, candidate: int) -> Pairs: ...

    @abstractmethod
    def worst_totals(self, candidate: int, pairs: Indices) -> Integers:
        """The difference summed over the pool, if every unlabelled row went against the candidate."""

    @abstractmethod
    def harsh(self, candidate: int) -> "Candidates":
        """The same as they stand now, with every "can't tell" counted against this candidate."""

    @abstractmethod
    def region(self, candidate: int, pairs: Indices, start: int, stop: int) -> Indices:
        """The positions from `start` to `stop` that any of these pairs may differ on."""

    @abstractmethod
    def disagreement(self, candidate: int, pairs: Indices, positions: Indices) -> Mask:
        """Whether each pair may differ at each position."""

    @abstractmethod
    def differences(
        self, candidate: int, pairs: Indices, positions: Indices
    ) -> tuple[Integers, Floats | None]:
        """Each pair's difference at labelled positions, and a guess at it. Both hold where they disagree."""
