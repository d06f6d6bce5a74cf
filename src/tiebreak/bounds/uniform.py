"""Legal bounds: with probability 1 - δ, every member's error lies between its lower and upper bound."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from scipy.special import betainc

from tiebreak.bounds.binomial import lower_limit, upper_limit
from tiebreak.bounds.capacity import Capacity
from tiebreak.errors import TiebreakError
from tiebreak.limits import one_of

Limits = Callable[[Any], tuple[Any, Any]]
"""From numbers of mistakes to lower and upper bounds on the error. Neither falls as mistakes rise."""

_CROWDING_SHARE = 0.1
_TYPICAL_VARIANCE = 0.1
_MOST_SIGN_VECTORS = 16
_SIGNS_PER_USE = 200_000


@dataclass(frozen=True)
class Trial:
    """One use of a bound, on `size` independent points. Nothing here depends on their labels."""

    size: int
    delta: float
    capacity: Capacity
    correlation: Callable[[int], float] | None = None
    """Given K, the mean over K random sign vectors σ of max_h Σ σ·h(x) / size, or more."""


class Margin(NamedTuple):
    """With probability 1 - δ, every h has err(h) - err(h*) ≤ ê(h) - ê(h*) + floor + slope·(√g₊ + √g₋).

    g₊ and g₋ are the shares of the sample on which only h errs, and only h*.
    """

    floor: float
    slope: float


@runtime_checkable
class Bound(Protocol):
    def limits(self, trial: Trial) -> Limits:
        """For passive learning, CAL and A²."""

    def margin(self, trial: Trial) -> Margin:
        """For DHM."""


def vc_sample_size(width: float, delta: float, vc_dimension: int) -> float:
    """Theorem A.1 of Balcan, Beygelzimer and Langford: the points that put every error within `width`."""
    return 64 / width**2 * (2 * vc_dimension * math.log(12 / width) + math.log(4 / delta))


@dataclass(frozen=True)
class NormalisedVC:
    """Vapnik and Chervonenkis's bound, which narrows with the error. DHM was published with it."""

    def limits(self, trial: Trial) -> Limits:
        alpha = self._alpha(trial, power=1)

        def limits(mistakes: Any) -> tuple[Any, Any]:
            seen = mistakes / trial.size
            return _clipped(seen - alpha * np.sqrt(seen), seen + alpha**2 + alpha * np.sqrt(seen))

        return limits

    def margin(self, trial: Trial) -> Margin:
        beta = self._alpha(trial, power=2)
        return Margin(beta**2, beta)

    @staticmethod
    def _alpha(trial: Trial, power: int) -> float:
        log_growth = trial.capacity.log_growth(2 * trial.size)
        return math.sqrt(4 / trial.size * (math.log(8 / trial.delta) + power * log_growth))


@dataclass(frozen=True)
class VC:
    """The bound that A² was published with. DHM takes its own published form, the normalised one."""

    def limits(self, trial: Trial) -> Limits:
        low, high = 0.0, 1.0
        for _ in range(50):
            middle = (low + high) / 2
            enough = vc_sample_size(middle, trial.delta, trial.capacity.vc_dimension) <= trial.size
            low, high = (low, middle) if enough else (middle, high)
        return _symmetric(trial.size, high)

    def margin(self, trial: Trial) -> Margin:
        return NormalisedVC().margin(trial)


@dataclass(frozen=True)
class Occam:
    """A union bound over a finite class, or over the brackets of a continuous one.

    A class with neither a size nor brackets gets the normalised VC bound.

    Args:
        exact: Use exact binomial limits; otherwise Hoeffding's.
        prior: For a `Finite` class, a weight for each member, fixed before sampling. They sum to 1 at most.
    """

    exact: bool = True
    prior: Sequence[float] | None = None

    def __post_init__(self) -> None:
        if self.prior is not None:
            weights = np.asarray(self.prior)
            numbers = weights.ndim == 1 and weights.dtype.kind in "fiu"
            if not (numbers and np.all(weights > 0) and weights.sum() <= 1 + 1e-12):
                raise TiebreakError("prior must be a list of positive weights that sum to 1 at most.")

    def limits(self, trial: Trial) -> Limits:
        union = _union(trial.size, trial.delta, trial.capacity)
        return NormalisedVC().limits(trial) if union is None else self.at_level(trial.size, *union)

    def at_level(self, size: int, level: Any, slack: int = 0) -> Limits:
        """Limits that each fail with probability `level`, for counts that may be off by `slack`."""
        if not self.exact:
            return _symmetric(size, np.sqrt(-np.log(level) / (2 * size)) + slack / size)
        return lambda mistakes: (
            lower_limit(np.maximum(mistakes - slack, 0), size, level),
            upper_limit(np.minimum(mistakes + slack, size), size, level),
        )

    def margin(self, trial: Trial) -> Margin:
        union = _union(trial.size, trial.delta, trial.capacity)
        if union is None:
            return NormalisedVC().margin(trial)
        beta, slack = math.sqrt(-2 * math.log(union[0]) / trial.size), union[1] / trial.size
        if not self.exact:
            return Margin(beta + 2 * slack, 0.0)
        return Margin(beta**2 + beta * math.sqrt(slack) + 2 * slack, beta)


@dataclass(frozen=True)
class Rademacher:
    """Measures how well the class fits random signs on the sample's own points.

    It averages up to 16 vectors of signs, and allows for their noise. `select` and CAL take Massart's bound.
    """

    def limits(self, trial: Trial) -> Limits:
        return _symmetric(trial.size, self._width(trial))

    def margin(self, trial: Trial) -> Margin:
        return Margin(2 * self._width(trial), 0.0)

    @staticmethod
    def _width(trial: Trial) -> float:
        size, half = trial.size, trial.delta / 2
        if trial.correlation is None:
            complexity = math.sqrt(2 * trial.capacity.log_growth(size) / size)  # Massart's lemma
        else:
            vectors = min(_SIGNS_PER_USE // size + 1, _MOST_SIGN_VECTORS)
            complexity = trial.correlation(vectors) + math.sqrt(2 * math.log(1 / half) / (vectors * size))
        return complexity + 3 * math.sqrt(math.log(4 / half) / (2 * size))


BOUNDS: dict[str, Bound] = {
    "occam": Occam(),
    "hoeffding": Occam(exact=False),
    "vc": VC(),
    "normalised-vc": NormalisedVC(),
    "rademacher": Rademacher(),
    "published": VC(),
}


def as_bound(bound: Any) -> Bound:
    """A bound from its name. None is the tightest."""
    if isinstance(bound, Bound) and not isinstance(bound, type):
        return bound
    return BOUNDS[one_of("bound", "occam" if bound is None else bound, BOUNDS)]


def _clipped(lower: Any, upper: Any) -> tuple[Any, Any]:
    return np.maximum(lower, 0.0), np.minimum(upper, 1.0)


def _symmetric(size: int, width: Any) -> Limits:
    return lambda mistakes: _clipped(mistakes / size - width, mistakes / size + width)


def _union(size: int, delta: float, capacity: Capacity) -> tuple[float, int] | None:
    """Each one-sided limit's share of δ, and how many mistakes members of one bracket may differ by."""
    if capacity.size is not None:
        return delta / (2 * capacity.size), 0
    return None if capacity.brackets is None else _best_brackets(size, delta, capacity.brackets)


@lru_cache(maxsize=4096)
def _best_brackets(size: int, delta: float, brackets: Callable[[int], int]) -> tuple[float, int]:
    """Finer brackets are more numerous, but fewer points crowd into each. The choice ignores the sample."""
    fineness = np.ceil(size * 2.0 ** np.arange(-3, 11))
    counts = np.array([float(brackets(int(k))) for k in fineness])
    crowds = np.arange(min(size, 64))
    chances = betainc(crowds + 1, size - crowds, 1 / fineness[:, None])
    rare = chances * counts[:, None] <= _CROWDING_SHARE * delta
    slacks = np.where(rare.any(axis=1), rare.argmax(axis=1), size)
    levels = (1 - _CROWDING_SHARE) * delta / (2 * counts)
    best = np.argmin(slacks + np.sqrt(-2 * _TYPICAL_VARIANCE * size * np.log(levels)) - np.log(levels) / 3)
    return float(levels[best]), int(slacks[best])
