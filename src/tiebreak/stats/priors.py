"""How δ is divided among the models. None of this may look at a label from the shuffle."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Integers, Rows
from tiebreak.stats.counts import PairCounts
from tiebreak.stats.losses import Losses, in_pieces

# The share of the weights that follows the guess.
_GUESS_SHARE = 0.2
# A guess's lead for one model over another is taken to be off by this share of their differing items.
_GUESS_BIAS = 0.06
# A guess loses its share as it comes nearer to a model than this, as a share of how far other models are.
_COPYING = 0.25
# Agreement counts in full while the most agreeable model differs from a typical one on at most the first
# share of the items, and not at all from the second.
_DISCORD = (0.6, 0.65)
# The share of the weights that follows the known labels, where one more mistake costs this in logarithms.
_KNOWN_SHARE, _KNOWN_MISTAKE = 0.7, 0.25
_FAVOURITE_SHARE = 0.5
# A pair's share falls as this power of the rows on which the two differ.
_NEARNESS = 0.7


def consensus_prior(disagreements: Integers, even_share: float = 0.2, tilt: float = 4.0) -> Floats:
    """Weights that use no label. But for an even share, they fall off at the rate `tilt` with dissent."""
    prior = equal = np.full(len(disagreements), 1 / len(disagreements))
    if len(prior) < 3:
        return equal
    # In the second round, agreeing with a favoured model counts for more.
    for _ in range(2):
        dissent = disagreements @ prior / (1 - prior)
        dissent -= dissent.min()
        # Less than this is rounding, or too little to go by.
        if (typical := np.median(dissent)) < 0.01:
            break
        tilted = np.exp(-tilt * dissent / typical)
        prior = even_share * equal + (1 - even_share) * tilted / tilted.sum()
    return prior


def unless_discordant(prior: Floats, disagreements: Integers, items: int) -> Floats:
    """A consensus prior, made even where the models mostly disagree: there is then no majority to trust."""
    differing = np.sort(disagreements[prior.argmax()])[1:]
    doubt = np.interp(np.median(differing) / items, _DISCORD, (0, 1)) if len(differing) else 0
    return (1 - doubt) * prior + doubt / len(prior)


def known_mistakes(losses: Losses, units: Rows, labels: NDArray[Any]) -> Floats:
    """Each model's loss by these labels, less the mean on the same items. `losses` is used up."""
    losses.record(units, labels)
    behind = np.zeros(len(losses.answers))
    for items in in_pieces(np.unique(losses.items(units)), len(behind)):
        limits = losses.limits(items)
        sure = limits.answered & ~limits.unknown
        lost = limits.high * sure / losses.steps
        behind += (lost - sure * lost.sum(axis=0) / np.maximum(sure.sum(axis=0), 1)).sum(axis=1)
    # Where losses differ by less, the same difference says more.
    return behind / np.sqrt(losses.variance)


def after_known(prior: Floats, mistakes: Floats) -> Floats:
    """Moved towards the models that do best on the known labels. Not all the way: those may be biased."""
    favour = prior * np.exp(-np.minimum(_KNOWN_MISTAKE * (mistakes - mistakes.min()), 50))
    return (1 - _KNOWN_SHARE) * prior + _KNOWN_SHARE * favour / favour.sum()


def with_favourite(prior: Floats, favourite: int) -> Floats:
    return (1 - _FAVOURITE_SHARE) * prior + _FAVOURITE_SHARE * (np.arange(len(prior)) == favourite)


def after_guess(prior: Floats, losses: Losses, counts: PairCounts) -> Floats:
    """`prior`, moved towards the models that do best by the guess."""
    guessed = counts.guessed
    differing = counts.differing[best := int(guessed.argmin())]
    noise = np.sqrt(losses.variance * (0.5 * differing + (_GUESS_BIAS * differing) ** 2)) + 1e-9
    behind = (guessed - guessed[best]) / noise
    favour = np.sqrt(prior) * np.exp(-np.minimum(behind**2 / 2 + behind, 50))
    share = _GUESS_SHARE
    if losses.votes:
        # Every model is perfect by its own predictions, so a copy of them says nothing of which is best.
        share *= min(guessed[best] / max(_COPYING * np.median(differing), 1), 1)
    return (1 - share) * prior + share * favour / favour.sum()


def shares_by_candidate(prior: Floats) -> Floats:
    """Where there may be no best model. A bad candidate has one worst rival, so each pair has its share."""
    weights = np.outer(prior, prior > 0) * (1 - np.eye(len(prior)))
    # Of two models, only one can be behind.
    return weights if np.count_nonzero(prior) > 2 else np.sign(weights)


def pair_shares(prior: Floats, distances: Any = 1.0) -> Floats:
    """Candidates by challengers. A challenger divides δ among the others, and favours near ones."""
    weights = np.outer(prior, prior > 0) * distances**-_NEARNESS
    np.fill_diagonal(weights, 0)
    return weights / np.maximum(weights.sum(axis=0), 1e-300)
