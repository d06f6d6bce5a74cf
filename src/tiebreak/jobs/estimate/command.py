"""`tiebreak estimate`."""

from functools import partial
from typing import Any

import click

import tiebreak
from tiebreak.cli.options import NAMES, SHARE, JobOptions, job_options_for_files
from tiebreak.cli.wiring import TargetOption, Wiring
from tiebreak.jobs.shared.inputs.options import AnswerOptions, answer_options


@click.command()
@click.option("--model", metavar="NAME", help="The model to measure.  [default: the only one, or the winner]")
@click.option("--within", type=SHARE, default=0.02, help="Half the width of the interval.")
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
    from tiebreak.jobs.estimate import from_file, from_saved

    if any(map(from_saved.is_study, options.files)):
        from_saved.run(options, answers, model, models, **settings)
        return
    source = from_file.read(options, answers, model, models)
    source.run(partial(tiebreak.estimate, **settings), partial(from_file.hindsight, source))


WIRING = Wiring([estimate], TargetOption("within", "A new half-width"))
