"""`tiebreak select`."""

from typing import Any

import click

import tiebreak
from tiebreak.cli.demos.command import demo
from tiebreak.cli.files.options import MODEL_OPTIONS, MODELS, SIDE_BY_SIDE, read_models
from tiebreak.cli.help import Job
from tiebreak.cli.jobs.options import EPSILON, with_gap_options
from tiebreak.cli.options import NAMES, JobOptions, job_options_for_files
from tiebreak.cli.wiring import Amendment, Planner, Wiring


@click.command(
    cls=Job,
    params=[MODELS, SIDE_BY_SIDE, *MODEL_OPTIONS],
    usual=["grades", "side_by_side", "classes", "epsilon", "models", "prices"],
)
@click.option(
    "--favourite", metavar="NAME", help="The model that you expect to win. Saves labels if it does."
)
@click.option(
    "--prices",
    type=NAMES,
    metavar="NAME=PRICE,...",
    callback=lambda _, __, pairs: None if pairs is None else _prices(pairs),
    help="A price for each model, to find the cheapest that is good enough.",
)
@click.option("--loss", metavar="NAME", help="hinge or squared, for predictions and labels that are numbers.")
@click.option(
    "--loss-range", type=(float, float), metavar="LOW HIGH", help="What the loss clips to.  [default: -1 1]"
)
@with_gap_options("these rows")
@job_options_for_files
def select(options: JobOptions, **given: Any) -> None:
    """Pick a model or prompt that no other is clearly ahead of.

    FILE has a row for each item and a column for each model, or the columns id, model and output. Or give
    a file for each model. For free-text outputs, add --grades or --side-by-side.
    """
    from tiebreak.cli.flow import run_job
    from tiebreak.cli.hindsight.select import model_hindsight

    run_job(read_models(options, **given), tiebreak.select, None if given["loss"] else model_hindsight)


def _prices(pairs: list[str]) -> dict[str, float]:
    try:
        prices = {name.strip(): float(price) for name, price in (pair.rsplit("=", 1) for pair in pairs)}
    except ValueError:
        raise click.BadParameter(
            "Write each as a name and a plain number, as in small=1,large=12.5."
        ) from None
    if len(prices) < len(pairs):
        raise click.BadParameter("A model has two prices. Give each one once.")
    return prices


def _add(study: Any, **given: Any) -> None:
    from tiebreak.cli.files.newcomers import add_models

    add_models(study, **given)


_ADD_OPTIONS = [
    click.Option(
        ["--add"], multiple=True, metavar="FILE|FOLDER|URL", help="More models for select; may be repeated."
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
# Taken only so that `plan` can say why it has no forecast for them.
_PLAN_PRICES = click.Option(["--prices"], hidden=True)
WIRING = Wiring(
    (demo, select),
    EPSILON,
    Planner([MODELS, SIDE_BY_SIDE, *MODEL_OPTIONS, _PLAN_PRICES], read_models),
    change=Amendment(_ADD_OPTIONS, _add),
)
