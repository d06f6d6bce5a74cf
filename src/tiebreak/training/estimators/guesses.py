"""Weighing the user's guess against the model. It is a heuristic, on which no certificate depends."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

from tiebreak import columns
from tiebreak.arrays import UNLABELLED, Codes, Floats, Integers, Mask, Rows
from tiebreak.labels import Classes
from tiebreak.training.estimators.classifier import FOLDS, Classifier, folds, pieces, take
from tiebreak.training.estimators.trust import Trust
from tiebreak.training.rounds.doubt import margins_of

_ENOUGH_HELD_OUT = 600
# Spread over the classes, so that a model which rules one out can still be overruled.
_SMOOTHING = 0.01
# Normal priors for the weights of the model, of the guessed class, and of a class that the model lacks.
_MEANS, _SPREADS = np.array([1.5, 0, 0]), np.array([0.3, 2, 2])
# Each pair of a guessed and a true class has a weight too, unless there are too many pairs.
_CONFUSION_SPREAD, _MOST_CONFUSIONS = 0.5, 40_000
# The labelled rows are the hard ones, on which a good model can look worse than chance.
_LEAST_MODEL_WEIGHT = 1
# A confidence works without the model, which then has to earn its weight.
_MEANS_BESIDE_TRUST, _SPREADS_BESIDE_TRUST = np.array([0.3, 0, 0]), np.array([0.4, 0.5, 0.5])


class _Cases(NamedTuple):
    """Rows to decide. The columns are the labelled classes, then the guess if the model lacks its class."""

    scores: Floats
    possible: Mask
    guessed: Integers
    """The column of each row's guess. It is the last, and not possible, where there is no guess."""
    trust: Floats
    """What its confidence adds to the log odds of each row's guess."""

    def log_odds(self, weights: Floats) -> Floats:
        model, agreeing, lacking = weights[: len(_MEANS)]
        odds, confusions = model * self.scores, weights[len(_MEANS) :]
        if len(confusions):
            odds += confusions.reshape(odds.shape[1], -1)[self.guessed]
        odds[np.arange(len(odds)), self.guessed] += agreeing + self.trust
        odds[:, -1] += lacking
        return np.where(self.possible, odds, -np.inf)


class Guesses:
    """A guess for every row, as text, since its classes may be named only later."""

    def __init__(self, texts: pa.ChunkedArray, confidences: Floats | None) -> None:
        self._values, self.places = columns.factorize(texts, "guess")
        self._given = np.array([value is not None for value in self._values])[self.places]
        self._trust = None if confidences is None else Trust(confidences, self.places)

    def decide_alone(self, rows: Rows, codes: Codes, classes: Classes) -> tuple[Codes, NDArray[Any]]:
        """As `decide`, with no model. A guess's one rival is the class that it was most often wrong for."""
        guesses = self._codes(classes)
        trust = self._trust or Trust(np.zeros(len(guesses)), self.places)
        hoped = expit(_trusted(trust, guesses, rows, codes))
        chances = np.where(guesses == UNLABELLED, 0, hoped)
        wrong = codes != guesses[rows]
        seen, answers, counts = np.unique(codes, return_inverse=True, return_counts=True)
        mistakes = sparse.csr_matrix(
            (np.ones(wrong.sum()), (self.places[rows[wrong]], answers[wrong])), (len(self._values), len(seen))
        )
        most, total = mistakes.max(axis=1).toarray().ravel(), np.ravel(mistakes.sum(axis=1))
        rivals = seen[np.where(total > 0, np.ravel(mistakes.argmax(axis=1)), counts.argmax())][self.places]
        rival_chances = (1 - chances) * (most / (total + 2))[self.places]
        best = np.where(chances > rival_chances, guesses, rivals)
        # A guess that is not a class yet is asked about, on its most doubtful rows first.
        return best, margins_of(np.maximum.reduce((chances, rival_chances, hoped / 100)))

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
        guesses, seen = self._codes(classes), np.unique(codes)
        trust = np.zeros(len(guesses))
        if self._trust is not None:
            # Its odds are against all the other classes together.
            trust = _trusted(self._trust, guesses, rows, codes) + np.log(max(len(seen) - 1, 1))

        def cases(fitted: Classifier, part: Any) -> _Cases:
            return _cases(fitted, take(inputs, part), guesses[part], self._given[part], trust[part], seen)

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
        weights = _weights(lessons, len(seen) + 1, beside_trust=self._trust is not None)

        best, margins = np.empty(len(guesses), dtype=np.int32), np.empty(len(guesses), dtype=np.float32)
        for part in pieces(len(guesses), 4 * len(seen)):
            odds = cases(model, part).log_odds(weights)
            top = np.partition(odds, -2, axis=1)[:, -2:]
            overruled = odds.argmax(axis=1) == len(seen)
            # A guess that is not a class yet cannot be predicted, so its row is one to ask about.
            nameless = overruled & (guesses[part] == UNLABELLED)
            best[part] = np.where(overruled & ~nameless, guesses[part], seen[odds[:, :-1].argmax(axis=1)])
            if self._trust is None:
                lead = np.tanh((top[:, 1] - top[:, 0]) / 2)
            else:
                lead = margins_of(softmax(odds, axis=1).max(axis=1))
            margins[part] = np.where(nameless, 0, lead)
        return best, margins

    def _codes(self, classes: Classes) -> Codes:
        meanings = [UNLABELLED if (code := classes.code(value)) is None else code for value in self._values]
        return np.array(meanings, dtype=np.int32)[self.places]


def _trusted(trust: Trust, guesses: Codes, rows: Rows, codes: Codes) -> Floats:
    named = guesses[rows] != UNLABELLED
    return trust.log_odds(rows[named], (guesses[rows] == codes)[named])


def _cases(model: Classifier, inputs: Any, guesses: Codes, given: Mask, trust: Floats, seen: Codes) -> _Cases:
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
    return _Cases(scores, possible, guessed, trust)


def _weights(lessons: list[tuple[Any, ...]], width: int, *, beside_trust: bool) -> Floats:
    """The likeliest weights, given held-out labels.

    The labelled rows are those where the model and the guess clash, so counting how often the guess is right
    would understate it. This fits the chance of a label given both, which that choice of rows harms less.
    """
    pairs = width**2 if width**2 <= _MOST_CONFUSIONS else 0
    means = np.append(_MEANS_BESIDE_TRUST if beside_trust else _MEANS, np.zeros(pairs))
    spreads = np.append(
        _SPREADS_BESIDE_TRUST if beside_trust else _SPREADS, np.full(pairs, _CONFUSION_SPREAD)
    )
    if not lessons:
        return means
    scores, possible, guessed, trust, answers = map(np.concatenate, zip(*lessons, strict=True))
    cases, each = _Cases(scores, possible, guessed, trust), np.arange(len(answers))

    def loss(steps: Floats) -> tuple[float, Floats]:
        log_chances = log_softmax(cases.log_odds(means + spreads * steps), axis=1)
        excess = np.exp(log_chances)
        excess[each, answers] -= 1
        slopes = np.array([(excess * scores).sum(), excess[each, guessed].sum(), excess[:, -1].sum()])
        if pairs:
            slopes = np.append(slopes, (guessed == np.arange(width)[:, None]) @ excess)
        return steps @ steps / 2 - log_chances[each, answers].sum(), steps + spreads * slopes

    least = 0 if beside_trust else _LEAST_MODEL_WEIGHT
    bounds = [((least - means[0]) / spreads[0], None)] + [(None, None)] * (len(means) - 1)
    found = minimize(loss, 0 * means, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60})
    return means + spreads * found.x
