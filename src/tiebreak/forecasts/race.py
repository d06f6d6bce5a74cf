"""The labels that `select` needs with a clear winner, in a typical race and in a close one."""

import math
from functools import partial

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.claims.select.claim import SelectClaim
from tiebreak.forecasts.gap import LUCKY, UNLUCKY, Outcomes
from tiebreak.forecasts.reading import reading_depths
from tiebreak.papers import bridge

# Beyond these sizes a sample of the rows, and some of the models as centres, keep a plan to seconds.
_MOST_PREDICTIONS = 20_000_000
_MOST_COMPARISONS = 1_000_000_000
# A clear winner gains at least this many standard deviations on each row where it differs from a rival.
_CLEAR_LEAD = 0.4
# Typically the rivals' gains are spread evenly from nothing up to this, in order of their dissent.
_TYPICAL_SPREAD = 0.35
# How much of the lead that the other models' vote suggests is real, typically and in a close race.
_TYPICAL_TRUST, _CLOSE_TRUST = 0.6, 0.2
# In a close race, losses differ this many times as much as usual, in the mean square.
_NOISY = 2.0


class Race:
    """The distinct models. The first is the leader, which agrees most with the others."""

    def __init__(self, claim: SelectClaim, delta: float) -> None:
        self._ways = ways = claim.scale.ways
        self._readings = 1 if claim.reads_draws else ways
        """Of each item, by a comparison that reads to the end."""
        counts, order = claim.scale.counts.by_item(ways), claim.order()
        self._losses, self._rows, self._population = claim.scale.losses(), counts.rows, claim.population
        self._graded = claim.scale.graded
        distinct = np.unique((counts.differing == 0).argmax(axis=1))
        self.models = distinct[counts.of(distinct).differing.sum(axis=1).argsort(kind="stable")]
        self.sizes = counts.of(self.models).differing / counts.rows
        self._evidence = math.log(max(len(distinct) - 1, 1) / delta)

        # Wherever two models differ, one differs from the leader. So down to the least depth of its
        # comparisons, the rows at hand are a fair sample of all that are in dispute.
        end = order.ends(order.depths(self.models[0], self.models)).min()
        self.items = np.sort(order.items[: min(end, _MOST_PREDICTIONS // len(counts.differing))])
        self._answers = self._losses.answers.take(ways * self.items, axis=1)[self.models]
        self._differs = self._answers != self._answers[0]
        seen, in_all = int(self._differs.sum()), int(counts.differing[self.models[0], self.models].sum())
        self.exact = seen == in_all
        self._weight = in_all / max(seen, 1)
        """How many of the table's rows each item stands for."""
        disputed = self._differs.any(axis=0).sum() * self._weight
        self.disagreement = float(max(disputed / counts.rows, self.sizes.max()))

    def profiles(self) -> list[bridge.Profile]:
        answers, share = self._answers, len(self.items) * self._weight / self._rows
        centres = answers[:: 1 + len(answers) * answers.size // _MOST_COMPARISONS]
        sampled = (bridge.model_profile(answers != centre) for centre in centres)
        return [bridge.Profile(radii * share, masses * share) for radii, masses in sampled]

    def outcomes(self, epsilon: float) -> Outcomes:
        count, dissent, sizes = len(self.sizes), self.sizes.sum(axis=1), self.sizes[0]
        variance, deviations = self._losses.variance, math.sqrt(self._losses.variance) * sizes
        by_vote = self._losses.votes * (dissent - dissent[0]) / max(count - 2, 1)
        spread = _TYPICAL_SPREAD * np.arange(count) / (count + 0.5)
        fastest = np.inf if self._graded else epsilon
        rows = self._rows * (1 if self._population else self._ways)
        reading = partial(reading_depths, rows, sizes, population=self._population, fastest=fastest)
        found = []
        for leads, noise, luck in (
            (np.maximum(by_vote, _CLEAR_LEAD * deviations), variance, LUCKY),
            (np.maximum(_TYPICAL_TRUST * by_vote, spread * deviations), variance, 1),
            (_CLOSE_TRUST * by_vote, min(_NOISY * variance, 1), UNLUCKY),
        ):
            depths = reading(leads, epsilon, luck * self._evidence, variance=noise)
            found.append((self._labels(np.minimum(depths, 1)), depths[1:].max(initial=0)))
        return found

    def _labels(self, depths: Floats) -> float:
        """A unit is labelled if a comparison that needs it reads as far as its item."""
        deepest = np.zeros(len(self._losses.answered))
        for rival in np.argsort(depths):
            pair = self.models[[0, rival], None]
            deepest[self._losses.units(pair, self._ways * self.items[self._differs[rival]])] = depths[rival]
        # The last stands for whatever needs no label.
        return deepest[:-1].sum() * self._weight * self._readings
