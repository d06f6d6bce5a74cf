"""Says what the labels prove about any one candidate, however they were chosen."""

import math
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Indices, Rows
from tiebreak.stats.assertions import Assertions, Candidates
from tiebreak.stats.proof import Proof, ReadRows, Terms

_PROOFS_KEPT, _RUNGS_AT_ONCE = 32, 10


class Referee:
    """With `worst_case`, every "can't tell" counts against the candidate. Otherwise it is a tie."""

    def __init__(self, candidates: Candidates, terms: Terms, *, worst_case: bool = False) -> None:
        self.candidates, self.terms, self._worst_case = candidates, terms, worst_case
        self._proofs = lru_cache(_PROOFS_KEPT)(lambda candidate: self.new_proof(self.assertions(candidate)))

    def record(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.candidates.record(rows, labels)

    def worst_case(self) -> Self:
        """It shares this one's labels."""
        return type(self)(self.candidates, self.terms, worst_case=True)

    def assertions(self, candidate: int) -> Assertions:
        return self.candidates.assertions(candidate, worst_case=self._worst_case)

    def proof(self, candidate: int) -> Proof:
        """That the candidate is within the limit of every challenger, with all the labels so far."""
        return self._proofs(candidate).advance()

    def new_proof(self, assertions: Assertions, limit: float | None = None, among: Any = None) -> Proof:
        return Proof(assertions, self.terms if limit is None else self.terms._replace(limit=limit), among)

    def gap(self, live: Any) -> float:
        """The least limit, to four digits, at which all of this proof's members settle."""
        if live.complete and self.terms.limit <= 0:
            return self.terms.limit
        largest = float(self.candidates.steps * self.candidates.unit)
        ladder = Ladder(self.terms.limit if live.complete else largest)

        # Search with the few members that look hardest, then check the rest at the rung found.
        rung, proof = 0, self.new_proof(live.assertions, 0.0).advance() if live.complete else live
        while not proof.complete and rung < ladder.top:
            hardest = np.sort(proof.unsettled[np.argsort(proof.progress(), kind="stable")[:8]])
            rung = self.first_rung(live.assertions, hardest, ladder, rung + 1)
            proof = self.new_proof(live.assertions, ladder[rung], proof.unsettled).advance()
        return ladder[rung]

    def first_rung(self, assertions: Assertions, members: Indices, ladder: "Ladder", low: int) -> int:
        """The lowest from `low` up at which these members settle, or the top one."""
        reading, high = ReadRows(assertions, members, self.terms), ladder.top
        while low < high:
            rungs = list(range(low, high, (high - low) // _RUNGS_AT_ONCE + 1))
            first = int(np.append(reading.settles([ladder[rung] for rung in rungs]), True).argmax())
            low, high = rungs[first - 1] + 1 if first else low, [*rungs, high][first]
        return low


class Ladder:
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
