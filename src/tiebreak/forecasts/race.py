"""The labels that `select` needs if the best model is a given number of points ahead of the next."""

import math
from statistics import NormalDist

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.claims.select.claim import SelectClaim
from tiebreak.forecasts.gap import Cost, Costs
from tiebreak.forecasts.reading import EXTRA_EVIDENCE, reading_depths, usual_variance
from tiebreak.papers import bridge

# Beyond these sizes a sample of the rows, and some of the models as centres, keep a plan to seconds.
_MOST_PREDICTIONS = 20_000_000
_MOST_COMPARISONS = 1_000_000_000
# A clear winner is this far ahead, unless the models are so alike that it would have to gain more than this
# many standard deviations on each row where it differs from a rival.
_CLEAR_LEAD, _CLEAR_GAIN = 0.05, 0.4
_SMALL_LEAD = 0.4
"""As a share of the clear one."""
# The models vary normally, by this many of those standard deviations, so few of many are near the top.
_SPREAD = 0.2
# A rival trails by that or, if it is more, by this much of what the other models' vote suggests.
_TRUST_IN_VOTE = 0.6


class Race:
    """The distinct models. The first is the leader, which agrees most with the others."""

    def __init__(self, claim: SelectClaim, delta: float) -> None:
        self._ways = ways = claim.scale.ways
        self._readings = 1 if claim.reads_draws else ways
        """Of each item, by a comparison that reads to the end."""
        counts, order = claim.scale.counts.by_item(ways), claim.order()
        self._losses, self._rows, self._population = claim.scale.losses(), counts.rows, claim.population
        self._graded, self._variance = claim.scale.graded, usual_variance(claim.options, self._losses)
        distinct = np.unique((counts.differing == 0).argmax(axis=1))
        self.models = distinct[counts.of(distinct).differing.sum(axis=1).argsort(kind="stable")]
        self.sizes = counts.of(self.models).differing / counts.rows
        usual_size = float(np.median(self.sizes[0, 1:])) if len(distinct) > 1 else 0
        clear = float(f"{min(_CLEAR_LEAD, _CLEAR_GAIN * math.sqrt(self._variance) * usual_size):.1g}")
        self.clear_lead, self.small_lead = clear, float(f"{_SMALL_LEAD * clear:.1g}")
        self._evidence = math.log(max(len(distinct) - 1, 1) / delta) + EXTRA_EVIDENCE * claim.population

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

    def costs(self, epsilon: float) -> Costs:
        return [self.cost(epsilon, lead) for lead in (self.clear_lead, self.small_lead, 0)]

    def cost(self, epsilon: float, lead: float) -> Cost:
        """If the second model is `lead` behind the first, and the others are further back."""
        count, dissent, sizes = len(self.sizes), self.sizes.sum(axis=1), self.sizes[0]
        by_vote = self._losses.votes * (dissent - dissent[:2].max()) / max(count - 2, 1)
        places = np.array([NormalDist().inv_cdf((rank + 1) / (count + 1)) for rank in range(count)])
        by_rank = math.sqrt(self._variance) * sizes * (places - places[:2].max())
        depths = reading_depths(
            self._rows * (1 if self._population else self._ways),
            sizes,
            lead + np.maximum(_TRUST_IN_VOTE * by_vote, _SPREAD * by_rank).clip(0),
            epsilon,
            self._evidence,
            population=self._population,
            variance=self._variance,
            fastest=np.inf if self._graded else epsilon,
        )
        return Cost(self._labels(np.minimum(depths, 1)), depths[1:].max(initial=0))

    def _labels(self, depths: Floats) -> float:
        """A unit is labelled if a comparison that needs it reads as far as its item."""
        deepest = np.zeros(len(self._losses.answered))
        for rival in np.argsort(depths):
            pair = self.models[[0, rival], None]
            deepest[self._losses.units(pair, self._ways * self.items[self._differs[rival]])] = depths[rival]
        # The last stands for whatever needs no label.
        return deepest[:-1].sum() * self._weight * self._readings
