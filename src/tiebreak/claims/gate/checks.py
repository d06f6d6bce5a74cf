"""A gate's assertions: that the candidate is within a margin of the baseline, overall and in each segment."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Rows
from tiebreak.claims.gate.lost_classes import ClassCheck, Decision
from tiebreak.stats.assertions import Assertions
from tiebreak.stats.comparisons import Comparisons
from tiebreak.stats.proof import Proof, Terms, least_limit

BASELINE, CANDIDATE = 0, 1

# Of the δ that the checks share. It is fixed, since the number of segments may depend on the sample.
_OVERALL_SHARE = 0.25
# Bets are sized for a difference of at least this much on each item where the two differ.
_LEAST_DESIGN = 0.004


class Margins(NamedTuple):
    overall: float
    segment: float


class Check:
    """On the rows of `comparisons`, the candidate's mean extra loss is at most the limit of `terms`."""

    def __init__(self, comparisons: Comparisons, terms: Terms, share: float) -> None:
        self.comparisons, self.margin = comparisons, terms.limit
        self._extra, self._saving = (
            comparisons.assertions(each, worst_case=True) for each in (CANDIDATE, BASELINE)
        )
        read = 1 if comparisons.population else self._extra.sizes[BASELINE] / max(comparisons.counts.rows, 1)
        self._terms = terms = terms._replace(design=max(abs(terms.design), float(_LEAST_DESIGN * read)))
        # A pass needs every check, so each may use all of δ. Any one can fail the gate, so those share it.
        self._risk = terms.delta * share
        self.passing = Proof(self._extra, terms)
        self.failing = Proof(self._saving, terms._replace(limit=-terms.limit, delta=self._risk, strict=True))
        self.refresh()

    def refresh(self) -> None:
        self._found: dict[Any, float] = {}
        fails, passes = self.failing.advance().complete, self.passing.advance().complete
        self.decision: Decision = "fail" if fails else "pass" if passes else "undecided"

    @property
    def is_for_new_rows(self) -> bool:
        return self.comparisons.population or self._terms.step is not None

    @cached_property
    def by_ties(self) -> Proof:
        """The pass, if what cannot be known were a tie."""
        return Proof(self.comparisons.assertions(CANDIDATE, worst_case=False), self._terms)

    def bound(self) -> float:
        """The least margin at which it would pass."""
        found = self._limit(self._extra, self._terms.delta)
        return (
            min(found, self.margin) if self.decision == "pass" else max(found, math.nextafter(self.margin, 1))
        )

    def floor(self) -> float:
        """The least that the difference can be, by the test that fails it. All the checks' hold together."""
        found = 0.0 - self._limit(self._saving, self._risk)
        return max(found, self.margin) if self.decision == "fail" else min(found, self.margin)

    def interval(self) -> tuple[float, float]:
        """All the checks' intervals hold together with probability 1 - δ."""
        return 0.0 - self._limit(self._saving, self._risk / 2), self._limit(self._extra, self._risk / 2)

    def _limit(self, side: Assertions, risk: float) -> float:
        if (side, risk) not in self._found:
            other = self._saving if side is self._extra else self._extra
            self._found[side, risk] = least_limit(side, other, self._terms._replace(delta=risk))
        return self._found[side, risk]


class Checks:
    """The overall check, one for each segment, and one for each class that may have been lost."""

    def __init__(
        self,
        parts: Sequence[tuple[Comparisons, Terms]],
        segments: NDArray[Any] | None,
        classes: Sequence[ClassCheck],
        share: float,
    ) -> None:
        """`parts` are all the rows and then each segment, which have this `share` of the δ for a fail."""
        self.losses, self._segments, self.classes = parts[0][0].losses, segments, classes
        own = share * (_OVERALL_SHARE if parts[1:] else 1)
        self.overall = Check(*parts[0], own)
        self.by_segment = [Check(*part, (share - own) / len(parts[1:])) for part in parts[1:]]
        self.all = [self.overall, *self.by_segment]
        # The source may have segments that the sample lacks.
        implied = self.by_segment and self.by_segment[0].margin <= self.overall.margin
        self.needed = self.by_segment if implied and not self.overall.is_for_new_rows else self.all
        """Those that must pass. If each segment is within the overall margin, so is their mean."""

    def record(self, units: Rows, labels: NDArray[Any]) -> None:
        self.losses.record(units, labels)
        touched = () if self._segments is None else np.unique(self._segments[self.losses.items(units)])
        for check in (self.overall, *(self.by_segment[segment] for segment in touched)):
            check.refresh()
        for each in self.classes:
            each.record(units, labels)

    @property
    def decision(self) -> Decision:
        return self.decision_beside([each.decision for each in self.classes])

    def decision_beside(self, by_class: Sequence[Decision]) -> Decision:
        if "fail" in [*by_class, *(check.decision for check in self.all)]:
            return "fail"
        return "pass" if {*by_class, *(check.decision for check in self.needed)} == {"pass"} else "undecided"
