"""`tiebreak threshold` and `tiebreak sql`."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import tiebreak
from tiebreak.cli.calls import RUBRIC_OPTION
from tiebreak.cli.help import Job
from tiebreak.cli.jobs.options import EPSILON, with_gap_options
from tiebreak.cli.options import SHARE, JobOptions, job_options_for_table, study_argument
from tiebreak.cli.output import note, printable
from tiebreak.cli.wiring import Planner, TargetOption, Wiring
from tiebreak.errors import TiebreakError
from tiebreak.phrases import listed, quoted

if TYPE_CHECKING:
    from tiebreak.cli.files.job_file import JobFile


@click.command(
    cls=Job, params=[RUBRIC_OPTION], usual=["score", "precision", "recall", "fp_cost", "fn_cost", "classes"]
)
@click.option("--score", metavar="COLUMN", required=True, help="The scores; higher is more likely positive.")
@click.option("--precision", type=SHARE, help="Find a cut that reaches this precision and flags the most.")
@click.option("--recall", type=SHARE, help="Find a cut that reaches this recall and flags the fewest.")
@click.option(
    "--tolerance",
    type=SHARE,
    help="With --precision or --recall: stop once no such cut could flag this share more, or fewer.  "
    "[default: 10%]",
)
@click.option("--fp-cost", type=float, default=1, help="The cost of flagging a negative row.")
@click.option("--fn-cost", type=float, default=1, help="The cost of missing a positive row.")
@with_gap_options("new rows with --precision or --recall")
@job_options_for_table
def threshold(options: JobOptions, **given: Any) -> None:
    """Find where to cut a score: for a precision, a recall or a cost.

    FILE has one score per row. Labels are 0 and 1, unless you give --classes NEGATIVE,POSITIVE.
    """
    from tiebreak.cli.flow import run_job
    from tiebreak.cli.hindsight.threshold import cut_hindsight

    if click.get_current_context().get_parameter_source("epsilon") is ParameterSource.DEFAULT:
        del given["epsilon"]
    source = _read(options, **given)
    source.classes = _negative_and_positive(source, source.arguments["score"])
    run_job(source, tiebreak.threshold, cut_hindsight)


def _read(options: JobOptions, score: str, **settings: Any) -> "JobFile":
    from tiebreak.cli.files.job_file import JobFile
    from tiebreak.data.files.numbers import read_numbers

    source = JobFile(options, [score])
    name = source.take(score, "--score")
    # Read whenever they are needed, so that a second copy of the scores is not held meanwhile.
    source.data = replace(source.table.only([name]), fetch=partial(read_numbers, source.table))
    source.arguments, source.announced = settings | {"score": name}, {"score": [name]}
    return source


@click.command()
@study_argument
@click.option(
    "--dialect", metavar="NAME", help="Such as postgres, spark or bigquery.  [default: standard SQL]"
)
@click.option("--column", metavar="NAME", help="The scores' column.  [default: its name in the study]")
def sql(path: Path, dialect: str | None, column: str | None) -> None:
    """Print a threshold study's rule as a SQL condition.

    What is proved about the rule goes to standard error. Exits 4 unless the rule is certified.
    """
    from tiebreak.cli.flow import exit_by_outcome

    study = tiebreak.load(path)
    if study.job != "threshold":
        raise TiebreakError(
            f"{path} is a {study.job} study, which has no cut. Give one that threshold created."
        )
    result = study.result()
    condition = result.to_sql(dialect, column=column)
    note(*result.sentences)
    click.echo((printable(condition) if sys.stdout.isatty() else condition).encode())
    exit_by_outcome(result)


def _negative_and_positive(source: "JobFile", score: str) -> list[Any]:
    import numpy as np

    from tiebreak.labels import key

    if source.options.classes is not None:
        return source.options.classes
    found = source.classes or []
    keys = {key(name) for name in found}
    # Beside both 0 and 1, another value is a slip, which is then refused by its line.
    if keys <= {"0", "1"} or keys > {"0", "1"}:
        return [0, 1]
    if len(found) != 2 or source.options.engine is not None:
        raise TiebreakError(
            f"A threshold has two classes, and the truth has {listed([quoted(name) for name in found])}. "
            "Correct it, or give --classes NEGATIVE,POSITIVE."
        )
    truth, scores = source.true_labels, source.data[score].to_numpy()

    def typical_score(name: Any) -> tuple[Any, Any]:
        own = scores[truth.where(key(name).__eq__)]
        return np.median(own), own.mean()

    negative, positive = sorted(found, key=typical_score)
    source.notes.append(
        f"Took {quoted(positive)} for the positive class, since it scores higher, and {quoted(negative)} "
        "for the negative. If that is backwards, give --classes NEGATIVE,POSITIVE."
    )
    return [negative, positive]


_PLAN_OPTIONS = [
    click.Option(["--score"], metavar="COLUMN", help="Plan for a threshold on this column instead."),
    click.Option(["--precision"], type=SHARE, help="With --score: the precision to promise."),
    click.Option(["--recall"], type=SHARE, help="With --score: the recall to promise."),
    click.Option(
        ["--budget"],
        type=click.IntRange(0),
        metavar="N",
        help="With --precision or --recall: the labels that you can afford.  [default: 1000]",
    ),
    click.Option(
        ["--fp-cost"], type=float, help="With --score: the cost of flagging a negative row.  [default: 1]"
    ),
    click.Option(
        ["--fn-cost"], type=float, help="With --score: the cost of missing a positive row.  [default: 1]"
    ),
]
_TOLERANCE = TargetOption("tolerance", "With a precision or a recall, a new tolerance")
WIRING = Wiring([threshold, sql], EPSILON, Planner(_PLAN_OPTIONS, _read), other_targets=[_TOLERANCE])
