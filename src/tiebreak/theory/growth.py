"""Label complexities that are known only up to a constant. None of these is a number of labels.

Each is the expression inside a theorem's O(·) or Õ(·), with the constant taken as 1. Use the ratio of two
values, to see how the cost grows. `noise` is η, the best hypothesis's error; `vc` is the VC dimension.
"""

from math import e, log

from tiebreak.theory.arguments import checked


def _ln(value: float) -> float:
    """A logarithm as O(·) means it: never below 1, so that it cannot cancel or flip a product."""
    return log(max(value, e))


@checked
def passive(*, epsilon: float, noise: float, vc: int) -> float:
    """Passive ERM under the normalised VC bound."""
    return vc / epsilon * (1 + noise / epsilon)


@checked
def a2_fallback(*, epsilon: float, delta: float, vc: int) -> float:
    """A² under the VC bound on any problem, even where it can save nothing."""
    return (vc * _ln(1 / epsilon) + _ln(1 / delta)) / epsilon**2


@checked
def a2_thresholds(*, epsilon: float, delta: float) -> float:
    """A² on thresholds with little noise, η < ε/16."""
    return _ln(1 / epsilon) * _ln(_ln(1 / (epsilon * delta)) / delta)


@checked
def a2_noisy_thresholds(*, epsilon: float, delta: float, noise: float) -> float:
    """A² on thresholds with much noise, η > 16ε."""
    return (noise / epsilon) ** 2 * _ln(1 / delta)


@checked
def a2_sphere(*, epsilon: float, delta: float, dimension: int) -> float:
    """A² on halfspaces over the uniform sphere with little noise, η < ε/(16√d)."""
    per_round = dimension * (dimension * _ln(dimension) + _ln(1 / delta))
    # The sample grows geometrically, so a round evaluates the bounds about the logarithm of its size times.
    evaluations = _ln(1 / epsilon) * _ln(per_round)
    return dimension * (dimension * _ln(dimension) + _ln(evaluations**2 / delta)) * _ln(1 / epsilon)


@checked
def a2(*, epsilon: float, delta: float, noise: float, vc: int, coefficient: float) -> float:
    """A² on any class, with the worst-case disagreement coefficient."""
    per_round = coefficient**2 * ((noise / epsilon) ** 2 + 1) * (vc * _ln(1 / epsilon) + _ln(1 / delta))
    return per_round * _ln(1 / epsilon)


@checked
def dhm(*, epsilon: float, noise: float, vc: int, coefficient: float) -> float:
    """DHM, with the coefficient at the best hypothesis above the floor η + ε."""
    return coefficient * vc * (_ln(1 / epsilon) ** 2 + (noise / epsilon) ** 2)


@checked
def dhm_on_points(*, points: int, delta: float, noise: float, vc: int, coefficient: float) -> float:
    """DHM's mean number of labels on a stream of this many points."""
    return 1 + coefficient * (noise * points + vc * _ln(points) ** 2 + _ln(1 / delta) * _ln(points))


@checked
def passive_lower_bound(*, epsilon: float, delta: float, dimension: int) -> float:
    """What every passive learner needs for halfspaces on the uniform sphere (Long, 1995)."""
    return (dimension + _ln(1 / delta)) / epsilon


@checked
def active_lower_bound(*, epsilon: float, noise: float) -> float:
    """What every active learner needs on some problem with this much noise (Kääriäinen, 2006)."""
    return (noise / epsilon) ** 2
