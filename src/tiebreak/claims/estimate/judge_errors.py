"""Limits on a judge's mistakes, from the items that people have graded in a random order."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import CANT_TELL, Floats, Rows
from tiebreak.stats.losses import Losses
from tiebreak.stats.order import Order
from tiebreak.stats.ratios import Ratio
from tiebreak.stats.reader import Queues

# Of δ: for each of the two rates that it stops on, for the errors in all, the grades' shares and the models.
_RATE, _ERRORS, _GRADES, _MODELS = 0.3, 0.1, 0.1, 0.2

Span = tuple[float, float]


class Rates(NamedTuple):
    false_passes: Span
    false_fails: Span
    errors: Span
    errors_of_commonest: Span
    favours: list[Span]

    @property
    def half_width(self) -> float:
        return round(max(high - low for low, high in self[:2]) / 2, 9)


class JudgeErrors:
    """An item counts by the share of its outputs, so each model's weighs the same."""

    def __init__(
        self, losses: Losses, order: Order, judged: Floats, *, grades: int, delta: float, population: bool
    ) -> None:
        self.losses, self._order, self._judged, self._grades = losses, order, judged, grades
        self._given = np.full(len(losses.answered), CANT_TELL)
        self._queue, self._read = Queues(order.items, losses.labelled), 0
        models = len(judged) * (len(judged) > 1)
        # With two grades, one's share gives the other's.
        self._shares = grades if grades > 2 else 1
        risks = [
            _RATE,
            _RATE,
            _ERRORS,
            *[_GRADES / self._shares] * self._shares,
            *[_MODELS / (models or 1)] * models,
        ]
        self._readings = [
            (left_out, [Ratio(delta * risk, None if population else order.rows) for risk in risks])
            for left_out in (order.doubted[:0], *[order.doubted] * bool(len(order.doubted)))
        ]
        """A claim about new rows has to hold both with and without the items whose labels were known."""
        self.rates = self._rates()

    @property
    def unread(self) -> NDArray[Any]:
        return self._order.items[self._read :]

    def record(self, units: Rows, labels: NDArray[Any]) -> None:
        self.losses.record(units, labels)
        self._given[units] = labels
        if len(items := self._queue.read()):
            self._read += len(items)
            for left_out, ratios in self._readings:
                for ratio, parts in zip(ratios, self._parts(items[~np.isin(items, left_out)]), strict=True):
                    ratio.take(*parts)
            self.rates = self._rates()

    def _parts(self, items: NDArray[Any]) -> list[tuple[Floats, Floats, Floats]]:
        """For each ratio, each item's hits, misses and what cannot be known."""
        judged, given = self._judged[:, items], self._given[self.losses.units(slice(None), items)]
        unknown, best = ~np.isnan(judged) & (given < 0), self._grades - 1
        known = ~np.isnan(judged) & ~unknown

        def of(hits: Any, among: Any = True) -> tuple[Floats, Floats, Floats]:
            return (
                (known & among & hits).mean(axis=0),
                (known & among & ~hits).mean(axis=0),
                unknown.mean(axis=0),
            )

        parts = [of(judged > given, given < best), of(judged < given, given > 0), of(judged != given)]
        parts += [of(given == grade) for grade in range(self._shares)]
        # Any noisy judge overrates a weak model more, so a favour is among outputs that people grade alike.
        has_verdict, models = ~np.isnan(judged), len(judged)
        for model in range(models if models > 1 else 0):
            both = np.delete(has_verdict & has_verdict[model], model, axis=0)
            sure = np.delete(known & known[model], model, axis=0)
            alike = sure & np.delete(given == given[model], model, axis=0)
            ahead = np.nan_to_num(np.delete(judged[model] - judged, model, axis=0)) / best
            shares = alike * (1 + ahead) / 2, alike * (1 - ahead) / 2, both & ~sure
            parts.append((shares[0].mean(axis=0), shares[1].mean(axis=0), shares[2].mean(axis=0)))
        return parts

    def _rates(self) -> Rates:
        limits = np.array([[ratio.limits for ratio in ratios] for _, ratios in self._readings])
        spans = np.column_stack((limits[..., 0].min(axis=0), limits[..., 1].max(axis=0)))
        shares, favours = np.split(spans[3:], [self._shares])
        shares = shares if self._grades > 2 else np.vstack((shares, 1 - shares[:, ::-1]))
        commonest = 1 - np.maximum(shares.max(axis=0), 1 / self._grades)[::-1]
        found = [
            (low, high) for low, high in np.vstack((spans[:3], commonest, 2 * favours - 1)).round(9).tolist()
        ]
        return Rates(found[0], found[1], found[2], found[3], found[4:])
