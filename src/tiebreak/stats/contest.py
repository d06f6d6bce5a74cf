"""One candidate against its challengers, at one ε."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from tiebreak.arrays import Floats, Indices, Rows
from tiebreak.stats.candidates import Candidates, Pairs
from tiebreak.stats.cant_tell import looks_hopeless
from tiebreak.stats.order import WHOLE
from tiebreak.stats.wealth import Block, PopulationWealth, Wealth

_BLOCK_CELLS = 30_000
_GROUP_PAIRS = 200
_LONGEST_SPAN = 1 << 16


class Contest:
    """Each pair reads the rows that it disagrees on in shuffle order, and waits at the first unlabelled one.

    So its evidence depends on which rows are labelled, and not on when or why they were.
    """

    def __init__(
        self,
        candidates: Candidates,
        candidate: int,
        pairs: Pairs,
        *,
        epsilon: float,
        design_epsilon: float,
        delta: float,
        among: Indices | None = None,
    ) -> None:
        self.candidates, self.candidate, self.pairs = candidates, candidate, pairs
        self.unsettled = np.flatnonzero(pairs.weights) if among is None else among
        self.positions = np.zeros(len(pairs.sizes), dtype=np.intp)
        """Where in the shuffle each pair waits."""
        self._ends = candidates.pool.ends(pairs.depths)
        self._started = False

        pool, scale = candidates.pool, candidates.scale
        per_row = Fraction(str(epsilon)) / candidates.unit
        design = float(Fraction(design_epsilon) / candidates.unit) / scale
        self._allowance = math.floor(per_row * pool.rows)
        self.allowances = (
            float(candidates.least_false_total(per_row * pool.rows)) - pairs.known_totals
        ) / scale
        """What each pair must show its differences in the shuffle to sum to less than."""
        risks = np.maximum(delta * pairs.weights, 1e-300)
        self._wealth: Wealth
        if pool.population:
            self.unsettled = self.unsettled[pairs.highest[self.unsettled] > math.floor(per_row)]
            self._wealth = PopulationWealth(
                epsilon=float(per_row / scale),
                design_epsilon=design,
                highest=pairs.highest / scale,
                variance=candidates.variance,
                risks=risks,
            )
        else:
            self._wealth = candidates.pool_wealth(
                sizes=pairs.sizes.astype(float),
                allowances=self.allowances,
                design_allowance=design * pool.rows,
                highest=pairs.highest / scale,
                variance=candidates.variance,
                guess_totals=pairs.guess_totals,
                risks=risks,
            )

    @property
    def won(self) -> bool:
        return len(self.unsettled) == 0

    @property
    def lost(self) -> bool:
        """Whether some pair has read all of its rows without settling."""
        return bool((self.pairs.depths[self._at_end()] == WHOLE).any())

    @property
    def hopeless(self) -> bool:
        """Whether some pair is lost, or has read enough to look sure to be."""
        read, total, _ = self.outlook()
        due = self.allowances[self.unsettled] / np.maximum(self.pairs.sizes[self.unsettled], 1)
        return self.lost or bool(looks_hopeless(read, total, due).any())

    @property
    def parts(self) -> "list[Contest]":
        return [] if self.won else [self]

    def progress(self) -> Floats:
        """Each unsettled pair's wealth as a share of its goal."""
        return self._wealth.progress(self.unsettled, self.positions[self.unsettled])

    def outlook(self) -> tuple[Floats, Floats, Floats]:
        """For each unsettled pair: the rows read, their sum, and a guess at the mean of the rest."""
        return self._wealth.outlook(self.unsettled)

    def advance(self) -> "Contest":
        """Read as far as the labels now allow."""
        pool = self.candidates.pool
        if not pool.population:
            worst = self.candidates.worst_totals(self.candidate, self.unsettled)
            self.unsettled = self.unsettled[worst > self._allowance]
        ready = self.unsettled[self.positions[self.unsettled] < self._ends[self.unsettled]]
        if self._started:
            ready = ready[self.candidates.ready(self.candidate, ready, self.positions[ready, None])[:, 0]]
        if len(ready):
            settled = np.zeros(len(self.positions), dtype=bool)
            # Neighbouring pairs share their rows, so a long first reading wastes less in groups.
            size = len(ready) if self._started else _GROUP_PAIRS
            for first in range(0, len(ready), size):
                self._read(ready[first : first + size], settled)
            if pool.population:
                settled[ready] |= self._wealth.progress(ready, self.positions[ready]) >= 1
            self.unsettled = self.unsettled[~settled[self.unsettled]]
        self._started = True
        pool.run_out(self.pairs.depths[self._at_end()])
        return self

    def _at_end(self) -> Indices:
        return self.unsettled[self.positions[self.unsettled] == self._ends[self.unsettled]]

    def _read(self, pairs: Indices, settled: np.ndarray) -> None:
        candidates, pool = self.candidates, self.candidates.pool
        span = self._span(pairs, rows=16)
        while len(pairs):
            start = int(self.positions[pairs].min())
            stop = min(start + span, len(pool.order))
            span = min(4 * span, _LONGEST_SPAN)
            positions = candidates.region(self.candidate, pairs, start, stop)
            if len(positions) > (most := max(_BLOCK_CELLS // len(pairs), 16)):
                positions, stop = positions[:most], int(positions[most])

            ahead = candidates.disagreement(self.candidate, pairs, positions)
            ahead &= positions >= self.positions[pairs, None]
            labelled = candidates.ready(self.candidate, pairs, positions)
            waits_at = np.where(ahead & ~labelled, positions, stop).min(axis=1, initial=stop)
            waits_at = np.minimum(waits_at, self._ends[pairs])
            read = ahead & (positions < waits_at[:, None])
            if (used := read.any(axis=0)).any():
                positions, read = positions[used], read[:, used]
                differences, guesses = candidates.differences(self.candidate, pairs, positions)
                block = Block(
                    positions,
                    read,
                    differences * read / candidates.scale,
                    None if guesses is None else guesses * read,
                )
                settled[pairs] = self._wealth.bet(pairs, block)

            self.positions[pairs] = np.maximum(self.positions[pairs], waits_at)
            pairs = pairs[(waits_at == stop) & ~settled[pairs] & (stop < self._ends[pairs])]

    def _span(self, pairs: Indices, rows: int) -> int:
        """About as many positions as hold this many of the pairs' rows."""
        at_hand = self.pairs.sizes[pairs] * (self.pairs.depths[pairs] / WHOLE)
        spacing = len(self.candidates.pool.order) / max(int(at_hand.max()), 1)
        return min(math.ceil(rows * spacing) + 1, _LONGEST_SPAN)

    def ahead(self, pairs: Indices, rows: int) -> Iterator[Rows]:
        """The rows that these pairs have yet to read, in shuffle order, in pieces of about `rows`."""
        order = self.candidates.pool.order
        start, span = int(self.positions[pairs].min()), self._span(pairs, rows)
        while start < len(order):
            stop = min(start + span, len(order))
            yield order[self.candidates.region(self.candidate, pairs, start, stop)].astype(np.int64)
            start, span = stop, min(2 * span, _LONGEST_SPAN)
