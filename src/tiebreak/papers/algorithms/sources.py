"""Where independent points come from: a user's stream, or a pool."""

import math
from collections.abc import Callable, Iterator
from itertools import count as naturals
from typing import NamedTuple, Protocol

import numpy as np

from tiebreak.arrays import Mask, Rows
from tiebreak.bounds.binomial import anytime_upper_limit
from tiebreak.hypotheses.protocol import Points
from tiebreak.stats.shuffle import random_words, shuffle

_LARGEST_SCAN = 1 << 17
_DRAWS_PER_ROW = 4
_WORDS_AT_ONCE = 1 << 16


class Disputing(Protocol):
    def disputed(self, points: Points) -> Mask: ...


class Draw(NamedTuple):
    places: Rows
    """Positions in the source's sequence of points."""
    points: Points


class PointSource:
    """A sequence of independent points, read once from the start."""

    def __init__(self, length: int) -> None:
        self.length, self.drawn = length, 0
        self.affordable: float = math.inf
        """How many more labels may be bought."""

    def peek(self, count: int) -> Points:
        """The next `count` points, or all that are left. Adding to `drawn` uses them up."""
        raise NotImplementedError

    def rows(self, draw: Draw) -> Rows:
        """The rows under which these points' labels will be told."""
        raise NotImplementedError

    def exact_mass(self, region: Disputing) -> float | None:
        return None

    def upcoming(self, region: Disputing | None) -> Iterator[Rows]:
        """Rows to ask about ahead of need, for labellers who work in batches."""
        return iter(())

    def take(self, count: int) -> Draw:
        points = self.peek(count)
        self.drawn += len(points)
        return Draw(np.arange(self.drawn - len(points), self.drawn), points)


class Stream(PointSource):
    """Points from `sample(n)`. Rows number the points put up for labelling; the others are not kept."""

    def __init__(self, sample: Callable[[int], Points], length: int, budget: int) -> None:
        super().__init__(length)
        self.affordable, self.sampled = budget, 0
        self._sample, self._buffer = sample, np.empty(0)
        self._offered, self._first_offered = np.empty(0), 0

    def peek(self, count: int) -> Points:
        count = min(count, self.length - self.drawn)
        self._buffer = self._buffer[len(self._buffer) - (self.sampled - self.drawn) :]
        if (lacking := count - len(self._buffer)) > 0:
            fresh = self._sample(lacking)
            self._buffer = np.concatenate((self._buffer, fresh)) if len(self._buffer) else fresh
            self.sampled += lacking
        return self._buffer[:count]

    def rows(self, draw: Draw) -> Rows:
        self._first_offered += len(self._offered)
        self._offered = draw.points
        self.affordable -= len(draw.points)
        return self._first_offered + np.arange(len(draw.points))

    def points(self, rows: Rows) -> Points:
        """The points of rows that are waiting for a label."""
        return self._offered[rows - self._first_offered]


class PoolSource(PointSource):
    """A population's pool is read once, in shuffle order. Otherwise rows are drawn with replacement."""

    def __init__(self, points: Points, key: str, *, population: bool) -> None:
        super().__init__(len(points) * (1 if population else _DRAWS_PER_ROW))
        self.points, self.population, self.key = points, population, key
        self._order: Rows = (
            shuffle(key, len(points)).astype(np.int64) if population else np.empty(0, np.int64)
        )
        self._blocks = (random_words(f"{key}/draws/{block}", _WORDS_AT_ONCE) for block in naturals())

    def peek(self, count: int) -> Points:
        return self.points[self._between(self.drawn, self.drawn + count)]

    def rows(self, draw: Draw) -> Rows:
        return self._order[draw.places]

    def exact_mass(self, region: Disputing) -> float | None:
        return None if self.population else float(region.disputed(self.points).mean())

    def upcoming(self, region: Disputing | None) -> Iterator[Rows]:
        start, size = self.drawn, 256
        while len(rows := self._between(start, start + size)):
            yield rows if region is None else rows[region.disputed(self.points[rows])]
            start, size = start + size, min(2 * size, _LARGEST_SCAN)

    def _between(self, start: int, stop: int) -> Rows:
        stop, rows = min(stop, self.length), len(self.points)
        while len(self._order) < stop:
            words = np.concatenate(
                [next(self._blocks) for _ in range(len(self._order) // _WORDS_AT_ONCE + 1)]
            )
            unbiased = words[words >= 2**64 % rows]
            self._order = np.concatenate((self._order, (unbiased % np.uint64(rows)).astype(np.int64)))
        return self._order[start:stop]


class Region:
    """Rejection sampling from the points that `space` disputes, which also measures their mass."""

    def __init__(
        self, source: PointSource, space: Disputing, delta: float, mass: float | None = None
    ) -> None:
        self._source, self._space, self._delta = source, space, delta
        self._exact = source.exact_mass(space) if mass is None else mass
        self._hits = self._tries = 0

    @property
    def mass(self) -> float:
        """Exact, or an upper bound that holds at all times with probability 1 - δ."""
        return (
            anytime_upper_limit(self._hits, self._tries, self._delta) if self._exact is None else self._exact
        )

    def draw(self, count: int, negligible: float) -> Draw:
        """`count` points; fewer if the source or the budget runs out, or the mass proves `negligible`."""
        source = self._source
        wanted = int(min(count, source.affordable))
        found = [source.take(0)]
        while wanted > 0 and self.mass > negligible:
            points = source.peek(min(math.ceil(wanted * (self._tries + 1) / (self._hits + 1)), _LARGEST_SCAN))
            if not len(points):
                break
            hits = np.flatnonzero(self._space.disputed(points))[:wanted]
            found.append(Draw(source.drawn + hits, points[hits]))
            wanted -= len(hits)
            tries = len(points) if wanted else int(hits[-1]) + 1
            source.drawn += tries
            self._tries += tries
            self._hits += len(hits)
        return Draw(*(np.concatenate(parts) for parts in zip(*(found[1:] or found), strict=True)))
