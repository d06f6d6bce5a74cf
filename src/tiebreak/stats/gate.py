"""Whether a candidate is worse than a baseline by more than a margin, overall or in any segment."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Rows
from tiebreak.stats.marks import Marks
from tiebreak.stats.sample import Counted
from tiebreak.stats.totals import Side, Stratum, TotalTest, counted_limit, differences, least_limit

Decision = Literal["pass", "fail", "undecided"]

# Of the δ that the checks share. It is fixed, since the number of segments may depend on the sample.
_OVERALL_SHARE = 0.25


class Assertion:
    """One check of a gate: on this stratum, the candidate's mean extra loss is at most `margin`."""

    def __init__(self, stratum: Stratum, margin: float, *, design: float, delta: float, share: float) -> None:
        self.stratum, self.margin = stratum, margin
        self._design, self._delta, self._share = design, delta, share
        # A pass needs every check, so each may use all of δ. Any one can fail the gate, so those share it.
        self.passing, self._by_ties = (self._test(side, margin, delta) for side in ("most", "ties"))
        self.failing = self._test("least", -margin, delta * share)
        self._found: dict[Any, float] = {}
        self.refresh()

    def refresh(self) -> None:
        self._found.clear()
        fails = self.failing.settled()[0] or -counted_limit(self.stratum, "least") > Fraction(
            str(self.margin)
        )
        self.decision: Decision = "fail" if fails else "pass" if self._holds(self.passing) else "undecided"

    @property
    def passes_by_ties(self) -> bool:
        return self._holds(self._by_ties)

    def bound(self) -> float:
        """The least margin at which it would pass."""
        found = self._limit("most", self._delta)
        return (
            min(found, self.margin) if self.decision == "pass" else max(found, math.nextafter(self.margin, 1))
        )

    def interval(self) -> tuple[float, float]:
        """All the checks' intervals hold together with probability 1 - δ."""
        risk = self._delta * self._share / 2
        return 0.0 - self._limit("least", risk), self._limit("most", risk)

    def _limit(self, side: Side, risk: float) -> float:
        if (side, risk) not in self._found:
            self._found[side, risk] = least_limit(self.stratum, side, design=self._design, risk=risk)
        return self._found[side, risk]

    def _test(self, side: Side, limit: float, risk: float) -> TotalTest:
        return TotalTest(self.stratum, side, np.array([limit]), design=self._design, risk=risk)

    def _holds(self, test: TotalTest) -> bool:
        return bool(test.settled()[0]) or counted_limit(self.stratum, test.side) <= Fraction(str(self.margin))


class Margins(NamedTuple):
    overall: float
    segment: float


class Checks:
    """The overall check, and then one for each segment. `marks` has the baseline and then the candidate."""

    def __init__(
        self,
        marks: Marks,
        order: NDArray[Any],
        segments: NDArray[Any] | None,
        known: Rows | None,
        *,
        margins: Margins,
        design: Margins,
        delta: float,
        counts: Sequence[Counted] = (),
    ) -> None:
        """`marks` already has the `known` labels, which are None in population scope.

        `counts` has an entry for each check, if `order` has only some of the items.
        """
        self.marks, self._segments = marks, segments
        parts = []
        if segments is not None:
            sizes = np.bincount(segments, minlength=len(counts[1:]))
            parts = np.split(order[np.argsort(segments[order], kind="stable")], sizes.cumsum()[:-1])
        facts = None if known is None else marks.mask(known)
        check = partial(Assertion, delta=delta)
        own, each = (_OVERALL_SHARE, (1 - _OVERALL_SHARE) / len(parts)) if parts else (1, 0)
        whole, *strata = (
            Stratum(marks, items, facts, counted) for items, counted in zip_longest([order, *parts], counts)
        )
        self.overall = check(whole, margins.overall, design=design.overall, share=own)
        self.by_segment = [
            check(stratum, margins.segment, design=design.segment, share=each) for stratum in strata
        ]
        self.all = [self.overall, *self.by_segment]
        # In a population there may be segments that the sample lacks.
        implied = parts and margins.segment <= margins.overall and known is not None
        self.needed = self.by_segment if implied else self.all
        """Those that must pass. If each segment is within the overall margin, so is their mean."""

    def record(self, units: Rows, labels: NDArray[Any]) -> None:
        items = np.unique(self.marks.items(units))
        before = differences(self.marks, items)
        self.marks.record(units, labels)
        change = differences(self.marks, items) - before
        touched = [(self.overall, change)]
        if self._segments is not None:
            own = self._segments[items]
            touched += [(self.by_segment[segment], change[:, own == segment]) for segment in np.unique(own)]
        for check, part in touched:
            check.stratum.count(part.sum(axis=1))
            check.refresh()

    @property
    def decision(self) -> Decision:
        if any(check.decision == "fail" for check in self.all):
            return "fail"
        return "pass" if all(check.decision == "pass" for check in self.needed) else "undecided"
