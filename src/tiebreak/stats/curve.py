"""Bounds on the precision and recall of every cut at once, from whatever rows have labels.

docs/proofs/cuts.md has the argument. No certificate rests on these bounds.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainccinv, betaincinv, gammaln

from tiebreak.arrays import Floats, Indices, Integers, Mask, Rows
from tiebreak.stats.order import Order

# From one point of the grid to the next, about this many times as many rows are flagged.
_GRID_RATIO = 1.04
_ROWS_AT_ONCE = 1 << 20


class Band(NamedTuple):
    """Each has a row of lower bounds and one of upper bounds, with a column for each cut."""

    precision: Floats
    recall: Floats


class Curve:
    """With probability 1 - `delta`, every bound that `band` gives holds, whichever rows were labelled."""

    def __init__(
        self,
        scores: Floats,
        ordered: Floats,
        order: Order,
        labels: tuple[Rows, NDArray[Any]],
        known: Rows,
        *,
        population: bool,
        delta: float,
    ) -> None:
        """`ordered` is `scores` sorted. `labels` are rows and their codes, the `known` ones included."""
        self._ordered, self._population = ordered, population
        self._risk = delta / 2 if population else delta
        rows, codes = labels
        self._grid = _grid(ordered)
        self._ranks = _flagged(ordered, self._grid)
        self._ranges = starts, stops = _ranges(len(self._grid) - 1)
        self._seen = [np.sort(scores[rows[codes == code]]) for code in (0, 1)]

        # A range is read in the shuffle's order, up to its first row without a label.
        blocks = self._blocks(scores[rows])
        places, waits = self._places(scores, order, rows)
        turns = np.array(
            [start + waits[start:stop].argmin() for start, stop in zip(starts, stops, strict=True)]
        )
        is_known = np.isin(rows, known)

        def read(among: Mask) -> Integers:
            above = np.zeros((len(self._grid), len(waits)), dtype=np.int64)
            for block in np.unique(blocks[among]).tolist():
                above[block + 1] = np.sort(places[among & (blocks == block)]).searchsorted(waits)
            above = above.cumsum(axis=0)
            return above[stops, turns] - above[starts, turns]

        def count(among: Mask) -> Integers:
            above = np.append(0, np.bincount(blocks[among], minlength=len(waits)).cumsum())
            return above[stops] - above[starts]

        sizes, drawn = self._ranks[stops] - self._ranks[starts] - count(is_known), read(~is_known)
        self._least = []
        """For negatives and for positives, the fewest above each point of the grid and the fewest below."""
        for kind in (codes == 0, codes == 1):
            sampled = least_hits(sizes, drawn, read(kind & ~is_known), self._risk / (2 * len(starts)))
            self._least.append(self._chained(np.maximum(sampled + count(kind & is_known), count(kind))))

    def band(self, cuts: Floats) -> Band:
        flagged, rows = _flagged(self._ordered, cuts), len(self._ordered)
        (false_alarms, passed), (caught, missed) = (self._fewest(code, cuts) for code in (0, 1))
        # A row that is not surely negative may be positive, so "can't tell" counts against each bound.
        hits = self._masses(caught, flagged - false_alarms, cuts < np.inf)
        wrong = self._masses(false_alarms, flagged - caught, cuts < np.inf)
        lost = self._masses(missed, rows - flagged - passed, cuts > -np.inf)
        return Band(_share(hits, wrong), _share(hits, lost))

    def _blocks(self, scores: Floats) -> Indices:
        """Block j holds the rows that point j + 1 of the grid flags and point j does not."""
        return len(self._grid) - 1 - self._grid[::-1].searchsorted(scores, "right")

    def _places(self, scores: Floats, order: Order, rows: Rows) -> tuple[Integers, Integers]:
        """The place in the shuffle of each labelled row, and of each block's first row without a label."""
        items, labelled = order.items, np.zeros(len(scores), dtype=bool)
        labelled[rows] = True
        labelled = labelled[items]
        below = len(self._ordered) - self._ranks
        waits = order.ends(order.depths(below[1:], below[:-1]))
        for start in range(0, len(scores), _ROWS_AT_ONCE):
            waiting = start + np.flatnonzero(~labelled[start : start + _ROWS_AT_ONCE])
            np.minimum.at(waits, self._blocks(scores[items[waiting]]), waiting)
        places = np.flatnonzero(labelled)
        return places[items[places].argsort()][rows.argsort().argsort()], waits

    def _chained(self, least: Integers) -> tuple[Integers, Integers]:
        """The best sums over ranges that lie end to end, from the top and from the bottom."""
        above, below = [0] * len(self._grid), [0] * len(self._grid)
        ranges = list(zip(*self._ranges, least.tolist(), strict=True))
        for start, stop, count in ranges:
            above[stop] = max(above[stop], above[start] + count)
        for start, stop, count in reversed(ranges):
            below[start] = max(below[start], below[stop] + count)
        return np.array(above), np.array(below)

    def _fewest(self, code: int, cuts: Floats) -> tuple[Integers, Integers]:
        """Of one class, above and below each cut: from any point of the grid, counting the rows between."""
        between, gained, other = (
            _flagged(scores, cuts)[:, None] - _flagged(scores, self._grid)
            for scores in (self._ordered, self._seen[code], self._seen[1 - code])
        )
        above, below = self._least[code]
        return (
            (above + np.minimum(gained, between - other)).max(axis=1),
            (below - np.maximum(gained, between - other)).max(axis=1),
        )

    def _masses(self, least: Integers, most: Integers, possible: Mask) -> Floats:
        """Bounds on some kind of row in the pool or, as a share, in its source."""
        least, most, rows = np.minimum(least, most), np.maximum(least, most), len(self._ordered)
        if not self._population:
            return np.array([least, most], dtype=float)
        risk = self._risk / (6 * rows)
        low = np.where(least > 0, betaincinv(np.maximum(least, 1), rows - least + 1, risk), 0)
        high = np.where(most < rows, betainccinv(most + 1, np.maximum(rows - most, 1), risk), 1)
        return np.array([low, high]) * possible


def least_hits(sizes: Integers, drawn: Integers, hits: Integers, risk: float) -> Integers:
    """The fewest hits that each range can hold, given those among its first rows in a random order.

    A total is ruled out if it gives this many hits a chance of at most risk / (drawn + 1). The true
    total is ever ruled out with probability at most `risk`.
    """

    def log_choices(count: Integers, chosen: Integers) -> Floats:
        return gammaln(count + 1) - gammaln(chosen + 1) - gammaln(count - chosen + 1)

    rounding = np.maximum(1e-6, 1e-13 * sizes)
    floor = np.log(risk / (drawn + 1)) + log_choices(sizes, drawn) - rounding
    # The chance rises with the total up to `high`, where it is at least 1 / (drawn + 1).
    low, high = hits, np.minimum(hits * (sizes + 1) // np.maximum(drawn, 1), sizes - drawn + hits)
    while (low < high).any():
        middle = (low + high) // 2
        allowed = log_choices(middle, hits) + log_choices(sizes - middle, drawn - hits) > floor
        low, high = np.where(allowed, low, np.minimum(middle + 1, high)), np.where(allowed, middle, high)
    return low


def _flagged(ordered: Floats, cuts: Floats) -> Integers:
    return len(ordered) - ordered.searchsorted(cuts)


def _grid(ordered: Floats) -> Floats:
    """Falling cuts, from flagging no row to flagging all. A much repeated score has one on either side."""
    steps = np.arange(math.ceil(math.log(len(ordered), _GRID_RATIO)))
    scores = ordered[-(_GRID_RATIO**steps).astype(int)]
    scores, repeats = np.unique(np.append(scores, ordered[0]), return_counts=True)
    above = ordered.searchsorted(scores[repeats > 1], "right")
    return np.append(np.inf, np.union1d(scores, ordered[above[above < len(ordered)]])[::-1])


def _ranges(blocks: int) -> tuple[Indices, Indices]:
    """Runs of blocks, sorted: from the top, to the bottom, and half-overlapping ones of 1, 2, 4, ..."""
    found = {(0, point + 1) for point in range(blocks)} | {(point, blocks) for point in range(blocks)}
    for length in (1 << power for power in range(blocks.bit_length())):
        found |= {(stop - length, stop) for stop in range(blocks, length - 1, -max(length // 2, 1))}
    starts, stops = np.array(sorted(found)).T
    return starts, stops


def _share(part: Floats, rest: Floats) -> Floats:
    """Bounds on part / (part + rest): 0 and 1 where that may be 0 / 0."""
    whole = part + rest[::-1]
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), [[0.0], [1.0]])
