"""Which candidate to try for a certificate. Each rule goes on to one that cannot lose."""

import math
from collections.abc import Iterator

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.stats.cuts import Cuts
from tiebreak.stats.proof import Proof
from tiebreak.stats.stages import AnyReferee

# One more mistake makes a cut this much less plausible, in logarithms.
_MISTAKE_WEIGHT = 0.7
# The leading cut lies this near the centre of the plausible ones, as a share of their spread.
_CENTRE = 0.4
# In comparing two models, a prior e times as large is worth this many rows, among at least this many.
_PRIOR_ROWS, _DOUBT_ROWS = 1.0, 50.0
# A new leader has to start over, so a rival must look ahead by this share of the limit.
_LOYALTY = 0.15


def leading_cuts(cuts: Cuts) -> Iterator[int]:
    losses, ranks = cuts.losses, cuts.ranks
    least = losses == losses.min()
    # The least loss is a noisy guide. The middle of the cuts that come near it is a steadier one.
    mistakes = (losses - losses.min()) / (math.sqrt(cuts.variance) * cuts.steps)
    belief = cuts.prior * np.exp(-_MISTAKE_WEIGHT * mistakes)
    belief /= belief.sum()
    distances = np.abs(ranks - belief @ ranks)
    central = np.flatnonzero(distances <= max(_CENTRE * (belief @ distances), distances.min()))
    # A new leader has to read every label again, so the same few, the round numbers, are preferred.
    yield int(central[np.argmax(central & -central)])
    yield int(np.flatnonzero(least)[least.sum() // 2])


def climbing(referee: AnyReferee, prior: Floats) -> Iterator[int]:
    """From the favourite, step to a rival that looks better by what their pair has read, until none does.

    Unlike a count of mistakes, this is not misled by which rows were labelled, or for which models.
    """
    leader, tried = int(prior.argmax()), set()
    while leader not in tried:
        tried.add(leader)
        threats = [_threat(part, prior, leader) for part in referee.proof(leader).parts]
        leader = max([(0.0, leader), *(threat for threat in threats if threat[0] > 0)])[1]
    yield leader
    yield from np.argsort(-prior, kind="stable")[: np.count_nonzero(prior)].tolist()


def _threat(proof: Proof, prior: Floats, leader: int) -> tuple[float, int]:
    """How far ahead the most dangerous rival seems to be, and which one that is."""
    assertions, test, rivals = proof.assertions, proof.test, proof.unsettled
    models, read = assertions.candidates, test.read[rivals]
    # In a population, the rows to come must not steer a study, or they would be no sample for a later one.
    unread = _DOUBT_ROWS if models.population else assertions.sizes[rivals] - read
    handicap = _PRIOR_ROWS * models.variance * np.log(prior[leader] / prior[rivals]) / (read + _DOUBT_ROWS)
    so_far = assertions.facts[rivals] / models.steps + test.total[rivals]
    ahead = so_far + unread * (test.expected[rivals] - handicap)
    loyalty = 0 if models.population else _LOYALTY * proof.terms.limit * models.order.rows
    return float(ahead.max() - loyalty), int(rivals[ahead.argmax()])
