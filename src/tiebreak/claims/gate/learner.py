"""The learner behind a gate: it spends labels on the checks that are open, the poorest first."""

import heapq
import itertools
import math
from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Notes, Rows
from tiebreak.claims.gate.checks import Check, Checks
from tiebreak.learner import Verdict
from tiebreak.policies.next_rows import blocking_rows
from tiebreak.stats.losses import Losses
from tiebreak.stats.proof import Proof

# What one more item is expected to add to a check's log wealth, when a batch is shared between checks.
_GAIN_PER_ITEM = 0.1


class Gating:
    """`begin` makes the checks, once `losses` has the first labels, which include the known ones."""

    def __init__(self, losses: Losses, begin: Callable[[], Checks]) -> None:
        self._losses, self._begin = losses, begin
        self._checks: Checks | None = None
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
            self._checks = self._begin()
        else:
            self._checks.record(rows, labels)

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        queues = [_offers(check.passing, count, exclude) for check in self._open()]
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
            and self._losses.any_unknown
            and (
                not checks.overall.comparisons.population
                or all(check.by_ties.advance().complete or self._given_up(check) for check in checks.needed)
            )
        )
        return Verdict(
            checks,
            float(Fraction(str(checks.overall.margin)) + Fraction(f"{bound:.10g}")),
            self.certified,
            waiting_on=blocking_rows([check.passing for check in open_]),
            ending="failed" if checks.decision == "fail" else "conditional" if only_by_ties else None,
        )

    def _open(self) -> list[Check]:
        checks = self.checks
        if checks.decision != "undecided":
            return []
        undecided = (check for check in checks.needed if check.decision == "undecided")
        return [check for check in undecided if not check.passing.lost and not self._given_up(check)]

    def _given_up(self, check: Check) -> bool:
        """Whether the unknown rows keep it from a decision, and look sure to go on doing so."""
        if not self._losses.any_unknown or not check.passing.hopeless:
            return False
        return check.by_ties.advance().complete or check.failing.hopeless


def _offers(proof: Proof, count: int, exclude: Collection[int]) -> Iterator[tuple[float, Rows]]:
    """What each of the next items needs, with the wealth that the proof is expected to have by then."""
    log_wealth, turns = math.log(max(proof.progress()[0], 1e-300)), itertools.count()
    for items in proof.ahead(proof.unsettled, count):
        units = proof.assertions.needs(proof.unsettled, items)
        units = units[~np.isin(units, list(exclude))]
        own = proof.assertions.candidates.items_of(units)
        for needed in filter(len, np.split(units, np.flatnonzero(np.diff(own)) + 1)):
            yield log_wealth + _GAIN_PER_ITEM * next(turns), needed
