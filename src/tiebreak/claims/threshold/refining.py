"""Going on to an ε that a threshold's first grids may be too coarse for."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from tiebreak.arrays import Notes, Rows
from tiebreak.learner import Verdict
from tiebreak.policies.proving import Proving


class Refining:
    """Learners on ever finer grids, each with its own share of δ, that read the same labels.

    The finest asks, since only it is sure to finish. Any of them may give the certificate.
    """

    def __init__(self, learners: list[Proving]) -> None:
        self._learners = learners
        self._winner: Proving | None = None
        self.notes: Notes = learners[0].notes

    @property
    def certified(self) -> bool:
        return self._winner is not None

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        return (self._winner or self._learners[-1]).ask(count, exclude)

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        for learner in self._learners:
            learner.tell(rows, labels)
        certified = [learner for learner in self._learners if learner.certified]
        same_cut = [learner for learner in certified if learner.notes["winner"] == self.notes.get("winner")]
        self._winner = next(iter(same_cut + certified), None)
        self.notes = self._winner.notes if self._winner else {}

    def verdict(self) -> Verdict:
        if self._winner:
            return self._winner.verdict()
        verdicts = [learner.verdict() for learner in self._learners]
        return replace(min(verdicts, key=lambda verdict: verdict.bound), waiting_on=verdicts[-1].waiting_on)
