"""Cuts as candidates: a few cuts may win, and a stand-in for each cell of cuts challenges them.

Separators, which are scores, divide the line into segments. Segment 2j holds the scores strictly between
separators j - 1 and j: the own rows of cell j. Segment 2j + 1 holds the scores equal to separator j.
Cell j's stand-in says no below its segment, says yes above it, and is right within it, so no cut that
falls in the cell does better. A winner is the first segment that it flags.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import CANT_TELL, UNLABELLED, Floats, Indices, Integers, Mask, Rows
from tiebreak.stats.assertions import Assertions, Candidates
from tiebreak.stats.order import Head, Order

# A stand-in's lead over the cuts of its cell is meant to be about this share of ε, where the best cut lies.
_STAND_IN_LEAD = 0.05
# A winner's weight falls as 1 / (this + the number of winners between it and the challenger).
_NEARNESS = 4.0
# Where scores look like probabilities, this share of the prior is within so many logits of the ideal cut.
_CALIBRATED_SHARE = 0.7
_LOGIT_SPREAD = 1.5
# A study that goes on to a much smaller ε needs finer grids, and each grid needs its own part of δ.
_SHARE_FOR_FINER_GRIDS = 0.1
_REFINEMENT = 4


def grids(first_epsilon: float, epsilon: float) -> list[tuple[float, float]]:
    """The ε that each grid is built for, with its share of δ, down to one that is fine enough."""
    found = [(first_epsilon, 1 - _SHARE_FOR_FINER_GRIDS)]
    while epsilon < found[-1][0]:
        level = len(found)
        found.append((first_epsilon / _REFINEMENT**level, _SHARE_FOR_FINER_GRIDS / 2**level))
    return found


class Cuts(Candidates):
    """Label 1 is positive and 0 is negative."""

    def __init__(
        self,
        order: Order,
        scores: Floats,
        ordered: Floats,
        costs: tuple[float, float],
        design_epsilon: float,
        known: Rows | None,
    ) -> None:
        """`ordered` is `scores` sorted. `costs` are those of a false positive and a false negative.

        The `known` rows are facts, and leave the order. They are None for a population, which has none.
        """
        self._scores, self.population = scores, known is None
        self._known = np.empty(0, dtype=np.int64) if known is None else known
        self.order = order.without(self._known)
        self.labels = np.full(len(scores), UNLABELLED, dtype=np.int8)
        self.unit = Fraction(10) ** (math.floor(math.log10(max(costs))) - 8)
        exact = [Fraction(str(cost)) / self.unit for cost in costs]
        self.losing = np.array([math.ceil(cost) for cost in exact])
        self.winning = np.array([math.floor(cost) for cost in exact])
        self.steps = int(self.losing.max())
        self.variance = int(self.losing.min()) / self.steps

        # At the best cut, being right on every row gains this much per row.
        lead_per_row = costs[0] * costs[1] / sum(costs)
        cell_share = design_epsilon * min(_STAND_IN_LEAD / lead_per_row, 0.5 / max(costs))
        if self.population:
            self.order, aside = order.set_aside(min(math.ceil(2 / cell_share), order.length // 5))
            ordered = np.sort(scores[aside])
        # A winner this many rows from a stand-in is within ε of it, whatever the labels and the rounding.
        slack = Fraction(str(design_epsilon)) / self.unit - 2 * int((self.losing - self.winning).max())
        reach = max(math.floor(slack * len(ordered) / self.steps), 0)
        width = min(math.floor(cell_share * len(ordered) + 1e-9), reach // 2)
        # Between a sample's neighbours lies about one more row's worth of the population.
        self._separators = _separators(ordered, max(width - self.population, 0))
        sides = [ordered.searchsorted(self._separators, side) for side in ("left", "right")]
        self.below = np.concatenate(([0], np.column_stack(sides).ravel(), [len(ordered)]))
        """For each segment, and for the end, the number of rows below it."""
        self.winners = _winners(self.below, reach)
        self._cuts = np.concatenate(([-np.inf], self._separators[self.winners[1:-1] // 2], [np.inf]))
        self.own = np.arange(0, len(self.below), 2)
        self.prior = _prior(self._cuts, ordered, costs)
        self._winners_below = np.searchsorted(self.winners, self.own, "right")
        self._nearness = self.nearness(np.arange(len(self.winners)))
        self._weight_totals = _weight_totals(self.prior, self._nearness)[self._winners_below]

        self.head = Head(self.order, self._segments)
        self.tally = np.zeros((3, len(self.below)), dtype=np.int64)
        """Below each segment: the negatives, the positives, and all labelled rows."""
        self.known_tally = self.tally.copy()

    def _segments(self, rows: Any) -> Indices:
        scores = self._scores[rows]
        return np.searchsorted(self._separators, scores) + np.searchsorted(self._separators, scores, "right")

    @property
    def labels_told(self) -> int:
        return int(self.tally[2, -1])

    @property
    def any_unknown(self) -> bool:
        return bool(self.tally[:2, -1].sum() < self.labels_told)

    def record(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.labels[rows] = labels
        segments = self._segments(rows)
        for tally, among in ((self.tally, rows >= 0), (self.known_tally, np.isin(rows, self._known))):
            for counts, kind in zip(tally, (labels == 0, labels == 1, True), strict=True):
                if len(counted := segments[among & kind]):
                    counts += np.bincount(counted + 1, minlength=len(counts)).cumsum()

    @property
    def losses(self) -> Integers:
        """Each winner's loss on the labelled rows, less that of flagging every row."""
        negatives, positives, _ = self.tally[:, self.winners]
        return positives * self.losing[1] - negatives * self.losing[0]

    @property
    def ranks(self) -> Integers:
        """The number of rows below each winner."""
        return self.below[self.winners]

    def choice(self, candidate: int) -> float:
        return float(self._cuts[candidate])

    def candidate(self, choice: float) -> int | None:
        return next(iter(np.flatnonzero(self._cuts == choice).tolist()), None)

    def nearest(self, cut: float) -> int:
        """The winner that is next above any cut, or is that cut."""
        return int(self._cuts.searchsorted(cut))

    def unlabelled(self, items: NDArray[Any]) -> Rows:
        return items[self.labels[items] == UNLABELLED]

    def assertions(self, candidate: int, *, worst_case: bool) -> "CutPairs":
        return CutPairs(self, candidate, worst_case=worst_case)

    def nearness(self, between: Indices) -> Floats:
        return 1 / (between + _NEARNESS)

    def between(self, winners: Any, cells: Indices) -> Indices:
        """How many other winners lie between each winner and cell."""
        lower = self._winners_below[cells]
        return np.where(winners < lower, lower - 1 - winners, winners - lower)

    def shares(self, winners: Any, cells: Indices) -> Floats:
        """Each cell gives most of δ to the winners near it, which are the hardest to tell from it."""
        return self.prior[winners] * self._nearness[self.between(winners, cells)] / self._weight_totals[cells]


class CutPairs(Assertions):
    """One winner against the stand-in of each cell."""

    candidates: Cuts

    def __init__(self, cuts: Cuts, candidate: int, *, worst_case: bool) -> None:
        """The known labels must have been recorded."""
        self.candidates, self.candidate, self._worst_case = cuts, candidate, worst_case
        self._winner, cells = cuts.winners[candidate], np.arange(len(cuts.own))
        # The segments on which each pair may differ.
        self._starts, self._stops = np.minimum(cuts.own, self._winner), np.maximum(cuts.own + 1, self._winner)
        # Below the winner it is wrong on the positives, which are class 1. Above it, on the negatives.
        self._wrong_on = (cuts.own < self._winner).astype(np.intp)
        in_order = cuts.below - cuts.known_tally[2]
        self.sizes, self.highest = in_order[self._stops] - in_order[self._starts], cuts.losing[self._wrong_on]
        self.shares, self.facts = cuts.shares(candidate, cells), self._totals(cuts.known_tally, cells)
        self.differing, self.least_known = cuts.below[self._stops] - cuts.below[self._starts], self.facts
        self.depths = cuts.order.depths(cuts.below[self._starts], cuts.below[self._stops])

    def region(self, members: Indices, start: int, stop: int) -> Indices:
        segments = self.candidates.head.upto(stop)[start:stop]
        first, last = self._starts[members].min(), self._stops[members].max()
        return start + np.flatnonzero((segments >= first) & (segments < last))

    def own(self, members: Indices, positions: Indices) -> Mask:
        segments = self.candidates.head.values[positions]
        return (segments >= self._starts[members, None]) & (segments < self._stops[members, None])

    def ready(self, members: Indices, positions: Indices) -> Mask:
        return self.candidates.labels[self.candidates.order.items[positions]] != UNLABELLED

    def values(self, members: Indices, positions: Indices) -> tuple[Integers, Sequence[Floats]]:
        cuts = self.candidates
        segments, labels = cuts.head.values[positions], cuts.labels[cuts.order.items[positions]]
        wrong_on = (segments < self._winner).astype(np.intp)
        lost = ((labels == wrong_on) | (labels == CANT_TELL) & self._worst_case) * cuts.losing[wrong_on]
        won = (labels == 1 - wrong_on) * cuts.winning[1 - wrong_on]
        return lost - won * (segments != cuts.own[members, None]), ()

    def worst_totals(self, members: Indices) -> Integers:
        unlabelled = self.candidates.below - self.candidates.tally[2]
        missing = unlabelled[self._stops[members]] - unlabelled[self._starts[members]]
        return self._totals(self.candidates.tally, members) + missing * self.highest[members]

    def _totals(self, tally: Integers, cells: Indices) -> Integers:
        """The values summed over the tallied rows."""
        start, stop, wrong_on = self._starts[cells], self._stops[cells], self._wrong_on[cells]
        right_on, own = 1 - wrong_on, self.candidates.own[cells]
        against = tally[2] - tally[1::-1] if self._worst_case else tally
        lost = against[wrong_on, stop] - against[wrong_on, start]
        won = tally[right_on, stop] - tally[right_on, start] - tally[right_on, own + 1] + tally[right_on, own]
        return lost * self.highest[cells] - won * self.candidates.winning[right_on]


def _prior(cuts: Floats, ordered: Floats, costs: tuple[float, float]) -> Floats:
    """Weights on the winners. They use no label, and a poor guess costs labels but never validity."""
    even = np.full(len(cuts), 1 / len(cuts))
    if len(ordered) == 0 or ordered[0] < 0 or ordered[-1] > 1:
        return even
    chances = np.clip(cuts, 1e-9, 1 - 1e-9)
    distances = ((np.log(chances / (1 - chances)) - math.log(costs[0] / costs[1])) / _LOGIT_SPREAD) ** 2
    bump = np.exp((distances.min() - distances) / 2)
    return (1 - _CALIBRATED_SHARE) * even + _CALIBRATED_SHARE * bump / bump.sum()


def _weight_totals(prior: Floats, nearness: Floats) -> Floats:
    """The sum of prior × nearness over all winners, for a challenger with 0, 1, 2, ... of them below it."""
    both_sides = np.concatenate((nearness[::-1], nearness))
    length = 1 << (3 * len(prior)).bit_length()
    totals = np.fft.irfft(np.fft.rfft(prior, length) * np.fft.rfft(both_sides, length))
    # The margin is far above the transform's rounding, so the weights never sum to more than 1.
    return totals[len(prior) - 1 : 2 * len(prior)] * (1 + 1e-6)


def _separators(ordered: Floats, width: int) -> Floats:
    """As few scores as leave at most `width` rows strictly between any two neighbours."""
    if width == 0 and isinstance(ordered, np.ndarray):
        return np.unique(ordered)
    separators, place = [], width
    while place < len(ordered):
        separators.append(ordered[place])
        place = int(ordered.searchsorted(ordered[place], "right")) + width
    return np.array(separators, dtype=np.float64)


def _winners(below: Integers, reach: int) -> Integers:
    """Both constant rules, and enough cuts that every cell's stand-in is within `reach` rows of one."""
    cell_starts, cell_ends = below[0::2], below[1::2]
    winners, last = [0], len(below) - 1
    while (uncovered := cell_ends.searchsorted(below[winners[-1]] + reach, "right")) < len(cell_ends):
        farthest = cell_ends.searchsorted(cell_starts[uncovered] + reach, "right") - 1
        winners.append(2 * int(farthest) + 1)
    return np.array(winners if winners[-1] == last else [*winners, last])
