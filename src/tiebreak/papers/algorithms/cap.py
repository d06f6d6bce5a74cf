"""The outer cap: a relative of A² for halfspaces, when directions are uniform on the sphere.

The best direction stays within a known angle of a centre, so only a band of points is in dispute.
Any fitter is sound, because each fit is judged on fresh labels.
"""

import math
from dataclasses import dataclass
from itertools import count

import numpy as np

from tiebreak.arrays import Floats, Mask
from tiebreak.bounds.binomial import nth_share, upper_limit
from tiebreak.bounds.sphere import halfspace_coefficient, mass_within
from tiebreak.hypotheses.linear import Halfspace, fit_direction, unit, vectors
from tiebreak.hypotheses.protocol import Points, Sample
from tiebreak.papers.algorithms.run import Run, Steps
from tiebreak.papers.algorithms.sources import Region


@dataclass(frozen=True, eq=False)
class Cap:
    """The directions within `angle` of `centre`; at a right angle, all of them."""

    centre: Floats
    angle: float

    @property
    def mass(self) -> float:
        return mass_within(len(self.centre), math.sin(self.angle))

    def disputed(self, points: Points) -> Mask:
        return abs(unit(vectors(points, len(self.centre))) @ self.centre) <= math.sin(self.angle)

    def fit(self, sample: Sample) -> Halfspace:
        """A member of the cap that does well on the sample's points in the band."""
        points, labels = sample.where(self.disputed(sample.points))
        if not len(labels):
            return Halfspace(self.centre)
        # Stretching the thin band along the centre keeps the fit well conditioned.
        dimension = len(self.centre)
        stretch = 1 / min(1, math.sqrt(dimension) * math.sin(self.angle))
        scale = np.eye(dimension) + (stretch - 1) * np.outer(self.centre, self.centre)
        weights = unit(scale @ fit_direction(unit(vectors(points, dimension)) * labels[:, None] @ scale))
        along = weights @ self.centre
        if self.angle < math.pi / 2 and along < math.cos(self.angle):
            across = unit(weights - along * self.centre)
            weights = unit(math.cos(self.angle) * self.centre + math.sin(self.angle) * across)
        return Halfspace(weights)


def outer_cap(run: Run) -> Steps:
    run.caveats = (
        "This used the outer cap, a relative of A² that assumes directions uniform on the sphere.",
    )
    cap = run.survivors = Cap(run.hypothesis.weights, math.pi / 2)
    dimension = len(cap.centre)
    theta = halfspace_coefficient(dimension)
    draw = Region(run.source, cap, 0, cap.mass).draw(math.ceil(2 * theta * dimension), negligible=0)
    training, patience = (yield from run.label(draw)), 1
    run.claim(cap.fit(training), 1.0)

    for round in count(1):
        mass, fitted, delta = cap.mass, cap.fit(training), nth_share(run.delta, round)
        run.claim(fitted, mass)
        size = patience * math.ceil(2 * theta * (dimension - math.log(delta)))
        draw = Region(run.source, cap, 0, mass).draw(size, negligible=run.epsilon)
        if run.done or not len(draw.points):
            return
        test = yield from run.label(draw)
        error = float(upper_limit(test.mistakes(fitted), len(draw.points), delta))

        # In the band the best direction errs no more than the fit, so they differ on 2·mass·error at most.
        if (angle := 2 * math.pi * mass * error) < cap.angle:
            cap = run.survivors = Cap(fitted.weights, angle)
        run.note(round, len(draw.points), mass, 0.0, error, mass * error)
        run.claim(fitted, mass * error)
        if run.done:
            return
        training, patience = training.plus(test), 1 if cap.mass <= 0.75 * mass else 2 * patience
