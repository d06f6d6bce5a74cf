"""How δ is divided among the models. None of this may look at a label from the shuffle."""

import numpy as np

from tiebreak.arrays import Floats, Integers
from tiebreak.evidence.marks import Marks
from tiebreak.evidence.models import consensus_prior

# A guess that agrees with the models is given this share of the weights.
_GUESS_SHARE = 0.3
# A guess's lead for one model over another is taken to be off by this share of their differing items.
_GUESS_BIAS = 0.06


def _guess_prior(prior: Floats, disagreements: Integers, guessed: Floats, variance: float) -> Floats:
    """`prior`, moved towards the models that do best by the guess."""
    best = int(guessed.argmin())
    differing = disagreements[best]
    noise = np.sqrt(variance * (0.5 * differing + (_GUESS_BIAS * differing) ** 2)) + 1e-9
    favour = np.exp(
        -np.minimum(((guessed - guessed[best]) / noise) ** 2 / 2 + (guessed - guessed[best]) / noise, 50)
    )
    favour *= np.sqrt(prior)
    return (1 - _GUESS_SHARE) * prior + _GUESS_SHARE * favour / favour.sum()


def pair_weights(prior: Floats) -> Floats:
    """Candidates by challengers. A challenger needs no share against itself, so the others divide it."""
    weights = prior[:, None] / np.maximum(1 - prior, prior[:, None])
    np.fill_diagonal(weights, 0)
    return weights


def model_prior(marks: Marks, disagreements: Integers, guessed: Floats) -> Floats:
    """How likely each model is to be the best, by the answers and the guess alone."""
    prior = consensus_prior(disagreements, even=not marks.votes)
    return prior if marks.guess is None else _guess_prior(prior, disagreements, guessed, marks.variance)
