"""The learner behind `train`: rounds of training, then audits until one passes."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Codes, Floats, Notes, Rows
from tiebreak.learner import Verdict
from tiebreak.stats.audits import AuditRecord, Audits
from tiebreak.training.rounds.doubt import Levels
from tiebreak.training.rounds.schedule import Rounds, Student


@dataclass(frozen=True)
class Predictions:
    """What the model would fill in. Rows that have a label keep it."""

    predicted: Codes
    sureness: Levels
    doubts: Floats
    """The estimated chance of a wrong prediction at each level of sureness."""
    trained_rows: Rows
    trained_codes: Codes
    audits: tuple[AuditRecord, ...]
    auditing: bool
    labels_left: int | None
    student: Student | None


class Training:
    """Without a student nothing is fitted or planned, so the notes' audits are only read again."""

    def __init__(self, audits: Audits, student: Student | None, confidences: Floats | None = None) -> None:
        self._audits, self._rounds, self._student = audits, Rounds(audits, confidences), student
        self.notes: Notes = audits.notes

    @property
    def certified(self) -> bool:
        return self._audits.certified

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        return np.zeros(0, dtype=np.int64) if self.certified else self._rounds.next_rows(count, exclude)

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        self._audits.record(rows, labels)
        if self._student is not None:
            self._rounds.advance(self._student)

    def verdict(self) -> Verdict:
        notes, audits, rounds = self.notes, self._audits, self._rounds
        predictions = Predictions(
            notes["predicted"],
            notes["sureness"],
            rounds.estimate().doubts,
            notes["trained_rows"],
            notes["trained_codes"],
            audits=audits.records(),
            auditing=audits.standing is not None,
            labels_left=rounds.labels_left(),
            student=self._student,
        )
        return Verdict(predictions, audits.bound(), audits.certified, waiting_on=rounds.blocking_rows())
