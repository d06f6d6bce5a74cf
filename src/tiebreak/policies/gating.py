"""The learner behind a gate: it spends labels on the checks that are open, the poorest first."""

import heapq
import math
from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Notes, Rows
from tiebreak.learner import Verdict
from tiebreak.policies.in_order import holding_up, next_labels
from tiebreak.stats.cant_tell import is_cant_tell, looks_hopeless
from tiebreak.stats.gate import Assertion, Checks
from tiebreak.stats.marks import Marks
from tiebreak.stats.totals import TotalTest

# What one more item is expected to add to a check's log wealth, when a batch is shared between checks.
_GAIN_PER_ITEM = 0.1


class Gating:
    """`begin` makes the checks, once `marks` has the first labels, which include the known ones."""

    def __init__(self, marks: Marks, begin: Callable[[], Checks]) -> None:
        self._marks, self._begin = marks, begin
        self._checks: Checks | None = None
        self._any_skips = bool(marks.unanswered().any())
        """Whether some row's difference can never be known."""
        self.notes: Notes = {}

    @property
    def checks(self) -> Checks:
        assert self._checks is not None
        return self._checks

    @property
    def certified(self) -> bool:
        return self.checks.decision == "pass"

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        self._any_skips |= bool(is_cant_tell(labels).any())
        if self._checks is None:
            self._marks.record(rows, labels)
            self._checks = self._begin()
        else:
            self._checks.record(rows, labels)

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        queues = [self._offers(check, exclude) for check in self._open()]
        found: dict[int, None] = {}
        for _, units in heapq.merge(*queues, key=lambda offer: offer[0]):
            found.update(dict.fromkeys(units.tolist()))
            if len(found) >= count:
                break
        return np.array(list(found)[:count], dtype=np.int64)

    def verdict(self) -> Verdict:
        checks, open_ = self.checks, self._open()
        bound = max(check.bound() - check.margin for check in checks.needed)
        only_by_ties = (
            checks.decision == "undecided"
            and not open_
            and self._any_skips
            and (
                not checks.overall.stratum.population
                or all(check.passes_by_ties or self._given_up(check) for check in checks.needed)
            )
        )
        return Verdict(
            checks,
            float(Fraction(str(checks.overall.margin)) + Fraction(f"{bound:.10g}")),
            self.certified,
            waiting_on=tuple(row for check in open_ for row in holding_up(self._marks, _unread(check))),
            ending="failed" if checks.decision == "fail" else "conditional" if only_by_ties else None,
        )

    def _open(self) -> list[Assertion]:
        checks = self.checks
        if checks.decision != "undecided":
            return []
        return [
            check
            for check in checks.needed
            if check.decision == "undecided"
            and check.stratum.read < check.stratum.size
            and not self._given_up(check)
        ]

    def _given_up(self, check: Assertion) -> bool:
        """Whether the unknown rows keep it from a decision, and look sure to go on doing so."""
        if not self._any_skips or not _is_hopeless(check.passing):
            return False
        return check.passes_by_ties or _is_hopeless(check.failing)

    def _offers(self, check: Assertion, exclude: Collection[int]) -> Iterator[tuple[float, Rows]]:
        log_wealth = math.log(max(check.passing.progress()[0], 1e-300))
        for turn, units in enumerate(next_labels(self._marks, _unread(check), exclude)):
            yield log_wealth + _GAIN_PER_ITEM * turn, units


def _is_hopeless(test: TotalTest) -> bool:
    return looks_hopeless(test.stratum.read, test.total, test.allowances[0] / max(test.stratum.size, 1))


def _unread(check: Assertion) -> NDArray[Any]:
    return check.stratum.items[check.stratum.read :]
