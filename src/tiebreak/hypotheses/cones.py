"""Halfspaces in any dimension, as a cone of directions. Every approximation errs towards buying a label.

A labelled point is the unit vector z = y·x/|x|, and the direction w gets it right if z·w > 0.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import nnls

from tiebreak.arrays import Floats, Mask
from tiebreak.bounds.capacity import Capacity
from tiebreak.errors import TiebreakError
from tiebreak.hypotheses.linear import Halfspace, fit_direction, unit, vectors
from tiebreak.hypotheses.protocol import Fit, Points, Sample

_TOLERANCE = 1e-11
_NARROW_MARGIN = 1e-5
_POINTS_AT_ONCE = 2048
_WINDOW_PER_DIMENSION = 8
_PROBE_SLOPES = 0.7 ** np.arange(30, -1, -1)


@dataclass(frozen=True, eq=False)
class Cone:
    """The directions w with z·w > 0 for every row z of `walls`. `centre` is one of them."""

    walls: Floats
    centre: Floats

    @cached_property
    def capacity(self) -> Capacity:
        dimension = len(self.centre)
        return Capacity(dimension, growth=lambda n: 2 * sum(math.comb(n - 1, i) for i in range(dimension)))

    @cached_property
    def _near_walls(self) -> Floats:
        """Enough for a lower bound on mistakes, which fewer walls can only weaken."""
        return self.walls[np.argsort(self.walls @ self.centre)[: 4 * len(self.centre)]]

    def best(self, sample: Sample) -> Fit:
        signed, at_origin = self._signed(sample)
        hypothesis = Halfspace(self._fit(signed))
        mistakes = sample.mistakes(hypothesis)
        fewest = at_origin + disjoint_conflicts(self._near_walls, signed, mistakes - at_origin)
        return Fit(hypothesis, mistakes, fewest)

    def within(self, sample: Sample, limit: int) -> "Cone":
        signed, at_origin = self._signed(sample)
        centre, limit = self._fit(signed), limit - at_origin
        if limit == 0:
            if np.any(signed @ centre <= 0):
                raise TiebreakError(
                    "The points are too nearly parallel to separate. Put their features on one scale."
                )
            return self._walled(signed, centre)
        if not np.count_nonzero(signed @ centre <= 0) <= limit < len(signed):
            return self
        return Cone(np.vstack((self.walls, *self._probes(signed, limit, centre))), centre)

    def disputed(self, points: Points) -> Mask:
        directions = unit(vectors(points, len(self.centre)))
        disputed = np.count_nonzero(directions, axis=1) > 0
        if len(self.walls):
            disputed &= ~self._forced(
                np.where((directions @ self.centre >= 0)[:, None], directions, -directions)
            )
        return disputed

    def _walled(self, signed: Floats, centre: Floats) -> "Cone":
        """Add these walls, the nearest first, leaving out those that the others already imply."""
        cone, signed, count = self, signed[np.argsort(signed @ centre)], 4 * len(centre)
        while len(signed):
            cone, signed = Cone(np.vstack((cone.walls, signed[:count])), centre), signed[count:]
            signed, count = signed[~cone._forced(signed)], 2 * count
        return cone

    def _forced(self, signed: Floats) -> Mask:
        """Whether each z is a non-negative sum of walls. Each solve settles other points too."""
        if len(signed) > _POINTS_AT_ONCE:
            return np.concatenate([self._forced(half) for half in np.array_split(signed, 2)])
        forced, unsettled = np.zeros(len(signed), dtype=bool), np.arange(len(signed))
        while len(unsettled):
            first, unsettled = unsettled[0], unsettled[1:]
            weights, residual = _nearest_sum(self.walls, signed[first])
            others = signed[unsettled]
            if residual < _TOLERANCE:
                forced[first], support = True, self.walls[weights > 0]
                shares = others @ np.linalg.pinv(support)
                settled = shares.min(axis=1, initial=0) >= 0
                settled[settled] = abs(shares[settled] @ support - others[settled]).sum(axis=1) < _TOLERANCE
                forced[unsettled[settled]] = True
            else:
                # The residual is a direction on the cone's edge that gets the first point wrong.
                settled = others @ (weights @ self.walls - signed[first]) < -_TOLERANCE
            unsettled = unsettled[~settled]
        return forced

    def _signed(self, sample: Sample) -> tuple[Floats, int]:
        """The sample's vectors z, and the mistakes at the origin, which every direction makes."""
        directions = unit(vectors(sample.points, len(self.centre)))
        proper = directions.any(axis=1)
        return (directions * sample.labels[:, None])[proper], int((sample.labels[~proper] < 0).sum())

    def _fit(self, signed: Floats) -> Floats:
        if not len(signed):
            return self.centre
        everything = np.vstack((self.walls, signed))
        widest = generic(_separate(everything)[0])
        if np.all(everything @ widest > 0):
            return widest
        # Go from the centre towards a heuristic fit, but stay inside the cone.
        step = fit_direction(signed) - self.centre
        falling = self.walls @ step < 0
        reach = np.min(
            -0.99 * (self.walls @ self.centre)[falling] / (self.walls @ step)[falling], initial=1.0
        )
        options = [generic(unit(self.centre + reach * step)), self.centre]
        options = [weights for weights in options if np.all(self.walls @ weights > 0)]
        return min(options, key=lambda weights: np.count_nonzero(signed @ weights <= 0))

    def _probes(self, signed: Floats, limit: int, centre: Floats) -> list[Floats]:
        """Walls round `centre`, each crossed only by directions with more than `limit` mistakes."""

        def wall(axis: Floats, angle: float) -> Floats:
            return math.sin(angle) * centre - math.cos(angle) * axis

        def holds(axis: Floats, angle: float) -> bool:
            on_wall = math.cos(angle) * centre + math.sin(angle) * axis
            if np.count_nonzero(signed @ on_wall <= 0) <= limit and np.all(self.walls @ on_wall > 0):
                return False
            return (
                disjoint_conflicts(np.vstack((self._near_walls, -wall(axis, angle))), signed, limit + 1)
                > limit
            )

        # Walls any wider than these would leave most points in dispute.
        axes = null_space(centre[None]).T
        angles = np.arctan(_PROBE_SLOPES / len(axes))
        if not holds(axes[0], angles[-1]):
            return []
        narrowest = bisect_left(angles[:-1], True, key=lambda angle: holds(axes[0], angle))
        walls = []
        for axis in (*axes, *-axes):
            angle = next((angle for angle in angles[narrowest:] if holds(axis, angle)), None)
            if angle is None:
                break
            walls.append(wall(axis, angle))
        return walls


def generic(direction: Floats) -> Floats:
    """Nudged, so that points on a lattice do not lie exactly on its boundary."""
    return direction + 1e-13 * np.cos(np.arange(1, len(direction) + 1))


def disjoint_conflicts(walls: Floats, signed: Floats, enough: int) -> int:
    """A lower bound, up to `enough`, on the mistakes of any direction inside the walls.

    No direction is right on all of a set whose convex hull holds 0, so each such set costs a mistake.
    """
    window = _WINDOW_PER_DIMENSION * signed.shape[1]
    found, working, taken = 0, signed[:window], window
    while found < enough:
        direction, conflict = _separate(np.concatenate((walls, working)))
        if conflict is None:
            if taken >= len(signed):
                break
            nearest = np.argsort(working @ direction)[: 2 * window]
            working, taken = (
                np.concatenate((working[nearest], signed[taken : taken + window])),
                taken + window,
            )
        elif conflict[len(walls) :].any():
            found, working = found + 1, working[~conflict[len(walls) :]]
        else:
            return enough  # the walls leave no direction at all
    return found


def _separate(signed: Floats) -> tuple[Floats, Mask | None]:
    """The direction of widest margin; or any direction, and some rows whose convex hull holds 0."""
    count, dimension = signed.shape
    lifted, target = np.ones((count, dimension + 1)), np.zeros(dimension + 1)
    lifted[:, :-1], target[-1] = signed, 1
    weights, residual = _nearest_sum(lifted, target)
    if residual < _TOLERANCE:
        return np.eye(1, dimension)[0], weights > 0
    if residual > _NARROW_MARGIN:
        return unit(weights @ signed), None
    # That sum would cancel to noise, so solve for equal margins on the rows that matter.
    support = signed[weights > 0]
    return unit(np.linalg.pinv(support).sum(axis=1)), None


def _nearest_sum(rows: Floats, target: Floats) -> tuple[Floats, float]:
    """Non-negative weights on `rows`, and how far their sum is from `target`, checked afresh."""
    weights = np.zeros(len(rows))
    if len(rows):
        try:
            weights = nnls(rows.T, target)[0]
        except RuntimeError:  # out of iterations, which proves nothing
            return weights, math.inf
    return weights, float(np.linalg.norm(weights @ rows - target))
