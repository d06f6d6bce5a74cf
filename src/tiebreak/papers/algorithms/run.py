"""What the algorithms share: their settings, the best claim so far, and one use of a bound."""

from bisect import bisect_right
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Decimal, localcontext
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import CANT_TELL, Rows
from tiebreak.bounds.uniform import VC, Bound, NormalisedVC, Occam, Trial
from tiebreak.hypotheses.finite import Finite
from tiebreak.hypotheses.protocol import HypothesisClass, Points, Sample, signs
from tiebreak.papers.algorithms.sources import Disputing, Draw, PointSource
from tiebreak.stats.shuffle import random_words

Steps = Generator[Rows, NDArray[Any], None]
"""An algorithm: it yields rows, and is sent their class codes."""


class Step(NamedTuple):
    """One use of a bound."""

    round: int
    labels: int
    """Labels used so far."""
    points: int
    """Points drawn so far."""
    size: int
    """The sample that the bound was used on."""
    mass: float
    """An upper bound on the mass of the region that the sample came from."""
    lower: float
    """The least lower bound on the error in that region, and below it the least upper bound."""
    upper: float
    gap: float
    """The excess error that this step proves."""
    survivors: Any
    """The version space that this step leaves."""


class Weighing(NamedTuple):
    best: Any
    lower: float
    upper: float
    survivors: Callable[[], HypothesisClass]


@dataclass
class Run:
    source: PointSource
    space: HypothesisClass
    bound: Bound
    epsilon: float
    delta: float
    key: str
    growth: float | None = None
    costs: tuple[float, float] = (1.0, 1.0)
    """Of a mistake on class 0 and on class 1. `gap` is in units of the larger."""

    gap: float = 1.0
    """The excess error proved for `hypothesis`."""
    labels: int = 0
    region: Disputing | None = None
    """Where the next labels will probably come from; None for anywhere."""
    caveats: tuple[str, ...] = ()
    trace: list[Step] = field(default_factory=list)
    inferred: list[Sample] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.nothing = Sample(self.source.peek(1)[:0], np.empty(0, dtype=np.int8))
        self.hypothesis = self.space.best(self.nothing).hypothesis
        self.survivors: Any = self.space
        """Holds the best member of the class, unless a bound has failed."""

    @property
    def done(self) -> bool:
        return self.gap <= self.negligible

    @property
    def negligible(self) -> float:
        """A disputed mass that meets the target by itself."""
        return self.epsilon / max(self.costs)

    @property
    def published(self) -> bool:
        """The published bounds come with the published schedules."""
        return isinstance(self.bound, VC | NormalisedVC)

    def grown(self, size: int, default: float) -> int:
        """The sample size that follows `size`."""
        least = self.space.effort.least_growth if hasattr(self.space, "effort") else 1.0
        return int(size * (self.growth or max(default, least))) + 1

    def claim(self, hypothesis: Any, gap: float) -> None:
        """Keep the hypothesis if no earlier one has a better bound."""
        if getattr(self.space, "heuristic", False):
            gap = 1.0
        if min(gap, 1.0) <= self.gap:
            self.hypothesis, self.gap = hypothesis, float(np.clip(gap, 0, 1))

    def readable_gap(self) -> float:
        """The gap in the user's units, rounded up to three digits but never past a target that it meets."""
        with localcontext(prec=3, rounding=ROUND_CEILING):
            gap = float(+Decimal(repr(self.gap * max(self.costs))))
        return min(gap, self.epsilon) if self.done else gap

    def note(self, round: int, size: int, mass: float, lower: float, upper: float, gap: float) -> None:
        self.trace.append(
            Step(round, self.labels, self.source.drawn, size, mass, lower, upper, gap, self.survivors)
        )

    def label(self, draw: Draw, *, thin: bool = True) -> Generator[Rows, NDArray[Any], Sample]:
        codes = yield self.source.rows(draw)
        if thin and self.costs[0] != self.costs[1]:
            # Ignoring some draws of the cheaper class gives a 0-or-1 loss whose mean is the cost.
            coins = random_words(f"{self.key}/coins/{self.labels}", len(codes)) / 2.0**64
            ignored = (codes == np.argmin(self.costs)) & (coins >= min(self.costs) / max(self.costs))
            codes = np.where(ignored, CANT_TELL, codes)
        self.labels += len(codes)
        return self.sample(draw.points, codes)

    def sample(self, points: Points, codes: NDArray[Any]) -> Sample:
        """A "can't tell" is nobody's mistake, so it is left out. It still counts in a sample's size."""
        labels = codes if getattr(self.space, "multiclass", False) else signs(codes > 0)
        return Sample(points, labels).where(codes != CANT_TELL)

    def trial(self, space: HypothesisClass, size: int, delta: float, points: Callable[[], Points]) -> Trial:
        def correlation(vectors: int) -> float:
            seen, total = points(), 0
            for vector in range(vectors):
                words = random_words(f"{self.key}/signs/{len(self.trace)}/{vector}", len(seen))
                total += len(seen) - 2 * space.best(Sample(seen, signs(words & np.uint64(1)))).fewest
            return total / (vectors * size)

        return Trial(
            size, delta, space.capacity, None if getattr(space, "multiclass", False) else correlation
        )

    def weigh(self, space: HypothesisClass, sample: Sample, size: int, delta: float) -> Weighing:
        """The least lower and upper bounds in `space`, and the members whose lower bound is not beaten."""
        if isinstance(self.bound, Occam) and self.bound.prior is not None and isinstance(space, Finite):
            prior = np.asarray(self.bound.prior)[[member.index for member in space.members]]
            lowers, uppers = self.bound.at_level(size, delta * prior / 2)(space.mistakes(sample))
            kept = space.keeping(lowers <= uppers.min())
            return Weighing(
                space.members[uppers.argmin()], float(lowers.min()), float(uppers.min()), lambda: kept
            )

        limits = self.bound.limits(self.trial(space, size, delta, lambda: sample.points))
        fit = space.best(sample)
        lower, upper = float(limits(fit.fewest)[0]), float(limits(fit.mistakes)[1])

        def survivors() -> HypothesisClass:
            limit = bisect_right(range(size + 1), upper, key=lambda mistakes: limits(mistakes)[0]) - 1
            return space.within(sample, limit)

        return Weighing(fit.hypothesis, lower, upper, survivors)
