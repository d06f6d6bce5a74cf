"""`tiebreak select`."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

import tiebreak
from tiebreak.cli.options import NAMES, JobOptions, job_options
from tiebreak.cli.output import working
from tiebreak.cli.wiring import Planner, Wiring
from tiebreak.errors import TiebreakError
from tiebreak.jobs.select.demo import demo
from tiebreak.jobs.shared.options import EPSILON, with_gap_options
from tiebreak.phrases import listed, quoted

if TYPE_CHECKING:
    from tiebreak.cli.job_file import JobFile
    from tiebreak.files.table import Table


_MODELS = click.Option(
    ["--models"], type=NAMES, help="The columns of predictions.  [default: those that share values]"
)


@click.command(params=[_MODELS])
@click.option("--loss", metavar="NAME", help="hinge or squared, for predictions and labels that are numbers.")
@click.option(
    "--loss-range", type=(float, float), metavar="LOW HIGH", help="What the loss clips to.  [default: -1 1]"
)
@with_gap_options
@job_options
def select(options: JobOptions, models: list[str] | None, **settings: Any) -> None:
    """Find a model or prompt within epsilon of the best one.

    FILE has one row per item, and one column of predictions per model.
    """
    from tiebreak.cli.flow import run_job
    from tiebreak.cli.job_file import JobFile
    from tiebreak.files.numbers import read_numbers
    from tiebreak.jobs.select.hindsight import model_hindsight

    source = JobFile(options, models or ())
    by_loss = settings["loss"] is not None
    if by_loss and models is None:
        raise TiebreakError("With --loss, any column of numbers could be a model. Name them with --models.")
    predictions = _predictions(source, models)
    values = {name: read_numbers(predictions, name) for name in predictions} if by_loss else predictions
    shown = source.shown()
    if models and shown and options.show is None and not by_loss:
        shown = _without_other_models(source, shown, list(predictions))

    run_job(
        source,
        partial(tiebreak.select, values, models=list(values), **settings),
        roles={"models": list(predictions)},
        shown=shown,
        classes=options.classes if by_loss else source.classes,
        hindsight=None if by_loss else partial(model_hindsight, source, predictions),
    )


def _for_plan(
    source: "JobFile", models: list[str] | None = None
) -> tuple[Any, dict[str, Any], dict[str, list[str]]]:
    predictions = _predictions(source, models)
    roles = {"models": list(predictions)}
    return predictions, roles, roles


def _predictions(source: "JobFile", models: list[str] | None) -> "Table":
    names = [
        source.take(name, "--models") for name in (_guessed_models(source) if models is None else models)
    ]
    for name in names:
        source.table.refuse_errors(name, source.options.classes or ())
    return source.table.only(dict.fromkeys(names))


def _guessed_models(source: "JobFile") -> list[str]:
    from tiebreak.jobs.select.roles import guess_models

    to_show = {source.table.require(name, "--show") for name in source.options.show or ()}
    candidates = source.set_aside_truths((name for name in source.free if name not in to_show), "--models")
    try:
        with working("Looking for the models' columns"):
            guess = guess_models(source.table.only(candidates), source.classes)
        if len(guess.models) == 1:
            raise TiebreakError(
                f"Only the column {quoted(guess.models[0])} of {source.table.path} looks like a model's "
                "predictions, so there is nothing to compare. Give each model a column of its own, and name "
                "them with --models."
            )
    except TiebreakError as error:
        for remark in source.notes:  # a column that was set aside may be the cause
            error.add_note(remark)
        raise
    if guess.unrelated:
        source.notes.append(
            "Taken for models, though they agree with the others no more than by chance: "
            f"{listed([quoted(name) for name in guess.unrelated])}. To leave any out, use --models."
        )
    return guess.models


def _without_other_models(source: "JobFile", shown: list[str], models: list[str]) -> list[str]:
    """Predictions sway a labeller, even those of a model that --models left out."""
    from tiebreak.jobs.select.roles import guess_models

    try:
        guess = guess_models(source.table.only([models[0], *shown]), source.classes)
    except TiebreakError:
        return shown
    hidden = [name for name in shown if name in guess.models and name not in guess.unrelated]
    if not hidden or models[0] not in guess.models:
        return shown
    source.notes.append(
        f"Hidden from labellers, as they look like predictions: {listed([quoted(name) for name in hidden])}. "
        "To choose for yourself, use --show."
    )
    return [name for name in shown if name not in hidden]


WIRING = Wiring((demo, select), EPSILON, Planner([_MODELS], _for_plan))
