"""The labels that `select` needs with a clear winner, in a typical race and in a close one."""

import math

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats
from tiebreak.jobs.shared.forecast import LUCKY, UNLUCKY, Aim, LabelsRange, labels_range, reading_depths

# With a clear winner, the leader gains at least this much on each row where it differs from a rival.
_CLEAR_LEAD = 0.4
# Typically the rivals' gains are spread evenly from nothing up to this, in order of their dissent.
_TYPICAL_SPREAD = 0.35
# How much of the lead that the other models' vote suggests is real, typically and in a close race.
_TYPICAL_TRUST, _CLOSE_TRUST = 0.6, 0.2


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
