"""Rows by their scores, on a grid of cuts, and the sequential tests of a sum over them at every cut."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import CANT_TELL, Floats, Indices, Integers, Rows
from tiebreak.stats.order import WHOLE, ShuffledRows, time_at
from tiebreak.stats.wealth import mixture, running

# From one cut to the next, at most this many times as many rows are flagged, unless scores tie.
_GRID_RATIO = 1.01
_MOST_SET_ASIDE = 50_000
# Each bet risks the first share of its wealth on the worst row, and starts with the second of the whole.
# Bets for a promise lose on rare rows, so they can be bold. Bets against one lose on most rows.
BOLD = np.array([[0.06, 0.18, 0.4, 0.7, 0.97], [0.02, 0.13, 0.62, 0.18, 0.05]])
TIMID = np.array([[0.01, 0.03, 0.08, 0.2, 0.6], [0.15, 0.3, 0.25, 0.15, 0.15]])
_MOST_AT_RISK = 0.97
_CELLS_AT_ONCE = 200_000
# Rows count in three ways: as a negative, as a positive, or as "can't tell".
NEGATIVE, POSITIVE, UNSURE = 0, 1, 2


class RankedRows:
    """Cut j flags blocks 0 to j. Each row in the shuffle has a time, which orders the reading."""

    def __init__(self, scores: Floats, ordered: Floats, pool: ShuffledRows, key: str) -> None:
        """`ordered` is `scores` sorted."""
        self.pool, self.scores, self.ordered = pool, scores, ordered
        sample = ordered
        if pool.population:  # the grid may not depend on the rows that are read
            sample = np.sort(scores[pool.set_aside(min(pool.rows // 5, _MOST_SET_ASIDE))])
        self.cuts = _grid(sample)
        self.ranks = self.flagged(self.cuts)
        self.grid_ranks = np.maximum(len(sample) - sample.searchsorted(self.cuts), 1)
        """As `ranks`, among the rows that the grid was made from."""
        self._blocks = self.block(pool.order)
        at_hand = np.bincount(self._blocks, minlength=len(self.cuts))
        elsewhere = np.diff(self.ranks, prepend=0) - at_hand
        elsewhere -= np.bincount(self.block(np.flatnonzero(pool.outside)), minlength=len(self.cuts))
        self.sizes = at_hand if pool.population else at_hand + elsewhere
        """Each block's rows in the shuffle."""
        below = len(ordered) - np.append(0, self.ranks)
        self._depths = pool.depths(below[1:], below[:-1])
        # Weighting the times gives a weighted random order.
        self.times = pool.times(key)
        self._queue = np.argsort(self._blocks, kind="stable")
        self._ends = at_hand.cumsum()
        self._fronts = self._ends - at_hand
        self._positions = np.full(len(scores), -1, dtype=np.int32)
        self._positions[pool.order] = np.arange(len(pool.order))
        self.told, self.kinds = np.empty(0, dtype=np.int64), np.empty(0, dtype=np.intp)
        self.tally, self.facts = np.zeros((2, 3, len(self.cuts)), dtype=np.int64)
        """By kind and block: the labelled rows, and those of them that are outside the shuffle."""
        self._sampled = np.empty((2, 0), dtype=np.int64)

    def flagged(self, cuts: Any) -> Any:
        return len(self.ordered) - self.ordered.searchsorted(cuts)

    def block(self, rows: NDArray[Any]) -> NDArray[np.int16]:
        return (len(self.cuts) - self.cuts[::-1].searchsorted(self.scores[rows], "right")).astype(np.int16)

    def record(self, rows: Rows, labels: NDArray[Any]) -> None:
        pool, blocks, kinds = self.pool, self.block(rows), np.where(labels == CANT_TELL, UNSURE, labels)
        pool.labelled[rows] = True
        self.told, self.kinds = np.append(self.told, rows), np.append(self.kinds, kinds)
        np.add.at(self.tally, (kinds, blocks), 1)
        np.add.at(self.facts, (kinds, blocks), pool.outside[rows])
        positions = self._positions[rows]
        sampled = np.hstack((self._sampled, np.array([positions, kinds])[:, positions >= 0]))
        self._sampled = sampled[:, np.argsort(self.times[sampled[0]], kind="stable")]
        for block in np.unique(blocks).tolist():
            front, end = self._fronts[block], self._ends[block]
            while front < end and pool.labelled[pool.order[self._queue[front]]]:
                front += 1
            self._fronts[block] = front

    def waits(self) -> Floats:
        """For each cut, the time of the first row that is unlabelled or not at hand: above it, and below."""
        times = np.full(len(self.cuts) + 1, np.inf)
        waiting = np.flatnonzero(self._fronts < self._ends)
        times[waiting] = self.times[self._queue[self._fronts[waiting]]]
        times[:-1] = np.minimum(times[:-1], time_at(self._depths))
        return np.array([np.minimum.accumulate(times[:-1]), np.minimum.accumulate(times[::-1])[-2::-1]])

    @property
    def all_at_hand(self) -> bool:
        return bool((self._depths == WHOLE).all())

    def runs_out(self, cut: int, weights: Floats) -> bool:
        """Whether a cut waits for a row that is not at hand. The pool is then told."""
        read = weights > 0
        waits = self.waits()[read, cut]
        depths = self._depths[
            (time_at(self._depths) == waits[(waits / weights[read]).argmin()]) & (self._depths < WHOLE)
        ]
        self.pool.run_out(depths)
        return len(depths) > 0

    def sampled(self) -> tuple[Floats, NDArray[Any], Integers]:
        """The time, block and kind of each labelled row in the shuffle, the earliest first."""
        positions, kinds = self._sampled
        return self.times[positions], self._blocks[positions], kinds

    def upcoming(self, cut: int, weights: Floats, count: int) -> Rows:
        """The next unlabelled rows that a cut would read, if its two sides have these weights."""
        found: list[NDArray[Any]] = []
        depth = count + len(self.told)
        for blocks, weight in zip((slice(cut + 1), slice(cut + 1, None)), weights.tolist(), strict=True):
            fronts, ends = self._fronts[blocks], self._ends[blocks]
            if weight and (waiting := np.flatnonzero(fronts < ends)).size:
                soonest = waiting[np.argsort(self._queue[fronts[waiting]])[:count]]
                heads = [
                    self._queue[fronts[block] : min(ends[block], fronts[block] + depth)] for block in soonest
                ]
                positions = np.concatenate(heads)
                positions = positions[~self.pool.labelled[self.pool.order[positions]]]
                found.append(np.array([self.times[positions] / weight, positions]))
        times, positions = np.hstack([np.empty((2, 0)), *found])
        return self.pool.order[positions[np.argsort(times)[:count]].astype(np.intp)].astype(np.int64)


def _grid(ordered: Floats) -> Floats:
    """Falling cuts that end with flagging every row. A tied score has a cut on either side of it."""
    steps = np.arange(math.ceil(math.log(len(ordered) + 1, _GRID_RATIO)))
    scores = ordered[-np.minimum(np.floor(_GRID_RATIO**steps + 1e-6).astype(int), len(ordered))]
    above = ordered.searchsorted(scores, "right")
    tied = (above - ordered.searchsorted(scores) > 1) & (above < len(ordered))
    cuts = np.unique(np.concatenate((scores, ordered[above[tied]])))
    return np.append(cuts[cuts > (ordered[0] if len(ordered) else np.inf)][::-1], -np.inf)


class CutSums:
    """For each cut, a test that the rows' values sum to at most its allowance.

    A cut reads its two sides by time over weight, which draws each next row in proportion to its weight.
    """

    def __init__(
        self, rows: RankedRows, values: Floats, weights: Floats, allowances: Floats, bets: Floats = BOLD
    ) -> None:
        """`values` are by side (above, below) and kind. `weights` are by side and cut; 0 means all are 0."""
        self._rows, self._values, self.weights = rows, values, weights
        above = rows.sizes.cumsum()
        self._unread = weights[0] * above + weights[1] * (above[-1] - above)
        self._whole = self._unread.copy()
        self._left = allowances - self._totals(rows.facts)
        with np.errstate(divide="ignore", invalid="ignore"):
            self._highest = np.nanmax(values.max(axis=1)[:, None] / weights, axis=0)
        self._until = np.zeros(len(rows.cuts))
        self._at_risk = bets[0, :, None, None]
        self._log_wealth = np.log(bets[1])[:, None] + self._until
        self.peak, self.now = np.zeros((2, len(rows.cuts)))
        """The logarithm of each cut's greatest wealth, and of its present one."""

    def advance(self) -> None:
        with np.errstate(divide="ignore", invalid="ignore"):
            until = np.where(self.weights > 0, self._rows.waits() / self.weights, np.inf).min(axis=0)
        if not len(moved := np.flatnonzero(until > self._until)):
            return
        times, blocks, kinds = self._rows.sampled()
        weights = self.weights[:, moved]
        # Each side of each cut looks only at the rows whose times it has just passed.
        starts = times.searchsorted(self._until[moved] * weights * (1 - 1e-9))
        reach = np.where(weights > 0, until[moved], -1) * np.where(weights > 0, weights, 1)
        counts = times.searchsorted(reach * (1 + 1e-9), "right") - starts
        step = _CELLS_AT_ONCE // max(int(counts.max(axis=1).sum()), 1) + 1
        for part in (slice(start, start + step) for start in range(0, len(moved), step)):
            cuts, widths = moved[part], counts[:, part].max(axis=1)
            sides, offsets = np.repeat([0, 1], widths), np.concatenate([np.arange(each) for each in widths])
            near = offsets < counts[sides, part].T
            places = (starts[sides, part].T + offsets) * near
            near &= (blocks[places] > cuts[:, None]) == sides
            self._read(cuts, until[cuts, None], np.where(near, times[places], np.inf), sides, kinds[places])
        self._until = until

    def _read(self, cuts: Indices, until: Floats, times: Floats, sides: Indices, kinds: Integers) -> None:
        """`times` and `kinds` have a line for each cut, and `sides` says which side each column is on."""
        weights = self.weights[sides, cuts[:, None]]
        turns = times / weights
        due = (self._until[cuts, None] <= turns) & (turns < until)
        in_turn = np.argsort(np.where(due, turns, np.inf), axis=1)[:, : due.sum(axis=1).max(initial=0)]
        values = self._values[sides, kinds]
        due = np.take_along_axis(due, in_turn, axis=1)
        weights, values = (np.take_along_axis(each, in_turn, axis=1) * due for each in (weights, values))

        null: Any = 0.0
        at_risk = self._at_risk
        if not self._rows.pool.population:
            left, unread = running(self._left[cuts], -values), running(self._unread[cuts], -weights)
            self._left[cuts], self._unread[cuts] = left[:, -1], unread[:, -1]
            null = left[:, :-1] / np.maximum(unread[:, :-1], 1e-9)
            # The same lead in all is a larger one on each row as the rows run out.
            at_risk = np.minimum(
                at_risk * self._whole[cuts, None] / np.maximum(unread[:, :-1], 1e-9), _MOST_AT_RISK
            )
        # The floor only lowers a stake. It keeps rounding in `null` from passing for a gain.
        gains = (null - values / np.where(due, weights, 1)) / np.maximum(
            self._highest[cuts, None] - null, 1e-4
        )
        log_wealth = running(self._log_wealth[:, cuts], np.log1p(at_risk * gains * due))
        self._log_wealth[:, cuts] = log_wealth[..., -1]
        mixed = np.log(mixture(log_wealth) + 1e-300)
        self.peak[cuts], self.now[cuts] = np.maximum(self.peak[cuts], mixed.max(axis=1)), mixed[:, -1]

    def _totals(self, tally: Integers) -> Floats:
        above = tally.cumsum(axis=1)
        return self._values[0] @ above + self._values[1] @ (above[:, -1:] - above)
