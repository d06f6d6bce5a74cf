"""The learner behind a gate: it spends labels on the checks that are open, the poorest first."""

import heapq
import itertools
import math
from collections.abc import Callable, Collection, Iterable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Notes, Rows
from tiebreak.claims.gate.checks import Check, Checks
from tiebreak.claims.gate.lost_classes import ClassCheck
from tiebreak.learner import Verdict
from tiebreak.policies.next_rows import blocking_rows
from tiebreak.policies.outlook import may_settle, rows_to_settle
from tiebreak.stats.losses import Losses

# What one more item is expected to add to a check's log wealth, when a batch is shared between checks.
_GAIN_PER_ITEM = 0.1
_ROWS_AT_ONCE = 64


class Gating:
    """`begin` makes the checks from the first labels, once `losses` has them. They include the known ones."""

    def __init__(self, losses: Losses, begin: Callable[[Rows, NDArray[Any]], Checks]) -> None:
        self._losses, self._begin = losses, begin
        self._checks: Checks | None = None
        self._verdict: Verdict | None = None
        self.notes: Notes = {}

    @property
    def checks(self) -> Checks:
        assert self._checks is not None
        return self._checks

    @property
    def certified(self) -> bool:
        return self.checks.decision == "pass"

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        if self._checks is None:
            self._losses.record(rows, labels)
            self._checks = self._begin(rows, labels)
        else:
            self._checks.record(rows, labels)
        self._verdict = None

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        queues = [self._offers(*_next_of(check, count), exclude) for check in self._open()]
        queues += [self._offers(each.wealth, self._rows_for(each), exclude) for each in self._open_classes()]
        found: dict[int, None] = {}
        for _, units in heapq.merge(*queues, key=lambda offer: offer[0]):
            found.update(dict.fromkeys(units.tolist()))
            if len(found) >= count:
                break
        return np.array(list(found)[:count], dtype=np.int64)

    def verdict(self) -> Verdict:
        if self._verdict is None:
            checks, open_ = self.checks, self._open()
            bound = max(check.bound() - check.margin for check in checks.needed)
            only_by_ties = not (open_ or self._open_classes()) and self._only_by_ties()
            self._verdict = Verdict(
                checks,
                float(Fraction(str(checks.overall.margin)) + Fraction(f"{bound:.10g}")),
                self.certified,
                waiting_on=blocking_rows([check.passing for check in open_]),
                ending="failed" if checks.decision == "fail" else "conditional" if only_by_ties else None,
            )
        return self._verdict

    def _only_by_ties(self) -> bool:
        """Whether it is what cannot be known, and no lack of rows, that keeps it from a decision."""
        checks = self.checks
        if checks.decision != "undecided" or not self._losses.any_unknown:
            return False
        return not checks.overall.is_for_new_rows or all(
            check.by_ties.advance().complete
            or (
                self._given_up(check) and min(map(rows_to_settle, (check.passing, check.failing))) == math.inf
            )
            for check in checks.needed
        )

    def _open(self) -> list[Check]:
        checks = self.checks
        if checks.decision != "undecided":
            return []
        undecided = [check for check in checks.needed if check.decision == "undecided"]
        open_ = [check for check in undecided if not check.passing.lost and not self._given_up(check)]
        if not checks.overall.is_for_new_rows or all(may_settle(check.passing) for check in undecided):
            return open_
        return [check for check in open_ if may_settle(check.failing)]

    def _open_classes(self) -> list[ClassCheck]:
        classes = self.checks.classes if self.checks.decision == "undecided" else ()
        return [each for each in classes if each.decision == "undecided" and len(each.unread)]

    def _given_up(self, check: Check) -> bool:
        """Whether the unknown rows keep it from a decision, and look sure to go on doing so."""
        if not self._losses.any_unknown or not check.passing.hopeless:
            return False
        return check.by_ties.advance().complete or check.failing.hopeless

    def _rows_for(self, check: ClassCheck) -> Iterator[Rows]:
        unread = check.unread
        pieces = (unread[start : start + _ROWS_AT_ONCE] for start in range(0, len(unread), _ROWS_AT_ONCE))
        return (piece[~self._losses.answered[piece]] for piece in pieces)

    def _offers(
        self, wealth: float, pieces: Iterable[Rows], exclude: Collection[int]
    ) -> Iterator[tuple[float, Rows]]:
        """What each of the next items needs, with the wealth that the check is expected to have by then."""
        log_wealth, turns = math.log(max(wealth, 1e-300)), itertools.count()
        for units in pieces:
            units = units[~np.isin(units, list(exclude))]
            for needed in filter(
                len, np.split(units, np.flatnonzero(np.diff(self._losses.items(units))) + 1)
            ):
                yield log_wealth + _GAIN_PER_ITEM * next(turns), needed


def _next_of(check: Check, count: int) -> tuple[float, Iterator[Rows]]:
    proof = check.passing
    pieces = (proof.assertions.needs(proof.unsettled, items) for items in proof.ahead(proof.unsettled, count))
    return proof.progress()[0], pieces
