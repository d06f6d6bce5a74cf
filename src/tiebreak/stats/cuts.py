"""Cuts as candidates: a few cuts may win, and a stand-in for each cell of cuts challenges them.

Separators, which are scores, divide the line into segments. Segment 2j holds the scores strictly between
separators j - 1 and j: the own rows of cell j. Segment 2j + 1 holds the scores equal to separator j.
Cell j's stand-in says no below its segment, says yes above it, and is right within it, so no cut that
falls in the cell does better. A winner is the first segment that it flags.
"""

import math
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Indices, Integers, Mask, Rows
from tiebreak.stats.candidates import Candidates, Pairs
from tiebreak.stats.cant_tell import against_one
from tiebreak.stats.order import Head, ShuffledRows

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
        pool: ShuffledRows,
        scores: Floats,
        ordered: Floats,
        costs: tuple[float, float],
        design_epsilon: float,
    ) -> None:
        """`ordered` is `scores` sorted. `costs` are those of a false positive and a false negative."""
        self.pool = pool
        self._scores = scores
        self.unit = Fraction(10) ** (math.floor(math.log10(max(costs))) - 8)
        exact = [Fraction(str(cost)) / self.unit for cost in costs]
        self._losing = np.array([math.ceil(cost) for cost in exact])
        self._winning = np.array([math.floor(cost) for cost in exact])
        self.scale = int(self._losing.max())
        self.variance = int(self._losing.min()) / self.scale

        # At the best cut, being right on every row gains this much per row.
        lead_per_row = costs[0] * costs[1] / sum(costs)
        cell_share = design_epsilon * min(_STAND_IN_LEAD / lead_per_row, 0.5 / max(costs))
        if pool.population:
            ordered = np.sort(scores[pool.set_aside(min(math.ceil(2 / cell_share), pool.rows // 5))])
        # A winner this many rows from a stand-in is within ε of it, whatever the labels and the rounding.
        slack = Fraction(str(design_epsilon)) / self.unit - 2 * int((self._losing - self._winning).max())
        reach = max(math.floor(slack * len(ordered) / self.scale), 0)
        width = min(math.floor(cell_share * len(ordered) + 1e-9), reach // 2)
        # Between a sample's neighbours lies about one more row's worth of the population.
        self._separators = _separators(ordered, max(width - pool.population, 0))
        sides = [ordered.searchsorted(self._separators, side) for side in ("left", "right")]
        self._below = np.concatenate(([0], np.column_stack(sides).ravel(), [len(ordered)]))
        """For each segment, and for the end, the number of rows below it."""
        self._winners = _winners(self._below, reach)
        self._cuts = np.concatenate(([-np.inf], self._separators[self._winners[1:-1] // 2], [np.inf]))
        self._own = np.arange(0, len(self._below), 2)
        self.prior = _prior(self._cuts, ordered, costs)
        self._winners_below = np.searchsorted(self._winners, self._own, "right")
        self._nearness = 1 / (np.arange(len(self._winners)) + _NEARNESS)
        self._weight_totals = weight_totals(self.prior, self._nearness)[self._winners_below]

        self._head = Head(pool, self._segments)
        self._tally = np.zeros((3, len(self._below)), dtype=np.int64)
        """Below each segment: the negatives, the positives, and all labelled rows."""
        self._known_tally = self._tally.copy()

    def _segments(self, rows: Any) -> Indices:
        scores = self._scores[rows]
        return np.searchsorted(self._separators, scores) + np.searchsorted(self._separators, scores, "right")

    def record(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.pool.labelled[rows], self.pool.labels[rows] = True, labels
        segments = self._segments(rows)
        for tally, among in ((self._tally, rows >= 0), (self._known_tally, self.pool.outside[rows])):
            for counts, kind in zip(tally, (labels == 0, labels == 1, True), strict=True):
                if len(counted := segments[among & kind]):
                    counts += np.bincount(counted + 1, minlength=len(counts)).cumsum()

    @property
    def losses(self) -> Integers:
        """Each winner's loss on the labelled rows, less that of flagging every row."""
        negatives, positives, _ = self._tally[:, self._winners]
        return positives * self._losing[1] - negatives * self._losing[0]

    @property
    def ranks(self) -> Integers:
        """The number of rows below each winner."""
        return self._below[self._winners]

    def choice(self, candidate: int) -> float:
        return float(self._cuts[candidate])

    def candidate(self, choice: float) -> int | None:
        return next(iter(np.flatnonzero(self._cuts == choice).tolist()), None)

    def pairs(self, candidate: int) -> Pairs:
        cells = np.arange(len(self._own))
        start, stop, is_below = self._spans(candidate, cells)
        in_shuffle = self._below - self._known_tally[2]
        return Pairs(
            sizes=in_shuffle[stop] - in_shuffle[start],
            highest=self._losing[is_below],
            weights=self._weights(candidate),
            known_totals=self._totals(self._known_tally, candidate, cells),
            guess_totals=np.zeros(len(cells)),
            depths=self.pool.depths(self._below[start], self._below[stop]),
        )

    def _weights(self, candidate: int) -> Floats:
        """Each cell gives most of δ to the winners near it, which are the hardest to tell from it."""
        lower = self._winners_below
        distance = np.where(candidate < lower, lower - 1 - candidate, candidate - lower)
        return self.prior[candidate] * self._nearness[distance] / self._weight_totals

    def _spans(self, candidate: int, cells: Indices) -> tuple[Indices, Indices, Indices]:
        """The segments on which each pair may differ, and 1 where the cell is below the candidate."""
        winner, own = self._winners[candidate], self._own[cells]
        return np.minimum(own, winner), np.maximum(own + 1, winner), (own < winner).astype(np.intp)

    def _totals(self, tally: Integers, candidate: int, cells: Indices) -> Integers:
        """The differences summed over the tallied rows."""
        # Below the candidate it is wrong on the positives (class 1); above it, on the negatives.
        start, stop, wrong_on = self._spans(candidate, cells)
        right_on, own = 1 - wrong_on, self._own[cells]
        lost = tally[wrong_on, stop] - tally[wrong_on, start]
        won = tally[right_on, stop] - tally[right_on, start] - tally[right_on, own + 1] + tally[right_on, own]
        return lost * self._losing[wrong_on] - won * self._winning[right_on]

    def worst_totals(self, candidate: int, pairs: Indices) -> Integers:
        start, stop, wrong_on = self._spans(candidate, pairs)
        unlabelled = self._below[stop] - self._below[start] - self._tally[2, stop] + self._tally[2, start]
        return self._totals(self._tally, candidate, pairs) + unlabelled * self._losing[wrong_on]

    def harsh(self, candidate: int) -> Candidates:
        return against_one(self, candidate, partial(self._count_differing, candidate))

    def _count_differing(self, candidate: int, rows: Rows) -> Integers:
        start, stop, _ = self._spans(candidate, np.arange(len(self._own)))
        segments = np.sort(self._segments(rows))
        return segments.searchsorted(stop) - segments.searchsorted(start)

    def region(self, candidate: int, pairs: Indices, start: int, stop: int) -> Indices:
        first, last, _ = self._spans(candidate, pairs)
        segments = self._head.upto(stop)[start:stop]
        return start + np.flatnonzero((segments >= first.min()) & (segments < last.max()))

    def disagreement(self, candidate: int, pairs: Indices, positions: Indices) -> Mask:
        start, stop, _ = self._spans(candidate, pairs)
        segments = self._head.upto(0)[positions]
        return (segments >= start[:, None]) & (segments < stop[:, None])

    def differences(self, candidate: int, pairs: Indices, positions: Indices) -> tuple[Integers, None]:
        segments, labels = self._head.upto(0)[positions], self.pool.labels[self.pool.order[positions]]
        wrong_on = (segments < self._winners[candidate]).astype(np.intp)
        lost = (labels == wrong_on) * self._losing[wrong_on]
        won = (labels == 1 - wrong_on) * self._winning[1 - wrong_on]
        return lost - won * (segments != self._own[pairs, None]), None


def _prior(cuts: Floats, ordered: Floats, costs: tuple[float, float]) -> Floats:
    """Weights on the winners. They use no label, and a poor guess costs labels but never validity."""
    even = np.full(len(cuts), 1 / len(cuts))
    if len(ordered) == 0 or ordered[0] < 0 or ordered[-1] > 1:
        return even
    chances = np.clip(cuts, 1e-9, 1 - 1e-9)
    distances = ((np.log(chances / (1 - chances)) - math.log(costs[0] / costs[1])) / _LOGIT_SPREAD) ** 2
    bump = np.exp((distances.min() - distances) / 2)
    return (1 - _CALIBRATED_SHARE) * even + _CALIBRATED_SHARE * bump / bump.sum()


def weight_totals(prior: Floats, nearness: Floats) -> Floats:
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
