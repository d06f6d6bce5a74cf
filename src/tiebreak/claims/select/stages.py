"""A `select` study as it stood at its start, and after each addition of models."""

from dataclasses import dataclass, field

import numpy as np

from tiebreak.arrays import Rows
from tiebreak.scales.base import Scale
from tiebreak.stats.fingerprints import fingerprint
from tiebreak.stats.order import Order


@dataclass(frozen=True)
class Stage:
    scale: Scale
    """With the models that there were then."""
    facts: Rows
    """The known labels or, after an addition, all that was labelled before. Newcomers may be fitted to it."""
    number: int = 0
    earlier: int = 0
    """How many of the models were there before."""
    incumbent: int = 0
    reached: Rows = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    """In population scope, the items that the study had read."""

    def key(self, first: str, *, population: bool) -> str:
        """In a pool, the pairs that an addition brought read a fresh order."""
        if population or not self.earlier:
            return first
        steering = (
            self.scale.source.fingerprint(self.number, self.scale.fingerprint),
            self.scale.counts.differing,
            self.facts,
            self.earlier,
            self.incumbent,
        )
        return f"{first}/added/{fingerprint(*steering)}"

    def order(self, first: str, *, population: bool) -> Order:
        key, at_hand = self.key(first, population=population), self.scale.answers.shape[1]
        return self.scale.source.order(key, at_hand, self.number).without(self.reached)


def stages(now: Scale) -> list[Stage]:
    """`options["additions"]` has the options and the number of units before each, and who was reported."""
    additions = now.options.get("additions", [])
    # Those count a whole table, of which only some rows may be at hand.
    scales = [*(now.earlier(each["options"], min(each["units"], now.units.count)) for each in additions), now]
    return [
        Stage(scales[0], now.data["known_rows"]),
        *(
            Stage(
                scales[number],
                now.data[f"seen {number}"],
                number,
                len(scales[number - 1].models),
                each["incumbent"],
                now.data[f"reached {number}"],
            )
            for number, each in enumerate(additions, 1)
        ),
    ]
