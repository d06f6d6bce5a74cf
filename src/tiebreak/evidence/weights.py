"""How δ is divided among the models. None of this may look at a label from the shuffle."""

import numpy as np

from tiebreak.arrays import Floats, Integers
from tiebreak.evidence.marks import Marks
from tiebreak.evidence.models import consensus_prior

# The share of the weights that follows the guess.
_GUESS_SHARE = 0.2
# A guess's lead for one model over another is taken to be off by this share of their differing items.
_GUESS_BIAS = 0.06
# A guess loses its share as it comes nearer to a model than this, as a share of how far other models are.
_COPYING = 0.25


def _guess_prior(prior: Floats, marks: Marks, disagreements: Integers, guessed: Floats) -> Floats:
    """`prior`, moved towards the models that do best by the guess."""
    best = int(guessed.argmin())
    differing = disagreements[best]
    noise = np.sqrt(marks.variance * (0.5 * differing + (_GUESS_BIAS * differing) ** 2)) + 1e-9
    behind = (guessed - guessed[best]) / noise
    favour = np.sqrt(prior) * np.exp(-np.minimum(behind**2 / 2 + behind, 50))
    share = _GUESS_SHARE
    if marks.votes:
        # Every model is perfect by its own predictions, so a copy of them says nothing of which is best.
        share *= min(guessed[best] / max(_COPYING * np.median(differing), 1), 1)
    return (1 - share) * prior + share * favour / favour.sum()


def pair_weights(prior: Floats) -> Floats:
    """Candidates by challengers. A challenger needs no share against itself, so the others divide it."""
    weights = prior[:, None] / np.maximum(1 - prior, prior[:, None])
    np.fill_diagonal(weights, 0)
    return weights


def model_prior(marks: Marks, disagreements: Integers, guessed: Floats) -> Floats:
    """How likely each model is to be the best, by the answers and the guess alone."""
    prior = consensus_prior(disagreements, even=not marks.votes)
    return prior if marks.guess is None else _guess_prior(prior, marks, disagreements, guessed)
