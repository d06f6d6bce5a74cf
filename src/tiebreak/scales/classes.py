"""Labels that are classes: a model is right on a row if it predicts the row's label."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tiebreak.errors import TiebreakError
from tiebreak.inputs.roles import Roles
from tiebreak.labels import Classes, key
from tiebreak.phrases import listed, quoted
from tiebreak.scales import strays
from tiebreak.scales.base import EncodedOutputs, Joined, Scale
from tiebreak.scales.failures import refuse_stuck_predictions
from tiebreak.scales.predictions import NO_ANSWER, class_codes, guessed_classes
from tiebreak.stats.fingerprints import fingerprint, predictions_fingerprint
from tiebreak.stats.losses import ClassLosses, Losses
from tiebreak.study.settings import Progress, Settings


def read_classes(roles: Roles, models: Mapping[Any, Any], *, classes: Any, guess: Any) -> EncodedOutputs:
    declared = None if classes is None else Classes(classes)
    array, found, answers = class_codes(models, declared)
    refuse_stuck_predictions(list(models), answers, declared)
    invalid = [int(np.count_nonzero(codes == NO_ANSWER)) for codes in array]
    data = {"predictions": array}
    options = described(roles, answers, found, invalid, declared=declared is not None)
    if guess is not None:
        data["guess"] = guessed_classes(guess, found, array.shape[1]).astype(array.dtype)
    return EncodedOutputs(roles, array.shape[1], found.names, options, data)


def described(
    roles: Roles, answers: strays.Tallies, classes: Classes, invalid: list[int], *, declared: bool
) -> dict[str, Any]:
    """The options that tell of predictions outside the classes. Likely slips join `roles.warnings`."""
    if sum(invalid) == sum(count for _, count in answers):
        raise TiebreakError(
            f"No prediction is one of the classes ({listed([quoted(name) for name in classes.names])}). "
            "Spell the classes as the models do."
        )
    roles.warnings += (strays.forgotten_classes if declared else strays.undeclared_classes)(answers, classes)
    return {"strays": strays.outside(answers, classes) if declared else [], "invalid": invalid}


class ClassScale(Scale):
    def losses(self) -> Losses:
        return ClassLosses(self.answers, self.data.get("guess"))

    def label_space(self, settings: Settings) -> Classes:
        return Classes(settings.classes or ())

    def fingerprint(self) -> str:
        if "guess" not in self.data:
            return super().fingerprint()
        guess = predictions_fingerprint(np.vstack((self.answers[:1], self.data["guess"])))
        # The counts tie the guess to every model, and not just the first.
        return fingerprint(super().fingerprint(), guess, self.counts.differing, self.counts.guessed)

    def joined(self, models: Mapping[Any, Any], settings: Settings, guess: Any) -> Joined:
        if guess is not None:
            raise TiebreakError("A guess at the classes is given when a study starts. Leave it out.")
        classes = self.label_space(settings)
        array, _, answers = class_codes(models, classes)
        refuse_stuck_predictions(list(models), answers, classes)
        invalid = [int(np.count_nonzero(codes == NO_ANSWER)) for codes in array]
        if array.shape[1] in invalid:
            raise TiebreakError(
                f"No prediction of {quoted(list(models)[invalid.index(array.shape[1])])} is one of the "
                f"classes ({listed([quoted(name) for name in classes.names])}). Name the models."
            )
        options = {
            "invalid": self.options["invalid"] + invalid,
            "strays": self.options["strays"] + strays.outside(answers, classes),
        }
        return Joined(settings.rows, options, {"predictions": np.vstack((self.answers, array))})

    def warnings(self, progress: Progress) -> list[str]:
        found, outside = [], set(self.options["strays"])
        if self.invalid:
            found.append(
                f"Predictions that are empty or outside the classes count as wrong: {self.listed_invalid()}."
            )
        if late := [
            quoted(name) for name in progress.settings.classes or () if outside and key(name) in outside
        ]:
            found.append(
                f"Predictions of {listed(late)}, not a class at the start, stay wrong. To credit them, "
                "start a new study with all the classes and these labels as known."
            )
        return found
