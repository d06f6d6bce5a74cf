"""The labels that `select` needs with a clear winner, in a typical race and in a close one."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats
from tiebreak.forecasts.reading import LUCKY, UNLUCKY, Aim, LabelsRange, labels_range, reading_depths

# With a clear winner, the leader gains at least this much on each row where it differs from a rival.
_CLEAR_LEAD = 0.4
# Typically the rivals' gains are spread evenly from nothing up to this, in order of their dissent.
_TYPICAL_SPREAD = 0.35
# How much of the lead that the other models' vote suggests is real, typically and in a close race.
_TYPICAL_TRUST, _CLOSE_TRUST = 0.6, 0.2
# In a close race, grades differ this many times as much as usual, in the mean square.
_NOISY = 2.0


def forecast_models(aim: Aim, differs: NDArray[np.bool_], sizes: Floats, leader: int) -> LabelsRange:
    """`sizes` holds the share of rows on which each two distinct models differ.

    `differs` says where each model differs from `leader`, on all the rows or on a sample of them.
    """
    count, dissent, size = len(sizes), sizes.sum(axis=1), sizes[leader]
    vote_leads = (dissent - dissent[leader]) / max(count - 2, 1)
    spread = _TYPICAL_SPREAD * dissent.argsort(kind="stable").argsort() / (count + 1)
    even = math.log(max(count - 1, 1) / aim.delta)
    scenarios = (
        (np.maximum(vote_leads, _CLEAR_LEAD * size), LUCKY * even),
        (np.maximum(_TYPICAL_TRUST * vote_leads, spread * size), even),
        (_CLOSE_TRUST * vote_leads, UNLUCKY * even),
    )
    labels = []
    for leads, evidence in scenarios:
        depths = reading_depths(aim, size, leads, evidence, losing=1.0, winning=1.0)
        depths[leader] = 0
        deepest = np.zeros(differs.shape[1])
        for model in np.argsort(depths):
            deepest[differs[model]] = min(depths[model], 1)
        labels.append(deepest.mean() * aim.rows)
    return labels_range(aim, labels, depths.max())


def forecast_grades(
    aim: Aim, outputs: NDArray[Any], sizes: Floats, leader: int, variance: float, in_all: int
) -> LabelsRange:
    """`outputs` holds the outputs' numbers, models by items, for all the items or a sample of them.

    `in_all` counts the distinct outputs of all the items. `variance` is as in `Losses`.
    """
    count, size, differs = len(sizes), sizes[leader], outputs != outputs[leader]
    ranks = sizes.sum(axis=1).argsort(kind="stable").argsort()
    even, deviation = math.log(max(count - 1, 1) / aim.delta), math.sqrt(variance)
    scenarios = (
        (_CLEAR_LEAD * deviation * size, variance, LUCKY * even),
        (_TYPICAL_SPREAD * deviation * size * ranks / count, variance, even),
        (0 * size, _NOISY * variance, UNLUCKY * even),
    )
    grades = []
    for leads, noise, evidence in scenarios:
        depths = _grading_depths(aim, size, leads, noise, evidence)
        depths[leader] = 0
        # An output is graded if a pair that needs it reads as far as its item. Empty ones land at -1.
        deepest = np.zeros(in_all + 1)
        for model in np.argsort(depths):
            deepest[outputs[[model, leader]][:, differs[model]]] = min(depths[model], 1)
        grades.append(deepest[:-1].sum() * aim.rows / outputs.shape[1])
    return labels_range(replace(aim, rows=in_all), grades, depths.max())


def _grading_depths(aim: Aim, sizes: Floats, leads: Floats, variance: float, evidence: float) -> Floats:
    """As `reading_depths`, for differences that are mostly far smaller than the whole scale."""
    margins = aim.epsilon + leads
    stakes = margins / np.maximum(variance * sizes, margins)
    depths = evidence / (stakes * (margins - stakes * variance * sizes / 2) * aim.rows)
    if aim.population:
        return depths
    by_arithmetic = (sizes - aim.epsilon) / np.maximum(sizes + leads, 1e-300)
    return np.maximum(np.minimum(depths / (1 + depths), by_arithmetic), 0)
