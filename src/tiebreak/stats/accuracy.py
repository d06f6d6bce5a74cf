"""One model's mean loss on a table, from the items that it has read in shuffle order."""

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
LIKELY_LOSSES = (_LEAST_LOSS, _LEAST_LOSS + _LOSS_PER_SIGN)
# An item has a weight of 1 in the shuffle, and 1 more for each of these that its likely loss is above.
_WEIGHT_EDGES = np.array([0.08, 0.22])


class Signs(NamedTuple):
    """What hints at a loss, for each item or each group of like items. Either may be missing."""

    dissent: Floats | None
    guessed: Floats | None

    @property
    def exist(self) -> bool:
        return any(each is not None for each in self)

    def likely_losses(self) -> Floats:
        return _LEAST_LOSS + _LOSS_PER_SIGN * np.mean([each for each in self if each is not None], axis=0)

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
    """`losses` has the one model, and already has the `known` labels."""

    def __init__(
        self,
        losses: Losses,
        order: Order,
        signs: Signs,
        known: Rows,
        *,
        within: float,
        delta: float,
        groups: Groups | None,
        weighted: bool,
        left_out: Rows,
        rule: Any = None,
    ) -> None:
        """Args:
        groups: Needed if only some of the rows are at hand.
        weighted: Whether doubtful rows are drawn more often.
        left_out: The items that it is not about.
        rule: For the stakes, if they are not to be planned for `within`.
        """
        self.losses, self._rows, at_hand = losses, order.rows - len(left_out), losses.answers.shape[1]
        self.counts_for = np.ones(at_hand, dtype=bool)
        self.counts_for[left_out] = False
        decided = order.items[losses.known(known).units[losses.units(slice(None), order.items)[0]]]
        order, decided = order.without(decided), decided[self.counts_for[decided]]
        low, high, *_ = losses.limits(decided)
        facts = low.sum() / losses.steps, high.sum() / losses.steps
        self._bands, priors = signs.bands(np.ones(at_hand, dtype=np.uint8))
        in_bands, lost = np.bincount(self._bands[self.counts_for], minlength=len(priors)), 0
        if groups is not None:
            bands, priors = groups.signs.bands(groups.sizes)
            in_bands, lost = (
                np.bincount(bands, groups.sizes - groups.lost).astype(np.int64),
                np.sum(groups.lost),
            )
        sizes = in_bands - np.bincount(self._bands[decided], minlength=len(priors))
        weights = 1 + _WEIGHT_EDGES.searchsorted(priors) * weighted
        heaviest = weights[sizes > 0].max(initial=1)
        order = order.weighted(weights[self._bands[order.items]], heaviest) if weighted else order.unbroken()
        self._order = order.without(left_out)
        self._queue = Queues(self._order.items, losses.labelled)
        shares = sizes / max(sizes.sum(), 1)
        self.interval = MeanInterval(
            within=within,
            delta=delta,
            rows=self._rows,
            band_sizes=sizes,
            band_priors=priors,
            band_weights=weights,
            rule=rule,
            known=(facts[0] + lost, facts[1] + lost),
            variance=min(float(shares @ (priors * (1 - priors))), losses.variance) + 1e-6,
        )
        self._advance()

    @property
    def unread(self) -> NDArray[Any]:
        return self._order.items[self.interval.read :]

    def record(self, units: Rows, labels: NDArray[Any]) -> None:
        self.losses.record(units, labels)
        self._advance()

    def labelled_items(self) -> Rows:
        items = np.union1d(self.losses.items(self.losses.told), self.losses.free_items)
        return items[self.counts_for[items]]

    def limits(self) -> tuple[Fraction, Fraction]:
        """By betting, and by counting every missing label both ways."""
        losses, items = self.losses, self.labelled_items()
        least, most, *_ = losses.limits(items)
        floor = Fraction(int(least.sum()), whole := losses.steps * self._rows)
        ceiling = Fraction(int(most.sum()) + losses.steps * (self._rows - len(items)), whole)
        low, high = (min(max(limit, floor), ceiling) for limit in self.interval.limits)
        return min(low, high), high

    def _advance(self) -> None:
        losses, items = self.losses, self._queue.read()
        low, high, *_ = losses.limits(items)
        for row in zip(low[0] / losses.steps, high[0] / losses.steps, self._bands[items], strict=True):
            self.interval.take(*row)
        if not len(self.unread):
            self._order.run_out(self._order.depths(0, 0))
