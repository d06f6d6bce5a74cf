"""An estimate's files, which are read as `select` reads them but for one model."""

from typing import Any

import numpy as np

from tiebreak.api.study import Study
from tiebreak.arrays import CANT_TELL
from tiebreak.claims.estimate.result import EstimateResult
from tiebreak.cli.files.answers_file import AnswersFile
from tiebreak.cli.files.classes import ClassFile
from tiebreak.cli.files.engine_file import placed
from tiebreak.cli.files.grades import GradeFile
from tiebreak.cli.files.options import AnswerOptions
from tiebreak.cli.options import JobOptions
from tiebreak.data.files.table import Table
from tiebreak.errors import TiebreakError
from tiebreak.labels import Numbers
from tiebreak.phrases import counted, listed, quoted


class _Measured(AnswersFile):
    def __init__(
        self, options: JobOptions, answers: AnswerOptions, model: str | None, models: list[str] | None
    ) -> None:
        self.wanted = model
        super().__init__(options, answers, models, least=1, also=[model or ""])
        if model is None and len(self.data) > 1:
            names = listed([quoted(name) for name in self.data], 30)
            raise TiebreakError(f"Say which model to measure, with --model. The models are {names}.")
        if model is None:
            model = next(iter(self.data))
        self.model = self.pivot.model(model) if self.pivot else self.table.require(model, "--model")
        self.arguments["model"] = self.model

    def _is_long(self, table: Table) -> bool:
        is_column = self.wanted is not None and table.find(self.wanted) is not None
        by_option = self.answers.model_column or self.answers.output_column
        return bool(by_option or not is_column) and super()._is_long(table)

    @property
    def roles(self) -> dict[str, list[str]]:
        others = [name for name in self.data if name != self.model]
        return {"model": [self.model], "other models": others, "guess": super().roles["guess"]}


class _MeasuredClasses(_Measured, ClassFile):
    def _wide_models(self) -> Any:
        if self.wanted is not None:
            self.named = self.named or self._with_lookalikes(self.table.require(self.wanted, "--model"))
        return super()._wide_models()

    def _with_lookalikes(self, model: str) -> list[str]:
        """The other models only help, so it is no fault if none can be found."""
        try:
            found = self._guessed_models()
        except TiebreakError:
            found = []
        return found if model in found else [model]


class _MeasuredGrades(_Measured, GradeFile):
    def _wide_models(self) -> Any:
        if self.wanted is not None:
            self.table.require(self.wanted, "--model")
        return super()._wide_models()


def read(options: JobOptions, answers: AnswerOptions, model: str | None, models: list[str] | None) -> Any:
    answers.check_place(options)
    if answers.graded:  # other models' outputs say little about its grades
        return _MeasuredGrades(options, answers, model, models if model is None else [model])
    return placed(_MeasuredClasses, options)(
        options, answers, model, [model, *models] if model and models else models
    )


def hindsight(source: _Measured, study: Study[Any], result: EstimateResult) -> str:
    """The true value, from the whole truth of a rehearsal. None of this reaches the study."""
    mean, start, span = source.true_means(study)[source.model], 0.0, 1.0
    if isinstance(source, GradeFile):
        name, blank = "mean grade", int(np.isnan(source.true_grades).sum())
        if isinstance(source.scale, Numbers):
            start, span = source.scale.low, source.scale.high - source.scale.low
    else:
        name, blank = "accuracy", int((source.true_codes(study.classes or ()) == CANT_TELL).sum())
        mean = 1 - mean - blank / source.table.rows
    low, high = (start + span * share for share in (mean, mean + blank / source.table.rows))
    text = "{:.2%}" if source.answers.grade_range is None else "{:.4g}"
    value = text.format(low)
    if blank:
        value += f" to {text.format(high)}, depending on the {counted(blank, 'empty cell')}"
    inside = result.low - 1e-9 * span <= low and high <= result.high + 1e-9 * span
    verdict = "inside the interval" if inside else "not inside the interval"
    return f"By the whole truth column, the {name} of {quoted(source.model)} is {value}: {verdict}."
