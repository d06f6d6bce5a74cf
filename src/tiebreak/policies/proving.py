"""A learner for claims that rest on comparisons: the claim decides, and this asks for what is still open."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Notes, Rows
from tiebreak.learner import Verdict
from tiebreak.policies.next_rows import NextRows, Request, across, blocking_rows, earliest_rows
from tiebreak.stats.proof import Proof
from tiebreak.stats.stages import AnyReferee


class Decision(NamedTuple):
    """What a claim makes of its proofs, with the labels so far."""

    choice: Any
    certified: bool
    open: Sequence[Proof]
    """The incomplete proofs that the next labels should serve. With none, the study has ended."""
    bound: Callable[[], float]
    """It is worked out only for a result."""
    ending: Literal["conditional", "failed"] | None = None
    notes: Notes = MappingProxyType({})


class Proving:
    """`decide` is given the notes that it last gave, or that the study has stored."""

    def __init__(
        self,
        referee: AnyReferee,
        decide: Callable[[Notes], Decision],
        notes: Notes,
        next_rows: NextRows = earliest_rows,
    ) -> None:
        self.referee, self.notes, self._decide, self._next_rows = referee, notes, decide, next_rows
        self._verdict: Verdict | None = None
        self.decision: Decision

    @property
    def certified(self) -> bool:
        return self.decision.certified

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.referee.record(rows, labels)
        self.decision, self._verdict = self._decide(self.notes), None
        self.notes = self.decision.notes

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        request = Request(count, exclude, self.referee.candidates.labels_told)
        return np.array(across(self.decision.open, self._next_rows, request), dtype=np.int64)

    def verdict(self) -> Verdict:
        if self._verdict is None:
            choice, certified, open_, bound, ending, _ = self.decision
            self._verdict = Verdict(
                choice, bound(), certified, waiting_on=blocking_rows(open_), ending=ending
            )
        return self._verdict


def backing(referee: AnyReferee, leaders: Callable[[], Iterator[int]], notes: Notes) -> Decision:
    """Tries to prove that the first of the leaders which can still win is within the limit of every rival."""
    candidates = referee.candidates
    # Later labels may change the leader, but only a correction can take a certificate away.
    winner = candidates.candidate(notes["winner"].item()) if "winner" in notes else None
    if winner is None or not (proof := referee.proof(winner)).complete:
        hopeful = (each for each in leaders() if not referee.proof(each).lost)
        leader = next(chain(hopeful, leaders()))
        proof = referee.proof(leader)
        notes = {"winner": np.array(candidates.choice(leader))} if proof.complete else {}
    choice = candidates.choice(proof.candidate)
    return Decision(choice, proof.complete, proof.parts, lambda: referee.gap(proof), notes=notes)
