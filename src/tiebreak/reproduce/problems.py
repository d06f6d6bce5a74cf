"""Learning problems whose true errors are known, and one run of a real learner on each."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from tiebreak.arrays import Floats
from tiebreak.hypotheses import Finite, Thresholds
from tiebreak.papers.learn import LearnResult, learn
from tiebreak.reproduce.lab import DELTA

_NO_LIMIT = 10**12


@dataclass(frozen=True)
class Noise:
    """Labels are flipped at the rate `flips`, but at `patch_flips` on a patch placed relative to the cut."""

    flips: float = 0
    patch: tuple[float, float] = (0, 0)
    patch_flips: float = 0.5

    @classmethod
    def coin_flips(cls, noise: float) -> "Noise":
        """Coin flips on mass 2η round the cut, which make the best error η."""
        return cls(0, (-noise, noise))


class NoisyCut:
    """Points uniform on [0, 1], labelled by a cut drawn from [0.3, 0.7] and then by noise."""

    def __init__(self, random: Generator, noise: Noise) -> None:
        self.random, self.noise, self.cut = random, noise, random.uniform(0.3, 0.7)
        self.least_error = noise.flips + (noise.patch_flips - noise.flips) * (noise.patch[1] - noise.patch[0])
        self.bought: list[tuple[Floats, Any]] = []

    def oracle(self, points: Floats) -> Any:
        offsets, (start, stop) = points - self.cut, self.noise.patch
        rates = np.where((start <= offsets) & (offsets < stop), self.noise.patch_flips, self.noise.flips)
        labels = np.where((offsets >= 0) != (self.random.random(len(points)) < rates), 1, -1)
        self.bought.append((points, labels))
        return labels

    def excess(self, cuts: Any) -> Any:
        offsets = np.clip(cuts, 0, 1) - self.cut
        in_patch = abs(np.clip(offsets, *self.noise.patch))
        return (1 - 2 * self.noise.flips) * (abs(offsets) - in_patch) + (
            1 - 2 * self.noise.patch_flips
        ) * in_patch

    def learn(self, method: str, epsilon: float, **options: Any) -> LearnResult:
        return run(Thresholds(0, 1), self.random.random, self.oracle, method, epsilon, **options)


def run(
    space: Any,
    sample: Callable[[int], Any],
    oracle: Callable[[Any], Any],
    method: str,
    epsilon: float,
    **options: Any,
) -> LearnResult:
    limits: dict[str, Any] = {"budget": _NO_LIMIT, "points": _NO_LIMIT}
    return learn(space, sample, oracle, method, epsilon, DELTA, 0, **limits | options)


class Outcome(NamedTuple):
    labels: int
    wrong: bool
    """Not certified, or more than ε behind the best."""
    lost: bool = False
    """Whether the best hypothesis was ever ruled out."""
    mass: float = 1.0
    """That of the last region sampled."""


def on_cut(random: Generator, noise: Noise, method: str, bound: str | None, epsilon: float) -> Outcome:
    problem = NoisyCut(random, noise)
    result = problem.learn(method, epsilon, bound=bound)
    return Outcome(
        result.labels_used,
        not result.certified or problem.excess(result.hypothesis.cut) > epsilon,
        any(not step.survivors.low <= problem.cut <= step.survivors.high for step in result.trace),
        result.trace[-1].mass,
    )


def median_labels(outcomes: Iterable[Outcome]) -> float:
    return float(np.median([outcome.labels for outcome in outcomes]))


def spikes(count: int, width: float) -> Finite:
    """The rule "always -1", and `count` rivals that each say +1 on a stretch of their own. θ is `count`."""
    return Finite([all_negative, *(partial(_spike, place, width) for place in range(count))])


def all_negative(points: Floats) -> Any:
    return np.full(len(points), -1)


def _spike(place: int, width: float, points: Floats) -> Any:
    return (points >= place * width) & (points < (place + 1) * width)


def angle_between(first: Floats, second: Floats) -> float:
    cosine = first @ second / (np.linalg.norm(first) * np.linalg.norm(second))
    return math.acos(np.clip(cosine, -1, 1))
