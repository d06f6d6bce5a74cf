"""Keeping a learner in step with a study file that other programs may write to."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from tiebreak.arrays import Notes
from tiebreak.labels import SKIP, Classes, Label
from tiebreak.learner import Learner
from tiebreak.phrases import sentences
from tiebreak.study import doubles
from tiebreak.study.assembly import EARLIER, claim_for
from tiebreak.study.calling import Reply
from tiebreak.study.claim import Claim, Extension
from tiebreak.study.history import Opinion
from tiebreak.study.ledger import ALLOWANCE, Allowance, Purpose, billed, entry
from tiebreak.study.needs import is_out_of_calls
from tiebreak.study.programs import AUTOMATIC, programs_by_row, who_judged
from tiebreak.study.result import Result, Status
from tiebreak.study.review import Review
from tiebreak.study.settings import Data, Progress, Settings
from tiebreak.study.store import Answer, Shelf, Store

_NEARLY_ALL = 0.9


class State:
    """A study's labels and learner, as of the last `refresh`.

    Answers reach the file before the learner sees them, so no failure of a learner can lose one. The
    learner's notes and its certificate follow in a second write. The file's revision counts whatever
    outdates a learner: a correction, a new target or class, or notes from another program's learner.
    """

    def __init__(self, store: Store, claim: Claim) -> None:
        self.store, self.claim = store, claim
        self.known = set(store.data["known_rows"].tolist())
        self.source: Any = None
        """Where to fetch more rows from. The file cannot keep it, as it may hold a password."""
        self.ledger = claim.source.ledger
        self._aim: int | None = None
        self._reviewed: tuple[object, Review] | None = None
        self._forget()
        self.refresh()

    def _forget(self) -> None:
        self.history: list[Answer] = []
        self.labels: dict[int, Label] = {}
        self._outside_changes: int | None = None
        self._revision: int | None = None
        self._learner: Learner | None = None
        self._untold: list[int] = []
        self._saved_notes: dict[str, Any] = {}
        self._was_certified = self._answered = False
        self._in_flux = False
        """Whether memory is ahead of the file, or only partly updated."""

    def recover(self) -> None:
        """Start again from the file if a change failed or was interrupted."""
        self.store.abandon()
        if self._in_flux:
            self._forget()

    @property
    def labels_used(self) -> int:
        return len(self.labels) - len(self.known)

    def review(self) -> Review:
        """The same one until something changes, since it keeps what it has worked out."""
        with self.store.transaction():
            said = list(self.history), self.store.opinions(), self.store.remarks()
        if self._reviewed is None or self._reviewed[0] != said:
            self._reviewed = said, Review(*said, len(self.known))
        return self._reviewed[1]

    def opinions(self) -> list[Opinion]:
        """Those that were not undone."""
        return list(self.review().opinions.values())

    def refresh(self) -> None:
        """Read whatever other programs have written."""
        if self.store.outside_changes() == self._outside_changes:
            return
        self._in_flux = True
        with self.store.transaction():
            self.settings = self.store.settings()
            # Models or rows may have been added, or an earlier release's verdict may have begun or ended.
            issued = (self.store.fact(EARLIER) or {}).get("issued", False)
            if issued != self.claim.issued or self.settings.options != self.claim.options:
                self._learner = None
                self.store.reread()
                self._assemble()
            self.space = self.claim.label_space(self.settings)
            answers = self.store.answers(after=len(self.history))
            self._check(answers)
            self._note(answers)
            self._read_calls()
            self.certificate = self.store.fact("claim")
            revision = self.store.fact("revision")
            if not isinstance(revision, int) or not self.known <= self.labels.keys():
                raise self.store.damaged("some of its entries are missing")
            if revision != self._revision:
                self._revision, self._learner = revision, None
                self._saved_notes = dict(Shelf(self.store, "notes"))
            self._outside_changes = self.store.outside_changes()
        self._in_flux = False

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Hold the file's write lock over an up-to-date state."""
        self.recover()
        with self.store.transaction(write=True):
            self.refresh()
            yield
        self._in_flux = False

    def record(self, answers: list[Answer]) -> None:
        self._in_flux = True
        self._answered |= bool(answers)
        answers = [*answers, *self._followed(answers)]
        self.store.append(answers)
        if any(answer.row in self.labels for answer in answers):
            self._outdate_learner()
        self._note(answers)

    def keep_call(self, row: int, purpose: Purpose, reply: Reply) -> None:
        with self.changing():
            self.store.add_call(row, entry(purpose, reply))
        self._read_calls()

    def allow(self, allowance: Allowance) -> None:
        """The caller holds the write lock."""
        self._in_flux = True
        allowance.check([*billed(self.settings.options), *self.ledger.names])
        self.store.set_fact(ALLOWANCE, allowance._asdict())
        self.ledger.allowance = allowance

    def update(self, settings: Settings) -> None:
        self._in_flux = True
        self.store.set_settings(settings)
        if settings.options != self.settings.options:
            self.settings = settings
            self._assemble()
            self._outdate_learner()
        elif settings.target != self.settings.target:
            self._outdate_learner()
        elif (settings.classes, settings.budget) != (self.settings.classes, self.settings.budget):
            self._learner = None
            self._publish(self.certificate)
        self.settings, self.space = settings, self.claim.label_space(settings)

    def extend(self, extension: Extension) -> None:
        self._in_flux = True
        self.store.extend(extension.data)
        self.store.set_settings(extension.settings)
        self.settings, self.source = extension.settings, extension.source or self.source
        self._assemble()
        self._outdate_learner()

    def aim_at(self, budget: int | None) -> None:
        """Have the learner plan for this budget in place of the stored one."""
        aim = budget if self.claim.aims_at_budget and budget != self.settings.budget else None
        if aim != self._aim:
            self._aim, self._learner = aim, None

    def learner(self) -> Learner:
        """The learner, told every label. `save` stores what that led to."""
        learner, rows = self._learner, self._untold
        self._learner, self._untold = None, []  # one that fails midway must not be used again
        if rebuilt := learner is None:
            rows = list(self.labels)
        learner = learner or self._new_learner(self._saved_notes)
        if rows or rebuilt:
            self._was_certified = not rebuilt and learner.certified
            learner.tell(np.array(rows, dtype=np.int64), self.space.codes([self.labels[row] for row in rows]))
        self._learner = learner
        return learner

    def spare_learner(self) -> Learner:
        """One that has been told nothing, and of which nothing is ever stored."""
        return self._new_learner(dict(self._saved_notes))

    def save(self) -> None:
        """Store the learner's new notes and its certificate, unless another program's came first."""
        while self._unsaved(learner := self.learner()):
            certificate = (
                (self.certificate or self.result().certificate())
                if learner.certified
                else self._standing_certificate()
            )
            with self.changing():
                if self._learner is learner:
                    self._in_flux = True
                    for name in self._saved_notes.keys() - learner.notes.keys():
                        self.store.remove("notes", name)
                    for name, value in learner.notes.items():
                        if not self._is_saved(name, value):
                            self.store.put("notes", name, value)
                    self._saved_notes = dict(learner.notes)
                    self._publish(certificate)

    def add_rows(self, claim: Claim, data: Data) -> None:
        """Keep what `job` fetched, unless another program's rows came first."""
        with self.changing():
            if self.claim is claim:
                # A change of options is how other programs notice.
                options = claim.options | {"refills": claim.options.get("refills", 0) + 1}
                self.extend(Extension(replace(self.settings, options=options), data, ()))
        self.save()

    def waits_for_rows(self) -> bool:
        learner = self.learner()
        return self.claim.source.needs_rows and not learner.certified and learner.verdict().ending != "failed"

    def result(self, budget: int | None = None) -> Result:
        learner = self.learner()
        verdict = learner.verdict()
        status: Status = "running"
        if learner.certified:
            status = "certified"
        elif len(rows := learner.ask(1)) == 0 and not self.waits_for_rows():
            status = verdict.ending or "exhausted"
        elif (budget is not None and self.labels_used >= budget) or (
            len(rows) and is_out_of_calls(self, int(rows[0]))
        ):
            status = "budget"
        progress, automatic = self.progress(status), self._automatic()
        result = self.claim.with_scores(self.claim.result(verdict, progress), progress)
        programs = programs_by_row(self.store, self.history)
        judged = who_judged(programs, len(self.labels) - len(automatic), result.label_noun)
        spent = f"That took {self.ledger}." if self.ledger.lines else ""
        if spent or billed(self.settings.options):
            result = result.changed(usage=self.ledger.usage)
        if "double" in self.settings.options and (agreed := doubles.agreement(self)):
            result, judged = (
                result.changed(agreement=agreed),
                sentences(judged, doubles.in_words(agreed, self)),
            )
        if basis := sentences(spent, self.claim.scale_note(self.settings), judged):
            result = result.followed_by(basis)
        if len(self.known) < _NEARLY_ALL * self.settings.rows:
            return result
        return result.changed(warnings=(self._known_as_truth(), *result.warnings))

    def _known_as_truth(self) -> str:
        remark = (
            f"{len(self.known):,} of the {self.settings.rows:,} labels were known at the start, "
            "and are taken as the truth."
        )
        advice = (
            "If a model or an LLM gave them, start again with them as --guess (in Python, guess=), "
            "which is never trusted."
        )
        return f"{remark} {advice}" if self.claim.takes_guess else remark

    def progress(self, status: Status) -> Progress:
        return Progress(
            settings=self.settings,
            status=status,
            labels=dict(self.labels),  # a result may read them later
            labels_used=self.labels_used,
            cant_tell=sum(label is SKIP for label in self.labels.values()),
            classes=self.space if isinstance(self.space, Classes) else None,
            undone_classes=self.undone_classes(),
        )

    def undone_classes(self) -> set[Label]:
        """Those that only an answer made, and that no row has now. They keep their codes."""
        with self.store.transaction():
            added = self.settings.classes if self.settings.open_classes else self.store.fact("added_classes")
        if not added:
            return set()
        answers = [*self.history, *(opinion.answer for opinion in self.store.opinions())]
        given = {answer.label for answer in answers if answer.label is not None}
        return given.intersection(added) - {*self.labels.values()}

    def _new_learner(self, notes: Notes) -> Learner:
        settings = self.settings if self._aim is None else replace(self.settings, budget=self._aim)
        return self.claim.learner(settings, notes)

    def _standing_certificate(self) -> Any:
        # A claim that a fresh learner cannot reproduce stays, so that `verify` can expose it.
        # A new label may rightly end one, though: under CAL, by showing that there is noise.
        return None if self._was_certified or self._answered else self.certificate

    def _unsaved(self, learner: Learner) -> bool:
        certificate_due = (
            self.certificate is None
            if learner.certified
            else self._standing_certificate() is not self.certificate
        )
        notes = learner.notes
        same_notes = len(notes) == len(self._saved_notes) and all(self._is_saved(*n) for n in notes.items())
        return certificate_due or not same_notes

    def _is_saved(self, name: str, value: Any) -> bool:
        saved = self._saved_notes.get(name)
        if saved is not value and saved is not None and np.array_equal(saved, value):
            self._saved_notes[name] = saved = value
        return saved is value

    def _outdate_learner(self) -> None:
        self._learner = None
        self._end_issued()
        self._publish(None)

    def _assemble(self) -> None:
        self.claim = claim_for(self.settings, self.store.data, self.store.fact(EARLIER))
        self.claim.source.ledger = self.ledger

    def _read_calls(self) -> None:
        with self.store.transaction():
            self.ledger.extend(self.store.calls(after=len(self.ledger.lines)))
            self.ledger.allowance = Allowance(**self.store.fact(ALLOWANCE) or {})

    def _automatic(self) -> set[int]:
        """The rows whose label followed from their output alone."""
        latest = {each.row: each for each in self.history} if "runs" in self.settings.options else {}
        return {row for row, each in latest.items() if each.by == AUTOMATIC and each.label is not None}

    def _followed(self, answers: list[Answer]) -> list[Answer]:
        """A label that was copied from an equal output changes with that one's."""
        changes, own = [each for each in answers if each.row in self.labels], {each.row for each in answers}
        copied = self._automatic() - own if changes else set()
        return [
            each._replace(row=row, by=AUTOMATIC)
            for each in changes
            for row in copied.intersection(self.claim.units.copies(each.row))
        ]

    def _end_issued(self) -> None:
        """From here on the study goes by today's test."""
        if self.claim.issued:
            self.store.set_fact(EARLIER, self.store.fact(EARLIER) | {"issued": False})
            self._learner = None
            self._assemble()

    def _publish(self, certificate: Any) -> None:
        if certificate is None and self.certificate is not None:
            self._end_issued()
        self.certificate, self._revision = certificate, (self._revision or 0) + 1
        self.store.set_fact("claim", certificate)
        self.store.set_fact("revision", self._revision)

    def _note(self, answers: list[Answer]) -> None:
        self.history += answers
        for row, label, _, _ in answers:
            if label is None:
                self.labels.pop(row, None)
            else:
                self.labels[row] = label
                self._untold.append(row)

    def _check(self, answers: list[Answer]) -> None:
        try:
            self.space.codes([answer.label for answer in answers if answer.label is not None])
        except (KeyError, TypeError, ValueError):
            raise self.store.damaged("one of its labels is not among its classes") from None
        count = self.claim.units.count
        if not all(isinstance(row, int) and 0 <= row < count for row, *_ in answers):
            raise self.store.damaged("one of its labels belongs to no row")
