"""Labels that are preferences: which of two outputs of an item is better, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.errors import TiebreakError, VerificationError
from tiebreak.inputs.roles import Roles
from tiebreak.labels import Classes, Label, Name, Numbers
from tiebreak.limits import MAX_ROWS
from tiebreak.phrases import counted
from tiebreak.scales.base import EncodedOutputs, Scale
from tiebreak.scales.grades import GradeScale, is_by_number, read_grades
from tiebreak.scales.pairs import OutputPairs
from tiebreak.stats.fingerprints import fingerprint
from tiebreak.stats.preferences import WAYS, PairNumbers, PreferenceLosses
from tiebreak.study.settings import Progress, Settings

ANSWERS: list[Name] = ["left", "tie", "right"]
"""In the order of their codes."""
NO_KNOWN_GRADES = (
    "Known grades are no comparisons. Give them as the guess. To keep an earlier study's comparisons, give "
    "--reuse (in Python, known=study)."
)
NO_MORE_MODELS = (
    "A side-by-side study cannot take more models. Start another with all of them, and keep these "
    "comparisons with --reuse (in Python, known=study)."
)


def read_preferences(roles: Roles, models: Mapping[Any, Any], guess: Any) -> EncodedOutputs:
    if roles.known is not None and not is_by_number(roles.known):
        raise TiebreakError(NO_KNOWN_GRADES)
    found = read_grades(roles, models, Numbers(0, 1), guess)
    if not (pairs := int(PairNumbers(found.data["predictions"]).starts[-1])):
        raise TiebreakError("No item has two different outputs, so there is nothing to put side by side.")
    if pairs > MAX_ROWS:
        raise TiebreakError(
            f"The outputs make {pairs:,} pairs, which is over the limit of {MAX_ROWS:,}. Give fewer models, "
            "or a random sample of the items."
        )
    del found.options["grades"]
    return replace(found, units=pairs, classes=list(ANSWERS), options=found.options | {"side_by_side": True})


class PreferenceScale(Scale):
    """`data["predictions"]` holds the outputs' numbers, and `data["guess"]` a score for each output."""

    score_name, items = "net wins", "items"
    hidden = "The models' names"
    graded = True
    ways = WAYS

    @cached_property
    def units(self) -> OutputPairs:
        return OutputPairs(self.data, self.models)

    def losses(self) -> PreferenceLosses:
        return PreferenceLosses(self.answers, self.units.numbers, self.data.get("guess"))

    def label_space(self, settings: Settings) -> Classes:
        return Classes(ANSWERS, may_grow=False, noun="answers")

    def guess_of(self, labels: Sequence[Label | None], space: Classes | Numbers) -> NDArray[Any]:
        """An output's score is the share of its comparisons that it won, with a half for a tie."""
        won = {row: ANSWERS.index(label) / 2 for row, label in enumerate(labels) if label in ANSWERS}
        (_, left, right), by_right = self.units.numbers.parts(np.array(list(won))), np.array([*won.values()])
        outputs, count = np.append(left, right), self.units.outputs.count
        sums, times = (
            np.bincount(outputs, each, count) for each in (np.append(1 - by_right, by_right), None)
        )
        return np.where(times > 0, sums / np.maximum(times, 1), 0.5).astype(np.float32)

    def fingerprint(self) -> str:
        return fingerprint(self.options["texts"], ANSWERS, self.data.get("guess"))

    def again(self, *_: Any) -> Any:
        raise TiebreakError(
            "Comparisons do not say how good a model is by itself. Start an estimate on the table, with "
            "--grades (in Python, grades=)."
        )

    def joined(self, models: Mapping[Any, Any], settings: Settings, guess: Any) -> Any:
        raise TiebreakError(NO_MORE_MODELS)

    def check(self) -> None:
        GradeScale(self.options, self.data, self.source, self.units.outputs.count).check()
        filled = [own[own >= 0] for own in self.answers.T]
        in_turn = np.concatenate(list(map(np.unique, filled)))
        if self.units.count != self._units or not np.array_equal(in_turn, np.arange(len(in_turn))):
            raise VerificationError("The stored pairs are not those of the stored outputs.")

    def cost(self, progress: Progress) -> str:
        return f"Used {counted(progress.labels_used, 'comparison')} for {counted(self.item_count, 'item')}."

    def warnings(self, progress: Progress) -> list[str]:
        return [f"Empty outputs lose to any other: {self.listed_invalid()}."] if self.invalid else []
