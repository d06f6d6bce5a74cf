"""The labels that `threshold` needs with a rare class, a typical boundary and a gradual one."""

import math
from functools import partial

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.claims.threshold.claim import ThresholdClaim
from tiebreak.claims.threshold.scored import are_probabilities
from tiebreak.forecasts.gap import Cost, Costs
from tiebreak.forecasts.reading import reading_depths

# The rise in the chance of a positive from the lowest score to the highest, were it to keep its slope.
TYPICAL_SLOPE, GRADUAL_SLOPE = 3.0, 0.5
_CUTS = 4000


def cut_costs(claim: ThresholdClaim, delta: float, epsilon: float) -> Costs:
    ordered, rows, costs = claim.ordered_scores, claim.rows, claim.costs
    step = epsilon / max(costs)
    # The cuts crowd towards the ends and the middle, where the scenarios put the best one.
    ladder = np.geomspace(1 / rows, 0.5, _CUTS // 8)
    places = np.concatenate((np.linspace(0, 1, _CUTS // 2), ladder, 0.5 - ladder, 0.5 + ladder, 1 - ladder))
    scores = ordered[np.minimum(places * rows, rows - 1).astype(np.intp)]
    edges = np.union1d(ordered.searchsorted(scores), ordered.searchsorted(scores, "right"))
    middles = (edges[1:] + edges[:-1]) / 2
    break_even = costs[0] / sum(costs)

    def rising(slope: float) -> Floats:
        return np.clip(break_even + slope * (middles / rows - 0.5), 0, 1)

    typical = ordered[middles.astype(np.intp)] if are_probabilities(ordered) else rising(TYPICAL_SLOPE)
    # The leader is one of a grid of cuts, and the few near it share δ.
    evidence = math.log(min(len(edges) - 1, 1 / step, 20) / delta)
    scenarios = (middles > rows * (1 - step)).astype(float), typical, rising(GRADUAL_SLOPE)
    return [_cost(claim, epsilon, edges / rows, chances, evidence) for chances in scenarios]


def _cost(claim: ThresholdClaim, epsilon: float, edges: Floats, chances: Floats, evidence: float) -> Cost:
    """If the rows between the edges are positive with these chances."""
    masses, costs = np.diff(edges), claim.costs
    losses = np.concatenate(([0], np.cumsum(masses * (chances * costs[1] - (1 - chances) * costs[0]))))
    best = int(losses.argmin())
    reading = partial(reading_depths, claim.rows, population=claim.population, fastest=epsilon)
    labels = deepest = 0.0
    # Each side is listed from its far end, since a row is read by every pair that reaches beyond it.
    for cuts, between, extremes in (
        (np.arange(best), masses[:best], costs[::-1]),
        (np.arange(len(masses), best, -1), masses[best:][::-1], costs),
    ):
        sizes, leads = np.abs(edges[cuts] - edges[best]), losses[cuts] - losses[best]
        depths = np.maximum.accumulate(reading(sizes, leads, epsilon, evidence, extremes=extremes))
        labels += float(np.minimum(depths, 1) @ between) * claim.rows
        deepest = max(deepest, depths.max(initial=0))
    return Cost(labels, deepest)
