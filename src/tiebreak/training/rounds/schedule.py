"""Rounds of training, and when to start, go on with or drop an audit."""

from collections.abc import Collection
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import UNLABELLED, Codes, Floats, Notes, Rows, without_repeats
from tiebreak.stats.audit import Audit
from tiebreak.stats.audits import Audits
from tiebreak.stats.shuffle import random_words, shuffle
from tiebreak.training.rounds import doubt
from tiebreak.training.rounds.planning import ErrorEstimate, plan_audit, rows_to_read

_FIRST_ROUND = 20
_SHORTEST_ROUND = 10
_GROWTH = 0.15
# One training row in this many is a probe: a less doubtful row, which shows how far the errors reach.
_PROBE_EVERY = 10
# With a confidence, what probes teach lasts. So they start close, and space out by one per so many labels.
_FIRST_SPACING, _SPACING_OUT = 2, 20
_FORGETTING = 3
# Rows queued past the end of a round, for large batches and further labellers.
_SPARE_ROWS = 2_000
# In place of a round's end, once the last fit is made.
_FINISHED = -1


class Student(Protocol):
    """Whatever predicts the pool's labels. The certificate assumes nothing about it."""

    def guess(self, rows: Rows, codes: Codes) -> tuple[Codes, NDArray[Any]]:
        """Learn from these labels. For every row, give a class and a margin from 0 (torn) to 1 (sure)."""

    def varied(self, ranked: Rows, count: int, *, among: int) -> Rows:
        """`ranked` with copies moved back, and `count` unlike rows from its first `among` moved ahead."""


class Rounds:
    """Each round ends at a number of labels, where `advance` plans the next. It adds to the audits' notes:

    round: the number of labels that ends it, an estimate of the number that ends the study, and how far
        the audit means to read.
    target, queue: the `max_error` that the round was planned for, and its rows.
    trained_codes, sureness: the labels of the last fit, from which it can be repeated, and its margins.
    tally: how earlier fits did on rows that were labelled after them.
    """

    def __init__(self, audits: Audits, confidences: Floats | None = None) -> None:
        self._confidences = confidences
        self._audits, self._codes, self._notes = audits, audits.codes, audits.notes
        blank: Notes = {
            "round": np.zeros(3, dtype=np.int64),
            "target": np.array([audits.max_error]),
            "queue": np.zeros(0, dtype=np.int64),
            "trained_codes": np.zeros(0, dtype=np.int32),
            "sureness": np.zeros(len(self._codes), dtype=np.uint8),
            "tally": np.zeros((2, doubt.LEVELS)),
        }
        self._notes |= {name: value for name, value in blank.items() if name not in self._notes}

    def next_rows(self, count: int, exclude: Collection[int]) -> Rows:
        audit, rows = self._audits.standing, self._open(self._notes["queue"])
        if audit is None and self._confidences is not None and self._audits.labelled < _FIRST_ROUND:
            # Not from the notes, since a study may gain its confidences after its first round is planned.
            rows = self._open(self._order[np.argsort(self._confidences[self._order], kind="stable")])
        if audit is not None:
            # A withdrawn label is asked for again first, since the audit cannot read past it.
            unread = audit.order[len(audit.wrong) : self._notes["round"][2]]
            rows = np.concatenate((audit.withdrawn, self._open(unread), rows))
        wanted = count + len(exclude)
        if len(without_repeats(rows[: 2 * wanted])) < wanted:
            rows = np.concatenate((rows, self._open(self._order if audit is None else audit.order)))
        rows = without_repeats(rows[: 3 * wanted])
        return rows[~np.isin(rows, list(exclude))][:count]

    def advance(self, student: Student) -> None:
        """Fit and plan, if the labels so far call for it."""
        audits, end = self._audits, self._notes["round"][0]
        if not audits.certified:
            if audits.labelled >= end or self._notes["target"][0] != audits.max_error:
                self._plan(student)
        elif audits.standing is None and end != _FINISHED:
            self._refit(student)
            self._notes["round"] = np.array([_FINISHED, 0, 0])

    def labels_left(self) -> int | None:
        end = int(self._notes["round"][1])
        return 0 if self._audits.certified else max(end - self._audits.labelled, 1) if end else None

    def blocking_rows(self) -> tuple[int, ...]:
        audit = self._audits.standing
        return () if audit is None or self._audits.certified else audit.waiting_on(self._notes["round"][2])

    def estimate(self) -> ErrorEstimate:
        sureness = self._notes["sureness"][self._codes == UNLABELLED]
        counts = np.bincount(sureness, minlength=doubt.LEVELS).astype(float)
        seen, ranked = self._notes["tally"] + self._fresh_tally(), self._confidences is not None
        doubts = (
            doubt.stated_curve(seen) if ranked else doubt.doubt_curve(seen, counts, self._audits.max_error)
        )
        return ErrorEstimate(counts, doubts, self._audits.allowed, ranked)

    @cached_property
    def _order(self) -> Rows:
        """Breaks ties between rows. Audits never use it."""
        return shuffle(f"{self._audits.key}/train", len(self._codes)).astype(np.int64)

    def _open(self, rows: Rows) -> Rows:
        return rows[self._codes[rows] == UNLABELLED]

    def _plan(self, student: Student) -> None:
        audits, labelled = self._audits, self._audits.labelled
        if audits.standing is not None:
            if course := rows_to_read(self.estimate(), audits.standing, audits.next_risk):
                self._audit_round(audits.standing, *course)
                return
            audits.drop()
        classes = len(np.unique(self._codes[self._codes != UNLABELLED]))
        margins = self._refit(student)
        size = max(_SHORTEST_ROUND, round(_GROWTH * labelled))

        # A constant model is audited only once a class that is common enough to matter would have shown up.
        if labelled < _FIRST_ROUND or (classes < 2 and labelled * audits.max_error < 3):
            size = max(size, _FIRST_ROUND - labelled)
            self._start_round(student.varied(self._open(self._order), size, among=2_000), size)
            return

        estimate = self.estimate()
        plan = plan_audit(estimate, audits.next_risk)
        if estimate.ranked:
            # Labels past the best moment to audit are wasted, so the rounds shorten towards it.
            size = round(min(size, max(plan.training / 2, size / 4, _SHORTEST_ROUND)))
        # On few labels the plan is too rough to place an exact test by.
        look = plan.sample if estimate.repairable and labelled >= plan.sample else 0
        ripe = plan.training < size / 2 and (estimate.promising or look > 0)
        # Next to a long audit, a little more training is cheap insurance against errors not yet suspected.
        if ripe and 3 * labelled >= plan.sample:
            self._audit_round(audits.start(plan.sample, plan.odds, look), plan.sample, plan.cost)
        else:
            self._start_round(self._training_queue(student, margins, size), size, plan.cost)

    def _audit_round(self, audit: Audit, read: int, cost: float) -> None:
        # Once the sample is read, each error found among the doubtful rows lowers the bound by one.
        unread, rest = self._open(audit.order[:read]), self._open(audit.order[read:])
        doubtful = rest[np.argsort(self._notes["sureness"][rest], kind="stable")]
        size = max(_SHORTEST_ROUND, read // 6)
        self._start_round(np.concatenate((unread, doubtful)), min(size, len(unread) or size), cost, read)

    def _start_round(self, queue: Rows, size: int, cost: float | None = None, read: int = 0) -> None:
        labelled = self._audits.labelled
        self._notes["round"] = np.array(
            [labelled + size, 0 if cost is None else labelled + round(cost), read]
        )
        self._notes["target"] = np.array([self._audits.max_error])
        self._notes["queue"] = queue[: size + _SPARE_ROWS].astype(np.int64)

    def _refit(self, student: Student) -> NDArray[Any]:
        labelled = np.flatnonzero(self._codes != UNLABELLED)
        codes = self._codes[labelled]
        if len(labelled) == 0:
            return np.zeros(len(self._codes))
        predicted, margins = student.guess(labelled, codes)
        kept = min(len(self._notes["trained_rows"]) / len(labelled), 1) ** _FORGETTING
        tally = self._notes["tally"] * kept + self._fresh_tally()
        self._notes.update(tally=tally, trained_codes=codes, sureness=doubt.levels(margins))
        self._audits.predict(predicted)
        return margins

    def _fresh_tally(self) -> Floats:
        notes = self._notes
        fresh = (self._codes != UNLABELLED) & (notes["predicted"] != UNLABELLED)
        fresh[notes["trained_rows"]] = False
        return doubt.tally(notes["sureness"][fresh], notes["predicted"][fresh] != self._codes[fresh])

    def _training_queue(self, student: Student, margins: NDArray[Any], size: int) -> Rows:
        rows = self._open(self._order)
        ranked = rows[np.argsort(margins[rows], kind="stable")]
        ranked = student.varied(ranked, size, among=max(2 * size, min(8 * size, 200)))
        by_confidence = self._confidences is not None
        spacing = (
            _FIRST_SPACING + self._audits.labelled // _SPACING_OUT if by_confidence else _PROBE_EVERY - 1
        )
        places = np.arange(
            spacing // 2 if by_confidence else spacing, min(size + _SPARE_ROWS, len(ranked)), spacing
        )
        shares = random_words(f"{self._audits.key}/probes/{self._audits.labelled}", len(places)) / 2.0**64
        depths = len(ranked) * shares if by_confidence else size * (len(ranked) / size) ** shares
        probes = ranked[np.minimum(depths.astype(int), len(ranked) - 1)]
        return without_repeats(np.insert(ranked[: size + _SPARE_ROWS], places, probes))
