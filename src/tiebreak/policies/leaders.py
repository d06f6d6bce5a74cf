"""Which candidate to try for a certificate. Each rule ends with the least loss, which cannot lose."""

import math
from collections.abc import Iterator

import numpy as np

from tiebreak.evidence.cuts import Cuts
from tiebreak.evidence.models import Models

# A model whose prior is e times as large is forgiven this many mistakes.
_PRIOR_MISTAKES = 2.0
# One more mistake makes a cut this much less plausible, in logarithms.
_MISTAKE_WEIGHT = 0.7
# The leading cut lies this near the centre of the plausible ones, as a share of their spread.
_CENTRE = 0.4


def leading_models(models: Models) -> Iterator[int]:
    yield int((models.losses / models.scale - _PRIOR_MISTAKES * np.log(models.prior)).argmin())
    yield int(models.losses.argmin())


def leading_cuts(cuts: Cuts) -> Iterator[int]:
    losses, ranks = cuts.losses, cuts.ranks
    least = losses == losses.min()
    # The least loss is a noisy guide. The middle of the cuts that come near it is a steadier one.
    mistakes = (losses - losses.min()) / (math.sqrt(cuts.variance) * cuts.scale)
    belief = cuts.prior * np.exp(-_MISTAKE_WEIGHT * mistakes)
    belief /= belief.sum()
    distances = np.abs(ranks - belief @ ranks)
    central = np.flatnonzero(distances <= max(_CENTRE * (belief @ distances), distances.min()))
    # A new leader has to read every label again, so the same few, the round numbers, are preferred.
    yield int(central[np.argmax(central & -central)])
    yield int(np.flatnonzero(least)[least.sum() // 2])
