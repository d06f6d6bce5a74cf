"""One model's mean loss, from the items that it has read in shuffle order."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Integers, Rows
from tiebreak.stats.losses import Losses
from tiebreak.stats.mean import MeanInterval
from tiebreak.stats.order import Order
from tiebreak.stats.reader import Queues

# Items are banded by the share of the other models that answer otherwise, and by the guess.
_DISSENT_EDGES = np.array([0, 0.05, 0.12, 0.25, 0.4, 0.6, 0.8])
_GUESS_EDGES = np.array([0.1, 0.35, 0.6, 0.85])
_LEAST_LOSS, _LOSS_PER_SIGN = 0.03, 0.7
# An item has a weight of 1 in the shuffle, and 1 more for each of these that its likely loss is above.
_WEIGHT_EDGES = np.array([0.08, 0.22])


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
    """A table's rows, counted by their signs."""

    signs: Signs
    sizes: Integers
    lost: Any = 0
    """Those of each group that are not at hand, and have the largest loss with no label."""


class Accuracy:
    """`losses` has the one model, and already has the `known` labels, which are None in population scope."""

    def __init__(
        self,
        losses: Losses,
        order: Order,
        dissent: Floats | None,
        known: Rows | None,
        *,
        within: float,
        delta: float,
        groups: Groups | None,
    ) -> None:
        """`groups` are needed if only some of the rows are at hand."""
        self.losses, self.is_pool, self._rows = losses, known is not None, order.rows
        facts, sizes, at_hand = (0.0, 0.0), None, losses.answers.shape[1]
        # A population's bands have unknown sizes, so they could steady nothing.
        self._bands, priors = np.zeros(at_hand, dtype=np.uint8), np.array([0.2])
        weights = np.ones(1, dtype=np.int64)
        if known is not None:
            decided = order.items[losses.known(known).units[losses.units(slice(None), order.items)[0]]]
            low, high, *_ = losses.limits(decided)
            order, facts = order.without(decided), (low.sum() / losses.steps, high.sum() / losses.steps)
            signs = Signs(dissent, None if losses.guess is None else losses.guessed(np.arange(at_hand))[0])
            self._bands, priors = signs.bands(np.ones(at_hand, dtype=np.uint8))
            in_bands = np.bincount(self._bands, minlength=len(priors))
            if groups is not None:
                bands, priors = groups.signs.bands(groups.sizes)
                in_bands = np.bincount(bands, groups.sizes - groups.lost).astype(np.int64)
                facts = (facts[0] + np.sum(groups.lost), facts[1] + np.sum(groups.lost))
            sizes = in_bands - np.bincount(self._bands[decided], minlength=len(priors))
            weights = 1 + _WEIGHT_EDGES.searchsorted(priors)
            order = order.weighted(weights[self._bands[order.items]], weights[sizes > 0].max(initial=1))
        else:
            order = order.unbroken()
        self._order = order
        self._queue = Queues(order.items, losses.labelled)
        shares = np.ones(1) if sizes is None else sizes / max(sizes.sum(), 1)
        self.interval = MeanInterval(
            within=within,
            delta=delta,
            rows=self._rows,
            band_sizes=sizes,
            band_priors=priors,
            band_weights=weights,
            known=facts,
            variance=min(float(shares @ (priors * (1 - priors))), losses.variance) + 1e-6,
        )
        self._advance()

    @property
    def unread(self) -> NDArray[Any]:
        return self._order.items[self.interval.read :]

    def record(self, units: Rows, labels: NDArray[Any]) -> None:
        self.losses.record(units, labels)
        self._advance()

    def limits(self) -> tuple[Fraction, Fraction]:
        """By betting and, in a pool, by counting every missing label both ways."""
        low, high = self.interval.limits
        if not self.is_pool:
            return min(low, high), high
        losses, whole = self.losses, self.losses.steps * self._rows
        items = np.union1d(losses.items(losses.told), losses.free_items)
        least, most, *_ = losses.limits(items)
        floor = Fraction(int(least.sum()), whole)
        ceiling = Fraction(int(most.sum()) + losses.steps * (self._rows - len(items)), whole)
        low, high = (min(max(limit, floor), ceiling) for limit in (low, high))
        return min(low, high), high

    def _advance(self) -> None:
        losses, items = self.losses, self._queue.read()
        low, high, *_ = losses.limits(items)
        for row in zip(low[0] / losses.steps, high[0] / losses.steps, self._bands[items], strict=True):
            self.interval.take(*row)
        if not len(self.unread):
            self._order.run_out(self._order.depths(0, 0))
