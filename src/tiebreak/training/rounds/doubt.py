"""A guess at how often the model is wrong, from how sure it was. No certificate depends on it."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats

Levels = NDArray[np.uint8]

LEVELS = 64
_SOFTENING = 0.02
_MOST_LOG_ODDS = np.log((2 + _SOFTENING) / _SOFTENING)

# The candidate curves: a logistic fall from an offset, down to a floor of errors that look like sure things.
_OFFSETS = np.linspace(-2, 2.5, 13)
_SLOPES = np.geomspace(0.15, 14, 26)
_FLOORS = np.array([0.03, 0.12, 0.25, 0.45, 0.7, 1, 1.5, 2.5, 5, 12])
_FLOOR_PRIOR = np.array([0.3, 0.27, 0.22, 0.11, 0.05, 0.025, 0.012, 0.007, 0.004, 0.002])
_HOPE = 2
# A stated chance counts as this many errors, against those seen within about this many levels of it.
_STATED_ERRORS, _NEARBY = 4, 6
_LOG_ODDS = (np.arange(LEVELS) + 0.5) * (_MOST_LOG_ODDS / LEVELS)


def levels(margins: NDArray[Any]) -> Levels:
    """Margins from 0 to 1 as steps of sureness, evenly spaced in log odds."""
    log_odds = np.log((1 + _SOFTENING + margins) / (1 + _SOFTENING - margins))
    return np.clip(log_odds * (LEVELS / _MOST_LOG_ODDS), 0, LEVELS - 1).astype(np.uint8)


def margins_of(chances: Floats) -> Floats:
    """From the chance of being right. Near 1 it is the lead over all the rest, but it never ties at 0."""
    return chances**2


def tally(sureness: Levels, wrong: NDArray[np.bool_]) -> Floats:
    """How many predictions were right, and how many wrong, at each level."""
    return np.array([np.bincount(sureness[which], minlength=LEVELS) for which in (~wrong, wrong)], float)


def doubt_curve(seen: Floats, unlabelled: Floats, max_error: float) -> Floats:
    """The chance of a wrong prediction at each level, given a tally of rows labelled after their prediction.

    Training labels say little about the sure rows, so the guess is hopeful until an audit shows otherwise:
    it favours the curves that leave fewer errors among the `unlabelled`, which are counted by level.
    """
    curves, log_chances, log_prior = _curves(max_error)
    log_weights = log_prior + log_chances @ seen.ravel() - _HOPE * np.log(curves @ (unlabelled + 1e-9))
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum() @ curves


def stated_curve(seen: Floats) -> Floats:
    """As `doubt_curve`, where the margins are `margins_of` fitted chances, which the tally only corrects."""
    stated = 1 - np.sqrt((1 + _SOFTENING) * np.tanh(_LOG_ODDS / 2))
    nearness = np.exp(-(((np.arange(LEVELS)[:, None] - np.arange(LEVELS)) / _NEARBY) ** 2) / 2)
    found, expected = nearness @ seen[1], nearness @ (stated * seen.sum(axis=0))
    return np.minimum(stated * (found + _STATED_ERRORS) / (expected + _STATED_ERRORS), 1)


@lru_cache(maxsize=2)
def _curves(max_error: float) -> tuple[Floats, Floats, Floats]:
    fall = 1 / (1 + np.exp(_SLOPES[:, None] * _LOG_ODDS - _OFFSETS[:, None, None]))
    floors = np.minimum(_FLOORS * max_error, 0.95)[:, None, None, None]
    curves = (floors + (1 - floors) * fall).reshape(-1, LEVELS)
    log_prior = np.log(_FLOOR_PRIOR)[:, None, None] - _OFFSETS[:, None] ** 2 - np.log(_SLOPES / 2.5) ** 2
    return curves, np.log(np.hstack((1 - curves, curves))), log_prior.ravel()
