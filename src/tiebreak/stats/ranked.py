"""Rows by their scores, on a grid of cuts, and the sequential tests of a sum over them at every cut."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import CANT_TELL, Floats, Indices, Integers, Rows
from tiebreak.stats.mean_test import Bets, Block, MeanTest, Past
from tiebreak.stats.order import WHOLE, Order, time_at
from tiebreak.stats.reader import Queues
from tiebreak.stats.two_tests import WithAndWithout

# From one cut to the next, at most this many times as many rows are flagged, unless scores tie.
_GRID_RATIO = 1.01
_MOST_SET_ASIDE = 50_000
_MOST_AT_RISK = 0.97
_CELLS_AT_ONCE = 200_000
# Rows count in three ways: as a negative, as a positive, or as "can't tell".
NEGATIVE, POSITIVE, UNSURE = 0, 1, 2


class Risking(NamedTuple):
    """A rule for the stakes: each bet risks a set part of its wealth on the worst row."""

    at_risk: Floats
    shares: Floats

    def bets(self, past: Past, test: MeanTest, members: Any) -> Bets:
        at_risk = self.at_risk[:, None, None, None]
        if np.isfinite(past.size).all():
            # The same lead in all is a larger one on each row as the rows run out.
            at_risk = np.minimum(at_risk * past.size / past.unread, _MOST_AT_RISK)
        # This limit on a stake keeps rounding in the null mean from passing for a gain.
        return Bets(at_risk * 1e4, at_risk)


# Bets for a promise lose on rare rows, so they can be bold. Bets against one lose on most rows.
BOLD = Risking(np.array([0.06, 0.18, 0.4, 0.7, 0.97]), np.array([0.02, 0.13, 0.62, 0.18, 0.05]))
TIMID = Risking(np.array([0.01, 0.03, 0.08, 0.2, 0.6]), np.array([0.15, 0.3, 0.25, 0.15, 0.15]))


class RankedRows:
    """Cut j flags blocks 0 to j. Each row in the shuffle has a time, which orders the reading."""

    def __init__(self, scores: Floats, ordered: Floats, order: Order, known: Rows | None) -> None:
        """`ordered` is `scores` sorted. The `known` rows are facts, or None for a population."""
        self.scores, self.ordered, self.population = scores, ordered, known is None
        self._known = np.empty(0, dtype=np.int64) if known is None else known
        order, sample = order.without(self._known), ordered
        if self.population:  # the grid may not depend on the rows that are read
            order, aside = order.set_aside(min(order.length // 5, _MOST_SET_ASIDE))
            sample = np.sort(scores[aside])
        self._order, self._labelled = order, np.zeros(len(scores), dtype=bool)
        self.has_grid = len(sample) > 0
        self.cuts, self.doubted = _grid(sample), order.doubted_positions
        self.ranks = self.flagged(self.cuts)
        self.grid_ranks = np.maximum(len(sample) - sample.searchsorted(self.cuts), 1)
        """As `ranks`, among the rows that the grid was made from."""
        self._blocks = self.block(order.items)
        at_hand = np.bincount(self._blocks, minlength=len(self.cuts))
        elsewhere = np.diff(self.ranks, prepend=0) - at_hand
        elsewhere -= np.bincount(self.block(self._known), minlength=len(self.cuts))
        self.sizes = at_hand if self.population else at_hand + elsewhere
        """Each block's rows in the shuffle."""
        below = len(ordered) - np.append(0, self.ranks)
        self._depths = order.depths(below[1:], below[:-1])
        # Weighting the times gives a weighted random order.
        self.times = order.times()
        self._queue = np.argsort(self._blocks, kind="stable")
        self._queues = Queues(self._queue, lambda positions: self._labelled[order.items[positions]], at_hand)
        self._fronts, self._ends = self._queues.reader.positions, self._queues.reader.ends
        self._positions = np.full(len(scores), -1, dtype=np.int32)
        self._positions[order.items] = np.arange(len(order.items))
        self.told, self.kinds = np.empty(0, dtype=np.int64), np.empty(0, dtype=np.intp)
        self.tally, self.facts = np.zeros((2, 3, len(self.cuts)), dtype=np.int64)
        """By kind and block: the labelled rows, and those of them that are outside the shuffle."""
        self._sampled = np.empty((2, 0), dtype=np.int64)

    def flagged(self, cuts: Any) -> Any:
        return len(self.ordered) - self.ordered.searchsorted(cuts)

    def block(self, rows: NDArray[Any]) -> NDArray[np.int16]:
        return (len(self.cuts) - self.cuts[::-1].searchsorted(self.scores[rows], "right")).astype(np.int16)

    def record(self, rows: Rows, labels: NDArray[Any]) -> None:
        blocks, kinds = self.block(rows), np.where(labels == CANT_TELL, UNSURE, labels)
        self._labelled[rows] = True
        self.told, self.kinds = np.append(self.told, rows), np.append(self.kinds, kinds)
        np.add.at(self.tally, (kinds, blocks), 1)
        np.add.at(self.facts, (kinds, blocks), np.isin(rows, self._known))
        positions = self._positions[rows]
        sampled = np.hstack((self._sampled, np.array([positions, kinds])[:, positions >= 0]))
        self._sampled = sampled[:, np.argsort(self.times[sampled[0]], kind="stable")]
        for block in np.unique(blocks).tolist():
            self._queues.read(block)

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
        """Whether a cut waits for a row that is not at hand. The order is then told."""
        read = weights > 0
        waits = self.waits()[read, cut]
        depths = self._depths[
            (time_at(self._depths) == waits[(waits / weights[read]).argmin()]) & (self._depths < WHOLE)
        ]
        self._order.run_out(depths)
        return len(depths) > 0

    def sampled(self) -> tuple[Floats, NDArray[Any], Integers]:
        """Of each labelled row in the shuffle, the earliest first: its time, block, and position and kind."""
        positions = self._sampled[0]
        return self.times[positions], self._blocks[positions], self._sampled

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
                positions = positions[~self._labelled[self._order.items[positions]]]
                found.append(np.array([self.times[positions] / weight, positions]))
        times, positions = np.hstack([np.empty((2, 0)), *found])
        return self._order.items[positions[np.argsort(times)[:count]].astype(np.intp)].astype(np.int64)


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
        self, rows: RankedRows, values: Floats, weights: Floats, allowances: Floats, stakes: Risking = BOLD
    ) -> None:
        """`values` are by side (above, below) and kind. `weights` are by side and cut; 0 means all are 0."""
        self._rows, self._values, self.weights = rows, values, weights
        above = rows.sizes.cumsum()
        sizes = None if rows.population else weights[0] * above + weights[1] * (above[-1] - above)
        limits = 0 * allowances if rows.population else allowances - self._totals(rows.facts)
        with np.errstate(divide="ignore", invalid="ignore"):
            highest = np.nanmax(values.max(axis=1)[:, None] / weights, axis=0)
        new_test = partial(MeanTest, stakes, limits[None], risks=1.0, sizes=sizes, highest=highest)
        self._test: Any = (
            WithAndWithout(new_test(), new_test(), rows.doubted) if len(rows.doubted) else new_test()
        )
        self._until = np.zeros(len(rows.cuts))

    @property
    def peak(self) -> Floats:
        """The logarithm of each cut's greatest wealth."""
        return np.log(self._test.peaks[0])

    @property
    def now(self) -> Floats:
        return np.log(np.clip(self._test.now[0], 1e-300, 1e22))

    def advance(self) -> None:
        with np.errstate(divide="ignore", invalid="ignore"):
            until = np.where(self.weights > 0, self._rows.waits() / self.weights, np.inf).min(axis=0)
        if not len(moved := np.flatnonzero(until > self._until)):
            return
        times, blocks, rows = self._rows.sampled()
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
            self._read(cuts, until[cuts, None], np.where(near, times[places], np.inf), sides, rows[:, places])
        self._until = until

    def _read(self, cuts: Indices, until: Floats, times: Floats, sides: Indices, rows: Integers) -> None:
        """`times` and `rows` have a line for each cut, and `sides` says which side each column is on."""
        (positions, kinds), weights = rows, self.weights[sides, cuts[:, None]]
        turns = times / weights
        due = (self._until[cuts, None] <= turns) & (turns < until)
        in_turn = np.argsort(np.where(due, turns, np.inf), axis=1)[:, : due.sum(axis=1).max(initial=0)]
        values = self._values[sides, kinds]
        due = np.take_along_axis(due, in_turn, axis=1)
        weights, values = (np.take_along_axis(each, in_turn, axis=1) * due for each in (weights, values))
        if due.size:
            places = [np.take_along_axis(positions, in_turn, axis=1)] if len(self._rows.doubted) else []
            self._test.bet(cuts, Block(weights, values), *places)

    def _totals(self, tally: Integers) -> Floats:
        above = tally.cumsum(axis=1)
        return self._values[0] @ above + self._values[1] @ (above[:, -1:] - above)
