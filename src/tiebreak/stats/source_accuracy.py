"""One model's mean loss in the source that a table was drawn from."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Rows
from tiebreak.stats.accuracy import LIKELY_LOSSES, Accuracy, Signs
from tiebreak.stats.draws import Draws, StepToSource
from tiebreak.stats.losses import Losses
from tiebreak.stats.mean import MeanInterval
from tiebreak.stats.order import Order
from tiebreak.stats.reader import Queues

# A row's likely loss is set against that of at most this many spare rows, which take at most this share.
_SPARE_PER_ROW, _SPARE_SHARE = 4, 0.5
# Rows are spared only while this many times the planned ones would be left.
_HEADROOM = 1.6
_PRIOR_ROWS = 8.0
_USUAL_LOSS = 0.2


class DrawnAccuracy:
    """Reads the rows in turn, as independent draws."""

    def __init__(
        self,
        losses: Losses,
        order: Order,
        signs: Signs,
        *,
        within: float,
        delta: float,
        ends_by: float,
        rule: Any = None,
    ) -> None:
        """`ends_by` is the most rows to plan for."""
        self.losses, self._within, self.rows = losses, within, order.length
        self._order, self._doubted = (
            order.unbroken(),
            np.isin(np.arange(losses.answers.shape[1]), order.doubted),
        )
        variance = min(_USUAL_LOSS * (1 - _USUAL_LOSS), losses.variance) + 1e-6
        self.interval, *self._with_doubted = (
            MeanInterval.of_draws(within=within, delta=delta, variance=variance, ends_by=ends_by, rule=rule)
            for _ in range(1 + bool(len(order.doubted)))
        )
        self.rows -= len(order.doubted)
        # The spare rows are taken from the end of the first stretch, backwards.
        self._read = self._spared = self._stretch = 0
        if signs.exist and not self._with_doubted:
            if (stretch := order.first_stretch()) is None:
                self._order = order.sparing(0)
            self._spared = self._stretch = stretch or 0
            self._bands, self._likely = signs.bands(np.ones(len(self._doubted)))[0], signs.likely_losses()
            self._sums, self._counts = np.zeros((2, 256))
        self._queue = Queues(self._order.items, losses.labelled)
        self._advance()

    @property
    def unread(self) -> NDArray[Any]:
        items = self._order.items
        if self._read >= self._stretch:
            return items[self._read :]
        return np.concatenate((items[self._read : self._spared], items[self._stretch :]))

    def record(self, units: Rows, labels: NDArray[Any]) -> None:
        self.losses.record(units, labels)
        self._advance()

    def limits(self) -> tuple[Fraction, Fraction]:
        lows, highs = zip(*(each.limits for each in (self.interval, *self._with_doubted)), strict=True)
        return min(*lows, *highs), max(highs)

    def rows_needed(self, within: float, *, hopeful: bool) -> float:
        """A rule of thumb, which is to be set against `rows`."""
        return self.interval.rows_needed(within, hopeful=hopeful)

    def _advance(self) -> None:
        losses = self.losses
        while len(items := self._queue.read()):
            low, high, *_ = losses.limits(items)
            for item, least, most in zip(
                items.tolist(), low[0] / losses.steps, high[0] / losses.steps, strict=True
            ):
                self._take(item, least, most)
                if self._read == self._spared < self._stretch:
                    self._read = self._stretch
                    self._queue = Queues(self._order.items[self._read :], losses.labelled)
                    break
        if not len(self.unread):
            self._order.run_out(self._order.depths(0, 0))

    def _take(self, item: int, low: float, high: float) -> None:
        for interval in self._with_doubted:
            interval.take(low, high, 0)
        if not self._doubted[item]:
            self.interval.take(low, high, 0, *self._steadying(item))
        if self._read < self._stretch:
            self._sums[self._bands[item]] += (low + high) / 2
            self._counts[self._bands[item]] += 1
        self._read += 1

    def _steadying(self, item: int) -> tuple[float, float]:
        """Some spare rows' likely loss less this row's, which averages 0, and the most that it could be."""
        interval, spared = self.interval, self._stretch - self._spared
        # Where losses vary little, the stakes are at their cap, which this would lower.
        if self._read >= self._stretch or interval.variance < 2 * self._within:
            return 0.0, 0.0
        ahead = max(_HEADROOM * interval.planned(self._within)[0] - interval.read, 1)
        count = min(
            _SPARE_PER_ROW,
            int((self.rows - self._read) / ahead) - 1,
            int(_SPARE_SHARE * self._stretch) - spared,
            self._spared - self._read - 1,
        )
        if count < 1:
            return 0.0, 0.0
        self._spared, self.rows = self._spared - count, self.rows - count
        items = np.append(self._order.items[self._spared : self._spared + count], item)
        means = self._means(self._bands[items], self._likely[items])
        least, most = (self._means(slice(None), prior) for prior in LIKELY_LOSSES)
        return float(means[:-1].mean() - means[-1]), float(most.max() - least.min())

    def _means(self, bands: Any, priors: Any) -> NDArray[Any]:
        return (self._sums[bands] + _PRIOR_ROWS * priors) / (self._counts[bands] + _PRIOR_ROWS)


class SteppedAccuracy:
    """Takes the step to the source from an interval for the table, which `of_table` makes for some width."""

    def __init__(
        self,
        of_table: Callable[[float], Accuracy],
        step: StepToSource,
        rows: int,
        doubted: Rows,
        *,
        leaves_room: bool,
    ) -> None:
        """`step` has the risk of each end. With `leaves_room`, the table's interval is narrower for it."""
        self._step, self.rows, self._doubted = step, rows, doubted
        whole = Draws.packed(step.clusters.largest, rows, rows, 0)
        taken = step.least_limit(whole, _USUAL_LOSS * rows) - _USUAL_LOSS if leaves_room else 0.0
        self._table = table = of_table(taken)
        self.losses, self.interval, self.record = table.losses, table.interval, table.record
        self._sizes = None
        if (of_item := step.clusters.of_item) is not None:
            self._sizes = np.bincount(of_item, table.counts_for, step.clusters.number)
            self._blind = Draws.tallied(self._sizes, 0 * self._sizes, self._sizes)

    @property
    def unread(self) -> NDArray[Any]:
        return self._table.unread

    def limits(self) -> tuple[Fraction, Fraction]:
        step, table = self._step, self._table
        least, most = (float(limit * self.rows) for limit in table.limits())
        parts = [(self._draws(), least, most)]
        if step.doubted:
            rest = self.rows - step.doubted
            low, high = (each.sum() / self.losses.steps for each in self.losses.limits(self._doubted)[:2])
            parts.append((Draws.packed(1, rest, rest, 0), least - high, most - low))
        highs = [step.least_limit(draws, most) for draws, _, most in parts]
        gains = [step.least_limit(draws.turned(), draws.rows - least) for draws, least, _ in parts]
        return 1 - Fraction(max(gains)), Fraction(max(highs))

    def rows_needed(self, within: float, *, hopeful: bool) -> float:
        """A rule of thumb, from how alike the labelled rows of a cluster are."""
        interval, largest, likeness = self.interval, self._step.clusters.largest, 0.0 if hopeful else 0.5
        weight = float(largest)
        if self._sizes is not None:
            weight = float(self._sizes @ self._sizes) / self.rows
            counts, low, high = self._by_cluster()
            if (pairs := float(counts @ (counts - 1))) > 1:
                mean = (low + high).sum() / 2 / counts.sum()
                excess = (((low + high) / 2 - mean * counts) ** 2).sum() / interval.variance - counts.sum()
                likeness = min(max(excess / pairs * (0.7 if hopeful else 1) - hopeful * 3 / pairs**0.5, 0), 1)
        goal = -math.log(self._step.risk)
        alone = interval.rows_needed(within, hopeful=hopeful) * (1.5 if hopeful else 2.5)
        return max(alone * (1 + (weight - 1) * likeness), largest * goal / (2 * within))

    def _draws(self) -> Draws:
        if self._sizes is None:
            return Draws.packed(self._step.clusters.largest, self.rows, self.rows, 0)
        if 4 * len(self.losses.told) < self.rows:  # so few labels would cost time, and say little
            return self._blind
        counts, low, high = self._by_cluster()
        return Draws.tallied(self._sizes, low, high + self._sizes - counts)

    def _by_cluster(self) -> list[NDArray[Any]]:
        """Of the labelled rows: how many, and the least and the most that they sum to."""
        losses, (number, _, of_item), items = self.losses, self._step.clusters, self._table.labelled_items()
        assert of_item is not None
        low, high, *_ = losses.limits(items)
        return [
            np.bincount(of_item[items], each, number)
            for each in (None, low[0] / losses.steps, high[0] / losses.steps)
        ]
