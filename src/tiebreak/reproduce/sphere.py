"""Halfspaces through the origin, on the uniform sphere."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import betaincinv

from tiebreak.arrays import Floats
from tiebreak.hypotheses import Halfspaces
from tiebreak.hypotheses.linear import unit
from tiebreak.reproduce.findings import Finding, Section, anchored, figure, grows, lines, rarely, steady
from tiebreak.reproduce.lab import DELTA, Lab
from tiebreak.reproduce.problems import Outcome, angle_between, median_labels, run
from tiebreak.theory.exact import band_mass, sphere_coefficient


def on_sphere(random: Generator, dimension: int, epsilon: float) -> Outcome:
    target, noise = unit(random.normal(size=dimension)), 0.99 * epsilon / (16 * math.sqrt(dimension))
    # Coin flips on a slab of mass 2η at the boundary leave the target the best, with error η.
    slab = math.sqrt(betaincinv(0.5, (dimension - 1) / 2, 2 * noise))

    def oracle(points: Floats) -> Any:
        margins = unit(points) @ target
        return np.where(np.where(abs(margins) < slab, random.normal(size=len(points)), margins) >= 0, 1, -1)

    space = Halfspaces(dimension, uniform=True)
    result = run(
        space, lambda count: random.normal(size=(count, dimension)), oracle, "a2", epsilon, budget=10**5
    )
    # The distance to the target is at least the excess error.
    distance = angle_between(result.hypothesis.weights, target) / math.pi
    return Outcome(result.labels_used, not result.certified or distance > epsilon)


def sphere_by_dimension(lab: Lab) -> Section:
    dimensions, epsilons = lab.size(
        ((2, 3, 5, 10, 20, 40), (0.01, 0.001, 0.0001)), ((2, 3, 10, 20), (0.1, 0.01, 0.001))
    )
    found = lab.repeat(on_sphere, [(d, epsilon) for d in dimensions for epsilon in epsilons], lab.size(9, 3))
    labels = {case: median_labels(each) for case, each in found.items()}
    finest, capped = epsilons[-1], dimensions[1:]
    rate = [sphere_coefficient(d) * (d + math.log(1 / DELTA)) for d in capped]
    observed = [labels[dimension, finest] for dimension in capped]
    ratios = [
        band_mass(d, gamma / math.sqrt(d)) / gamma for d in range(2, 500) for gamma in (0.001, 0.1, 0.5, 1)
    ]
    return Section(
        "The sphere, by dimension",
        "Halfspaces through the origin, points uniform on the sphere, and noise of just under ε/(16√d) at "
        "the boundary.",
        [
            lines(
                "Median labels to certify ε",
                "dimension",
                "labels",
                {f"ε = {figure(e)}": {d: labels[d, e] for d in capped} for e in reversed(epsilons)},
                {"θ(d + ln(1/δ))": dict(zip(capped, anchored(rate, observed), strict=True))},
            )
        ],
        [
            "dimension",
            "learner",
            *(f"ε = {figure(e)}" for e in epsilons),
        ],
        [[d, "A²" if d == 2 else "outer cap", *(labels[d, e] for e in epsilons)] for d in dimensions],
        [
            *(
                steady("BBL 4.3", f"At d = {d}, each tenfold step in ε", [labels[d, e] for e in epsilons])
                for d in (2, 10)
            ),
            grows("BBL 4.3, sharpened", f"From d = {capped[0]} to {capped[-1]}, labels", rate, observed),
            rarely(
                "BBL 4.3",
                "A run fails to certify, or ends more than ε away,",
                (o.wrong for each in found.values() for o in each),
            ),
            Finding(
                "BBL A.2",
                "A band of half-width γ/√d has mass from 0.25γ to γ. This is computed, for d = 2 to 499.",
                f"{min(ratios):.2f}γ to {max(ratios):.2f}γ",
                min(ratios) >= 0.25 and max(ratios) <= 1,
            ),
        ],
        "The theorem is about A² with the VC bound, which beyond the plane needs a search that is not "
        "tractable. So d = 2 runs A² with the default bound, and higher dimensions run the outer cap, a "
        "relative of A². These runs show the theorem's rate being met; they do not test its algorithm. "
        "The theorem allows growth like d² ln d. The cap is held to the slower θ(d + ln(1/δ)), the order of "
        "the sample that it takes in a round.",
    )
