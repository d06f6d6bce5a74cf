"""The disagreement coefficient: its closed forms, and what it does to the cost."""

import math

import numpy as np
from numpy.random import Generator

from tiebreak.hypotheses import Halfspaces, Intervals, Thresholds
from tiebreak.reproduce.findings import Finding, Section, anchored, grows, lines
from tiebreak.reproduce.lab import DELTA, Lab
from tiebreak.reproduce.problems import Outcome, all_negative, median_labels, run, spikes
from tiebreak.theory.estimates import estimate_coefficient
from tiebreak.theory.exact import interval_coefficient, sphere_coefficient, threshold_coefficient

_TOLERANCE = 0.1
_SPIKE, _EPSILON = 0.01, 0.005


def closed_forms(lab: Lab) -> Section:
    random, count = lab.random("coefficients"), lab.size(100_000, 20_000)
    line, estimate = random.random(count), estimate_coefficient
    cases = {"threshold": (threshold_coefficient(0.3), estimate(Thresholds(), line, 0.3))}
    for width in (0.5, 0.1):
        ends = 0.5 - width / 2, 0.5 + width / 2
        cases[f"interval of width {width}"] = (
            interval_coefficient(width),
            estimate(Intervals(), line, ends),
        )
    worst = interval_coefficient(floor=0.02), estimate(Intervals(), line, floor=0.02)
    cases["worst interval, floor 0.02"] = worst
    for d in lab.size((2, 3, 5, 10, 20), (2, 10)):
        found = estimate(Halfspaces(d), random.normal(size=(count, d)), np.ones(d))
        cases[f"sphere, d = {d}"] = sphere_coefficient(d), found
    furthest = max(abs(found / known - 1) for known, found in cases.values())
    return Section(
        "The disagreement coefficient",
        f"Closed forms, beside what the estimator makes of {count:,} unlabelled points.",
        [],
        ["hypothesis", "closed form", "estimate"],
        [[name, *values] for name, values in cases.items()],
        [
            Finding(
                "Hanneke 2007",
                f"Each estimate is within {_TOLERANCE:.0%} of its closed form.",
                f"at most {furthest:.1%} off",
                furthest <= _TOLERANCE,
            )
        ],
    )


def on_spikes(random: Generator, method: str, count: int) -> Outcome:
    result = run(spikes(count, _SPIKE), random.random, all_negative, method, _EPSILON)
    return Outcome(result.labels_used, result.hypothesis.index != 0)


def cost_of_the_coefficient(lab: Lab) -> Section:
    thetas, methods = lab.size((2, 4, 8, 16, 32, 64), (2, 32)), {"A²": "a2", "DHM": "dhm", "CAL": "cal"}
    found = lab.repeat(on_spikes, [(m, theta) for m in methods.values() for theta in thetas], lab.size(9, 2))
    labels = {
        name: [median_labels(found[method, theta]) for theta in thetas] for name, method in methods.items()
    }
    a2 = [theta * math.log(theta / DELTA) for theta in thetas]
    span = f"From θ = {thetas[0]} to {thetas[-1]},"
    return Section(
        "Labels against the coefficient",
        f"The best classifier has θ rivals, each wrong on its own {_SPIKE:.0%} of the points, so the "
        f"coefficient is exactly θ. Labels are clean, and ε = {_EPSILON}.",
        [
            lines(
                "Median labels to certify ε",
                "θ",
                "labels",
                {name: dict(zip(thetas, each, strict=True)) for name, each in labels.items()},
                {
                    "A²'s rate, θ ln(θ/δ)": dict(zip(thetas, anchored(a2, labels["A²"]), strict=True)),
                    "DHM's rate, θ": dict(zip(thetas, anchored(thetas, labels["DHM"]), strict=True)),
                },
            )
        ],
        ["θ", *labels],
        list(zip(thetas, *labels.values(), strict=True)),
        [
            grows("BBL B.1, sharpened", f"{span} A²'s labels", a2, labels["A²"], tight=True),
            grows("Notes, Theorem 4", f"{span} DHM's labels", thetas, labels["DHM"], tight=True),
        ],
        "BBL's θ² is a worst case, which almost any learner would meet here. Each rival errs on 1/θ of the "
        "disputed points, so ruling them all out takes about θ ln(θ/δ) labels, and A² is held to that. Both "
        "rates are lower limits too: passive learning costs much the same at every θ, and fails them.",
    )
