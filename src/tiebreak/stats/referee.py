"""Says what the labels prove about any one candidate, however they were chosen."""

import bisect
import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Indices, Rows
from tiebreak.stats.candidates import Candidates, Pairs
from tiebreak.stats.contest import Contest

_CONTESTS_KEPT = 32


class Referee:
    """`design_epsilon` sizes the bets, and stays as it was when a study goes on to another `epsilon`."""

    def __init__(
        self, candidates: Candidates, *, epsilon: float, design_epsilon: float, delta: float
    ) -> None:
        self.candidates = candidates
        self._epsilon, self._design_epsilon, self._delta = epsilon, design_epsilon, delta
        self._contests = lru_cache(_CONTESTS_KEPT)(self.new_contest)

    def record(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.candidates.record(rows, labels)

    def contest(self, candidate: int) -> Contest:
        """The candidate against its challengers at the target, with every label so far."""
        return self._contests(candidate).advance()

    def new_contest(
        self,
        candidate: int,
        epsilon: float | None = None,
        pairs: Pairs | None = None,
        among: Indices | None = None,
    ) -> Contest:
        return Contest(
            self.candidates,
            candidate,
            pairs or self.candidates.pairs(candidate),
            epsilon=self._epsilon if epsilon is None else epsilon,
            design_epsilon=self._design_epsilon,
            delta=self._delta,
            among=among,
        )

    def harsh(self, choice: Any) -> "Referee":
        """With the labels as they stand now, and every "can't tell" counted against this choice."""
        against = self.candidates.harsh(self.candidates.candidate(choice) or 0)
        return Referee(against, epsilon=self._epsilon, design_epsilon=self._design_epsilon, delta=self._delta)

    def gap(self, live: Any) -> float:
        """The least ε, to four digits, at which all of this contest's pairs settle."""
        largest = float(self.candidates.scale * self.candidates.unit)
        ladder = _Ladder(self._epsilon if live.won else largest)

        def at(rung: int, among: Indices | None) -> Contest:
            return self.new_contest(live.candidate, ladder[rung], live.pairs, among).advance()

        # Search with the few pairs that look hardest, then check the rest at the rung found.
        rung, contest = 0, at(0, None) if live.won else live
        while not contest.won and rung < ladder.top:
            hardest = contest.unsettled[np.argsort(contest.progress(), kind="stable")[:8]]
            rung = bisect.bisect_left(range(ladder.top), True, rung + 1, key=lambda r: at(r, hardest).won)
            contest = at(rung, contest.unsettled)
        return ladder[rung]


class _Ladder:
    """Zero, then every number of four significant digits from far below `highest` up to it."""

    _DECADES, _PER_DECADE = 10, 9000

    def __init__(self, highest: float) -> None:
        self._highest = highest
        self._lowest_exponent = math.floor(math.log10(highest)) - self._DECADES - 2
        self.top = self._DECADES * self._PER_DECADE + 1

    def __getitem__(self, rung: int) -> float:
        if rung == 0:
            return 0.0
        decade, step = divmod(rung - 1, self._PER_DECADE)
        return min(float(f"{1000 + step}e{self._lowest_exponent + decade}"), self._highest)
