"""The first rows of a shuffle whose other rows stay in a database. docs/databases.md has the argument.

A row's *place* is a keyed hash of its id, and the shuffle is by place. A *stratum* is a set of rows that is
defined without labels or places. Those of its rows whose places are below its *depth* are all at hand.
A test reads only below the least depth of the strata that it draws on, so it never skips a row.
"""

import hashlib
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Indices, Integers, Rows
from tiebreak.stats.order import WHOLE, ShuffledRows, time_at


def hash_prefix(key: str) -> str:
    """Short enough for most ids to fit in the same block of SHA-256."""
    return f"{hashlib.sha256(f'tiebreak/{key}'.encode()).hexdigest()[:24]}/"


def digests(key: str, ids: Iterable[str]) -> list[bytes]:
    prefix = hash_prefix(key)
    return [hashlib.sha256(f"{prefix}{each}".encode()).digest() for each in ids]


def places_of(key: str, ids: Iterable[str]) -> Integers:
    """The first 60 bits of each id's digest."""
    return np.array([int.from_bytes(digest[:8]) >> 4 for digest in digests(key, ids)], dtype=np.int64)


class Fetched:
    def __init__(self, rows: int, places: Integers, depths: Integers) -> None:
        """`rows` counts the whole table. `places` are of the rows at hand, and `depths` of the strata."""
        self.rows, self.places, self.depths = rows, places, depths
        self.ran_out: set[int] = set()
        """The depths at which some test waits for more rows. No evidence depends on this."""

    @cached_property
    def order(self) -> NDArray[np.int32]:
        return self.places.argsort(kind="stable").astype(np.int32)

    def run_out(self, depths: Any) -> None:
        self.ran_out.update(set(np.ravel(depths).tolist()) - {WHOLE})


class SampledRows(ShuffledRows):
    """`rows` counts the whole table, while `order` has only the rows at hand."""

    def __init__(self, sample: Fetched, known: Rows, depths: Callable[[Any, Any], Integers]) -> None:
        self._arrange(sample.rows, sample.order, known, False, np.int32)
        self._sample, self._places, self._depths = sample, sample.places[self.order], depths

    def depths(self, first: Any, second: Any) -> Integers:
        return self._depths(first, second)

    def ends(self, depths: Integers) -> Indices:
        return self._places.searchsorted(depths)

    def run_out(self, depths: Integers) -> None:
        self._sample.run_out(depths)

    def times(self, key: str) -> Floats:
        return time_at(self._places)


class Counted(NamedTuple):
    """What an engine counted in some rows of a table, for two models."""

    sample: Fetched
    depth: int
    rows: int
    differing: int
    guessed: float
    """The second model's loss less the first's, by the guess."""
