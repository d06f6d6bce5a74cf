"""A study file as evidence: read once, never written to, and open to replay."""

import copy
import json
import math
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Notes, Rows
from tiebreak.labels import SKIP, Label
from tiebreak.learner import Learner
from tiebreak.study import blobs
from tiebreak.study.claim import Claim
from tiebreak.study.opinions import agree, compared
from tiebreak.study.result import Result
from tiebreak.study.review import Review
from tiebreak.study.state import State
from tiebreak.study.store import Answer, Store

_REPLAY_POINTS = 32


@dataclass
class Labeller:
    """One name in the history. `counts` are by "label", "skip", "correction", "withdrawal" and "opinion"."""

    name: str
    first: str
    last: str
    counts: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Change:
    """A correction or a withdrawal."""

    answer: Answer
    before: Label
    is_undo: bool = False
    """Whether it took back a correction. When that happened is not recorded."""


class Record(State):
    """A study as it stood when it was read."""

    def __init__(self, store: Store, claim: Claim) -> None:
        super().__init__(store, claim)
        self.notes: Notes = dict(self._saved_notes)
        self._opinions, self._review = store.opinions(), super().review()
        self._check([answer for _, answer in self._opinions])

    def review(self) -> Review:
        """A copy that replays the past has a shorter history."""
        if len(self.history) < self._review.moment.lines:
            return Review(list(self.history), self._opinions, self._review.remarks, len(self.known))
        return self._review

    def _new_learner(self, notes: Notes) -> Learner:
        return self.claim.reader(self.settings, notes)

    def coded_labels(self) -> tuple[Rows, NDArray[Any]]:
        return np.array(list(self.labels), dtype=np.int64), self.space.codes(list(self.labels.values()))

    def digest(self) -> str:
        """SHA-256 over the settings but for the budget, the answers, remarks, calls and notes of evidence."""
        settings = asdict(self.settings) | {"budget": None}
        notes = [self.notes[name] for name in self.claim.evidence_notes if name in self.notes]
        sums = [blobs.checksum(note.tobytes()) for note in notes]
        parts = [settings, self.history, sums, *self._opinions, *self.ledger.lines, *self._review.remarks]
        content = json.dumps(parts, sort_keys=True, default=lambda _: ["skip"])
        return blobs.checksum(content.encode())

    def result_after(self, lines: int, notes: Notes, classes: int | None = None) -> Result:
        """What a new learner makes of these notes, the history's first lines and the first classes."""
        past = copy.copy(self)
        if classes is not None:
            past.settings = replace(self.settings, classes=(self.settings.classes or [])[:classes])
            past.space = self.claim.label_space(past.settings)
        past._forget()
        past._note(self.history[:lines])
        past._saved_notes = dict(notes)
        return past.result(self.settings.budget)

    def moments(self, most: float = math.inf) -> Floats:
        """Numbers of labels before now, closer together at the start, where a bound moves fastest."""
        return np.linspace(0, 1, int(min(most, _REPLAY_POINTS)), endpoint=False) ** 1.5 * self.labels_used

    def replay(self, moments: Floats | None = None) -> list[tuple[int, float]]:
        """Labels used and the bound proved, at some moments before now, with each label as finally given."""
        rows, codes = self.coded_labels()
        moments = self.moments() if moments is None else moments
        since = len(self.claim.facts) - len(self.known)  # before that, it was another claim
        # Other notes, such as the winner's name, would put today's knowledge into the past.
        learner, told, points = self._new_learner(self.notes if self.claim.evidence_notes else {}), 0, []
        for used in np.unique(
            moments[(since <= moments) & (moments < self.labels_used)].astype(int)
        ).tolist():
            stop = len(self.known) + used
            learner.tell(rows[told:stop], codes[told:stop])
            points.append((used, float(learner.verdict().bound)))
            told = stop
        return points

    def agreement(self) -> tuple[int, dict[int, list[Answer]]]:
        """How many rows several labellers answered, and their answers where they differ."""
        rows = compared(self.history, self.opinions(), len(self.known))
        return len(rows), {row: answers for row, answers in rows.items() if not agree(answers)}

    def labellers(self) -> tuple[list[Labeller], list[Change]]:
        """Who answered, and what was changed. Labels known at the start are nobody's answers."""
        labellers: dict[str, Labeller] = {}
        changes, given = [], []
        rows = {answer.row: [answer] for answer in self.history[: len(self.known)]}
        for answer in self.history[len(self.known) :]:
            lines = rows.setdefault(answer.row, [])
            before = lines[-1].label if lines else None
            if is_undo := None not in (before, answer.label) and lines[-2:-1] == [answer]:
                # An earlier line written again undoes a correction, which is the corrector's doing.
                answer = lines.pop()._replace(label=answer.label)
            else:
                lines.append(answer)
            kind = "skip" if answer.label is SKIP else "label"
            if before is not None:
                kind = "withdrawal" if answer.label is None else "correction"
                changes.append(Change(answer, before, is_undo))
            given.append((answer, kind))
        for (_, _, by, at), kind in (*given, *((answer, "opinion") for _, answer in self.opinions())):
            one = labellers.setdefault(by, Labeller(by, at, at))
            one.first, one.last = min(one.first, at), max(one.last, at)
            one.counts[kind] += 1
        return list(labellers.values()), changes
