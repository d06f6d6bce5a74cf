"""What one reading of the rows proves of a metric, and what it suggests."""

import math

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.claims.metrics.definition import Metric
from tiebreak.stats.cells import CellReading, Round
from tiebreak.stats.pace import Pace
from tiebreak.stats.ratio_grid import RatioGrid
from tiebreak.stats.ratio_means import RatioMean

_MANY_ROWS = 1e9


class MetricEvidence:
    """`limits` takes δ, for an end that is used by itself, or half of δ, for an interval."""

    def __init__(
        self, metric: Metric, reading: CellReading, delta: float, points: Floats, aim: float | None
    ) -> None:
        """`points` are the values that a single ratio is tested at. `aim` is as for a `Pace`."""
        pace = Pace(aim, max(reading.length, 1) if reading.of_draws else math.inf)
        self._metric, self.reading = metric, reading
        self._test = (
            RatioGrid(np.tensordot(metric.signs, metric.tops, 1), metric.bottoms[0], points, delta / 2, pace)
            if metric.is_one_ratio
            else RatioMean(metric.tops, metric.bottoms, len(metric.classes), (delta, delta / 2), pace)
        )
        self.limits = self._test.limits
        self._cells = np.zeros_like(reading.tally)
        self._information = self._squares = self._weight = 0.0

    def advance(self) -> None:
        reading = self.reading
        for rows in reading.rounds():
            if isinstance(self._test, RatioMean) and not reading.of_draws:
                self._test.allow(self._metric.box(reading.parts.sizes, reading.tally))
            self._test.take(rows)
            self._note(rows)

    @property
    def likely(self) -> tuple[float, float]:
        """With no guarantee: the value, if every "can't tell" went one way or the other."""
        cells = self._shares * _MANY_ROWS
        return self._metric.counted(cells.sum(axis=-1), cells)

    @property
    def variance(self) -> float:
        """With no guarantee: of what one row says of the value."""
        return self._squares / self._weight if self._weight else math.inf

    @property
    def _shares(self) -> Floats:
        return np.maximum(self._cells / self._information if self._information else self._cells, 0)

    def _note(self, rows: Round) -> None:
        cells, precisions = rows.base + rows.change, rows.spread**-2
        self._cells += np.tensordot(precisions, cells, 1)
        self._information += precisions.sum()
        # The first rounds' slopes are poor, so later ones count for more.
        errors, weight = np.tensordot(cells, self._metric.slopes(self._shares), 3), self.reading.read + 1
        self._squares += weight * float(errors**2 @ precisions)
        self._weight += weight * len(errors)
