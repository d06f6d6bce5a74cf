"""Cuts that are proved to reach a precision or a recall, and how much better any other could be."""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Integers, Mask
from tiebreak.stats.ranked import NEGATIVE, POSITIVE, TIMID, CutSums, RankedRows

# The shares of δ down to a cut add up to about this power of the part of the rows that it flags.
_SHARE_POWER = 0.35
# One cut has the share of all those that flag up to this many times as many rows.
_STRETCH = 1.5
# For recall, a row above the cut is read at least this often, as a share of how often one below it is.
_LEAST_WEIGHT_ABOVE = 0.35


class Promise(ABC):
    """`update` sets what the labels so far prove. The promise and the limit each have a risk of δ."""

    cut: float
    flagged: int
    limit: int
    """No cut that reaches the target flags a better number of rows than this."""
    proving: CutSums
    refuting: CutSums

    def __init__(self, rows: RankedRows, target: float, delta: float) -> None:
        """`rows` already has the known labels."""
        self.rows, self.target, self.goal = rows, target, -math.log(delta)
        self._share = Fraction(str(target))

    @property
    def room(self) -> float:
        """How far the flagged rows can be from the best cut's, as a share of the larger number."""
        return (
            abs(self.limit - self.flagged) / max(self.limit, self.flagged, 1) if self.rows.has_grid else 1.0
        )

    @abstractmethod
    def update(self) -> None: ...

    def _reaches(self, part: NDArray[Any], whole: NDArray[Any]) -> Mask:
        """In whole numbers, so that exactly 90% is 90%."""
        numerator, denominator = self._share.as_integer_ratio()
        kind = np.int64 if denominator < 10**9 else object
        return np.asarray(part.astype(kind) * denominator >= whole.astype(kind) * numerator, dtype=bool)


class Precision(Promise):
    """Cell j holds cut j and the cuts between it and the next on the grid."""

    def __init__(self, rows: RankedRows, target: float, delta: float) -> None:
        super().__init__(rows, target, delta)
        ranks, population = rows.ranks, rows.population
        self.cell_ends = ranks
        if not population:
            above_next = len(rows.ordered) - rows.ordered.searchsorted(rows.ordered[-ranks[1:]], "right")
            self.cell_ends = np.append(above_next, ranks[-1])
        weights = np.outer([1, 0], np.ones(len(ranks)))
        negative, positive = target, target - 1
        self.proving = CutSums(
            rows, np.array([[negative, positive, negative], [0, 0, 0]]), weights, ranks * 0.0
        )
        # A cell is ruled out even if all of its own rows are positive.
        self.refuting = CutSums(
            rows,
            -np.array([[negative, positive, positive], [0, 0, 0]]),
            weights,
            positive * (self.cell_ends - ranks),
            TIMID,
        )
        self.own_shares = _shares(rows.grid_ranks)

    def update(self) -> None:
        rows = self.rows
        self.proving.advance()
        self.refuting.advance()
        negatives, positives, unsure = rows.tally.cumsum(axis=1)
        self.unlabelled = rows.ranks - negatives - positives - unsure
        counted = self._reaches(positives, rows.ranks) & (not rows.population)

        # A cut that is proved hands its share of δ on to the next.
        self.shares, self.proved, carried = self.own_shares.copy(), counted.copy(), 0.0
        needs = np.exp(self.goal - self.proving.peak).tolist()
        for cut, own in enumerate(self.own_shares.tolist()):
            self.shares[cut] = carried = carried + own
            self.proved[cut] |= carried > needs[cut]
            carried *= self.proved[cut]
        best = [rows.cuts[self.proved].min(initial=np.inf)]

        self.open = self.refuting.peak < self.goal
        possible = 0
        if not rows.population:
            # Where every row is labelled, each cut is known exactly, on the grid or not.
            self.open &= self._reaches(self.cell_ends - negatives, self.cell_ends)
            is_known = np.append(self.unlabelled[1:], self.unlabelled[-1]) == 0
            quantiles, uncounted = self._labelled_scores()
            self.open &= ~is_known | (np.append(rows.cuts[1:], -np.inf) < uncounted.max(initial=-np.inf))
            best.append(self._lowest_exact(quantiles, rows.kinds == POSITIVE))
            possible = int(rows.flagged(self._lowest_exact(quantiles, rows.kinds != NEGATIVE)))
        self.cut = float(min(best))
        self.flagged = int(rows.flagged(self.cut))
        self.limit = max(int(self.cell_ends[self.open].max(initial=0)), possible, self.flagged)

    def _labelled_scores(self) -> tuple[Floats, Floats]:
        """Those that are quantiles, and the others, which flag an unknown number of rows."""
        scores, ordered = np.unique(self.rows.scores[self.rows.told]), self.rows.ordered
        is_quantile = ordered.searchsorted(scores) < ordered.searchsorted(scores, "right")
        return scores[is_quantile], scores[~is_quantile]

    def _lowest_exact(self, cuts: Floats, positive: Mask) -> float:
        """The lowest of `cuts` that reaches the target with these labelled rows as its only positives."""
        rows = self.rows
        hits = np.sort(rows.scores[rows.told[positive]])
        return cuts[self._reaches(len(hits) - hits.searchsorted(cuts), rows.flagged(cuts))].min(
            initial=np.inf
        )


def _shares(sizes: Integers) -> Floats:
    """A thin share would let no run of proved cuts begin, so the highest cut of a stretch takes it all."""
    thin = np.diff(sizes**_SHARE_POWER, prepend=0) / sizes[-1] ** _SHARE_POWER * (1 - 1e-9)
    stretches = np.floor(np.log(sizes) / math.log(_STRETCH))
    return np.bincount(stretches.searchsorted(stretches), thin, len(sizes)).astype(float)


class Recall(Promise):
    """Recall only rises as a cut falls. So cuts are proved from the lowest up, and refuted from the top."""

    def __init__(self, rows: RankedRows, target: float, delta: float) -> None:
        super().__init__(rows, target, delta)
        ranks, population = rows.ranks, rows.population
        above = np.clip((ranks[-1] - ranks) / (2.5 * ranks), _LEAST_WEIGHT_ABOVE, 1)
        weights = np.array([np.ones(len(ranks)) if population else above, np.ones(len(ranks))])
        caught, missed = target - 1, target
        self.proving = CutSums(rows, np.array([[0, caught, 0], [0, missed, missed]]), weights, ranks * 0.0)
        self.refuting = CutSums(
            rows, -np.array([[0, caught, caught], [0, missed, 0]]), weights, ranks * 0.0, TIMID
        )

    def update(self) -> None:
        rows = self.rows
        self.proving.advance()
        self.refuting.advance()
        proved, refuted = self.proving.peak >= self.goal, self.refuting.peak >= self.goal
        proved[-1], refuted[-1] = True, False
        if not rows.population:
            negatives, positives, _ = rows.tally.cumsum(axis=1)
            possible = rows.ranks - negatives
            proved |= self._reaches(positives, positives + possible[-1] - possible)
            refuted |= ~self._reaches(possible, possible + positives[-1] - positives)
        self.first_proved = len(proved) - int(np.append(proved[::-1], False).argmin())
        self.first_open = min(int(refuted.argmin()), self.first_proved)
        self.cut, self.flagged = float(rows.cuts[self.first_proved]), int(rows.ranks[self.first_proved])
        self.limit = int(rows.ranks[self.first_open])
        if not rows.population:  # a cut just below the last refuted one might still do
            ruled_out = int(rows.ranks[self.first_open - 1]) if self.first_open else 0
            self.limit = max(int(rows.flagged(rows.ordered[-ruled_out - 1])), ruled_out + 1)
