"""`tiebreak estimate`."""

from functools import partial
from typing import Any

import click

import tiebreak
from tiebreak.cli.files.options import MODEL_OPTIONS, read_models
from tiebreak.cli.options import NAMES, SHARE, JobOptions, job_options_for_files, new_rows_options
from tiebreak.cli.wiring import Planner, TargetOption, Wiring

_WITHIN = 0.02
_OPTIONS = [
    click.Option(
        ["--model"], metavar="NAME", help="The model to measure.  [default: the only one, or the winner]"
    ),
    click.Option(["--within"], type=SHARE, default=_WITHIN, help="Half the width of the interval."),
    click.Option(
        ["--models"], type=NAMES, help="Other models, whose answers save labels.  [default: all found]"
    ),
]
_read = partial(read_models, measures_one=True)


@click.command(params=[*_OPTIONS, *MODEL_OPTIONS])
@new_rows_options("population")
@job_options_for_files
def estimate(options: JobOptions, **given: Any) -> None:
    """Find one model's accuracy or mean grade, with an interval.

    FILE is as for select, and may have just the one model. Or give a STUDY, to measure its winner and reuse
    its labels. The new study is then called STUDY-estimate.tiebreak.
    """
    from tiebreak.cli.flow import run_job
    from tiebreak.cli.hindsight.estimate import true_value
    from tiebreak.cli.jobs.estimate_saved import estimate_saved, is_study

    if any(map(is_study, options.files)):
        estimate_saved(options, **given)
    else:
        run_job(_read(options, **given), tiebreak.estimate, true_value)


_PLAN_OPTIONS = [
    click.Option(["--model"], metavar="NAME", help="Plan for an estimate of this model instead."),
    click.Option(["--within"], type=SHARE, help=f"With --model: half the interval.  [default: {_WITHIN}]"),
    *MODEL_OPTIONS,
]
WIRING = Wiring([estimate], TargetOption("within", "A new half-width"), Planner(_PLAN_OPTIONS, _read))
