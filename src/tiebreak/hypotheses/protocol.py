"""What the papers' learners need from a hypothesis class."""

from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Mask
from tiebreak.bounds.capacity import Capacity

Points = NDArray[Any]


class Hypothesis(Protocol):
    def predict(self, points: Any) -> NDArray[Any]:
        """-1 or +1 for each point."""


class Sample(NamedTuple):
    """Points, and a label for each. It may be empty."""

    points: Points
    labels: NDArray[Any]

    def plus(self, other: "Sample") -> "Sample":
        if not len(self.labels):
            return other
        return Sample(*(np.concatenate(pair) for pair in zip(self, other, strict=True)))

    def where(self, chosen: Mask) -> "Sample":
        return Sample(self.points[chosen], self.labels[chosen])

    def mistakes(self, hypothesis: Hypothesis) -> int:
        return (
            int(np.count_nonzero(hypothesis.predict(self.points) != self.labels)) if len(self.labels) else 0
        )


class Fit(NamedTuple):
    hypothesis: Any
    """A member with as few mistakes as could be found."""
    mistakes: int
    """Its own mistakes, exactly."""
    fewest: int
    """No member makes fewer mistakes than this. An exact fit repeats `mistakes`."""


@runtime_checkable
class HypothesisClass(Protocol):
    """A set of classifiers that never changes. A version space is a smaller one of the same kind."""

    @property
    def capacity(self) -> Capacity: ...

    def best(self, sample: Sample) -> Fit:
        """Fit the sample, which may be empty."""

    def within(self, sample: Sample, limit: int) -> "HypothesisClass":
        """The members with at most `limit` mistakes, of which there is at least one.

        Other members may stay too, unless `limit` is 0.
        """

    def disputed(self, points: Points) -> Mask:
        """True wherever two members disagree. In doubt, True."""


class Effort(NamedTuple):
    """A class's optional `effort`: the defaults that make a hopeless run end."""

    labels: int = 10_000_000
    points: int = 2_000_000_000
    least_growth: float = 1.0
    """Above 1 where each fit is slow, so that fits are rarer."""


def signs(positive: Any) -> NDArray[np.int8]:
    return np.where(positive, np.int8(1), np.int8(-1))
