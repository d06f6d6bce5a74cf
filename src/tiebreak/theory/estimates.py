"""The disagreement coefficient of a hypothesis class, estimated from unlabelled points."""

from collections.abc import Iterator, Mapping
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.errors import TiebreakError
from tiebreak.hypotheses import Finite, Halfspaces, Intervals, Thresholds
from tiebreak.hypotheses.gaps import on_line
from tiebreak.hypotheses.linear import unit, vectors
from tiebreak.limits import whole_number
from tiebreak.papers.profiles import Line, Profile, coefficient, model_profile
from tiebreak.theory.arguments import checked

_ENDS_TRIED = 9
_DIRECTIONS_TRIED = 8
_PROBES = 600
# Under this multiple of √n points between two halfspaces, noise in their distance inflates the supremum.
_RESOLUTION = 4


@checked
def estimate_coefficient(hypotheses: Any, sample: Any, at: Any = None, *, floor: float = 0) -> float:
    """The disagreement coefficient under the distribution that `sample` came from.

    It is exact on the sample for a finite class, and at a given threshold or interval. Otherwise it comes
    from a search, which can fall short. For halfspaces it turns the centre just far enough to flip each of
    up to 600 points, which is the shortest way if the distribution is elliptical. It ignores radii under
    4/√n, for n points.

    Args:
        hypotheses: `Finite`, `Thresholds`, `Intervals` or `Halfspaces`.
        sample: An array of unlabelled points.
        at: The hypothesis at the centre: one that `learn` returned, or a member's position, a cut, a pair
            of ends, or a vector of weights. By default, the worst case over the class.
        floor: The least radius that counts; η + ε in the theorems on A² and DHM.
    """
    points = np.asarray(sample)
    if not points.ndim or not len(points) or (points.dtype.kind == "f" and not np.isfinite(points).all()):
        raise TiebreakError("sample must be an array of one or more points, all finite.")
    if isinstance(hypotheses, Finite):
        predictions = np.column_stack([member.predict(points) for member in hypotheses.members])
        return pool_coefficient(predictions, getattr(at, "index", at), floor=floor)
    if isinstance(hypotheses, Thresholds):
        return coefficient(_threshold_profiles(hypotheses, Line(on_line(points)), at), floor)
    if isinstance(hypotheses, Intervals):
        return coefficient(_interval_profiles(Line(on_line(points)), at), floor)
    if isinstance(hypotheses, Halfspaces):
        floor = max(floor, min(_RESOLUTION / len(points) ** 0.5, 0.25))
        return coefficient(_halfspace_profiles(vectors(points, hypotheses.d), at), floor)
    raise TiebreakError(
        f"hypotheses must be Finite, Thresholds, Intervals or Halfspaces; got {type(hypotheses).__name__}. "
        "For another class, pass many of its members to Finite."
    )


@checked
def pool_coefficient(predictions: Any, at: int | None = None, *, floor: float = 0) -> float:
    """The exact disagreement coefficient of several models on a pool.

    Args:
        predictions: A data frame, a dict of columns, or an array of rows by models. Values are compared
            as they are.
        at: The position of the model at the centre. By default, the worst case over the models.
        floor: The least radius that counts; η + ε in the theorems on A² and DHM.
    """
    shape_error = TiebreakError("predictions must hold one or more rows, with a prediction by each model.")
    try:
        models = (
            np.array(list(predictions.values()))
            if isinstance(predictions, Mapping)
            else np.asarray(predictions).T
        )
    except ValueError:
        raise shape_error from None
    if models.ndim != 2 or not models.size:
        raise shape_error
    if np.any(models != models):
        raise TiebreakError("predictions has missing values. Replace them with a value that is no class.")
    if at is not None and whole_number("at", at) >= len(models):
        raise TiebreakError(f"at must be a model's position, from 0 to {len(models) - 1}; got {at}.")
    centres = range(len(models)) if at is None else [at]
    return coefficient((model_profile(models != models[centre]) for centre in centres), floor)


def _numbers(at: Any, shape: tuple[int, ...], what: str) -> Floats:
    values = np.asarray(at)
    if values.dtype.kind not in "iuf" or values.shape != shape or np.isnan(values).any():
        raise TiebreakError(f"at must be {what}; got {at!r}.")
    return values.astype(np.float64)


def _threshold_profiles(thresholds: Thresholds, line: Line, at: Any) -> Iterator[Profile]:
    if at is None:
        gaps = np.clip(line.spread_gaps(), line.gap(thresholds.low), line.gap(thresholds.high)).tolist()
    else:
        gaps = [line.gap(float(_numbers(getattr(at, "cut", at), (), "a cut")))]
    masses = line.masses * thresholds.disputed(line.values)
    return (Profile.of_points(line.cut_radii(gap), masses) for gap in gaps)


def _interval_profiles(line: Line, at: Any) -> Iterator[Profile]:
    if at is None:
        ends = combinations_with_replacement(line.spread_gaps(_ENDS_TRIED), 2)
        return (line.interval_profile(start, stop) for start, stop in ends)
    low, high = _numbers((at.low, at.high) if hasattr(at, "low") else at, (2,), "a pair (low, high)")
    return iter([line.interval_profile(line.gap(low), line.gap(max(low, high)))])


def _halfspace_profiles(points: Floats, at: Any) -> Iterator[Profile]:
    # A linear map of the points changes nothing about the class, and makes a plain turn the shortest way.
    white, scales, axes = np.linalg.svd(points, full_matrices=False)
    kept = scales > 1e-10 * scales[0]
    directions = unit(white[:, kept])
    if at is None:
        centres = np.random.default_rng(0).normal(size=(_DIRECTIONS_TRIED, kept.sum()))
    else:
        dimension = points.shape[1]
        weights = _numbers(getattr(at, "weights", at), (dimension,), f"a vector of {dimension} weights")
        centres = (scales * (axes @ weights))[None, kept]
    return (_halfspace_profile(directions, centre) for centre in centres)


def _halfspace_profile(directions: Floats, centre: Floats) -> Profile:
    """Turn the halfspace just far enough to flip a probe, and count the points that flip with it.

    Each probe stands for a run of points at about its angle to the boundary; the nearest runs are shortest.
    """
    count, margins = len(directions), directions @ centre
    edges = np.unique(np.geomspace(1, count + 1, _PROBES).round().astype(np.intp)) - 1
    probes = np.argsort(abs(margins))[(edges[1:] + edges[:-1]) // 2]
    positive = margins >= 0
    turned = centre - (1 + 1e-9) * margins[probes, None] * directions[probes]
    flips = np.array([np.count_nonzero((directions @ weights >= 0) != positive) for weights in turned])
    return Profile.of_points(flips / count, np.diff(edges) * directions[probes].any(axis=1) / count)
