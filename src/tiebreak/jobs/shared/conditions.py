"""Keeping "certified" from a result that rests on an assumption, or on rows that nobody could judge."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Notes, Rows
from tiebreak.evidence.cant_tell import is_cant_tell
from tiebreak.evidence.contest import Contest
from tiebreak.evidence.panel import Contests, Judge
from tiebreak.learner import Learner, Verdict
from tiebreak.phrases import rounded
from tiebreak.policies.betting import Betting
from tiebreak.policies.next_rows import Request, across_parts, earliest_rows
from tiebreak.study.settings import Settings

_MOST_CANT_TELL = Fraction(5, 100)
CANT_TELL_TIES = 'rows answered "can\'t tell" count against no candidate'


class Conditional:
    """A learner that stops where the inner one does, but is certified only if no condition remains.

    `referees` are the inner learner's. Without `strict`, as in the first test, conditions are not held
    against it.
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
    ) -> None:
        self.inner, self.referees = inner, referees
        self._settings, self._known, self._largest_loss, self._strict = (
            settings,
            set(known.tolist()),
            largest_loss,
            strict,
        )
        self._told = 0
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
        return len(self._skipped) > _MOST_CANT_TELL * self._told or skipped > _MOST_CANT_TELL * asked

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
    """

    def __init__(self, lenient: Betting) -> None:
        self.lenient, self.harsh = lenient, lenient.referee.harsh(0)
        self._any_skips = False
        self._verdict: Verdict | None = None

    @property
    def notes(self) -> Notes:
        return self.lenient.notes

    @property
    def certified(self) -> bool:
        return self.lenient.certified and (not self._any_skips or self._contest.won)

    @property
    def _contest(self) -> Contest | Contests:
        return self.harsh.contest(self.lenient.contest.candidate)

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        if not self.lenient.certified or self.certified or self._contest.hopeless:
            return self.lenient.ask(count, exclude)
        return np.array(
            across_parts(earliest_rows, self._contest, Request(count, exclude, 0)), dtype=np.int64
        )

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.lenient.tell(rows, labels)
        self._any_skips |= bool(is_cant_tell(labels).any())
        self._verdict = None

    def verdict(self) -> Verdict:
        if self._verdict is None:
            self._verdict = found = self.lenient.verdict()
            if self._any_skips:
                worst = self.harsh.gap(self._contest)
                if found.certified and not self.certified and not len(self.ask(1)):
                    self._verdict = replace(
                        found,
                        certified=False,
                        condition=CANT_TELL_TIES,
                        ending="conditional",
                        worst_bound=worst,
                    )
                else:
                    self._verdict = replace(found, certified=self.certified, bound=max(worst, found.bound))
        return self._verdict
