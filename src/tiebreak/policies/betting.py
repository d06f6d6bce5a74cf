"""The default learner: it backs a leader, and asks for rows until the referee says that it has won."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Notes, Rows
from tiebreak.learner import Verdict
from tiebreak.policies.next_rows import NextRows, Request, across_parts, blocking_rows
from tiebreak.stats.stages import AnyProof, AnyReferee


class Betting:
    """The two policies only propose. Whatever is claimed comes from the referee."""

    def __init__(
        self, referee: AnyReferee, notes: Notes, leaders: Callable[[], Iterator[int]], next_rows: NextRows
    ) -> None:
        self.referee, self.notes = referee, notes
        self._leaders, self._next_rows = leaders, next_rows
        self._labels_told = 0
        self._verdict: Verdict | None = None
        self.proof: AnyProof

    @property
    def certified(self) -> bool:
        return self.proof.complete

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        referee = self.referee
        referee.record(rows, labels)
        self._labels_told += len(rows)
        self._verdict = None

        # Later labels may change the leader, but only a correction can take a certificate away.
        if "winner" in self.notes:
            winner = referee.candidates.candidate(self.notes["winner"].item())
            if winner is not None and (proof := referee.proof(winner)).complete:
                self.proof = proof
                return
        for leader in self._leaders():
            self.proof = referee.proof(leader)
            if not self.proof.lost:
                break
        self.notes = {"winner": np.array(referee.candidates.choice(leader))} if self.certified else {}

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        request = Request(count, exclude, self._labels_told)
        return np.array(across_parts(self._next_rows, self.proof, request), dtype=np.int64)

    def verdict(self) -> Verdict:
        if self._verdict is None:
            proof = self.proof
            self._verdict = Verdict(
                self.referee.candidates.choice(proof.candidate),
                self.referee.gap(proof),
                proof.complete,
                waiting_on=blocking_rows(proof),
            )
        return self._verdict
