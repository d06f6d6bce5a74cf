"""Classes known only through a function that fits them, as in DHM's paper."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from tiebreak.arrays import Mask
from tiebreak.bounds.capacity import Capacity
from tiebreak.errors import TiebreakError
from tiebreak.hypotheses.finite import Member
from tiebreak.hypotheses.protocol import Effort, Fit, Points, Sample
from tiebreak.limits import whole_number

_NOTHING = Sample(np.empty(0), np.empty(0, dtype=np.int8))


class Solver:
    """The class that `learn(A, B)` searches, for DHM, CAL and passive learning.

    A and B each have `points` and `labels`, and may be empty. `learn` returns a classifier with no mistake
    on A and the fewest possible on B, or None if none fits A. It is called once or twice for each point, and
    a certificate rests on its being exact. A member has the `classifier`.
    """

    methods: tuple[str, ...] = ("dhm", "cal", "passive")
    effort = Effort(points=100_000)

    def __init__(self, learn: Callable[[Sample, Sample], Any], vc_dimension: int) -> None:
        if not callable(learn):
            raise TiebreakError(f"learn must be a function of two samples; got {type(learn).__name__}.")
        self.capacity = Capacity(whole_number("vc_dimension", vc_dimension, 1))
        self._learn = learn
        self._hard, self._soft, self._limit = _NOTHING, _NOTHING, 0

    def best(self, sample: Sample) -> Fit:
        found = self._solve(self._hard, sample)
        if found is None:
            raise TiebreakError("learn(A, B) returned None for an A that one of its own classifiers fits.")
        mistakes = sample.mistakes(found)
        return Fit(found, mistakes, mistakes)

    def within(self, sample: Sample, limit: int) -> "Solver":
        smaller = copy.copy(self)
        if limit == 0:
            smaller._hard = self._hard.plus(sample)
        else:
            smaller._soft, smaller._limit = sample, limit
        return smaller

    def disputed(self, points: Points) -> Mask:
        """One solve per point: can a member that opposes the best one stay within the limit?"""
        disputed = np.zeros(len(points), dtype=bool)
        if len(points):
            fit = self.best(self._soft if len(self._soft.labels) else _no(points))
            opposite = -fit.hypothesis.predict(points)
            for place in range(len(points)):
                forced = Sample(points[place : place + 1], opposite[place : place + 1])
                rival = self._solve(self._hard.plus(forced), self._soft)
                disputed[place] = rival is not None and self._soft.mistakes(rival) <= self._limit
        return disputed

    def _solve(self, hard: Sample, soft: Sample) -> Member | None:
        # An empty sample takes the other's shape, so that `learn` can join them.
        hard = hard if len(hard.labels) else _no(soft.points)
        found = self._learn(hard, soft if len(soft.labels) else _no(hard.points))
        if found is None:
            return None
        if not callable(getattr(found, "predict", found)) or hard.mistakes(Member(found)):
            raise TiebreakError("learn(A, B) must return a classifier with no mistake on A, or None.")
        return Member(found)


class StandIn(Solver):
    """A scikit-learn classifier in place of `learn(A, B)`, for DHM and passive learning.

    It is not exact, so nothing is certified, and a run ends when its labels or points are used up.
    `tiebreak.learn` also takes the bare estimator.
    """

    heuristic = True
    methods = ("dhm", "passive")
    effort = Effort(points=2_000)

    def __init__(self, estimator: Any) -> None:
        from sklearn.utils.validation import has_fit_parameter

        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise TiebreakError(f"StandIn needs a scikit-learn classifier; got {type(estimator).__name__}.")
        super().__init__(self._fit, 1)
        self.capacity = Capacity(1, size=1)  # with nothing to prove, infer as readily as any class would
        self._estimator, self._weighs = estimator, has_fit_parameter(estimator, "sample_weight")

    def disputed(self, points: Points) -> Mask:
        if self._limit >= len(self._soft.labels):
            return np.ones(len(points), dtype=bool)
        return super().disputed(points)

    def _solve(self, hard: Sample, soft: Sample) -> Member:
        # A fit that misses a hard label proves nothing, so it is never taken for "no member fits".
        return Member(self._fit(hard, soft))

    def _fit(self, hard: Sample, soft: Sample) -> Callable[[Points], Any]:
        from sklearn.base import clone

        points, labels = hard.plus(soft) if len(soft.labels) else hard
        if len(np.unique(labels)) < 2:
            return lambda new: np.full(len(new), labels[0] if len(labels) else 1)
        weights = np.ones(len(labels))
        if len(hard.labels) > len(self._hard.labels):
            weights[len(hard.labels) - 1] = len(labels)  # the label under test
        options = {"sample_weight": weights} if self._weighs else {}
        fitted = clone(self._estimator).fit(points.reshape(len(points), -1), labels, **options)
        return lambda new: fitted.predict(new.reshape(len(new), -1))


def _no(points: Points) -> Sample:
    return Sample(points[:0], _NOTHING.labels)
