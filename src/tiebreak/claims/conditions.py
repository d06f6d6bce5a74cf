"""Keeping "certified" from a result that rests on an assumption, or on rows that nobody could judge."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Notes, Rows
from tiebreak.learner import Learner, Verdict
from tiebreak.phrases import rounded
from tiebreak.policies.next_rows import Request, across_parts, blocking_rows, earliest_rows
from tiebreak.stats.cant_tell import is_cant_tell
from tiebreak.stats.contest import Contest
from tiebreak.stats.panel import Contests, Judge
from tiebreak.study.settings import Settings

CANT_TELL_TIES = 'rows answered "can\'t tell" count against no candidate'


class Conditional:
    """A learner that stops where the inner one does, but is certified only if no condition remains.

    `referees` are the inner learner's. Without `strict`, as in the first test, conditions are not held
    against it. Up to `tolerated` of the answers may be "can't tell" and be taken for ties.
    """

    def __init__(
        self,
        inner: Learner,
        referees: Sequence[Judge],
        settings: Settings,
        known: Rows,
        largest_loss: float,
        *,
        strict: bool,
        tolerated: Fraction,
    ) -> None:
        self.inner, self.referees = inner, referees
        self._settings, self._known, self._largest_loss, self._strict = (
            settings,
            set(known.tolist()),
            largest_loss,
            strict,
        )
        self._tolerated, self._told = tolerated, 0
        self._skipped: list[int] = []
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
        self._told += len(rows)
        self._skipped += rows[is_cant_tell(labels)].tolist()
        self._verdict = None

    def verdict(self) -> Verdict:
        if self._verdict is None:
            found = self.inner.verdict()
            worst, hopeless = self._worst_case(found) if self._skipped else (None, False)
            conditions = [found.condition]
            if worst is not None and worst > self._settings.target and (hopeless or self._too_many_skips()):
                conditions.append(CANT_TELL_TIES)
            condition = " and ".join(filter(None, conditions)) if self._strict else ""
            self._verdict = replace(
                found,
                certified=found.certified and not condition,
                condition=condition,
                ending="conditional" if found.certified and condition else None,
                worst_bound=worst,
            )
        return self._verdict

    def _too_many_skips(self) -> bool:
        # Known labels can be many, and must not hide that the labellers skip much of what they are asked.
        asked, skipped = self._told - len(self._known), sum(row not in self._known for row in self._skipped)
        return len(self._skipped) > self._tolerated * self._told or skipped > self._tolerated * asked

    def _worst_case(self, found: Verdict) -> tuple[float, bool]:
        """The gap with every skip against the winner, and whether the labels show that to be over ε."""
        gaps, hopeless = [self._largest_loss], []
        for referee in self.referees:
            if (candidate := referee.candidates.candidate(found.choice)) is not None:
                contest = (harsh := referee.harsh(found.choice)).contest(candidate)
                gaps.append(harsh.gap(contest))
                hopeless.append(contest.hopeless)
        if not self.referees and self._settings.options["scope"] == "pool":
            # The papers' methods have no such test, and any unlabelled row might be a "can't tell" too.
            rows = self._settings.rows
            unsure = Fraction(rows - self._told + len(self._skipped), rows)
            gaps.append(rounded(found.bound + self._largest_loss * float(unsure), 4))
        return max(min(gaps), found.bound), found.certified and bool(hopeless) and all(hopeless)


class SkipsAgainst:
    """Certifies only with every "can't tell" counted against the winner, and asks on for that while it may.

    `lenient` takes such answers for ties. It chooses the winner, which they would otherwise mislead.
    `referees` are its own, and any of them may give the certificate.
    """

    def __init__(self, lenient: Learner, referees: Sequence[Judge]) -> None:
        self.lenient, self.referees = lenient, referees
        self._any_skips = False
        self._harsh: dict[Any, list[Judge]] = {}
        self._verdict: Verdict | None = None

    @property
    def notes(self) -> Notes:
        return self.lenient.notes

    @property
    def certified(self) -> bool:
        return self.lenient.certified and (
            not self._any_skips or any(contest.won for _, contest in self._contests(self._winner))
        )

    @property
    def _winner(self) -> Any:
        return self.lenient.notes["winner"].item()

    def _contests(self, choice: Any) -> list[tuple[Judge, Contest | Contests]]:
        if choice not in self._harsh:
            knowing = [each for each in self.referees if each.candidates.candidate(choice) is not None]
            self._harsh = {choice: [each.harsh(choice) for each in knowing]}
        return [(each, each.contest(each.candidates.candidate(choice) or 0)) for each in self._harsh[choice]]

    def _pursued(self) -> Contest | Contests | None:
        """The contest that more labels could still win, if only the skips keep it from a certificate."""
        if not self.lenient.certified or self.certified:
            return None
        return next((each for _, each in self._contests(self._winner)[::-1] if not each.hopeless), None)

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        if (contest := self._pursued()) is None:
            return self.lenient.ask(count, exclude)
        return np.array(across_parts(earliest_rows, contest, Request(count, exclude, 0)), dtype=np.int64)

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.lenient.tell(rows, labels)
        if is_cant_tell(labels).any():
            # A harsh referee follows new labels, but counts the skips only once.
            self._any_skips, self._harsh = True, {}
        self._verdict = None

    def verdict(self) -> Verdict:
        if self._verdict is None:
            found = self.lenient.verdict()
            self._verdict = self._with_skips(found) if self._any_skips else found
        return self._verdict

    def _with_skips(self, found: Verdict) -> Verdict:
        worst = max(min(each.gap(contest) for each, contest in self._contests(found.choice)), found.bound)
        if contest := self._pursued():
            return replace(found, certified=False, bound=worst, waiting_on=blocking_rows(contest))
        if found.certified and not self.certified:
            return replace(
                found, certified=False, condition=CANT_TELL_TIES, ending="conditional", worst_bound=worst
            )
        return replace(found, bound=worst)
