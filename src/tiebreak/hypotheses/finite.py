"""A list of classifiers."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Mask
from tiebreak.bounds.capacity import Capacity
from tiebreak.errors import TiebreakError
from tiebreak.hypotheses.protocol import Effort, Fit, Points, Sample, signs


@dataclass(frozen=True)
class Member:
    """A user's function or fitted estimator. Its 0 or False counts as -1."""

    classifier: Any
    index: int = 0
    """Its position in the list given to `Finite`."""

    def predict(self, points: Any) -> NDArray[Any]:
        points = np.asarray(points)
        if points.ndim == 1 and getattr(self.classifier, "n_features_in_", None) == 1:
            points = points[:, None]  # scikit-learn takes even one feature as a column
        predict = getattr(self.classifier, "predict", self.classifier)
        said = np.asarray(predict(points))
        if said.shape not in ((len(points),), (len(points), 1)):
            raise TiebreakError(
                f"Classifier {self.index} returned shape {said.shape} for {len(points):,} points. "
                "It must take an array of points and return a label for each."
            )
        kind = said.dtype.kind
        if kind != "b" and not (kind in "iuf" and ((said == 1) | (said == -1) | (said == 0)).all()):
            raise TiebreakError(f"Classifier {self.index} must predict -1 or +1 (or 0 and 1), and did not.")
        return signs(said.reshape(-1) > 0)


class Finite:
    """These classifiers: functions from an array of points to their labels, or fitted estimators.

    Their 0 or False counts as -1. A member has the `classifier`, and its `index` in the list.
    """

    effort = Effort(points=100_000_000)

    def __init__(self, classifiers: Iterable[Callable[[Any], Any] | Any]) -> None:
        given = list(classifiers) if isinstance(classifiers, Iterable) else []
        if not given or not all(callable(getattr(one, "predict", one)) for one in given):
            raise TiebreakError("Finite needs a list of one or more functions or fitted estimators.")
        self.members: list[Any] = [Member(one, index) for index, one in enumerate(given)]

    @property
    def capacity(self) -> Capacity:
        return Capacity(max(len(self.members).bit_length() - 1, 1), size=len(self.members))

    def best(self, sample: Sample) -> Fit:
        mistakes = self.mistakes(sample)
        return Fit(self.members[mistakes.argmin()], int(mistakes.min()), int(mistakes.min()))

    def within(self, sample: Sample, limit: int) -> "Finite":
        return self.keeping(self.mistakes(sample) <= limit)

    def disputed(self, points: Points) -> Mask:
        disputed = np.zeros(len(points), dtype=bool)
        if len(points):
            first = self.members[0].predict(points)
            for member in self.members[1:]:
                disputed |= member.predict(points) != first
        return disputed

    def mistakes(self, sample: Sample) -> NDArray[np.int64]:
        return np.array([sample.mistakes(member) for member in self.members])

    def keeping(self, kept: Mask) -> "Finite":
        smaller = copy.copy(self)
        smaller.members = [self.members[place] for place in np.flatnonzero(kept)]
        return smaller


@dataclass(frozen=True, eq=False)
class Column:
    """A model known by its predicted class codes on a pool. Its points are row positions."""

    codes: NDArray[Any]
    index: int

    def predict(self, points: Any) -> NDArray[Any]:
        return self.codes[points]


class Columns(Finite):
    """The models of a pool, with any number of classes."""

    multiclass = True

    def __init__(self, predictions: NDArray[Any]) -> None:
        self.members = [Column(codes, index) for index, codes in enumerate(predictions)]
