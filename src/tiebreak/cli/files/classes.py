"""A file of predictions, whose labels belong to its items."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from tiebreak.api.study import Study
from tiebreak.arrays import CANT_TELL
from tiebreak.cli.files.answers_file import AnswersFile
from tiebreak.cli.output import working
from tiebreak.data.files.numbers import read_numbers
from tiebreak.data.files.pivot import Pivot
from tiebreak.errors import TiebreakError
from tiebreak.inputs.class_columns import guess_models
from tiebreak.inputs.known import Factors
from tiebreak.labels import MISSING_WORDS, Classes
from tiebreak.phrases import listed, quoted
from tiebreak.scales.predictions import class_codes


class ClassFile(AnswersFile):
    def _labels_column(self, name: str | None, option: str) -> str | None:
        if name and self.pivot and (found := self.pivot.table.find(name)) in self.of_outputs:
            raise self.pivot.table.error(
                self.pivot.first_difference(found) or 0,
                f"the {option} column {quoted(found)} differs from the item's first row, and an item has one "
                "class. Repeat it on each row or, if it grades the outputs, give --grades.",
            )
        return super()._labels_column(name, option)

    def _own_arguments(self) -> dict[str, Any]:
        return {} if self.guess is None else {"guess": self.argument(self.guess)}

    def _long_models(self, pivot: Pivot) -> Mapping[str, Any]:
        pivot.table.refuse_errors(self._output, self.options.classes or ())
        return super()._long_models(pivot)

    def _wide_models(self) -> Mapping[str, Any]:
        wanted = self._guessed_models() if self.named is None else self.named
        names = [self.take(name, self.named_by) for name in wanted]
        for name in names:
            self.table.refuse_errors(name, self.options.classes or ())
        return self.table.only(dict.fromkeys(names))

    def _guessed_models(self) -> list[str]:
        to_show = {self.table.require(name, "--show") for name in self.options.show or ()}
        candidates = self.set_aside_truths((name for name in self.free if name not in to_show), "--models")
        try:
            with working("Looking for the models' columns"):
                guess = guess_models(self.table.only(candidates), self._sure_classes())
            if len(guess.models) < self.least:
                raise TiebreakError(
                    f"Only the column {quoted(guess.models[0])} of {self.table.path} looks like a model's "
                    "predictions, so there is nothing to compare. Give each model a column of its own, and "
                    "name them with --models."
                )
        except TiebreakError as error:
            for remark in self.notes:  # a column that was set aside may be the cause
                error.add_note(remark)
            raise
        if guess.unrelated:
            self.notes.append(
                "Taken for models, though they agree with the others no more than by chance: "
                f"{listed([quoted(name) for name in guess.unrelated])}. To leave any out, use --models."
            )
        return guess.models

    def _sure_classes(self) -> list[Any] | None:
        """Whether a word such as NA is a class depends on the models, so it cannot help to find them."""
        if self.options.classes is not None or self.truth is None:
            return self.options.classes
        found = Factors(self.table[self.truth], self.truth).classes()
        return [name for name in found if name not in MISSING_WORDS] or None

    def predictions(self) -> Iterable[Any]:
        return chain(self.data.values(), super().predictions())

    def shown(self) -> list[str]:
        """Predictions sway a labeller, even those of a model that --models left out."""
        shown = super().shown()
        if not (self.named and shown) or self.options.show is not None or self.pivot:
            return shown
        model = next(iter(self.data))
        try:
            guess = guess_models(self.table.only([model, *shown]), self.classes)
        except TiebreakError:
            return shown
        hidden = [name for name in shown if name in guess.models and name not in guess.unrelated]
        if not hidden or model not in guess.models:
            return shown
        self.notes.append(
            f"Hidden from labellers, as they look like predictions: {listed([quoted(n) for n in hidden])}. "
            "To choose for yourself, use --show."
        )
        return self.blind([name for name in shown if name not in hidden], hidden)

    def true_means(self, study: Study[Any]) -> dict[str, float]:
        classes = Classes(study.classes or ())
        truth = self.true_codes(classes.names)
        judged = truth != CANT_TELL
        return {
            name: np.count_nonzero((class_codes({name: self.data[name]}, classes)[0][0] != truth) & judged)
            / len(truth)
            for name in self.data
        }


class NumberFile(ClassFile):
    """Predictions and labels that are real numbers."""

    @cached_property
    def classes(self) -> list[Any] | None:
        return self.options.classes

    def _guessed_models(self) -> list[str]:
        raise TiebreakError("With --loss, any column of numbers could be a model. Name them with --models.")

    def _wide_models(self) -> Mapping[str, Any]:
        return {name: read_numbers(self.table, name) for name in super()._wide_models()}

    def shown(self) -> list[str]:
        return super(ClassFile, self).shown()
