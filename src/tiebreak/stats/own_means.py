"""Limits on each model's own mean, from its own labels alone. docs/proofs/models.md has the argument.

A comparison of two models reads only the items that both have labels for. These limits read each model as far
as it goes, so one leader that is run often can be set against many rivals that are run a few times each.
"""

import math
from typing import Any

import numpy as np

from tiebreak.arrays import Floats, Indices, Mask
from tiebreak.stats.losses import Losses
from tiebreak.stats.mean_test import Block, MeanTest
from tiebreak.stats.order import Order
from tiebreak.stats.reader import Reader
from tiebreak.stats.stakes import OpenEnded

_ROWS_AT_ONCE = 64


class Ceiling:
    """Of the mean of values from 0 to 1 that are read in a random order. It fails with a chance of `risk`."""

    def __init__(self, steps: int, risk: float, size: int | None) -> None:
        """It is a multiple of 1 / `steps`. `size` is that of the table, or None for independent draws."""
        self._steps, self._size, self._refuted_from, self.read = steps, size, steps, 0
        limits = np.arange(steps)[:, None] * (size or 1) / steps
        sizes = None if size is None else np.full(1, size)
        self._test = MeanTest(
            OpenEnded(), limits, risks=risk, sizes=sizes, hurdle=-math.log(max(risk, 1e-300))
        )

    def take(self, values: Floats) -> None:
        for start in range(0, len(values) * bool(self._refuted_from), _ROWS_AT_ONCE):
            block = values[None, start : start + _ROWS_AT_ONCE]
            self._test.bet(slice(None), Block(np.ones(block.shape, dtype=bool), block))
            # A value is a limit only once every value above it is refuted too.
            self._refuted_from = int(np.flatnonzero(self._test.peaks < 1).max(initial=-1)) + 1
            self._test.keep(slice(max(self._refuted_from, 1)))
        self.read += len(values)

    @property
    def in_steps(self) -> int:
        return self._refuted_from


class OwnMeans:
    """Scores are shares of the scale. A "can't tell" widens both limits."""

    def __init__(
        self,
        losses: Losses,
        order: Order,
        *,
        population: bool,
        steps: int,
        floor_risks: Any,
        ceiling_risk: float,
    ) -> None:
        """Each model's floor fails with at most its own chance, and each ceiling with `ceiling_risk`."""
        self.losses, self.items, self.steps = losses, order.items, steps
        models, self._size = len(losses.answers), None if population else order.rows
        self._risks = np.broadcast_to(floor_risks, models), np.full(models, ceiling_risk)
        self._reader, self._told = Reader(self, np.full(models, len(self.items))), -1
        self._sums = np.zeros((2, models, len(self.items) + 1), dtype=np.int64)
        """Running totals by position: the most that each model has lost, and the most that it scored."""
        self._tests: dict[tuple[int, int], Ceiling] = {}
        self._limits, self._tested = np.full((2, models), steps), np.zeros((2, models), dtype=np.intp)

    def region(self, members: Indices, start: int, stop: int) -> Indices:
        return np.arange(start, stop)

    def own(self, members: Indices, positions: Indices) -> Mask:
        return np.ones((len(members), len(positions)), dtype=bool)

    def ready(self, members: Indices, positions: Indices) -> Mask:
        items = self.items[positions]
        return self.losses.answered[self.losses.units(members[:, None], items)]

    @property
    def depths(self) -> Indices:
        """How many items of the order each model has read."""
        losses, reader = self.losses, self._reader
        if self._told != len(losses.told):
            self._told = len(losses.told)
            for members, positions, read in reader.read(np.arange(len(reader.ends))):
                low, high, *_ = losses.limits(self.items[positions])
                for model, own in zip(members.tolist(), read, strict=True):
                    if len(places := positions[own]):
                        values = np.array([high[model, own], losses.steps - low[model, own]]).cumsum(axis=1)
                        self._sums[:, model, places + 1] = self._sums[:, model, places[:1]] + values
        return reader.positions

    def totals(self, models: Any, depths: Any) -> Floats:
        """Of the scores on the first items, which must have been read. A "can't tell" is the middle."""
        lost, scored = self._sums[:, models, depths] / self.losses.steps
        return (depths - lost + scored) / 2

    def estimates(self) -> Floats:
        """Each model's mean over what it has read, without any "can't tell". NaN if that leaves nothing."""
        depths = self.depths
        lost, scored = self._sums[:, np.arange(len(depths)), depths] / self.losses.steps
        unknown = np.rint(lost + scored - depths)
        return (scored - unknown) / np.where(depths > unknown, depths - unknown, np.nan)

    def floors(self, models: Indices) -> Indices:
        return self.steps - self._ceilings(0, models)

    def ceilings(self, models: Indices) -> Indices:
        return self._ceilings(1, models)

    def leads(self, model: int, others: Indices) -> Floats:
        """The most that each of the others can be ahead."""
        return (self.ceilings(others) - self.floors(np.array([model]))) / self.steps

    def _ceilings(self, side: int, models: Indices) -> Indices:
        depths, largest = self.depths, self.losses.steps
        for model in models[self._tested[side, models] < depths[models]].tolist():
            if (side, model) not in self._tests:
                self._tests[side, model] = Ceiling(self.steps, self._risks[side][model], self._size)
            test, depth = self._tests[side, model], int(depths[model])
            sums = self._sums[side, model, test.read : depth + 1]
            test.take(np.diff(sums) / largest)
            limit = test.in_steps
            if self._size is not None:  # by counting every unread item as the most
                most = int(sums[-1]) + largest * (self._size - depth)
                limit = min(limit, -(-most * self.steps // (largest * self._size)))
            self._limits[side, model], self._tested[side, model] = limit, depth
        return self._limits[side, models]
