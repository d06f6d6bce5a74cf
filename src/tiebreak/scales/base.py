"""What each kind of label offers the jobs that compare or measure models."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from tiebreak.errors import VerificationError
from tiebreak.inputs.roles import Roles
from tiebreak.labels import Classes, Label, Name, Numbers
from tiebreak.phrases import listed, percent, quoted
from tiebreak.scales.predictions import guessed_classes
from tiebreak.stats.counts import PairCounts
from tiebreak.stats.fingerprints import predictions_fingerprint
from tiebreak.stats.losses import Losses
from tiebreak.study.result import cost
from tiebreak.study.settings import Data, Draft, Progress, Settings
from tiebreak.study.source import Source
from tiebreak.study.units import Units
from tiebreak.study.yardstick import Yardstick


@dataclass(frozen=True)
class EncodedOutputs:
    """The models' outputs as a kind of label encodes them, for a claim to add its own options to."""

    roles: Roles
    units: int
    classes: list[Name] | None
    options: dict[str, Any]
    data: dict[str, Any]

    @property
    def items(self) -> int:
        return self.data["predictions"].shape[1]

    def only(self, place: int) -> "EncodedOutputs":
        """For classes. The other models are kept only as the share of them that answer otherwise."""
        if len(codes := self.data["predictions"]) == 1:
            return self
        dissent = sum(other != codes[place] for other in codes) / (len(codes) - 1)
        data = self.data | {"predictions": codes[[place]], "dissent": np.asarray(dissent, dtype=np.float32)}
        own = {name: [self.options[name][place]] for name in ("models", "invalid")}
        return replace(self, options=self.options | own, data=data)

    def draft(self, job: str, target: float, options: dict[str, Any]) -> Draft:
        options, warnings = options | self.options, self.roles.warnings
        return Draft(
            job, self.units, target, self.classes, options, self.data, warnings=warnings, items=self.items
        )


class Joined(NamedTuple):
    units: int
    options: dict[str, Any]
    data: dict[str, Any]
    """The entries that are new or have changed."""


class Scale(ABC):
    """`data["predictions"]` has a row for each model and a column for each item."""

    score_name = "accuracy"
    """What a model is judged by."""
    items = "rows"
    """What the rows of the user's table are called."""
    hidden = "The models' predictions"
    graded = False
    """Whether labels are about outputs, and not about items."""
    ways = 1
    """How many rows its losses have for each item, one after the other."""

    def __init__(self, options: Mapping[str, Any], data: Data, source: Source, units: int) -> None:
        """`units` counts the things at hand that can be labelled."""
        self.options, self.data, self.source, self._units = options, data, source, units

    @property
    def models(self) -> list[Name]:
        return self.options["models"]

    @property
    def answers(self) -> NDArray[Any]:
        return self.data["predictions"]

    @property
    def item_count(self) -> int:
        """In the whole table, of which `answers` may have only some."""
        return self.source.rows(self.answers.shape[1])

    @cached_property
    def counts(self) -> PairCounts:
        return self.source.pair_counts(self.losses())

    @cached_property
    def units(self) -> Units:
        return Units(self.data, self._units)

    @property
    def invalid(self) -> dict[Name, int]:
        """For each model that has any, its number of answers that are wrong whatever the label."""
        return {
            name: count
            for name, count in zip(self.models, self.options.get("invalid", ()), strict=False)
            if count
        }

    @abstractmethod
    def losses(self) -> Losses:
        """With no label yet."""

    @abstractmethod
    def label_space(self, settings: Settings) -> Classes | Numbers: ...

    @abstractmethod
    def warnings(self, progress: Progress) -> list[str]: ...

    def again(self, place: int, classes: list[Name] | None, labels: dict[int, Label]) -> EncodedOutputs:
        """For a new study of the model at `place`, with these labels known."""
        data = {name: self.data[name] for name in ("predictions", "guess") if name in self.data}
        options = {name: self.options[name] for name in ("models", "invalid", "strays")}
        return EncodedOutputs(self.roles(labels), self._units, classes, options, data).only(place)

    def earlier(self, options: Mapping[str, Any], units: int) -> "Scale":
        """As it was before models were added, when these options differed."""
        own = {"predictions": self.answers[: len(options["models"])]}
        units = units if self.source.holds_all else self._units  # rows fetched since have later numbers
        own |= {"guess": self.data["guess"][:units]} if "guess" in self.data else {}
        return type(self)(
            {**self.options, **options}, ChainMap(own, cast(Any, self.data)), self.source, units
        )

    @abstractmethod
    def joined(self, models: Mapping[Any, Any], settings: Settings, guess: Any) -> Joined:
        """With these models' answers too. What there was to label keeps its number."""

    def guess_of(self, labels: Sequence[Label | None], space: Classes | Numbers) -> NDArray[Any]:
        """A judge's labels, one for each unit, as the study's guess."""
        assert isinstance(space, Classes)
        return guessed_classes(
            [each if each is None else str(each) for each in labels], space, self._units
        ).astype(self.answers.dtype)

    def roles(self, known: Any = None) -> Roles:
        ids = self.data["ids"]["id"] if "ids" in self.data else None
        return Roles(None, "predictions", ids=ids, shown=self.data.get("shown"), known=known)

    def fingerprint(self) -> str:
        """Of the answers and the guess, whatever the format that they came in."""
        return predictions_fingerprint(self.answers)

    def check(self) -> None:
        """Raise a VerificationError if the data are not such as a study would keep."""
        if (found := list(self.answers.shape)) != (shape := [len(self.models), self._units]):
            raise VerificationError(f"The settings call for predictions of shape {shape}, not {found}.")

    def score(self, share: Fraction) -> float:
        """A share of the way from the worst to the best, in the user's units."""
        return float(share)

    def score_text(self, score: float) -> str:
        return percent(score)

    def estimated_score(self, loss: float) -> float | None:
        """From a mean loss. None if a model has no score of its own."""
        return self.score(1 - Fraction(min(max(loss, 0), 1)))

    @property
    def yardstick(self) -> Yardstick:
        return Yardstick(self.score_name)

    def cost(self, progress: Progress) -> str:
        return cost(progress.labels_used, self.item_count)

    def listed_invalid(self) -> str:
        return listed(
            [f"{count:,} of {quoted(name)}" for name, count in self.invalid.items()], len(self.invalid)
        )
