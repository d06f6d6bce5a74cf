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
from tiebreak.stats.proof import reader_of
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
    on_table: bool
    """Whether the intervals are for these rows, though the study is about new ones."""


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
    reader = cache(partial(_Pairs, claim, rows, codes, best))
    on_table = claim.population and not claim.reads_draws
    capped = result.method != "cal" and not result.condition and not on_table

    rivals = []
    for model in (model for model in range(len(names)) if model != best):
        stage = sum(len(each.scale.models) <= max(model, best) for each in claim.stages)
        low, high, estimate, differing, labelled = reader(stage).compare(model, risk)
        low = max(low, -result.gap_bound) if capped else low
        high = max(low, high)
        estimate = None if estimate is None else min(max(estimate, low), high)
        rivals.append(Standing(names[model], low, high, estimate, differing, labelled))
    rivals.sort(key=lambda rival: (rival.estimate is None, rival.estimate, rival.high))
    return Standings(rivals, own_risk + settings.delta * capped, capped, on_table)


class _Pairs:
    """The reported model against each other one, read as the certificate reads them."""

    def __init__(self, claim: SelectClaim, rows: Rows, codes: NDArray[Any], best: int, stage: int) -> None:
        """`stage` is when the pair met. A newcomer may have been tuned on the labels from before that."""
        self._comparisons = comparisons = claim.compared(stage)
        own, losses = rows < claim.stages[stage].scale.units.count, comparisons.losses
        comparisons.record(rows[own], codes[own])
        self._best, self._assertions = best, comparisons.assertions(best, worst_case=False)
        self._items = comparisons.covered(np.union1d(losses.items(losses.told), losses.free_items))
        self._limits = losses.limits(self._items)

    def compare(self, model: int, risk: float) -> tuple[float, float, float | None, int, int]:
        """Limits on the difference per item, an estimate of it, and the items that differ and have labels."""
        comparisons, pair = self._comparisons, [model, self._best]
        answers = comparisons.losses.answers[np.array(pair)[:, None], self._items]
        low, high, answered, unknown = (each[pair] for each in self._limits)
        labelled = answered.all(axis=0) & (answers[0] != answers[1])
        # A "can't tell" is a tie here.
        middles = (low + high) / 2 / comparisons.steps * ~unknown.any(axis=0)
        differences = (middles[0] - middles[1]) * labelled
        counts = int(comparisons.counts.differing[self._best, model]), int(labelled.sum())

        reader = reader_of(self._assertions)
        positions = [position for each in reader.read(np.array([model])) for position in each.positions]
        read = differences[self._items.searchsorted(comparisons.order.items[positions])]
        enough = len(read) >= _ROWS_FOR_AN_ESTIMATE or counts[0] == counts[1]
        if comparisons.population:
            draws = int(reader.positions[model])
            return *population_mean(read, draws, risk), float(read.sum()) / draws if enough else None, *counts

        total, unlabelled, rows = float(differences.sum()), counts[0] - counts[1], comparisons.counts.rows
        facts = self._assertions.facts[model] / comparisons.steps
        limits = np.array(pool_total(read, int(self._assertions.sizes[model]), risk)) - facts
        # Whatever the missing labels say, each moves the total by at most 1.
        least, most = np.clip(limits, total - unlabelled, total + unlabelled).tolist()
        estimate = total + unlabelled * float(read.sum()) / max(len(read), 1)
        return least / rows, most / rows, estimate / rows if enough else None, *counts
