"""Reading rows in their random order, and waiting at the first that lacks a label.

What has been read is then the start of a random order, so it is a fair sample. That holds whichever rows were
labelled, and when, and why. Batches, teams, policies and resuming therefore need no argument of their own.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Indices, Mask

_BLOCK_CELLS = 30_000
_GROUP_SIZE, _ROWS_AT_FIRST = 200, 32
# A first read may find many labels, and a block this small costs hardly more than a single row.
_CELLS_AT_FIRST = 1_500
_LONGEST_SPAN = 1 << 16


class Readable(Protocol):
    """Which rows of an order each of several members reads."""

    def region(self, members: Indices, start: int, stop: int) -> Indices:
        """The positions from `start` to `stop` that any of these members may read."""

    def own(self, members: Indices, positions: Indices) -> Mask:
        """Whether each member reads each of the region's positions."""

    def ready(self, members: Indices, positions: Indices) -> Mask:
        """Whether a member has the labels that it needs. `positions` broadcast against a column of them."""


class Stretch(NamedTuple):
    members: Indices
    positions: Indices
    read: Mask
    """Whether each member has just read each position."""


class Reader:
    def __init__(self, rows: Readable, ends: Indices, spacing: Any = 1, starts: Any = 0) -> None:
        """`spacing` is roughly how far apart each member's rows are. It only affects the speed."""
        self._rows, self.ends = rows, ends
        self._spacing = np.broadcast_to(spacing, ends.shape)
        self.positions = np.zeros_like(ends) + starts
        """Where each member waits."""
        self.stopped = np.zeros(len(ends), dtype=bool)
        """Set by the caller, for members that need read no further."""
        self._first_end, self._last_end = int(ends.min()), int(ends.max())
        self.near_end = bool(self.positions.max() >= self._first_end)
        """False for as long as no member can be at its end."""
        self._fresh = np.ones(len(ends), dtype=bool)

    def read(self, members: Indices) -> Iterator[Stretch]:
        """Move these members on, as far as the labels now allow."""
        if self.near_end:
            members = members[self.positions[members] < self.ends[members]]
        if not len(members):
            return
        moving, size = self._rows.ready(members, self.positions[members, None])[:, 0], len(members)
        cells = 0
        if (fresh := self._fresh[members]).any():
            # They do not yet wait at a row of their own. Neighbours share rows, so groups waste less.
            moving, size, self._fresh[members] = moving | fresh, _GROUP_SIZE, False
            cells = _CELLS_AT_FIRST
        members = members[moving]
        for first in range(0, len(members), size):
            yield from self._stretches(members[first : first + size], cells)

    def ahead(self, members: Indices, rows: int) -> Iterator[Indices]:
        """The positions that these members have yet to read, in pieces of about `rows`."""
        start, end = int(self.positions[members].min()), self._last_end
        span = self._span(members, rows)
        while start < end:
            stop = min(start + span, end)
            yield self._rows.region(members, start, stop)
            start, span = stop, min(2 * span, _LONGEST_SPAN)

    def _stretches(self, members: Indices, cells: int) -> Iterator[Stretch]:
        rows, span = self._rows, self._span(members, max(cells // len(members), _ROWS_AT_FIRST))
        while len(members):
            waiting = self.positions[members]
            start = int(waiting.min())
            stop, span = min(start + span, self._last_end), min(4 * span, _LONGEST_SPAN)
            positions = rows.region(members, start, stop)
            if len(positions) > (most := max(_BLOCK_CELLS // len(members), 16)):
                positions, stop = positions[:most], int(positions[most])

            ahead = rows.own(members, positions) & (positions >= waiting[:, None])
            lacking = ahead > rows.ready(members, positions)
            waits_at = np.where(lacking, positions, stop).min(axis=1, initial=stop)
            going_on = waits_at == stop
            if stop >= self._first_end:
                ends, self.near_end = self.ends[members], True
                waits_at, going_on = np.minimum(waits_at, ends), going_on & (stop < ends)
            read = ahead & (positions < waits_at[:, None])
            self.positions[members] = np.maximum(waiting, waits_at)
            if len(used := read.any(axis=0).nonzero()[0]):
                yield Stretch(members, positions[used], read.take(used, axis=1))
            members = members[going_on > self.stopped[members]]

    def _span(self, members: Indices, rows: int) -> int:
        """About as many positions as hold this many of the members' rows."""
        return min(math.ceil(rows * self._spacing[members].min()) + 1, _LONGEST_SPAN)


class Queues:
    """Runs of rows that lie end to end in `items`, each of which is read whole and by itself."""

    def __init__(
        self, items: NDArray[Any], labelled: Callable[[NDArray[Any]], Mask], lengths: Any = None
    ) -> None:
        """By default all the items are one run."""
        self._items, self._labelled = items, labelled
        lengths = np.array([len(items)]) if lengths is None else lengths
        self.reader = Reader(self, lengths.cumsum(), starts=lengths.cumsum() - lengths)

    def read(self, run: int = 0) -> NDArray[Any]:
        """The items that this run can newly read."""
        start = self.reader.positions[run]
        for _ in self.reader.read(np.array([run])):
            pass
        return self._items[start : self.reader.positions[run]]

    def region(self, members: Indices, start: int, stop: int) -> Indices:
        return np.arange(start, stop)

    def own(self, members: Indices, positions: Indices) -> Mask:
        return np.ones((1, len(positions)), dtype=bool)

    def ready(self, members: Indices, positions: Indices) -> Mask:
        return self._labelled(self._items[positions])
