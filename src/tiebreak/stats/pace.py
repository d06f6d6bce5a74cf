"""Stakes for limits that should keep closing in. They affect how soon that happens, and nothing else."""

from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Floats

# Of the distance that could just be proved by now: the share to bet on, with no aim and once past one.
_OPEN_ENDED, _PAST_THE_AIM = 0.7, 0.9


class Pace(NamedTuple):
    aim: float | None = None
    """How far from the truth a limit is meant to end, if that is known."""
    rows: float = np.inf
    """The most draws that there will be."""

    def distance(self, hurdle: float, variance: Floats, information: Floats, unit: float = 1.0) -> Floats:
        """To bet on, for each row. `information` sums 1 / variance so far. The aim is in this `unit`."""
        by_now = np.sqrt(2 * hurdle / information)
        if self.aim is None:
            return _OPEN_ENDED * by_now
        by_the_end = np.sqrt(2 * hurdle * variance / self.rows)
        return np.minimum(np.maximum(self.aim * unit, by_the_end), _PAST_THE_AIM * by_now)


def kelly(distance: Floats, variance: Floats, loss: Floats) -> Floats:
    """The best stake if the variance comes from rare rows that each lose this much."""
    return distance / (variance + distance * np.maximum(loss, 0))
