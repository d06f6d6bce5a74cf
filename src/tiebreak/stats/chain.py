"""Cuts in a chain: a winner that is settled against a challenger hands its δ on to the next one out.

Pool scope only. What is handed on is always decided at the first ε. docs/guarantee.md has the proof.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, cast

import numpy as np

from tiebreak.arrays import Floats, Indices
from tiebreak.stats.candidates import Candidates, Pairs
from tiebreak.stats.contest import Contest
from tiebreak.stats.cuts import Cuts, weight_totals
from tiebreak.stats.referee import Referee
from tiebreak.stats.wealth import PoolWealth

# A pair keeps this much of its share for gaps under the first ε, and may hand on the rest.
_KEPT = 0.2
# A pair inherits from at most this many winners, since each has to read the labels too.
_LINKS = 8
_LINKS_KEPT = 64
# A winner's share falls as 1 / (this + the number of winners between it and the challenger)².
_NEARNESS = 3.0


class ChainedCuts(Cuts):
    """The near winners get more of δ than in `Cuts`, since they hand on what they do not need."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._nearness = 1 / (np.arange(len(self._winners)) + _NEARNESS) ** 2
        self._weight_totals = weight_totals(self.prior, self._nearness)[self._winners_below]

    def between(self, candidate: int, cells: Indices) -> tuple[Indices, Indices]:
        """For each cell: the step from the candidate towards it, and how many winners lie between them."""
        lower = self._winners_below[cells]
        is_under = candidate < lower
        return np.where(is_under, 1, -1), np.where(is_under, lower - 1 - candidate, candidate - lower)

    def weights(self, winners: Indices, cells: Indices) -> Floats:
        """The shares of δ that `pairs` gives, for any winners and cells that broadcast together."""
        lower = self._winners_below[cells]
        distance = np.where(winners < lower, lower - 1 - winners, winners - lower)
        return self.prior[winners] * self._nearness[distance] / self._weight_totals[cells]


class _Link(Contest):
    """A contest that says how near its pairs have come to their goals."""

    def peaks(self, cells: Indices) -> Floats:
        return cast(PoolWealth, self._wealth).peaks[cells]

    def reached(self, cells: Indices) -> Floats:
        """The peaks with every label so far. Only these cells read on, and a settled one has at least 1."""
        self.unsettled, self._started = cells[self.peaks(cells) < 1], False
        self.advance()
        return np.where(np.isin(cells, self.unsettled), self.peaks(cells), 1)


class _Heir(_Link):
    """A contest whose pairs also settle at the lower goals that they inherit."""

    settled_by_chain: Callable[[int, Indices, Floats], Indices]

    def advance(self) -> Contest:
        super().advance()
        settled = self.settled_by_chain(self.candidate, self.unsettled, self.peaks(self.unsettled))
        self.unsettled = np.setdiff1d(self.unsettled, settled, assume_unique=True)
        return self


class ChainReferee(Referee):
    """With `harsh`, every "can't tell" counts against whichever winner is being tested."""

    def __init__(
        self, cuts: ChainedCuts, *, epsilon: float, design_epsilon: float, delta: float, harsh: bool = False
    ) -> None:
        super().__init__(cuts, epsilon=epsilon, design_epsilon=design_epsilon, delta=delta)
        self._cuts, self._harsh = cuts, harsh
        self._links = lru_cache(_LINKS_KEPT)(self._new_link)

    def new_contest(
        self,
        candidate: int,
        epsilon: float | None = None,
        pairs: Pairs | None = None,
        among: Indices | None = None,
    ) -> Contest:
        epsilon, first = self._epsilon if epsilon is None else epsilon, self._design_epsilon
        cuts = self._against(candidate)
        kind, delta = (Contest, _KEPT * self._delta) if epsilon < first else (_Heir, self._delta)
        pairs = pairs or cuts.pairs(candidate)
        contest = kind(
            cuts, candidate, pairs, epsilon=epsilon, design_epsilon=first, delta=delta, among=among
        )
        if isinstance(contest, _Heir):
            contest.settled_by_chain = self._settled_by_chain
        return contest

    def harsh(self, choice: Any) -> Referee:
        return ChainReferee(
            self._cuts,
            epsilon=self._epsilon,
            design_epsilon=self._design_epsilon,
            delta=self._delta,
            harsh=True,
        )

    def _against(self, winner: int) -> Candidates:
        return self._cuts.harsh(winner) if self._harsh else self._cuts

    def _new_link(self, winner: int) -> _Link:
        cuts, first = self._against(winner), self._design_epsilon
        return _Link(cuts, winner, cuts.pairs(winner), epsilon=first, design_epsilon=first, delta=self._delta)

    def _settled_by_chain(self, candidate: int, cells: Indices, peaks: Floats) -> Indices:
        """Those of the candidate's cells where its peak is enough, with what the winners between hand on."""
        steps, between = self._cuts.between(candidate, cells)
        # Row k is for the winner k steps from the candidate, if it lies before the cell.
        links = np.arange(_LINKS + 1)[:, None]
        exists = links <= between
        weights = self._cuts.weights(candidate + steps * links * exists, cells) * exists
        # The least that the candidate must inherit.
        needed = weights[0] * (1 / np.maximum(peaks, 1e-300) - 1)
        hopeful = (1 - _KEPT) * weights[1:].sum(axis=0) >= needed
        handed = np.zeros(len(cells))
        for step in (1, -1):
            side = hopeful & (steps == step)
            for link in range(min(_LINKS, between[side].max(initial=0)), 0, -1):
                on = np.flatnonzero(side & exists[link])
                own, reached = weights[link, on], self._links(candidate + step * link).reached(cells[on])
                settled = reached * (own + handed[on]) >= own
                handed[on] = (handed[on] + (1 - _KEPT) * own) * settled
        return cells[hopeful & (handed >= needed)]
