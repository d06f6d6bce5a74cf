"""Which model to try for a certificate, where each label says something of only one pair."""

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.stats.preferences import WAYS, PreferenceLosses

# Ratings start from the prior with the weight of this many labels, and one that is e times as large is this
# far ahead.
_PRIOR_LABELS, _PRIOR_LEAD = 4.0, 0.05
# Against a pair's own labels, the difference of its ratings counts as this many.
_RATING_LABELS = 30.0
# A lead is hoped to be this many standard errors larger than it looks.
_HOPE = 1.0


class Duels:
    """A tally of all the labels for each two models, however they were chosen. It proves nothing."""

    def __init__(self, losses: PreferenceLosses, prior: Floats) -> None:
        self._losses, self._prior = losses, prior
        self._counted, self._items = 0, set[int]()
        self._met, self._won, self._differ, self._won_unasked = np.zeros((4, len(prior), len(prior)))

    def leads(self) -> Floats:
        """How far each model seems to be ahead of each other, as a share of the items."""
        return self._estimates()[0]

    def ranked(self, limit: float) -> list[int]:
        """First the model that seems to have the fewest labels to go. So a leader is not dropped lightly."""
        leads, asked, errors = self._estimates()
        room = np.maximum(limit + leads + _HOPE * errors, limit / 8)
        evidence = np.log(len(leads) / 0.05)
        needed = 2 * evidence * self._losses.variance * (asked / room) ** 2
        to_go = np.maximum(needed - self._met, 0)[:, self._prior > 0].sum(axis=1)
        return [model for model in np.lexsort((-self._prior, to_go)).tolist() if self._prior[model] > 0]

    def _estimates(self) -> tuple[Floats, Floats, Floats]:
        """The leads, the share of the items on which a pair needs a label, and the leads' standard errors."""
        self._count()
        met, won, items = self._met, self._won, len(self._items) + 1
        start = _PRIOR_LEAD * np.log(np.maximum(self._prior * len(met), 1e-3))
        weights = met.sum(axis=1) + _PRIOR_LABELS
        ratings = np.linalg.solve(np.diag(weights) - met, won.sum(axis=1) + _PRIOR_LABELS * start)
        means = (won + _RATING_LABELS * (ratings[:, None] - ratings)) / (met + _RATING_LABELS)
        asked = (self._differ + 1 - np.eye(len(met))) / items
        errors = asked * np.sqrt(self._losses.variance / (met + _RATING_LABELS))
        return asked * means + self._won_unasked / items, asked, errors

    def _count(self) -> None:
        """Only of items that have a label: those to come must not steer a study about new ones."""
        losses, fresh = self._losses, self._losses.told[self._counted :]
        self._counted = len(losses.told)
        for item, left, right, lead in zip(*losses.pairs.parts(fresh), losses.left_leads(fresh), strict=True):
            answers = losses.answers[:, WAYS * item]
            met = np.outer(answers == left, answers == right).astype(float)
            self._met += met + met.T
            self._won += lead * (met - met.T)
            if item not in self._items:
                self._items.add(item)
                filled = answers >= 0
                self._differ += (answers[:, None] != answers) & filled[:, None] & filled
                self._won_unasked += filled[:, None].astype(float) - filled
