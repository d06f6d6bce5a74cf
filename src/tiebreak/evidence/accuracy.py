"""One model's mean loss, from the items that it has read in shuffle order."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Integers, Rows
from tiebreak.evidence.marks import Marks
from tiebreak.evidence.mean import MeanInterval
from tiebreak.evidence.shuffle import shuffle

# Items are banded by the share of the other models that answer otherwise, and by the guess.
_DISSENT_EDGES = np.array([0, 0.05, 0.12, 0.25, 0.4, 0.6, 0.8])
_GUESS_EDGES = np.array([0.1, 0.35, 0.6, 0.85])
_LEAST_LOSS, _LOSS_PER_SIGN = 0.03, 0.7
# An item has one ticket in the shuffle, and one more for each of these that its likely loss is above.
_TICKET_EDGES = np.array([0.08, 0.22])


def bands(marks: Marks, dissent: Floats | None) -> tuple[NDArray[np.uint8], Floats]:
    """Each item's band, and each band's likely loss. They use no label, and any would be valid."""
    items = np.arange(marks.answers.shape[1])
    signs = [] if dissent is None else [(dissent, _DISSENT_EDGES[:: 1 if marks.guess is None else 2])]
    signs += [] if marks.guess is None else [(marks.guessed(items)[0], _GUESS_EDGES)]
    if not signs:
        return np.zeros(len(items), dtype=np.uint8), np.array([0.2])
    band = np.zeros(len(items), dtype=np.uint8)
    for values, edges in signs:
        band = band * np.uint8(len(edges) + 1) + edges.searchsorted(values).astype(np.uint8)
    likely = np.bincount(band, np.mean([values for values, _ in signs], axis=0)) / np.maximum(
        np.bincount(band), 1
    )
    return band, _LEAST_LOSS + _LOSS_PER_SIGN * likely


def drawn(key: str, items: NDArray[Any], tickets: Integers) -> NDArray[Any]:
    """The items by their first ticket in a shuffle. So each comes next in proportion to its tickets."""
    places = shuffle(f"{key}/tickets", int(tickets.sum()))
    return items[np.minimum.reduceat(places, tickets.cumsum() - tickets).argsort()] if len(items) else items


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
    ) -> None:
        self.marks, self._rows, self.is_pool = marks, len(order), known is not None
        self.items, facts, sizes = order, (0.0, 0.0), None
        # A population's bands have unknown sizes, so they could steady nothing.
        self._bands, priors = np.zeros(marks.answers.shape[1], dtype=np.uint8), np.array([0.2])
        tickets = np.ones(1, dtype=np.int64)
        if known is not None:
            decided = marks.mask(known)[marks.units(0, order)]
            low, high, *_ = marks.limits(order[decided])
            self.items, facts = order[~decided], (low.sum() / marks.scale, high.sum() / marks.scale)
            self._bands, priors = bands(marks, dissent)
            sizes = np.bincount(self._bands[self.items], minlength=len(priors))
            tickets = 1 + _TICKET_EDGES.searchsorted(priors)
            self.items = drawn(key, self.items, tickets[self._bands[self.items]])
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
