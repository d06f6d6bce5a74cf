"""A study's audits in turn, and the bound that they give on the wrong labels in its export."""

import math
from fractions import Fraction
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import UNLABELLED, Codes, Notes, Rows
from tiebreak.stats.audit import Audit
from tiebreak.stats.audit_test import audit_risk
from tiebreak.stats.fingerprints import fingerprint


class AuditRecord(TypedDict):
    status: str
    """One of open, passed and dropped."""
    risk: float
    labels_before: int
    sample: int
    """The rows that it expected to read."""
    read: int
    wrong: int


def standing_audit(notes: Notes) -> tuple[int, int] | None:
    """The labels before it and its planned sample, if the notes have an audit that was not dropped."""
    if len(notes.get("audits", ())) == 0:
        return None
    labels_before, sample, read, _ = notes["audits"][-1].tolist()
    return (labels_before, sample) if read < 0 else None


def allowed_errors(max_error: float, rows: int) -> int:
    return math.floor(Fraction(str(max_error)) * rows)


class Audits:
    """Keeps these entries of `notes`, which it shares with whatever makes the predictions.

    predicted, trained_rows: a class for every row, and the rows that had a label when it was made.
    audits: a line for each ever started: labels before it, planned sample, and once it is dropped the
        rows read and wrong, which are -1 while it stands.
    odds, passed_at: what the last audit bets on, and the rows that it had read when it passed.
    look: the rows after which the last audit makes its exact test. Absent if no audit has had one.
    """

    def __init__(self, notes: Notes, *, rows: int, key: str, max_error: float, delta: float) -> None:
        self.key, self.max_error, self._delta = key, max_error, delta
        self.allowed = allowed_errors(max_error, rows)
        self.codes = np.full(rows, UNLABELLED, dtype=np.int32)
        self.labelled = 0
        self.certified = False
        self.notes: dict[str, NDArray[Any]] = {
            "predicted": self.codes.copy(),
            "trained_rows": np.zeros(0, dtype=np.int64),
            "audits": np.zeros((0, 4), dtype=np.int64),
            **notes,
        }
        self.standing = self._resumed()

    @property
    def next_risk(self) -> float:
        return audit_risk(self._delta, len(self.notes["audits"]) + 1)

    def record(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.codes[rows] = labels
        self.labelled += len(rows)
        self.certified = len(self.codes) - self.labelled <= self.allowed
        if self.standing is not None:
            self.standing.count(rows)
            self.certified |= self._passes(self.standing)

    def predict(self, predicted: Codes) -> None:
        """Take predictions that were made from the labels so far."""
        assert self.standing is None, "an audit's predictions are frozen"
        self.notes.update(predicted=predicted, trained_rows=np.flatnonzero(self.codes != UNLABELLED))

    def start(self, sample: int, odds: float, look: int = 0) -> Audit:
        """Freeze the predictions, and spend the next part of δ on them."""
        assert self.standing is None and len(self.notes["trained_rows"]) == self.labelled
        self.notes["audits"] = np.vstack((self.notes["audits"], (self.labelled, sample, -1, -1)))
        self.notes.update(odds=np.array([odds]), passed_at=np.array([0]))
        if look or "look" in self.notes:
            self.notes["look"] = np.array([look])
        self.standing = self._resumed()
        assert self.standing is not None
        return self.standing

    def drop(self) -> None:
        assert self.standing is not None
        audits = self.notes["audits"].copy()
        audits[-1, 2:] = len(self.standing.wrong), self.standing.wrong.sum()
        self.standing, self.notes["audits"] = None, audits

    def bound(self) -> float:
        """The largest share of all the labels that can be wrong."""
        unlabelled = len(self.codes) - self.labelled
        errors = unlabelled if self.standing is None else min(self.standing.most_errors(), unlabelled)
        return errors / len(self.codes)

    def records(self) -> tuple[AuditRecord, ...]:
        records = []
        for number, (before, sample, read, wrong) in enumerate(self.notes["audits"].tolist(), 1):
            status = "dropped"
            if read < 0 and self.standing is not None:
                read, wrong = len(self.standing.wrong), int(self.standing.wrong.sum())
                status = "passed" if self.standing.most_errors() <= self.allowed else "open"
            record: AuditRecord = {
                "status": status,
                "risk": audit_risk(self._delta, number),
                "labels_before": before,
                "sample": sample,
                "read": read,
                "wrong": wrong,
            }
            records.append(record)
        return tuple(records)

    def audit_key(self, number: int) -> str:
        """An audit's shuffle depends on its predictions, so no model can be fitted to it beforehand."""
        frozen = self.notes["predicted"].astype(np.int32), self.notes["trained_rows"].astype(np.int64)
        return f"{self.key}/audit/{number}/{fingerprint(*frozen)}"

    def _passes(self, audit: Audit) -> bool:
        if audit.passed_at and audit.proves(self.allowed, audit.passed_at):
            return True
        if passes := audit.proves(self.allowed, len(audit.wrong)):
            audit.passed_at = len(audit.wrong)
            self.notes["passed_at"] = np.array([audit.passed_at])
        return passes

    def _resumed(self) -> Audit | None:
        notes, number = self.notes, len(self.notes["audits"])
        if standing_audit(notes) is None:
            return None
        return Audit(
            self.audit_key(number),
            notes["predicted"],
            notes["trained_rows"],
            self.codes,
            odds=float(notes["odds"][0]),
            risk=audit_risk(self._delta, number),
            look=int(notes.get("look", [0])[0]),
            passed_at=int(notes.get("passed_at", [0])[0]),
        )
