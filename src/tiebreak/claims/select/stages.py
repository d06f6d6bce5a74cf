"""A `select` study as it stood at its start, and after each addition of models."""

from dataclasses import dataclass, field

import numpy as np

from tiebreak.arrays import Floats, Integers, Rows
from tiebreak.scales.base import Scale
from tiebreak.stats.candidates import Candidates
from tiebreak.stats.fingerprints import fingerprint
from tiebreak.stats.order import ShuffledRows
from tiebreak.stats.panel import favour_after_addition, newcomers_weights
from tiebreak.stats.rivals import Lineup, Rivals


@dataclass(frozen=True)
class Stage:
    scale: Scale
    """With the models that there were then."""
    earlier: int = 0
    """How many of them were there before."""
    incumbent: int = 0
    seen: Rows = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    """What was labelled before. The newcomers may have been fitted to it."""
    reached: Rows = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    """In population scope, the items that the study had read."""

    def shuffled(self, key: str, *, population: bool) -> ShuffledRows:
        """The order in which the pairs that an addition brought read the items."""
        scale, items = self.scale, self.scale.answers.shape[1]
        if not population:
            steering = scale.fingerprint(), scale.disagreements, self.seen, self.earlier, self.incumbent
            key = f"{key}/added/{fingerprint(*steering)}"
        pool = ShuffledRows(items, key, self.seen[:0], population=population)
        pool.order = pool.order[~np.isin(pool.order, self.reached)]
        return pool

    def candidates(self, rivals: type[Rivals], key: str, *, population: bool) -> tuple[Rivals, Floats]:
        """Those pairs, and how likely each model is to be the best."""
        scale, models, pool = self.scale, len(self.scale.models), self.shuffled(key, population=population)
        weights = newcomers_weights(models, self.earlier, self.incumbent)
        lineup = Lineup(scale.disagreements, scale.guessed, weights, self.seen)
        return rivals(pool, scale.marks(), lineup, harsh=False), favour_after_addition(models, self.incumbent)

    def numbers(self, candidates: Candidates) -> Integers:
        """Each model's number among these candidates, where a repeated one may go by its first copy's."""
        firsts = (self.scale.disagreements == 0).argmax(axis=1).tolist()
        own = [candidates.candidate(model) for model in range(len(firsts))]
        return np.array(
            [own[first] if number is None else number for number, first in zip(own, firsts, strict=True)]
        )


def stages(now: Scale) -> list[Stage]:
    """`options["additions"]` has the options and the number of units before each, and who was reported."""
    additions = now.options.get("additions", [])
    scales = [*(now.earlier(each["options"], each["units"]) for each in additions), now]
    return [
        Stage(scales[0]),
        *(
            Stage(
                scales[number],
                len(scales[number - 1].models),
                each["incumbent"],
                now.data[f"seen {number}"],
                now.data[f"reached {number}"],
            )
            for number, each in enumerate(additions, 1)
        ),
    ]
