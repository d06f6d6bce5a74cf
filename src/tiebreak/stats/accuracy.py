"""One model's mean loss, from the items that it has read in shuffle order."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Integers, Rows
from tiebreak.stats.marks import Marks
from tiebreak.stats.mean import MeanInterval
from tiebreak.stats.order import time_at
from tiebreak.stats.sample import Fetched
from tiebreak.stats.shuffle import shuffle

# Items are banded by the share of the other models that answer otherwise, and by the guess.
_DISSENT_EDGES = np.array([0, 0.05, 0.12, 0.25, 0.4, 0.6, 0.8])
_GUESS_EDGES = np.array([0.1, 0.35, 0.6, 0.85])
_LEAST_LOSS, _LOSS_PER_SIGN = 0.03, 0.7
# An item has one ticket in the shuffle, and one more for each of these that its likely loss is above.
_TICKET_EDGES = np.array([0.08, 0.22])


class Signs(NamedTuple):
    """What hints at a loss, for each item or each group of like items. Either may be missing."""

    dissent: Floats | None
    guessed: Floats | None

    def bands(self, sizes: NDArray[Any]) -> tuple[NDArray[np.uint8], Floats]:
        """Each one's band, and each band's likely loss. They use no label, and any would be valid."""
        dissent, guessed = self
        signs = [] if dissent is None else [(dissent, _DISSENT_EDGES[:: 1 if guessed is None else 2])]
        signs += [] if guessed is None else [(guessed, _GUESS_EDGES)]
        band = np.zeros(len(sizes), dtype=np.uint8)
        if not signs:
            return band, np.array([0.2])
        for values, edges in signs:
            band = band * np.uint8(len(edges) + 1) + edges.searchsorted(values).astype(np.uint8)
        totals = np.bincount(band, np.mean([values for values, _ in signs], axis=0) * sizes)
        return band, _LEAST_LOSS + _LOSS_PER_SIGN * (totals / np.maximum(np.bincount(band, sizes), 1))


class Groups(NamedTuple):
    """What an engine counted, of a table whose rows are one stratum."""

    sample: Fetched
    signs: Signs
    sizes: Integers


def drawn(key: str, items: NDArray[Any], tickets: Integers) -> NDArray[Any]:
    """The items by their first ticket in a shuffle. So each comes next in proportion to its tickets."""
    places = shuffle(f"{key}/tickets", int(tickets.sum()))
    return items[np.minimum.reduceat(places, tickets.cumsum() - tickets).argsort()] if len(items) else items


def drawn_by_place(
    sample: Fetched, items: NDArray[Any], tickets: Integers, most_tickets: int
) -> NDArray[Any]:
    """The same kind of order, up to where a row that is not at hand could come next."""
    turns = time_at(sample.places[items]) / tickets
    order = turns.argsort(kind="stable")
    return items[order[turns[order] < time_at(sample.depths)[0] / most_tickets]]


class Accuracy:
    """`marks` has the one model, and already has the `known` labels, which are None in population scope."""

    def __init__(
        self,
        marks: Marks,
        order: NDArray[Any],
        dissent: Floats | None,
        known: Rows | None,
        *,
        key: str,
        within: float,
        delta: float,
        groups: Groups | None = None,
    ) -> None:
        """With `groups`, `order` has only the items at hand."""
        self.marks, self.is_pool, self._groups = marks, known is not None, groups
        self._rows = len(order) if groups is None else groups.sample.rows
        self.items, facts, sizes = order, (0.0, 0.0), None
        # A population's bands have unknown sizes, so they could steady nothing.
        self._bands, priors = np.zeros(marks.answers.shape[1], dtype=np.uint8), np.array([0.2])
        tickets = np.ones(1, dtype=np.int64)
        if known is not None:
            decided = marks.mask(known)[marks.units(0, order)]
            low, high, *_ = marks.limits(order[decided])
            self.items, facts = order[~decided], (low.sum() / marks.scale, high.sum() / marks.scale)
            signs = Signs(dissent, None if marks.guess is None else marks.guessed(np.arange(len(order)))[0])
            each = np.ones(len(order), dtype=np.uint8)
            self._bands, priors = signs.bands(each)
            in_bands = np.bincount(self._bands, minlength=len(priors))
            if groups is not None:
                bands, priors = groups.signs.bands(groups.sizes)
                in_bands = np.bincount(bands, groups.sizes).astype(np.int64)
            sizes = in_bands - np.bincount(self._bands[order[decided]], minlength=len(priors))
            tickets = 1 + _TICKET_EDGES.searchsorted(priors)
            own = tickets[self._bands[self.items]]
            self.items = (
                drawn(key, self.items, own)
                if groups is None
                else drawn_by_place(groups.sample, self.items, own, tickets[sizes > 0].max(initial=1))
            )
        shares = np.ones(1) if sizes is None else sizes / max(sizes.sum(), 1)
        self.interval = MeanInterval(
            within=within,
            delta=delta,
            rows=self._rows,
            band_sizes=sizes,
            band_priors=priors,
            band_tickets=tickets,
            known=facts,
            variance=min(float(shares @ (priors * (1 - priors))), marks.variance) + 1e-6,
        )
        self._advance()

    @property
    def unread(self) -> NDArray[Any]:
        return self.items[self.interval.read :]

    def record(self, units: Rows, labels: NDArray[Any]) -> None:
        self.marks.record(units, labels)
        self._advance()

    def limits(self) -> tuple[Fraction, Fraction]:
        """By betting and, in a pool, by counting every missing label both ways."""
        low, high = self.interval.limits
        if not self.is_pool:
            return min(low, high), high
        marks, whole = self.marks, self.marks.scale * self._rows
        items = np.union1d(marks.items(marks.told), marks.free_items)
        least, most, *_ = marks.limits(items)
        floor = Fraction(int(least.sum()), whole)
        ceiling = Fraction(int(most.sum()) + marks.scale * (self._rows - len(items)), whole)
        low, high = (min(max(limit, floor), ceiling) for limit in (low, high))
        return min(low, high), high

    def _advance(self) -> None:
        marks, step = self.marks, 4
        while len(items := self.unread[:step]):
            low, high, answered, _ = (each[0] for each in marks.limits(items))
            usable = int(np.append(answered, False).argmin())
            for place in range(usable):
                self.interval.take(
                    low[place] / marks.scale, high[place] / marks.scale, self._bands[items[place]]
                )
            if usable < len(items):
                return
            step *= 4
        if self._groups is not None:
            self._groups.sample.run_out(self._groups.sample.depths)
