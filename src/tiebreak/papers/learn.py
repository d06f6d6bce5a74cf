"""`learn`: the papers' guarantee for a hypothesis class, on a stream of points."""

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.bounds.uniform import Bound, Occam, as_bound
from tiebreak.errors import TiebreakError
from tiebreak.hypotheses import Finite, Halfspaces, HypothesisClass, Sample, StandIn
from tiebreak.hypotheses.linear import unit, vectors
from tiebreak.hypotheses.protocol import Effort, Points
from tiebreak.limits import between, one_of, share, whole_number
from tiebreak.papers.algorithms.cap import outer_cap
from tiebreak.papers.algorithms.driver import ALGORITHMS, Driver
from tiebreak.papers.algorithms.run import Run, Step
from tiebreak.papers.algorithms.sources import Stream
from tiebreak.phrases import counted, percent, quoted
from tiebreak.study.result import PER_ROW, Result, Status, confidence
from tiebreak.study.summary import Measure

_LABELS_AT_ONCE = 1 << 18
_MOST_POINTS_FOR_DHM = 50_000_000  # it keeps every one
_POINTS_TO_CHECK_UNIFORMITY = 4_000
_HEURISTIC = "This result is heuristic: an estimator stood in for an exact learner, so nothing is proved."


@dataclass(frozen=True, kw_only=True)
class LearnResult(Result):
    """`rows` counts the points drawn, and the status is "exhausted" if they ran out."""

    hypothesis: Any = field(metadata=PER_ROW)
    """It has `predict(points)`."""
    gap_bound: float
    """How far the hypothesis's error can be above the best in the class, as proved so far."""
    epsilon: float
    method: str
    heuristic: bool
    """Whether an estimator stood in for an exact learner. Such a result is never certified."""
    trace: tuple[Step, ...] = field(metadata=PER_ROW, repr=False)
    """A step for each use of a bound: `round`, `labels`, `points`, the sample's `size`, the region's `mass`,
    the least `lower` and `upper` limits in it, the `gap` that they prove, and the `survivors`. For DHM the
    limits enclose the least share of mistakes. CAL has a step for each of its first 2,000 labels, and then
    fewer."""
    inferred: Sample = field(metadata=PER_ROW, repr=False)
    """The points that DHM labelled for itself. Their labels are the best member's, not the oracle's."""

    @property
    def measure(self) -> Measure:
        return Measure("gap", self.gap_bound, self.epsilon, is_share=True)


def learn(
    hypotheses: Any,
    sample: Callable[[int], Any],
    oracle: Callable[[Any], Any],
    method: str = "a2",
    epsilon: float | str = 0.01,
    delta: float | str = 0.05,
    seed: int | None = None,
    budget: int | None = None,
    *,
    bound: str | Bound | None = None,
    points: int | None = None,
    growth: float | None = None,
) -> LearnResult:
    """Find a member of a class whose error is within `epsilon` of the best member's.

    Args:
        hypotheses: A class from `tiebreak.hypotheses`, or your own `HypothesisClass`.
        sample: `sample(n)` returns n fresh independent points, shaped (n,) or (n, d).
        oracle: `oracle(points)` returns their labels, -1 or +1. It may be random, by a fixed law.
        method: "a2", "dhm", "cal" (which assumes no noise) or "passive".
        epsilon: The excess error to certify.
        delta: The largest chance of a wrong certificate.
        seed: Fixes the learner's own randomness, not that of `sample` or `oracle`.
        budget: The most labels to buy. By default 10 million, or 100,000 for halfspaces beyond the plane.
        bound: "occam" (the default), "hoeffding", "vc", "normalised-vc", "rademacher", "published", or
            an object from `tiebreak.bounds.uniform`.
        points: The most unlabelled points to draw. The default is the class's `effort.points`, and at most
            50 million for DHM, which keeps every one.
        growth: The factor by which a sample grows between uses of the bound. By default 1.25 for A² (3 with
            a published bound), 1.1 for DHM and 1.2 for passive learning, and at least 1.5 for halfspaces
            beyond the plane. With 1, DHM goes point by point.
    """
    space = _checked_class(hypotheses, one_of("method", method, ALGORITHMS))
    epsilon, delta = share("epsilon", epsilon), share("delta", delta)
    seed = secrets.randbits(48) if seed is None else whole_number("seed", seed)
    growth = growth if growth is None or growth == 1 else between("growth", growth, 1, 100)
    effort = getattr(space, "effort", Effort())
    budget = effort.labels if budget is None else whole_number("budget", budget)
    if points is None:
        points = min(effort.points, _MOST_POINTS_FOR_DHM) if method == "dhm" else effort.points
    for name, function in (("sample", sample), ("oracle", oracle)):
        if not callable(function):
            raise TiebreakError(f"{name} must be a function; got {type(function).__name__}.")

    chosen = _checked_bound(bound, space, method)
    stream = Stream(_CheckedSample(sample), whole_number("points", points, 1), budget)
    algorithm = ALGORITHMS[method]
    # In the plane A² itself is exact, and copes with more noise than the cap does.
    if isinstance(space, Halfspaces) and space.uniform and space.d > 2 and method == "a2" and bound is None:
        _check_uniform(vectors(stream.peek(_POINTS_TO_CHECK_UNIFORMITY), space.d))
        algorithm = outer_cap
    run = Run(stream, space, chosen, epsilon, delta, str(seed), growth)

    learner, used = Driver(run, algorithm(run)), 0
    while used < budget and len(rows := learner.ask(min(_LABELS_AT_ONCE, budget - used))):
        learner.tell(rows, _codes(oracle(stream.points(rows)), len(rows)))
        used += len(rows)

    status: Status = "certified" if learner.certified else "budget" if used == budget else "exhausted"
    heuristic = getattr(space, "heuristic", False)
    return LearnResult(
        job="learn",
        row_noun="points drawn",
        status=status,
        certified=learner.certified,
        labels_used=used,
        cant_tell=0,
        rows=stream.sampled,
        delta=delta,
        seed=seed,
        statement=_statement(run, status, used, stream.sampled),
        warnings=(*run.caveats, *([_HEURISTIC] if heuristic else [])),
        hypothesis=run.hypothesis,
        gap_bound=run.readable_gap(),
        epsilon=epsilon,
        method=method,
        heuristic=heuristic,
        trace=tuple(run.trace),
        inferred=Sample(*map(np.concatenate, zip(run.nothing, *run.inferred, strict=True))),
    )


def _statement(run: Run, status: Status, labels: int, points: int) -> str:
    cost = f"Used {counted(labels, 'label')} for {counted(points, 'point')}."
    rival = f"of the best in its class, {confidence(run.delta)}"
    if status == "certified":
        return f"Certified: the hypothesis's error is within {percent(run.epsilon)} {rival}. {cost}"
    if status == "budget":
        reason = ", as the budget is spent"
    else:
        reason = ", as the limit on points is reached" if run.source.drawn == run.source.length else ""
    reached = percent(run.readable_gap())
    return (
        f"Not certified{reason}: so far the hypothesis's error is within {reached} {rival}. "
        f"The target is {percent(run.epsilon)}. {cost}"
    )


def _checked_class(hypotheses: Any, method: str) -> HypothesisClass:
    if isinstance(hypotheses, type):
        raise TiebreakError(f"hypotheses must be an instance: write {hypotheses.__name__}(...).")
    if not isinstance(hypotheses, HypothesisClass):
        if not hasattr(hypotheses, "fit"):
            raise TiebreakError(
                "hypotheses must be a class from tiebreak.hypotheses, such as Thresholds() or Finite([...]), "
                f"or have capacity, best, within and disputed; got {type(hypotheses).__name__}."
            )
        hypotheses = StandIn(hypotheses)
    one_of(f"With {type(hypotheses).__name__}, method", method, getattr(hypotheses, "methods", ALGORITHMS))
    return hypotheses


def _checked_bound(given: Any, space: HypothesisClass, method: str) -> Bound:
    bound = as_bound(given)
    if isinstance(bound, Occam) and bound.prior is not None:
        weights = len(bound.prior)
        if not isinstance(space, Finite) or len(space.members) != weights or method not in ("a2", "passive"):
            raise TiebreakError(
                "A prior needs a Finite class, one weight for each of its members, and method a2 or passive."
            )
    return bound


class _CheckedSample:
    def __init__(self, sample: Callable[[int], Any]) -> None:
        self._sample = sample
        self._shape: tuple[int, ...] | None = None

    def __call__(self, count: int) -> Points:
        returned = self._sample(count)
        try:
            points = np.array(returned)  # a copy, in case `sample` reuses its buffer
        except ValueError:
            raise TiebreakError("sample(n) must return points that all have the same shape.") from None
        shape = points.shape[1:] if self._shape is None else self._shape
        if points.shape != (count, *shape):
            raise TiebreakError(f"sample({count}) must return shape {(count, *shape)}; got {points.shape}.")
        if points.dtype.kind == "f" and not np.isfinite(points).all():
            raise TiebreakError("sample returned NaN or infinity. Every point must be finite.")
        self._shape = shape
        return points


def _codes(returned: Any, count: int) -> NDArray[np.bool_]:
    try:
        labels = np.asarray(returned)
    except ValueError:
        labels = np.asarray(returned, dtype=object)
    if labels.squeeze().shape != (() if count == 1 else (count,)):
        raise TiebreakError(
            f"oracle must return one label per point; got shape {labels.shape} for {counted(count, 'point')}."
        )
    labels = labels.reshape(-1)
    if len(strays := labels[(labels != 1) & (labels != -1)]) or labels.dtype == bool:
        stray = (strays if len(strays) else labels)[:1].tolist()[0]
        raise TiebreakError(
            f"oracle must return -1 or +1; got {quoted(stray)}. For labels 0 and 1, return 2 * labels - 1."
        )
    return labels == 1


def _check_uniform(points: Points) -> None:
    """Refuse points whose first two moments are far from the sphere's. Passing proves nothing."""
    count, dimension = points.shape
    scaled = unit(points) * math.sqrt(dimension)
    moments = np.vstack((scaled.mean(axis=0), scaled.T @ scaled / count - np.eye(dimension)))
    if count >= 1_000 and abs(moments).max() > 10 / math.sqrt(count):
        raise TiebreakError(
            "uniform=True declares that the points' directions are uniform on the sphere, "
            "and those from sample are not. Leave it out."
        )
