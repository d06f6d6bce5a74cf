"""`tiebreak select`."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

import tiebreak
from tiebreak.cli.demos.digits import demo
from tiebreak.cli.files.options import ANSWER_OPTIONS, AnswerOptions, answer_options
from tiebreak.cli.jobs.options import EPSILON, with_gap_options
from tiebreak.cli.options import NAMES, PATH, JobOptions, job_options_for_files
from tiebreak.cli.wiring import Amendment, Planner, Wiring

if TYPE_CHECKING:
    from tiebreak.cli.files.answers_file import AnswersFile


_MODELS = click.Option(["--models"], type=NAMES, help="The models to compare.  [default: all that are found]")


@click.command(params=[_MODELS])
@answer_options
@click.option(
    "--favourite", metavar="NAME", help="The model that you expect to win. Saves labels if it does."
)
@click.option("--loss", metavar="NAME", help="hinge or squared, for predictions and labels that are numbers.")
@click.option(
    "--loss-range", type=(float, float), metavar="LOW HIGH", help="What the loss clips to.  [default: -1 1]"
)
@with_gap_options
@job_options_for_files
def select(options: JobOptions, answers: AnswerOptions, models: list[str] | None, **settings: Any) -> None:
    """Find a model or prompt within epsilon of the best one.

    FILE has a row for each item and a column for each model, or the columns id, model and output. Or give
    a file for each model. For free-text outputs, add --grades.
    """
    from tiebreak.cli.files.classes import NumberFile
    from tiebreak.cli.hindsight.select import model_hindsight

    by_loss = settings["loss"] is not None and not answers.graded
    answers.check_place(options, by_loss=by_loss)
    source = NumberFile(options, answers, models) if by_loss else answers.read(options, models)
    source.run(partial(tiebreak.select, **settings), None if by_loss else partial(model_hindsight, source))


def _open(options: JobOptions, models: list[str] | None = None, **answers: Any) -> "AnswersFile":
    return AnswerOptions(**answers).read(options, models)


def _for_plan(source: "AnswersFile", **_: Any) -> tuple[Any, dict[str, Any], dict[str, list[str]]]:
    return source.data, source.arguments, source.roles


def _add(study: Any, **given: Any) -> None:
    from tiebreak.cli.files.newcomers import add_files

    add_files(study, **given)


_ADD_OPTIONS = [
    click.Option(
        ["--add"], type=PATH, multiple=True, metavar="FILE", help="More models for select; may be repeated."
    ),
    click.Option(["--models"], type=NAMES, help="With --add: which ones.  [default: all that are new]"),
    *(
        click.Option([name], metavar=value, help=f"With --add: {meaning}")
        for name, value, meaning in (
            ("--guess", "COLUMN", "cheap grades for the new outputs."),
            ("--id", "COLUMN", "the rows' ids.  [default: id]"),
            ("--model-column", "COLUMN", "a long table's models.  [default: model]"),
            ("--output-column", "COLUMN", "a long table's outputs.  [default: output]"),
            ("--encoding", "NAME", "FILE's text encoding.  [default: detected]"),
        )
    ),
]
WIRING = Wiring(
    (demo, select),
    EPSILON,
    Planner([_MODELS, *ANSWER_OPTIONS], _for_plan, _open),
    change=Amendment(_ADD_OPTIONS, _add),
)
