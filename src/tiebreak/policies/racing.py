"""Which model to back and which to run next, where each model's own mean counts as well as each pair."""

import math
from collections.abc import Iterator

import numpy as np

from tiebreak.policies.next_rows import Request
from tiebreak.stats.own_means import OwnMeans
from tiebreak.stats.proof import Proof

# A rival takes over once it is this many standard errors ahead, on the items that both have read.
_LOYALTY = 0.5
_PRIOR_ROWS = 4.0
# The leader's limit serves against every rival, so it is read to this multiple of the root of their squares.
_LEADER_DEPTH = 1.1


def leaders(means: OwnMeans) -> Iterator[int]:
    """The model that was run most has been the leader, and a change would leave some of that unused."""
    depths, models = means.depths, np.arange(len(means.depths))
    scores = (means.totals(models, depths) + _PRIOR_ROWS / 2) / (depths + _PRIOR_ROWS)
    leader, tried = int(np.lexsort((scores, depths))[-1]), set()
    while leader not in tried:
        tried.add(leader)
        shared = np.minimum(depths, depths[leader])
        ahead = (means.totals(models, shared) - means.totals(leader, shared)) / (shared + _PRIOR_ROWS)
        ahead -= _LOYALTY * np.sqrt(scores[leader] * (1 - scores[leader]) / (shared + _PRIOR_ROWS))
        leader = int(ahead.argmax()) if ahead.max() > 0 else leader
    yield leader
    yield from np.argsort(-scores, kind="stable").tolist()


def next_runs(means: OwnMeans, proof: Proof, request: Request) -> list[int]:
    """For the open rival whose score could be the highest, and for the leader as it keeps ahead of them."""
    models, end = np.append(proof.unsettled, proof.candidate), len(means.items)
    read, losses = means.depths[models], means.losses
    scores = (means.totals(models, read) + 0.5) / (read + 1)
    doubts = np.maximum(means.ceilings(models[:-1]) / means.steps - scores[:-1], 1e-9) * np.sqrt(
        read[:-1] + 1
    )
    planned, taken = read.copy(), set(request.exclude)
    runs: list[int] = []

    def next_unit(place: int) -> int | None:
        while planned[place] < end:
            unit = int(losses.units(models[place], means.items[planned[place]]))
            if not (losses.answered[unit] or unit in taken):
                return unit
            planned[place] += 1
        return None

    for place in range(len(models)) if taken else ():
        next_unit(place)
    while len(runs) < request.size and planned.min() < end:
        rivals = planned[:-1]
        wanted = max(rivals.max(), _LEADER_DEPTH * math.sqrt(rivals @ rivals))
        place = int(np.where(rivals < end, scores[:-1] + doubts / np.sqrt(rivals + 1), -1).argmax())
        if planned[-1] < min(wanted, end) or rivals.min() == end:
            place = -1
        if (unit := next_unit(place)) is not None:
            runs.append(unit)
            taken.add(unit)
            planned[place] += 1
    return runs
