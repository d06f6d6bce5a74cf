"""The step from a sum over a table to a mean in the source that its rows, or its clusters, were drawn from.

It is one bet on every draw at once, that the mean is below a limit. The labels need not say what each draw
sums to: the wealth is taken at its worst, given their total. docs/proofs/new-rows.md has the argument.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats

_MOST_AT_RISK = 0.9
_HALVINGS = 26
_SEARCH_ROUNDS, _SEARCH_POINTS = 6, 8


class Clusters(NamedTuple):
    """What was drawn independently: single rows, or groups of them such as conversations."""

    number: int
    largest: int = 1
    of_item: NDArray[Any] | None = None
    """Each row's, by a number from 0. None for single rows, and for a table that is not all at hand."""


class Draws(NamedTuple):
    """Draws by their kind: how many rows one has, and the least and the most that its values sum to."""

    counts: Floats
    """Members by kinds."""
    sizes: Floats
    low: Floats
    high: Floats

    @property
    def rows(self) -> float:
        return float(self.counts[0] @ self.sizes)

    def turned(self) -> "Draws":
        """With 1 less each value in its place."""
        return self._replace(low=self.sizes - self.high, high=self.sizes - self.low)

    @classmethod
    def tallied(cls, sizes: NDArray[Any], low: NDArray[Any], high: NDArray[Any]) -> "Draws":
        """For one member, from a value for each draw."""
        kinds, counts = np.unique(np.array([sizes, low, high], dtype=float), axis=1, return_counts=True)
        return cls(counts[None].astype(float), *kinds)

    @classmethod
    def packed(cls, largest: int, rows: int, varying: Any, lowest: float) -> "Draws":
        """The worst case, in which the rows whose values may not be 0 fill the largest draws."""
        counts = np.column_stack((rows - np.atleast_1d(varying), varying)) / largest
        return cls(counts, *np.array([[1, 1], [0, lowest], [0, 1]]) * float(largest))


class StepToSource(NamedTuple):
    """Values are at most 1, and limits are per row."""

    risk: float
    clusters: Clusters
    doubted: int = 0
    """How many rows had known labels that the step must hold both with and without."""
    slack: float = 0.0
    """Taken off each limit."""

    def most_total(self, draws: Draws, limits: Floats) -> Floats:
        """Limits by members: a total of at most this puts the source's mean below the limit."""
        enough = self._test(draws, limits)
        low, high = (
            np.zeros((len(limits), 1)) + draws.counts @ ends + extra
            for ends, extra in ((draws.low, -1), (draws.high, 1))
        )
        for _ in range(_HALVINGS):
            passes = enough(middle := (low + high) / 2)
            low, high = np.where(passes, middle, low), np.where(passes, high, middle)
        return low

    def holds(self, draws: Draws, limits: Floats) -> NDArray[np.bool_]:
        """By limit, for one member: whether the mean is below it even if each draw sums to its most."""
        return self._test(draws, limits)(np.full((len(limits), 1), np.inf))[:, 0]

    def least_limit(self, draws: Draws, total: float) -> float:
        """For one member whose values sum to at most this. It is never below 0."""
        low, high = 0.0, 1.0
        for _ in range(_SEARCH_ROUNDS):
            points = np.linspace(low, high, _SEARCH_POINTS + 1)
            passes = self._test(draws, points[1:-1])(np.full((_SEARCH_POINTS - 1, 1), total))
            first = int(np.append(passes, True).argmax())
            low, high = points[first : first + 2].tolist()
        return high

    def _test(self, draws: Draws, limits: Floats) -> Callable[[Floats], NDArray[np.bool_]]:
        """Whether the wealth surely reaches its goal, given totals by limit and member."""
        number, largest, _ = self.clusters
        limits = np.minimum(limits - self.slack, 1 - 1e-9)[:, None]
        at_risk = _MOST_AT_RISK / 2 ** np.arange(max(math.ceil(math.log(max(number, 1), 4)) - 1, 1))
        stakes = at_risk[:, None, None] / (largest * (1 - limits))
        best, worst = (np.log1p(stakes * (limits * draws.sizes - ends)) for ends in (draws.low, draws.high))
        at_best = best @ draws.counts.T
        if largest > 1:  # the largest cluster set the stakes, so it takes no part in the bet
            at_best -= np.maximum(best.max(axis=-1, keepdims=True, initial=0), 0)

        # A logarithm lies above its chord, so the worst case spends the total where the chords are steepest.
        widths = draws.high - draws.low
        slopes = (best - worst) / np.maximum(widths, 1e-12)
        steepest = (-slopes).argsort(axis=-1)
        slopes = np.take_along_axis(slopes, steepest, axis=-1)[:, :, None]
        room = np.moveaxis((draws.counts * widths)[:, steepest], 0, 2)
        before = room.cumsum(axis=-1) - room + (draws.counts @ draws.low)[:, None]

        def enough(totals: Floats) -> NDArray[np.bool_]:
            logs = at_best - (np.minimum(np.maximum(totals[..., None] - before, 0), room) * slopes).sum(
                axis=-1
            )
            return np.exp(np.minimum(logs, 700)).sum(axis=0) / len(logs) * self.risk >= 1

        return enough
