"""How each of `select`'s models stands against the reported one."""

import math
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Rows
from tiebreak.claims.select.claim import SelectClaim
from tiebreak.claims.select.result import SelectResult
from tiebreak.labels import Name
from tiebreak.stats.intervals import pool_total, population_mean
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
    claim: SelectClaim, settings: Settings, rows: Rows, codes: NDArray[Any], result: SelectResult
) -> Standings:
    """Intervals that hold all at once, given the labels `codes` of `rows`."""
    names = settings.options["models"]
    best = names.index(result.best)
    own_risk = min(settings.delta, (1 - settings.delta) / 2)
    # The labels chose the reported model, so every pair of models needs a share of the risk.
    risk = own_risk / max(math.comb(len(names), 2), 1)
    # These intervals do without any assumption that the gap rests on.
    capped = result.method != "cal" and not result.condition
    reader = cache(partial(_PairReader, claim, rows, codes, best))

    rivals = []
    for model in (model for model in range(len(names)) if model != best):
        stage = sum(len(each.scale.models) <= max(model, best) for each in claim.stages)
        low, high, estimate, differing, labelled = reader(stage).compare(model, risk)
        low = max(low, -result.gap_bound) if capped else low
        high = max(low, high)
        estimate = None if estimate is None else min(max(estimate, low), high)
        rivals.append(Standing(names[model], low, high, estimate, differing, labelled))
    rivals.sort(key=lambda rival: (rival.estimate is None, rival.estimate, rival.high))
    return Standings(rivals, own_risk + settings.delta * capped, capped)


class _PairReader:
    """Reads a pair's items as the certificate does: in shuffle order, up to the first that lacks a label."""

    def __init__(self, claim: SelectClaim, rows: Rows, codes: NDArray[Any], best: int, stage: int) -> None:
        """`stage` is when the pair met. A newcomer may have been tuned on the labels from before that."""
        self._pool, known = claim.shuffled_items(), claim.data["known_rows"]
        if stage:
            self._pool = claim.stages[stage].shuffled(claim.key, population=claim.population)
            known = claim.stages[stage].seen
        self._marks, self._best, self._differing = claim.scale.marks(), best, claim.scale.disagreements[best]
        self._ends = self._pool.ends(self._pool.depths(best, np.arange(len(self._differing))))
        marks, order = self._marks, self._pool.order
        marks.record(rows, codes)
        self._positions = np.full(marks.answers.shape[1], len(order), dtype=np.int32)
        self._positions[order] = np.arange(len(order))
        items = np.union1d(marks.items(rows), marks.free_items)
        self._items = items[np.argsort(self._positions[items])]
        self._limits = marks.limits(self._items)
        known = known[: 0 if self._pool.population else None]
        self._known = marks.limits(self._items, marks.mask(known)).answered

    def compare(self, model: int, risk: float) -> tuple[float, float, float | None, int, int]:
        """Limits on the difference per item, an estimate of it, and the items that differ and have labels."""
        pair, answers, rows = [model, self._best], self._marks.answers, self._pool.rows
        differs = answers[model] != answers[self._best]
        low, high, answered, skipped = (each[pair] for each in self._limits)
        labelled = answered.all(axis=0) & differs[self._items]
        # A "can't tell" is a tie here.
        middles = (low + high) / 2 / self._marks.scale * ~skipped.any(axis=0)
        differences, items = (middles[0] - middles[1])[labelled], self._items[labelled]
        counts = int(self._differing[model]), len(items)

        differs[items] = False
        stop = int(self._positions[differs].min(initial=self._ends[model]))
        known = (self._known[model] & self._known[self._best])[labelled]
        read = differences[(self._positions[items] < stop) & ~known]
        enough = len(read) >= _ROWS_FOR_AN_ESTIMATE or counts[0] == counts[1]
        if self._pool.population:
            return *population_mean(read, stop, risk), float(read.sum()) / stop if enough else None, *counts

        total, unlabelled = float(differences.sum()), counts[0] - counts[1]
        limits = np.array(pool_total(read, counts[0] - int(known.sum()), risk)) + differences[known].sum()
        # Whatever the missing labels say, each moves the total by at most 1.
        least, most = np.clip(limits, total - unlabelled, total + unlabelled).tolist()
        estimate = total + unlabelled * float(read.sum()) / max(len(read), 1)
        return least / rows, most / rows, estimate / rows if enough else None, *counts
