"""A `select` study as it stood at its start, and after each addition of models."""

from dataclasses import dataclass, field

import numpy as np

from tiebreak.arrays import Rows
from tiebreak.scales.base import Scale
from tiebreak.stats.fingerprints import fingerprint


@dataclass(frozen=True)
class Stage:
    scale: Scale
    """With the models that there were then."""
    facts: Rows
    """The known labels or, after an addition, all that was labelled before. Newcomers may be fitted to it."""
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
            self.scale.fingerprint(),
            self.scale.counts.differing,
            self.facts,
            self.earlier,
            self.incumbent,
        )
        return f"{first}/added/{fingerprint(*steering)}"


def stages(now: Scale) -> list[Stage]:
    """`options["additions"]` has the options and the number of units before each, and who was reported."""
    additions = now.options.get("additions", [])
    scales = [*(now.earlier(each["options"], each["units"]) for each in additions), now]
    return [
        Stage(scales[0], now.data["known_rows"]),
        *(
            Stage(
                scales[number],
                now.data[f"seen {number}"],
                len(scales[number - 1].models),
                each["incumbent"],
                now.data[f"reached {number}"],
            )
            for number, each in enumerate(additions, 1)
        ),
    ]
