"""The random order in which a study reads its rows, of which only the first may be at hand.

A table that stays in a database is shuffled by *place*, a keyed hash of each row's id. A *stratum* is a set
of rows that is defined without labels or places, and all of its rows below its *depth* are at hand. A reader
waits at the least depth of the strata that it draws on, so it never skips a row. See docs/proofs/new-rows.md.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Indices, Integers
from tiebreak.stats.shuffle import random_words, shuffle

WHOLE = 1 << 60
"""The depth of a stratum that has all of its rows at hand. Every place is below it."""

_NO_ROWS = np.empty(0, dtype=np.intp)
# Fewer than an engine fetches at first.
_FIRST_STRETCH = 24_000


@dataclass(frozen=True)
class Fetched:
    """The rows at hand, of a table that has more."""

    places: Integers
    depths: Callable[[Any, Any, int | None], Integers]
    """As `Order.depths`, in one segment or, for None, in all."""
    tail: int = WHOLE
    """From this place on, too, every row is at hand."""
    ran_out: set[int] = field(default_factory=set)
    """The depths at which some reader waits for more rows. No evidence depends on this."""


@dataclass(frozen=True)
class Order:
    key: str
    rows: int
    """How many rows a claim is about, whether they are in `items` or not."""
    items: NDArray[np.int32]
    """The rows to read, in turn. A row's place in this array is its *position*."""
    fetched: Fetched | None = None
    segment: int | None = None
    doubted: NDArray[Any] = field(default_factory=lambda: _NO_ROWS)
    """The items whose labels were known beforehand, if a model may have been tuned on them."""
    spare: NDArray[Any] = field(default_factory=lambda: _NO_ROWS)
    """Items that show what a hint averages, and which no test with that hint reads."""
    ends_with_spare: bool = False
    """Whether those are the last of `items`. Otherwise they are not among them."""

    @classmethod
    def shuffled(cls, key: str, rows: int) -> "Order":
        return cls(key, rows, shuffle(key, rows))

    @classmethod
    def by_place(cls, key: str, rows: int, fetched: Fetched) -> "Order":
        return cls(key, rows, fetched.places.argsort(kind="stable").astype(np.int32), fetched)

    @property
    def length(self) -> int:
        """About how many rows there are to read, at hand or not."""
        return len(self.items) if self.fetched is None else self.rows

    @cached_property
    def doubted_positions(self) -> Indices:
        return np.flatnonzero(np.isin(self.items, self.doubted)) if len(self.doubted) else _NO_ROWS

    def emptied(self) -> "Order":
        return replace(self, items=self.items[:0], fetched=None)

    def quiet(self) -> "Order":
        """For readers that must not call for more rows."""
        return self if self.fetched is None else replace(self, fetched=replace(self.fetched, ran_out=set()))

    def without(self, items: NDArray[Any]) -> "Order":
        """With some rows taken out of the reading."""
        return replace(self, items=self.items[~np.isin(self.items, items)]) if len(items) else self

    def set_aside(self, count: int) -> "tuple[Order, NDArray[np.int32]]":
        """With its last rows taken out, as far as they are at hand, and those rows, for tuning."""
        if self.fetched is not None:
            count = min(count, int((self.fetched.places[self.items] >= self.fetched.tail).sum()))
        kept, aside = np.split(self.items, [len(self.items) - count])
        return replace(self, items=kept), aside

    def first_stretch(self) -> int | None:
        """How many of the first rows may be used as spare ones. None until those are all at hand."""
        count = len(self.unbroken().items)
        whole = self.fetched is None or np.all(self.depths(0, 1) == WHOLE)
        return min(count, _FIRST_STRETCH) if whole or count >= _FIRST_STRETCH else None

    def sparing(self, share: float) -> "Order":
        """With the end of its first stretch as spare rows. They are taken out, unless no row comes after."""
        if (end := self.first_stretch()) is None:
            return replace(self, items=self.items[:0])
        first, spare, rest = np.split(self.items, [end - int(share * end), end])
        if end < _FIRST_STRETCH:
            return replace(self, spare=spare, ends_with_spare=True)
        return replace(self, items=np.concatenate((first, rest)), spare=spare)

    def thinned(self, clusters: NDArray[Any]) -> "Order":
        """Independent rows, from a table of clusters: at most one of each, likelier the larger it is."""
        _, firsts, sizes = np.unique(clusters[self.items], return_index=True, return_counts=True)
        in_turn = shuffle(f"{self.key}/clusters", len(sizes))
        if not len(in_turn):
            return self
        chances = random_words(f"{self.key}/thinning", len(sizes)) / 2.0**64
        kept = chances * sizes.max() < sizes[in_turn]
        kept[sizes[in_turn].argmax()] = False  # it set the scale, so it is no fair draw
        return replace(self, items=self.items[firsts[in_turn[kept]]])

    def unbroken(self) -> "Order":
        """Up to where a row that is not at hand could come next, for a reader of every row."""
        return replace(self, items=self.items[: self.ends(np.atleast_1d(self.depths(0, 1)))[0]])

    def split(self, segments: NDArray[Any], sizes: list[int]) -> "list[Order]":
        """An order for each segment. `segments` has each row's, and `sizes` count the whole table."""
        at_hand = np.bincount(segments[self.items], minlength=len(sizes))
        parts = np.split(self.items[np.argsort(segments[self.items], kind="stable")], at_hand.cumsum()[:-1])
        spare = segments[self.spare]
        return [
            replace(self, rows=size, items=items, segment=segment, spare=self.spare[spare == segment])
            for segment, (size, items) in enumerate(zip(sizes, parts, strict=True))
        ]

    def weighted(self, weights: Integers, heaviest: int) -> "Order":
        """Each next row is drawn in proportion to its weight, given by position.

        It ends where a row that is not at hand, whose weight may be `heaviest`, could come next.
        """
        if not len(self.items):
            return self
        if self.fetched is None:
            # A row is entered in a shuffle once for each unit of weight, and goes by its first entry.
            entries = shuffle(f"{self.key}/tickets", int(weights.sum()))
            turns = np.minimum.reduceat(entries, weights.cumsum() - weights)
            return replace(self, items=self.items[turns.argsort()])
        return self.by_time(weights, heaviest)

    def by_time(self, weights: NDArray[Any], heaviest: float) -> "Order":
        """As `weighted`, and rows of equal weight stay in this order."""
        times = self.times() / weights
        in_turn = times.argsort(kind="stable")
        return replace(
            self, items=self.items[in_turn[times[in_turn] < time_at(self.depths(0, 0)) / heaviest]]
        )

    def times(self) -> Floats:
        """Independent exponential times by position, so in rising order."""
        if self.fetched is not None:
            return time_at(self.fetched.places[self.items])
        count = len(self.items)
        waits = -np.log((random_words(f"{self.key}/times", count) + 1.0) / 2.0**64)
        return np.cumsum(waits / (count - np.arange(count)))

    def depths(self, first: Any, second: Any) -> Integers:
        """How far every row is at hand, among those where two models differ or those between two ranks."""
        if self.fetched is None:
            return np.full(np.shape(second), WHOLE)
        return self.fetched.depths(first, second, self.segment)

    def ends(self, depths: Integers) -> Indices:
        """The positions at which readers with these depths must stop."""
        if self.fetched is None:
            return np.full(len(depths), len(self.items))
        return self.fetched.places[self.items].searchsorted(depths)

    def run_out(self, depths: Any) -> None:
        """Readers with these depths have got to their ends."""
        if self.fetched is not None:
            self.fetched.ran_out.update(set(np.ravel(depths).tolist()) - {WHOLE})


def time_at(places: Integers) -> Floats:
    """An exponential time for a place that is uniform below WHOLE."""
    with np.errstate(divide="ignore"):
        return -np.log1p(-places / WHOLE)


class Head:
    """Some value of each row by position, worked out only as far into the order as it is needed."""

    def __init__(self, order: Order, of_rows: Callable[[NDArray[np.int32]], NDArray[Any]]) -> None:
        self._items, self._of_rows = order.items, of_rows
        self.values = of_rows(order.items[:0])
        """With positions along the last axis."""

    def upto(self, stop: int) -> NDArray[Any]:
        have = self.values.shape[-1]
        if have < min(stop, len(self._items)):
            more = self._of_rows(self._items[have : max(stop, 2 * have, 1024)])
            self.values = np.concatenate((self.values, more), axis=-1)
        return self.values
