"""Labels that are real numbers, which models predict under a bounded loss."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from tiebreak.errors import TiebreakError
from tiebreak.inputs.roles import Roles
from tiebreak.labels import SKIP, Numbers
from tiebreak.phrases import counted, decimal
from tiebreak.scales.base import EncodedOutputs, Joined, Scale
from tiebreak.scales.predictions import scaled_scores
from tiebreak.stats.bounded_loss import Loss
from tiebreak.stats.losses import Losses, NumberLosses
from tiebreak.study.settings import Progress, Settings
from tiebreak.study.yardstick import Yardstick


def read_numbers_by_loss(
    roles: Roles, models: Mapping[Any, Any], *, loss: Any, loss_range: Any
) -> EncodedOutputs:
    if loss is None:
        raise TiebreakError("loss_range goes with a loss. Give loss too, or leave both out.")
    checked = Loss.checked(loss, (-1, 1) if loss_range is None else loss_range)
    array, clipped = scaled_scores(models, checked, roles.ids)
    return EncodedOutputs(
        roles, array.shape[1], None, {"loss": asdict(checked), "clipped": clipped}, {"predictions": array}
    )


class NumberScale(Scale):
    def __init__(self, options: Mapping[str, Any], *rest: Any) -> None:
        super().__init__(options, *rest)
        self.loss = Loss(**options["loss"])

    def losses(self) -> Losses:
        return NumberLosses(self.answers, self.loss)

    def label_space(self, settings: Settings) -> Numbers:
        return Numbers()

    def estimated_score(self, loss: float) -> None:
        return None

    @property
    def yardstick(self) -> Yardstick:
        return Yardstick(f"{self.loss.name} loss", in_points=False)

    def joined(self, models: Mapping[Any, Any], settings: Settings, guess: Any) -> Joined:
        if guess is not None:
            raise TiebreakError("A guess helps with classes and grades, but not with a loss. Leave it out.")
        array, clipped = scaled_scores(models, self.loss, None)
        options = {"clipped": self.options.get("clipped", 0) + clipped}
        return Joined(settings.rows, options, {"predictions": np.vstack((self.answers, array))})

    def warnings(self, progress: Progress) -> list[str]:
        low, high = self.loss.low, self.loss.high
        outside = sum(
            label is not SKIP and not low <= float(label) <= high for label in progress.labels.values()
        )
        counts = {"prediction": self.options.get("clipped", 0), "label": outside}
        clipped = " and ".join(counted(count, what) for what, count in counts.items() if count)
        advice = "Set the loss's range to cover the labels."
        limits = f"between {decimal(low)} and {decimal(high)}"
        return [f"{clipped} had to be clipped to {limits}. {advice}"] if clipped else []
