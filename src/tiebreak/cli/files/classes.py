"""A file of predictions, whose labels belong to its items."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from tiebreak.api.study import Study
from tiebreak.arrays import CANT_TELL
from tiebreak.cli.files.models_file import ModelsFile
from tiebreak.cli.output import working
from tiebreak.data.files.numbers import read_numbers
from tiebreak.errors import TiebreakError
from tiebreak.inputs.class_columns import guess_models
from tiebreak.inputs.known import Factors
from tiebreak.inputs.long import LongTable
from tiebreak.labels import MISSING_WORDS, Classes
from tiebreak.phrases import listed, quoted
from tiebreak.scales.predictions import class_codes


class ClassFile(ModelsFile):
    def _labels_column(self, name: str | None, option: str) -> str | None:
        if name and self.long:
            self.long.check_per_item(
                found := self.long.table.find(name),
                f"the {option} column {quoted(found)} differs from the item's first row, and an item has one "
                "class. Repeat it on each row or, if it grades the outputs, give --grades.",
            )
        return super()._labels_column(name, option)

    def _long_models(self, long: LongTable) -> Mapping[str, Any]:
        long.table.refuse_errors(long.output, self.options.classes or ())
        return super()._long_models(long)

    def _wide_models(self) -> Mapping[str, Any]:
        if self.named.model is not None and not self.named.models:
            self.wanted = self._with_lookalikes(self.table.require(self.named.model, "--model"))
        wanted = self._guessed_models() if self.wanted is None else self.wanted
        names = [self.take(name, self.named_by) for name in wanted]
        for name in names:
            self.table.refuse_errors(name, self.options.classes or ())
        return self.table.only(dict.fromkeys(names))

    def _with_lookalikes(self, model: str) -> list[str]:
        """The other models only help, so it is no fault if none can be found."""
        try:
            found = self._guessed_models()
        except TiebreakError:
            found = []
        return found if model in found else [model]

    def _guessed_models(self) -> list[str]:
        candidates = self.set_aside_truths(self.candidates(), "--models")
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

    def own_columns(self) -> list[str]:
        """Predictions sway a labeller, even those of a model that --models left out."""
        shown = super().own_columns()
        if not (self.wanted and shown) or self.long:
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
        truth = self.true_labels.codes(classes.names)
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

    def own_columns(self) -> list[str]:
        return super(ClassFile, self).own_columns()
