"""Keeping "certified" from a result that rests on an assumption, or on rows that nobody could judge."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Notes, Rows, is_cant_tell
from tiebreak.learner import Learner, Verdict
from tiebreak.phrases import rounded
from tiebreak.policies.next_rows import Request, across, blocking_rows, earliest_rows
from tiebreak.stats.stages import AnyProof, AnyReferee
from tiebreak.study.settings import Settings

CANT_TELL_TIES = 'rows answered "can\'t tell" count against no candidate'


class Conditional:
    """For the papers' methods: it stops where they do, but is certified only if no condition remains."""

    def __init__(self, inner: Learner, settings: Settings, largest_loss: float) -> None:
        self.inner, self._settings, self.largest_loss = inner, settings, largest_loss
        self.told = 0
        self.skipped: list[int] = []
        self._verdict: Verdict | None = None

    @property
    def notes(self) -> Notes:
        return self.inner.notes

    @property
    def certified(self) -> bool:
        return self.inner.certified and self.verdict().certified

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        return self.inner.ask(count, exclude)

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.inner.tell(rows, labels)
        self.told += len(rows)
        self.skipped += rows[is_cant_tell(labels)].tolist()
        self._verdict = None

    def verdict(self) -> Verdict:
        if self._verdict is None:
            found = self.inner.verdict()
            worst = self.worst_gap(found) if self.skipped else None
            condition = self.condition(found, worst)
            self._verdict = replace(
                found,
                certified=found.certified and not condition,
                condition=condition,
                ending="conditional" if found.certified and condition else None,
                worst_bound=worst,
            )
        return self._verdict

    def condition(self, found: Verdict, worst: float | None) -> str:
        by_ties = worst is not None and worst > self._settings.target
        return " and ".join(filter(None, [found.condition, CANT_TELL_TIES * by_ties]))

    def worst_gap(self, found: Verdict) -> float:
        """With every skip against the winner. Any unlabelled row might be a "can't tell" too."""
        gap, rows = self.largest_loss, self._settings.rows
        if self._settings.options["scope"] == "pool":
            unsure = Fraction(rows - self.told + len(self.skipped), rows)
            gap = min(gap, rounded(found.bound + self.largest_loss * float(unsure), 4))
        return max(gap, found.bound)


class SkipsAgainst:
    """Certifies only with every "can't tell" counted against the winner, and asks on for that while it may.

    `lenient` takes such answers for ties. It chooses the winner, which they would otherwise mislead.
    `referees` are its own, and any of them may give the certificate.
    """

    def __init__(self, lenient: Learner, referees: Sequence[AnyReferee]) -> None:
        self.lenient, self.referees = lenient, referees
        self._strict = [each.worst_case() for each in referees]
        self._verdict: Verdict | None = None

    @property
    def notes(self) -> Notes:
        return self.lenient.notes

    @property
    def certified(self) -> bool:
        return self.lenient.certified and (
            not self._any_skips or any(proof.complete for _, proof in self._proofs(self._winner))
        )

    @property
    def _any_skips(self) -> bool:
        return self.referees[0].candidates.any_unknown

    @property
    def _winner(self) -> Any:
        return self.lenient.notes["winner"].item()

    def _proofs(self, choice: Any) -> list[tuple[AnyReferee, AnyProof]]:
        known = ((each, each.candidates.candidate(choice)) for each in self._strict)
        return [(each, each.proof(candidate)) for each, candidate in known if candidate is not None]

    def _pursued(self) -> AnyProof | None:
        """The proof that more labels could still win, if only the skips keep it from a certificate."""
        if not self.lenient.certified or self.certified:
            return None
        return next((each for _, each in self._proofs(self._winner)[::-1] if not each.hopeless), None)

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        if (proof := self._pursued()) is None:
            return self.lenient.ask(count, exclude)
        return np.array(across(proof.parts, earliest_rows, Request(count, exclude, 0)), dtype=np.int64)

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.lenient.tell(rows, labels)
        self._verdict = None

    def verdict(self) -> Verdict:
        if self._verdict is None:
            found = self.lenient.verdict()
            self._verdict = self._with_skips(found) if self._any_skips else found
        return self._verdict

    def _with_skips(self, found: Verdict) -> Verdict:
        worst = max(min(each.gap(proof) for each, proof in self._proofs(found.choice)), found.bound)
        if proof := self._pursued():
            return replace(found, certified=False, bound=worst, waiting_on=blocking_rows(proof.parts))
        if found.certified and not self.certified:
            return replace(
                found, certified=False, condition=CANT_TELL_TIES, ending="conditional", worst_bound=worst
            )
        return replace(found, bound=worst)
