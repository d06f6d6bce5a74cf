"""The options that say where models' outputs are and how they are judged, and reading by them."""

from typing import TYPE_CHECKING, Any

import click

from tiebreak.cli.options import NAMES, JobOptions
from tiebreak.errors import TiebreakError
from tiebreak.inputs.arguments import ModelArguments, model_arguments

if TYPE_CHECKING:
    from tiebreak.cli.files.models_file import Incumbents, ModelsFile

MODELS = click.Option(["--models"], type=NAMES, help="The models to compare.  [default: all that are found]")
MODEL_OPTIONS = [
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


def read_models(options: JobOptions, *, joins: "Incumbents | None" = None, **given: Any) -> "ModelsFile":
    """`given` has a command's options. Those that `ModelArguments` lacks go to its function as they are."""
    from tiebreak.cli.files.classes import ClassFile, NumberFile
    from tiebreak.cli.files.grades import GradeFile

    named = ModelArguments(**(reading := model_arguments(given)))
    if named.given("best", "real_answers") and not named.graded:
        name = "--real-answer" if named.best is None else "--best"
        raise TiebreakError(f"{name} goes with --grades. Give that too, or leave it out.")
    if options.engine is not None and named.by_loss:
        raise TiebreakError(
            "--loss needs the rows in memory. In place of a folder or a database, name a file."
        )
    kind = GradeFile if named.graded else ClassFile if named.loss is None else NumberFile
    source = kind(options, named, joins=joins)
    source.arguments |= {
        name: value for name, value in given.items() if name not in reading and value is not None
    }
    return source
