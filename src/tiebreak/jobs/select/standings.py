"""How each of `select`'s models stands against the reported one."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import CANT_TELL, Floats, Rows
from tiebreak.evidence.intervals import pool_total, population_mean
from tiebreak.evidence.order import ShuffledRows
from tiebreak.jobs.select.job import SelectJob
from tiebreak.jobs.select.result import SelectResult
from tiebreak.labels import Name
from tiebreak.study.settings import Settings

_ROWS_FOR_AN_ESTIMATE = 20


@dataclass(frozen=True)
class Standing:
    """A model's error less the reported model's. Above zero, it is the worse of the two."""

    name: Name
    low: float
    high: float
    estimate: float | None
    """No guarantee covers it. None where too few rows were read."""
    differing: int
    """The rows on which the two predict differently."""
    labelled: int
    """How many of those have a label."""


@dataclass(frozen=True)
class Standings:
    rivals: list[Standing]
    """Every other model, the closest first."""
    risk: float
    """The largest chance that any interval misses."""
    capped: bool
    """Whether the certified gap limits the intervals from below. Its δ is then part of `risk`."""


def standings(
    job: SelectJob, settings: Settings, rows: Rows, codes: NDArray[Any], result: SelectResult
) -> Standings:
    """Intervals that hold all at once, given the labels `codes` of `rows`."""
    names, predictions = settings.options["models"], job.data["predictions"]
    best = names.index(result.best)
    own_risk = min(settings.delta, (1 - settings.delta) / 2)
    # The labels chose the reported model, so every pair of models needs a share of the risk.
    risk = own_risk / max(math.comb(len(names), 2), 1)
    # CAL's gap rests on an assumption that these intervals do without.
    capped = result.method != "cal"
    reader = _PairReader(job, job.shuffled_rows(settings.rows), rows, codes, best)

    rivals = []
    for model in (model for model in range(len(names)) if model != best):
        differs = predictions[model] != predictions[best]
        low, high, estimate = reader.compare(model, differs, risk)
        low = max(low, -result.gap_bound) if capped else low
        high = max(low, high)
        estimate = None if estimate is None else min(max(estimate, low), high)
        counts = int(np.count_nonzero(differs)), int(np.count_nonzero(differs[rows]))
        rivals.append(Standing(names[model], low, high, estimate, *counts))
    rivals.sort(key=lambda rival: (rival.estimate is None, rival.estimate, rival.high))
    return Standings(rivals, own_risk + settings.delta * capped, capped)


class _PairReader:
    """Reads a pair's rows as the certificate does: in shuffle order, up to the first without a label."""

    def __init__(
        self, job: SelectJob, pool: ShuffledRows, rows: Rows, codes: NDArray[Any], best: int
    ) -> None:
        self._pool, self._predictions, self._loss = pool, job.data["predictions"], job.loss
        self._end = len(self._pool.order)
        positions = np.full(pool.rows, self._end, dtype=np.int32)
        positions[self._pool.order] = np.arange(self._end)
        in_turn = np.argsort(positions[rows], kind="stable")
        self._rows, self._codes, self._positions = rows[in_turn], codes[in_turn], positions[rows[in_turn]]
        positions[rows] = self._end
        self._unlabelled_positions = positions
        self._best_losses = self._losses(best)

    def _losses(self, model: int) -> Floats:
        predicted, codes = self._predictions[model, self._rows], self._codes
        if self._loss is None:
            return ((predicted != codes) & (codes != CANT_TELL)).astype(float)
        return np.where(np.isnan(codes), 0, self._loss(predicted, codes))

    def compare(
        self, model: int, differs: NDArray[np.bool_], risk: float
    ) -> tuple[float, float, float | None]:
        """Limits on the difference per row, and an estimate of it."""
        stop = int(np.where(differs, self._unlabelled_positions, self._end).min())
        labelled = differs[self._rows]
        differences, positions = (
            (self._losses(model) - self._best_losses)[labelled],
            self._positions[labelled],
        )
        read = differences[positions < stop]
        enough = len(read) >= _ROWS_FOR_AN_ESTIMATE or stop == self._end
        if self._pool.population:
            return *population_mean(read, stop, risk), float(read.sum()) / stop if enough else None

        known = differences[positions == self._end]
        differing, rows = int(np.count_nonzero(differs)), self._pool.rows
        total, unlabelled = float(differences.sum()), differing - len(differences)
        low, high = (limit + float(known.sum()) for limit in pool_total(read, differing - len(known), risk))
        # Whatever the missing labels say, each moves the total by at most 1.
        low, high = np.clip((low, high), total - unlabelled, total + unlabelled).tolist()
        estimate = total + unlabelled * float(read.sum()) / max(len(read), 1)
        return low / rows, high / rows, estimate / rows if enough else None
