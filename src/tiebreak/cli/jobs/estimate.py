"""`tiebreak estimate`."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click

import tiebreak
from tiebreak.cli.files.options import METRIC, MODEL_OPTIONS, read_models
from tiebreak.cli.help import Job
from tiebreak.cli.options import NAMES, SHARE, JobOptions, job_options_for_files, new_rows_options
from tiebreak.cli.wiring import Planner, TargetOption, Wiring

if TYPE_CHECKING:
    from tiebreak.cli.files.job_file import JobFile

_REASONS = ("reason", "explanation", "rationale", "judge reason")
_OPTIONS = [
    click.Option(
        ["--model"], metavar="NAME", help="The model to measure.  [default: the only one, or the winner]"
    ),
    click.Option(["--within"], type=SHARE, help="Give or take this much.  [default: 2%; 10% for a judge]"),
    click.Option(
        ["--at-least"], metavar="SCORE", help="In place of --within, a floor to pass or fail, such as 89%."
    ),
    METRIC,
    click.Option(
        ["--check-judge"],
        is_flag=True,
        callback=lambda _, __, is_on: is_on or None,
        help="Measure the judge in --guess, --judge or a log against people.",
    ),
    click.Option(
        ["--models"], type=NAMES, help="Other models, whose answers save labels.  [default: all found]"
    ),
]
_read = partial(read_models, measures_one=True)


@click.command(
    cls=Job,
    params=[*_OPTIONS, *MODEL_OPTIONS],
    usual=["model", "within", "at_least", "metric", "check_judge", "grades", "classes"],
)
@new_rows_options("new rows")
@job_options_for_files
def estimate(options: JobOptions, **given: Any) -> None:
    """Find one model's accuracy or mean grade, give or take 2%.

    FILE is as for select, and may have just the one model. Or give a STUDY, to measure its winner and reuse
    its labels. The new study is then called STUDY-estimate.tiebreak. To rehearse that, give STUDY FILE and
    --truth.
    """
    from tiebreak.cli.flow import run_job
    from tiebreak.cli.hindsight.estimate import true_value
    from tiebreak.cli.jobs.estimate_saved import estimate_saved, is_study

    options = replace(options, check=given["at_least"] is not None)
    if any(map(is_study, options.files)):
        estimate_saved(options, **given)
    else:
        run_job(_read_any(options, **given), tiebreak.estimate, None if given["check_judge"] else true_value)


def _read_any(options: JobOptions, **given: Any) -> "JobFile":
    return (_read_judged if given.get("check_judge") else _read)(options, **given)


def _read_judged(options: JobOptions, **given: Any) -> "JobFile":
    """With grades it reads every model's outputs, and any reasons. With classes, the model is the judge."""
    from tiebreak.cli.files.grades import GradeFile

    if not (given.get("grades") or given.get("grade_range")):
        return _read(options, **given)
    if (model := given.pop("model", None)) is not None:
        given["models"] = [model]
    source = read_models(options, one_will_do=True, **given)
    if isinstance(source, GradeFile) and source.long:
        for name in list(filter(None, map(source.long.table.find, _REASONS)))[:1]:
            source.arguments["check_judge"] = source.argument(name)
    return source


_PLAN_OPTIONS = [
    click.Option(["--model"], metavar="NAME", help="Plan for an estimate of this model instead."),
    click.Option(["--within"], type=SHARE, help="With --model: give or take this much.  [default: 2%]"),
    *(each for each in _OPTIONS if each.name in ("metric", "at_least", "check_judge")),
    *MODEL_OPTIONS,
]
WIRING = Wiring(
    [estimate],
    TargetOption("within", "A new give or take"),
    Planner(_PLAN_OPTIONS, _read_any),
    [TargetOption("at_least", "A new floor", click.STRING)],
)
