"""The theorems' formulas that have real constants. Each is a bound: real runs often need far less.

`size` is the number of hypotheses in a finite class, and `noise` is η, the best hypothesis's error.
`vc` is the VC dimension, and `coefficient` the disagreement coefficient.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

import numpy as np

from tiebreak.bounds.binomial import nth_share
from tiebreak.bounds.capacity import Capacity
from tiebreak.bounds.uniform import NormalisedVC, Trial, as_bound, vc_sample_size
from tiebreak.errors import TiebreakError
from tiebreak.theory.arguments import checked

_MOST_POINTS = 2**62


@checked
def realisable_labels(*, epsilon: float, delta: float, size: int) -> int:
    """Passive labels after which every consistent hypothesis is within ε, if one has no error."""
    return math.ceil(math.log(size / delta) / epsilon)


@checked
def realisable_error(*, labels: int, delta: float, size: int) -> float:
    """The error that no consistent hypothesis exceeds after so many passive labels, if one has no error."""
    return math.log(size / delta) / labels


@checked
def realisable_mean_error(*, labels: int, size: int) -> float:
    """A bound on the mean of that error."""
    return (math.log(size) + 1) / labels


@checked
def vc_labels(*, epsilon: float, delta: float, vc: int) -> int:
    """Passive labels after which ERM is within ε under the VC bound, whatever the noise."""
    return math.ceil(vc_sample_size(epsilon / 2, delta, vc))


@checked
def passive_labels(hypotheses: Any, *, epsilon: float, delta: float, bound: Any = None) -> int:
    """M(ε, δ): the sample size at which `bound` is at most ε wide, for any number of mistakes."""
    capacity, chosen = _capacity(hypotheses), as_bound(bound)

    def narrow(size: int) -> bool:
        lower, upper = chosen.limits(Trial(size, delta, capacity))(np.linspace(0, size, 1001).round())
        return bool((upper - lower).max() <= epsilon)

    return _least(narrow)


@checked
def cal_epoch_labels(*, delta: float, size: int, coefficient: float) -> int:
    """The labels after which CAL has halved the worst error in its version space."""
    return math.ceil(2 * coefficient * math.log(size / delta))


@checked
def cal_labels(*, epsilon: float, delta: float, size: int, coefficient: float) -> int:
    """The labels after which CAL's whole version space is within ε. It assumes no noise."""
    epochs = math.ceil(math.log2(1 / epsilon))
    return epochs * cal_epoch_labels(delta=delta / epochs, size=size, coefficient=coefficient)


@checked
def cal_error(*, labels: int, delta: float, size: int, coefficient: float) -> float:
    """The worst error in CAL's version space after so many labels. `delta` is spent on each halving."""
    return 0.5 ** (labels // cal_epoch_labels(delta=delta, size=size, coefficient=coefficient))


@checked
def a2_rounds(*, epsilon: float) -> int:
    """The most rounds that A² takes, as each halves the region of disagreement."""
    return math.ceil(math.log2(1 / epsilon)) + 1


@checked
def a2_fallback_labels(
    hypotheses: Any, *, epsilon: float, delta: float, bound: Any = None, factor: int = 3
) -> int:
    """The most labels that A² takes on any problem, if each sample grows by `factor` at a step.

    It needs a bound that takes at least twice the sample to be half as wide, as the built-in ones do.
    """
    rounds, uses = a2_rounds(epsilon=epsilon), 1
    # The last use's share of δ depends on the sample size, and that on the share: iterate to a fixed point.
    while True:
        size = passive_labels(hypotheses, epsilon=epsilon, delta=nth_share(delta, uses), bound=bound)
        needed = rounds * (2 * math.ceil(math.log(size, factor) + 1) + 1) + 1
        if needed <= uses:
            return 2 * factor * size + rounds
        uses = needed


@checked
def dhm_beta(hypotheses: Any, *, points: int, delta: float) -> float:
    """β, the width of DHM's published test after so many points."""
    return NormalisedVC().margin(Trial(points, nth_share(delta, points), _capacity(hypotheses))).slope


@checked
def dhm_excess(hypotheses: Any, *, points: int, delta: float, noise: float) -> float:
    """The most by which published DHM's error exceeds the best after so many points: 3β² + 2β√η."""
    beta = dhm_beta(hypotheses, points=points, delta=delta)
    return 3 * beta**2 + 2 * beta * math.sqrt(noise)


@checked
def dhm_points(hypotheses: Any, *, epsilon: float, delta: float, noise: float) -> int:
    """The fewest points, labelled or not, that bring `dhm_excess` down to ε."""
    return _least(lambda points: dhm_excess(hypotheses, points=points, delta=delta, noise=noise) <= epsilon)


@checked
def dhm_rival_error(hypotheses: Any, *, points: int, delta: float, noise: float) -> float:
    """When DHM buys a label, the most error of the hypothesis opposing the best, with probability 1 - 2δ."""
    return 3 * noise + (12 + 2 * math.sqrt(3)) * dhm_beta(hypotheses, points=points, delta=delta) ** 2


@checked
def dhm_label_limit(*, mean: float, delta: float) -> float:
    """The count that DHM's labels stay under, given a bound on their mean of at least 3 ln(1/δ)."""
    return mean + math.sqrt(3 * mean * math.log(1 / delta))


def _capacity(hypotheses: Any) -> Capacity:
    capacity = getattr(hypotheses, "capacity", hypotheses)
    if not isinstance(capacity, Capacity):
        raise TiebreakError(
            f"hypotheses must be a class like Thresholds(), or a Capacity; got {type(hypotheses).__name__}."
        )
    return capacity


def _least(enough: Callable[[int], bool]) -> int:
    low, high = 0, 1
    while not enough(high):
        low, high = high, 2 * high
        if high > _MOST_POINTS:
            raise TiebreakError(f"That takes more than {_MOST_POINTS:.0e} points. Try a larger epsilon.")
    return bisect_left(range(high), True, low + 1, key=enough)
