"""Finite classes without noise, where the theorems have real constants."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from tiebreak.hypotheses import Finite, Sample
from tiebreak.hypotheses.thresholds import Threshold
from tiebreak.reproduce.findings import Finding, Section, figure, rarely
from tiebreak.reproduce.lab import DELTA, Lab
from tiebreak.reproduce.problems import all_negative, run, spikes
from tiebreak.theory import guarantees

_CUTS, _SPIKES, _PASSIVE_LABELS, _EPSILON = 128, 16, 100, 0.01


def _problem(name: str) -> tuple[Finite, Any, Sequence[float], float]:
    """The class, the oracle, each member's error, and the coefficient."""
    if name == "thresholds":
        cuts = [place / _CUTS for place in range(_CUTS)]
        return Finite(map(Threshold, cuts)), Threshold(0.5).predict, [abs(cut - 0.5) for cut in cuts], 2
    # Each rival's error is just over what the theorem on passive learning allows: its worst case.
    width = 1.001 * guarantees.realisable_error(labels=_PASSIVE_LABELS, delta=DELTA, size=_SPIKES + 1)
    return spikes(_SPIKES, width), all_negative, [0] + [width] * _SPIKES, _SPIKES


def worst_consistent(random: Generator, name: str) -> float:
    space, oracle, errors, _ = _problem(name)
    points = random.random(_PASSIVE_LABELS)
    return max(errors[member.index] for member in space.within(Sample(points, oracle(points)), 0).members)


def cal_progress(random: Generator, name: str) -> tuple[float, float]:
    """The labels after which the worst error in CAL's version space has halved, and is within ε."""
    space, oracle, errors, _ = _problem(name)
    trace = run(space, random.random, oracle, "cal", min(set(errors) - {0}) / 2).trace
    worst = [(step.labels, max(errors[member.index] for member in step.survivors.members)) for step in trace]
    halved, finished = (
        min((labels for labels, error in worst if error <= goal), default=math.inf)
        for goal in (max(errors) / 2, _EPSILON)
    )
    return halved, finished


def finite_classes(lab: Lab) -> Section:
    settings = [("thresholds",), ("rivals",)]
    passive = lab.repeat(worst_consistent, settings, lab.size(1000, 20))
    active = lab.repeat(cal_progress, settings, lab.size(100, 4))
    rows, too_wrong, not_halved, not_finished, means = [], [], [], [], []
    for (name,), worst in passive.items():
        _, _, errors, theta = _problem(name)
        size, (halved, finished) = len(errors), np.transpose(active[name,])
        error = guarantees.realisable_error(labels=_PASSIVE_LABELS, delta=DELTA, size=size)
        mean = guarantees.realisable_mean_error(labels=_PASSIVE_LABELS, size=size)
        epoch = guarantees.cal_epoch_labels(delta=DELTA, size=size, coefficient=theta)
        total = guarantees.cal_labels(epsilon=_EPSILON, delta=DELTA, size=size, coefficient=theta)
        rows += [
            [
                f"{name}: worst consistent error after {_PASSIVE_LABELS} labels",
                error,
                np.mean(worst),
                max(worst),
            ],
            [f"{name}: CAL's labels to halve its worst error", epoch, halved.mean(), halved.max()],
            [f"{name}: CAL's labels to reach {_EPSILON}", total, finished.mean(), finished.max()],
        ]
        too_wrong.append(
            rarely(
                "Notes, Theorem 1",
                f"Among the {name}, a consistent one's error exceeds ln(|H|/δ)/n",
                np.greater(worst, error),
            )
        )
        means.append(
            Finding(
                "Notes, Example 1",
                f"Among the {name}, that error averages at most {figure(mean)}.",
                figure(float(np.mean(worst))),
                bool(np.mean(worst) <= mean),
            )
        )
        not_halved += list(halved > epoch)
        not_finished += list(finished > total)
    return Section(
        "Finite classes without noise",
        f"Two classes: {_CUTS} thresholds, and a perfect classifier with {_SPIKES} rivals that are each "
        "wrong on a stretch of their own. The second makes the bound on passive learning nearly tight.",
        [],
        ["quantity", "bound, with probability 1 − δ", "mean", "largest"],
        rows,
        [
            *too_wrong,
            *means,
            rarely("Notes, Theorem 2", "⌈2θ ln(|H|/δ)⌉ labels fail to halve CAL's worst error", not_halved),
            rarely("CAL in total", "⌈log₂(1/ε)⌉ such epochs leave an error above ε", not_finished),
        ],
    )
