"""A gate's assertions: that the candidate is within a margin of the baseline, overall and in each segment."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Mask, Rows
from tiebreak.stats.assertions import Assertions
from tiebreak.stats.comparisons import Comparisons
from tiebreak.stats.counts import PairCounts
from tiebreak.stats.losses import Losses
from tiebreak.stats.order import Order
from tiebreak.stats.proof import Proof, ReadRows, Terms
from tiebreak.stats.stakes import Rule

Decision = Literal["pass", "fail", "undecided"]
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
        read = 1 if comparisons.population else self._extra.sizes[BASELINE] / comparisons.counts.rows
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

    def interval(self) -> tuple[float, float]:
        """All the checks' intervals hold together with probability 1 - δ."""
        return 0.0 - self._limit(self._saving, self._risk / 2), self._limit(self._extra, self._risk / 2)

    def _limit(self, side: Assertions, risk: float) -> float:
        if (side, risk) not in self._found:
            other = self._saving if side is self._extra else self._extra
            low, high = -self._counted(other), self._counted(side)
            terms = self._terms._replace(delta=risk)
            self._found[side, risk] = ReadRows(side, np.array([1 - side.candidate]), terms).least_limit(
                low, high
            )
        return self._found[side, risk]

    def _counted(self, side: Assertions) -> float:
        """The side's mean if every missing label went that way."""
        if self.comparisons.population:
            return 1.0
        (total,) = side.worst_totals(np.array([1 - side.candidate])).tolist()
        return float(Fraction(total, self.comparisons.steps * self.comparisons.counts.rows))


class Checks:
    """The overall check, and then one for each segment."""

    def __init__(
        self,
        losses: Losses,
        order: Order,
        counts: Sequence[PairCounts],
        segments: NDArray[Any] | None,
        known: Rows | None,
        *,
        margins: Margins,
        design: Margins,
        delta: float,
        stakes: Rule,
    ) -> None:
        """`counts` has an entry for each check. `losses` already has any `known` labels."""
        self.losses, self._segments = losses, segments
        facts, shares = None if known is None else losses.known(known), 1 - np.eye(2)
        whole = Comparisons(order, losses, counts[0], shares, known=facts)
        own = 1 if segments is None else _OVERALL_SHARE
        self.overall = Check(whole, Terms(margins.overall, delta, stakes, design.overall), own)
        self.by_segment: list[Check] = []
        parts = () if segments is None else order.split(segments, [each.rows for each in counts[1:]])
        for part, its_counts in zip(parts, counts[1:], strict=True):

            def covers(items: Rows, segments: Any = segments, segment: Any = part.segment) -> Mask:
                return segments[items] == segment

            rows = Comparisons(part, losses, its_counts, shares, known=facts, covers=covers)
            terms = Terms(margins.segment, delta, stakes, design.segment)
            self.by_segment.append(Check(rows, terms, (1 - own) / len(counts[1:])))
        self.all = [self.overall, *self.by_segment]
        # In a population there may be segments that the sample lacks.
        implied = self.by_segment and margins.segment <= margins.overall and known is not None
        self.needed = self.by_segment if implied else self.all
        """Those that must pass. If each segment is within the overall margin, so is their mean."""

    def record(self, units: Rows, labels: NDArray[Any]) -> None:
        self.losses.record(units, labels)
        touched = () if self._segments is None else np.unique(self._segments[self.losses.items(units)])
        for check in (self.overall, *(self.by_segment[segment] for segment in touched)):
            check.refresh()

    @property
    def decision(self) -> Decision:
        if any(check.decision == "fail" for check in self.all):
            return "fail"
        return "pass" if all(check.decision == "pass" for check in self.needed) else "undecided"
