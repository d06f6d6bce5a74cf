"""`tiebreak estimate`."""

from functools import partial
from typing import Any

import click

import tiebreak
from tiebreak.cli.files.options import ANSWER_OPTIONS, AnswerOptions, answer_options
from tiebreak.cli.options import NAMES, SHARE, JobOptions, job_options_for_files
from tiebreak.cli.wiring import Planner, TargetOption, Wiring

_WITHIN = 0.02


@click.command()
@click.option("--model", metavar="NAME", help="The model to measure.  [default: the only one, or the winner]")
@click.option("--within", type=SHARE, default=_WITHIN, help="Half the width of the interval.")
@click.option("--models", type=NAMES, help="Other models, whose answers save labels.  [default: all found]")
@answer_options
@click.option(
    "--scope",
    type=click.Choice(["pool", "population"]),
    help="Measure on these rows, or on the source that they were drawn from at random.  [default: pool]",
)
@job_options_for_files
def estimate(
    options: JobOptions, answers: AnswerOptions, model: str | None, models: list[str] | None, **settings: Any
) -> None:
    """Find one model's accuracy or mean grade, with an interval.

    FILE is as for select, and may have just the one model. Or give a STUDY, to measure its winner and reuse
    its labels. The new study is then called STUDY-estimate.tiebreak.
    """
    from tiebreak.cli.files import one_model as from_file
    from tiebreak.cli.jobs import estimate_saved as from_saved

    if any(map(from_saved.is_study, options.files)):
        from_saved.run(options, answers, model, models, **settings)
        return
    source = from_file.read(options, answers, model, models)
    source.run(partial(tiebreak.estimate, **settings), partial(from_file.hindsight, source))


def _open(options: JobOptions, model: str, within: float | None = None, **answers: Any) -> Any:
    from tiebreak.cli.files.one_model import read

    return read(options, AnswerOptions(**answers), model, None)


def _for_plan(source: Any, **own: Any) -> tuple[Any, dict[str, Any], dict[str, list[str]]]:
    return source.data, source.arguments | {"within": own.get("within", _WITHIN)}, source.roles


_PLAN_OPTIONS = [
    click.Option(["--model"], metavar="NAME", help="Plan for an estimate of this model instead."),
    click.Option(["--within"], type=SHARE, help=f"With --model: half the interval.  [default: {_WITHIN}]"),
    *ANSWER_OPTIONS,
]
WIRING = Wiring(
    [estimate], TargetOption("within", "A new half-width"), Planner(_PLAN_OPTIONS, _for_plan, _open)
)
