"""Cuts in a chain: a winner that is settled against a challenger hands its δ on to the next one out.

Pool scope only. What is handed on is always decided at the first ε. docs/proofs/cuts.md has the proof.
"""

from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from tiebreak.arrays import Floats, Indices
from tiebreak.stats.assertions import Assertions
from tiebreak.stats.cuts import Cuts
from tiebreak.stats.proof import Proof, Terms
from tiebreak.stats.referee import Ladder, Referee

# A pair keeps this much of its share for gaps under the first ε, and may hand on the rest.
KEPT = 0.2
# A pair inherits from at most this many winners, since each has to read the labels too.
_LINKS = 8
_LINKS_KEPT = 64
# A winner's share falls as 1 / (this + the number of winners between it and the challenger)².
_NEARNESS = 3.0


class ChainedCuts(Cuts):
    """The near winners get more of δ than in `Cuts`, since they hand on what they do not need."""

    def nearness(self, between: Indices) -> Floats:
        return 1 / (between + _NEARNESS) ** 2


class _Heir(Proof):
    """A proof whose members also settle at the lower goals that they inherit."""

    settled_by_chain: Callable[[int, Indices, Floats], Indices]

    def _settle(self, told: int) -> None:
        super()._settle(told)
        settled = self.settled_by_chain(self.candidate, self.unsettled, self.test.peaks[0, self.unsettled])
        self.unsettled = np.setdiff1d(self.unsettled, settled, assume_unique=True)


class _Link(Proof):
    def reached(self, cells: Indices) -> Floats:
        """The peaks with every label so far. Only these cells read on, and a settled one has at least 1."""
        self.unsettled, self._count_at = cells[self.test.peaks[0, cells] < 1], -1
        self._settle(0)
        return np.where(np.isin(cells, self.unsettled), self.test.peaks[0, cells], 1)


class ChainReferee(Referee):
    candidates: ChainedCuts

    def __init__(self, cuts: ChainedCuts, terms: Terms, *, worst_case: bool = False) -> None:
        super().__init__(cuts, terms, worst_case=worst_case)
        at_first = terms._replace(limit=terms.design)
        self._links = lru_cache(_LINKS_KEPT)(lambda winner: _Link(self.assertions(winner), at_first))

    def new_proof(self, assertions: Assertions, limit: float | None = None, among: Any = None) -> Proof:
        terms = self.terms if limit is None else self.terms._replace(limit=limit)
        if terms.limit < terms.design:
            return Proof(assertions, terms._replace(spent=KEPT), among)
        proof = _Heir(assertions, terms, among)
        proof.settled_by_chain = self._settled_by_chain
        return proof

    def first_rung(self, assertions: Assertions, members: Indices, ladder: Ladder, low: int) -> int:
        def settle(rung: int) -> bool:
            return self.new_proof(assertions, ladder[rung], members).advance().complete

        return bisect_left(range(ladder.top), True, low, key=settle)

    def _settled_by_chain(self, candidate: int, cells: Indices, peaks: Floats) -> Indices:
        """Those of the candidate's cells where its peak is enough, with what the winners between hand on."""
        cuts = self.candidates
        steps = np.where(cuts.winners[candidate] <= cuts.own[cells], 1, -1)
        between = cuts.between(candidate, cells)
        # Row k is for the winner k steps from the candidate, if it lies before the cell.
        links = np.arange(_LINKS + 1)[:, None]
        exists = links <= between
        weights = cuts.shares(candidate + steps * links * exists, cells) * exists
        # The least that the candidate must inherit.
        needed = weights[0] * (1 / np.maximum(peaks, 1e-300) - 1)
        hopeful = (1 - KEPT) * weights[1:].sum(axis=0) >= needed
        handed = np.zeros(len(cells))
        for step in (1, -1):
            side = hopeful & (steps == step)
            for link in range(min(_LINKS, between[side].max(initial=0)), 0, -1):
                on = np.flatnonzero(side & exists[link])
                own, reached = weights[link, on], self._links(candidate + step * link).reached(cells[on])
                settled = reached * (own + handed[on]) >= own
                handed[on] = (handed[on] + (1 - KEPT) * own) * settled
        return cells[hopeful & (handed >= needed)]
