"""Weighing the user's guess against the model. It is a heuristic, on which no certificate depends."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from tiebreak import columns
from tiebreak.arrays import UNLABELLED, Codes, Floats, Integers, Mask, Rows
from tiebreak.labels import Classes
from tiebreak.training.estimators.classifier import FOLDS, Classifier, folds, pieces, take

_ENOUGH_HELD_OUT = 600
# Spread over the classes, so that a model which rules one out can still be overruled.
_SMOOTHING = 0.01
# Normal priors for the weights of the model, of the guessed class, and of a class that the model lacks.
_MEANS, _SPREADS = np.array([1.5, 0, 0]), np.array([0.3, 2, 2])
# Each pair of a guessed and a true class has a weight too, unless there are too many pairs.
_CONFUSION_SPREAD, _MOST_CONFUSIONS = 0.5, 40_000
# The labelled rows are the hard ones, on which a good model can look worse than chance.
_LEAST_MODEL_WEIGHT = 1


class _Cases(NamedTuple):
    """Rows to decide. The columns are the labelled classes, then the guess if the model lacks its class."""

    scores: Floats
    possible: Mask
    guessed: Integers
    """The column of each row's guess. It is the last, and not possible, where there is no guess."""

    def log_odds(self, weights: Floats) -> Floats:
        model, agreeing, lacking = weights[: len(_MEANS)]
        odds, confusions = model * self.scores, weights[len(_MEANS) :]
        if len(confusions):
            odds += confusions.reshape(odds.shape[1], -1)[self.guessed]
        odds[np.arange(len(odds)), self.guessed] += agreeing
        odds[:, -1] += lacking
        return np.where(self.possible, odds, -np.inf)


class Guesses:
    """A guess for every row, as text, since its classes may be named only later."""

    def __init__(self, texts: pa.ChunkedArray) -> None:
        self._values, self.places = columns.factorize(texts, "guess")
        self._given = np.array([value is not None for value in self._values])[self.places]

    def decide(
        self,
        model: Classifier,
        refit: Callable[[Rows, Codes], Classifier],
        inputs: Any,
        rows: Rows,
        codes: Codes,
        classes: Classes,
    ) -> tuple[Codes, NDArray[Any]]:
        """Each row's likeliest class by the model and the guess together, and its lead, from 0 to 1."""
        meanings = [UNLABELLED if (code := classes.code(value)) is None else code for value in self._values]
        guesses, seen = np.array(meanings, dtype=np.int32)[self.places], np.unique(codes)

        def cases(fitted: Classifier, part: Any) -> _Cases:
            return _cases(fitted, take(inputs, part), guesses[part], self._given[part], seen)

        lessons = []
        rehearsals = 0 if len(codes) < FOLDS else math.ceil(_ENOUGH_HELD_OUT * FOLDS / len(codes))
        for kept, held in folds(codes)[:rehearsals]:
            rehearsal = refit(rows[kept], codes[kept])
            known = np.isin(codes[held], rehearsal.codes)
            # A label that neither of them could have given says nothing about their weights.
            useful = known | (codes[held] == guesses[rows[held]])
            if useful.any():
                answers = np.where(known, np.searchsorted(seen, codes[held]), len(seen))
                lessons.append((*cases(rehearsal, rows[held[useful]]), answers[useful]))
        weights = _weights(lessons, len(seen) + 1)

        best, margins = np.empty(len(guesses), dtype=np.int32), np.empty(len(guesses), dtype=np.float32)
        for part in pieces(len(guesses), 4 * len(seen)):
            odds = cases(model, part).log_odds(weights)
            top = np.partition(odds, -2, axis=1)[:, -2:]
            overruled = odds.argmax(axis=1) == len(seen)
            # A guess that is not a class yet cannot be predicted, so its row is one to ask about.
            nameless = overruled & (guesses[part] == UNLABELLED)
            best[part] = np.where(overruled & ~nameless, guesses[part], seen[odds[:, :-1].argmax(axis=1)])
            margins[part] = np.where(nameless, 0, np.tanh((top[:, 1] - top[:, 0]) / 2))
        return best, margins


def _cases(model: Classifier, inputs: Any, guesses: Codes, given: Mask, seen: Codes) -> _Cases:
    # A model that came fitted may know classes that no label has yet.
    labelled = np.isin(model.codes, seen)
    known = model.codes[labelled]
    chances = np.zeros((len(guesses), len(seen) + 1))
    chances[:, np.searchsorted(seen, known)] = np.nan_to_num(model.probabilities(inputs))[:, labelled]
    scores = np.log(chances + _SMOOTHING / len(seen))
    scores[:, -1] = -np.log(len(seen) + 1)
    guessed = np.where(np.isin(guesses, known), np.searchsorted(seen, guesses), len(seen))
    possible = np.tile(np.append(np.isin(seen, known), False), (len(guesses), 1))
    possible[:, -1] = given & (guessed == len(seen))
    return _Cases(scores, possible, guessed)


def _weights(lessons: list[tuple[Any, ...]], width: int) -> Floats:
    """The likeliest weights, given held-out labels.

    The labelled rows are those where the model and the guess clash, so counting how often the guess is right
    would understate it. This fits the chance of a label given both, which that choice of rows harms less.
    """
    pairs = width**2 if width**2 <= _MOST_CONFUSIONS else 0
    means = np.append(_MEANS, np.zeros(pairs))
    spreads = np.append(_SPREADS, np.full(pairs, _CONFUSION_SPREAD))
    if not lessons:
        return means
    scores, possible, guessed, answers = map(np.concatenate, zip(*lessons, strict=True))
    cases, each = _Cases(scores, possible, guessed), np.arange(len(answers))

    def loss(steps: Floats) -> tuple[float, Floats]:
        log_chances = log_softmax(cases.log_odds(means + spreads * steps), axis=1)
        excess = np.exp(log_chances)
        excess[each, answers] -= 1
        slopes = np.array([(excess * scores).sum(), excess[each, guessed].sum(), excess[:, -1].sum()])
        if pairs:
            slopes = np.append(slopes, (guessed == np.arange(width)[:, None]) @ excess)
        return steps @ steps / 2 - log_chances[each, answers].sum(), steps + spreads * slopes

    bounds = [((_LEAST_MODEL_WEIGHT - means[0]) / spreads[0], None)] + [(None, None)] * (len(means) - 1)
    found = minimize(loss, 0 * means, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60})
    return means + spreads * found.x
