"""The command-line options that say where models' answers are, and how they are judged."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import click

from tiebreak.cli.options import NAMES, Command, JobOptions
from tiebreak.errors import TiebreakError

if TYPE_CHECKING:
    from tiebreak.cli.files.answers_file import AnswersFile


@dataclass(frozen=True)
class AnswerOptions:
    grades: list[str] | None = None
    grade_range: tuple[float, float] | None = None
    best: str | None = None
    real_answers: Sequence[str] | None = None
    guess: str | None = None
    model_column: str | None = None
    output_column: str | None = None

    def __post_init__(self) -> None:
        if (self.best is not None or self.real_answers) and not self.graded:
            name = "--real-answer" if self.best is None else "--best"
            raise TiebreakError(f"{name} goes with --grades. Give that too, or leave it out.")

    @property
    def graded(self) -> bool:
        return self.grades is not None or self.grade_range is not None

    def read(
        self,
        options: JobOptions,
        models: list[str] | None,
        *,
        least: int = 2,
        named_by: str = "--models",
        also: Sequence[str] = (),
    ) -> "AnswersFile":
        """Read these models' answers or, for None, find `least` models or more.

        `named_by` is the option that names the models. `also` are columns that the job's own options name.
        """
        from tiebreak.cli.files.classes import ClassFile
        from tiebreak.cli.files.engine_file import placed
        from tiebreak.cli.files.grades import GradeFile

        self.check_place(options)
        kind = GradeFile if self.graded else placed(ClassFile, options)
        return kind(options, self, models, least, named_by, also)

    def check_place(self, options: JobOptions, *, by_loss: bool = False) -> None:
        if options.engine is not None and (self.graded or by_loss or self.model_column or self.output_column):
            raise TiebreakError(
                "A folder or a database needs a column of classes for each model. For grades, a loss or a "
                "long table, name the files themselves, which are then read into memory."
            )


ANSWER_OPTIONS = [
    click.Option(["--grades"], type=NAMES, help="Grade free-text outputs: the grades, from worst to best."),
    click.Option(
        ["--grade-range"], type=(float, float), metavar="LOW HIGH", help="Grade by numbers; higher is better."
    ),
    click.Option(["--best"], metavar="GRADE", help="Which end of --grades is the best.  [default: the last]"),
    click.Option(
        ["--real-answer", "real_answers"],
        metavar="TEXT",
        multiple=True,
        callback=lambda _, __, texts: texts or None,
        help="With grades: outputs that start like this are real, and not a failed call's.",
    ),
    click.Option(
        ["--guess"], metavar="COLUMN", help="Cheap labels, such as an LLM's. Never trusted; they save labels."
    ),
    click.Option(["--model-column"], metavar="COLUMN", help="A long table's models.  [default: model]"),
    click.Option(["--output-column"], metavar="COLUMN", help="A long table's outputs.  [default: output]"),
]


def answer_options(command: Command) -> Command:
    """Give a command these options, gathered into its parameter `answers`."""

    @functools.wraps(command)
    def gathered(*arguments: Any, **given: Any) -> Any:
        answers = AnswerOptions(**{field.name: given.pop(field.name) for field in fields(AnswerOptions)})
        return command(*arguments, answers=answers, **given)

    vars(gathered)["__click_params__"] = [*vars(command).get("__click_params__", ()), *ANSWER_OPTIONS[::-1]]
    return gathered
