"""Models that predict real numbers, under a loss between 0 and 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.errors import TiebreakError
from tiebreak.limits import between, one_of

_LOSSES = ("hinge", "squared")


@dataclass(frozen=True)
class Loss:
    """A loss between 0 and 1. Predictions and labels are clipped to [low, high] first.

    With both mapped onto [-1, 1], "hinge" is (1 - prediction · label) / 2 and "squared" is
    (prediction - label)² / 4.
    """

    name: str
    low: float = -1.0
    high: float = 1.0

    @classmethod
    def checked(cls, name: Any, loss_range: Any) -> "Loss":
        one_of("loss", name, _LOSSES)
        if np.shape(loss_range) != (2,):
            raise TiebreakError(f"loss_range must be a pair (low, high); got {loss_range!r}.")
        low = between("The low end of loss_range", loss_range[0], -1e300, 1e300)
        return cls(name, low, between("The high end of loss_range", loss_range[1], low, 1e300))

    def scaled(self, values: Floats) -> Floats:
        """Clipped and mapped onto [-1, 1]. NaN stays NaN."""
        # Adding 0.0 turns -0.0 into 0.0, so that equal predictions have equal bits.
        return np.clip(2 * (values - self.low) / (self.high - self.low) - 1, -1, 1) + 0.0

    def __call__(self, scaled_predictions: Floats, labels: Floats) -> Floats:
        targets = self.scaled(labels)
        if self.name == "hinge":
            return (1 - scaled_predictions * targets) / 2
        return (scaled_predictions - targets) ** 2 / 4
