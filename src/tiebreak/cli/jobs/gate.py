"""`tiebreak gate`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

import tiebreak
from tiebreak.cli.files.options import METRIC, MODEL_OPTIONS, SIDE_BY_SIDE, read_models
from tiebreak.cli.help import Job
from tiebreak.cli.options import (
    PATH,
    SHARE,
    JobOptions,
    job_options_for_files,
    markdown_option,
    new_rows_options,
)
from tiebreak.cli.wiring import Planner, TargetOption, Wiring
from tiebreak.errors import TiebreakError
from tiebreak.phrases import decimal, percent, quoted

if TYPE_CHECKING:
    from tiebreak.cli.files.job_file import JobFile

_LEAST_AMBIGUOUS = 0.1


class _Margin(click.ParamType):
    """Read as 50%, a 0.5 that lacks its percent sign would pass nearly any candidate."""

    name = "number"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        margin: float = SHARE.convert(value, param, ctx)
        if "%" not in str(value) and _LEAST_AMBIGUOUS <= abs(margin) < 1:
            typed = decimal(margin)
            self.fail(f"{typed} could mean {typed}% or {percent(margin)}. Write one of those.", param, ctx)
        return margin


def _one_column(ctx: Any, param: Any, columns: tuple[str, ...]) -> str | None:
    """Keeping only the last would pass a candidate that was never checked on the others."""
    if len(columns) > 1:
        raise click.BadParameter("a gate takes one. Combine the columns into one, or run a gate for each.")
    return columns[0] if columns else None


_MARGIN = _Margin()
_OPTIONS = [
    click.Option(["--baseline"], metavar="NAME", help="The model in use, for a gate."),
    click.Option(["--candidate"], metavar="NAME", help="The model that would replace it."),
    click.Option(
        ["--margin"],
        type=_MARGIN,
        help="How much worse the candidate may be. Below 0, how much better it must be.  [default: 0.5%]",
    ),
    click.Option(
        ["--segment"],
        metavar="COLUMN",
        multiple=True,
        callback=_one_column,
        help="Groups of rows, such as regions. Each must pass.",
    ),
    click.Option(
        ["--segment-margin"],
        type=_MARGIN,
        help="The margin in each segment.  [default: --margin, or 0 if it is below]",
    ),
    click.Option(
        ["--class-margin"],
        type=SHARE,
        help="How many fewer true rows of a class it may find. 100% for no such check.  [default: 10%]",
    ),
    METRIC,
    SIDE_BY_SIDE,
    *MODEL_OPTIONS,
]


@click.command(
    cls=Job,
    params=list(_OPTIONS),
    usual=["baseline", "candidate", "margin", "grades", "classes", "segment", "keep", "markdown"],
)
@new_rows_options("new rows")
@click.option(
    "--keep", type=PATH, metavar="FOLDER", help="For CI: keeps each gate here, and reuses the labels of all."
)
@job_options_for_files
@markdown_option
def gate(options: JobOptions, **given: Any) -> None:
    """Decide whether a new model may replace the one in use.

    Exits 0 on a pass, 3 on a fail and 4 while it is undecided. FILE is as for `select`.
    """
    from tiebreak.cli.flow import run_job
    from tiebreak.cli.hindsight.gate import true_differences

    run_job(_read(replace(options, check=True, may_resume=True), **given), tiebreak.gate, true_differences)


def _read(
    options: JobOptions,
    baseline: str | None = None,
    candidate: str | None = None,
    segment: str | None = None,
    **given: Any,
) -> "JobFile":
    if baseline is None or candidate is None:
        raise TiebreakError("Name the model in use with --baseline, and the new one with --candidate.")
    if segment is None and given.get("segment_margin") is not None:
        raise TiebreakError("--segment-margin goes with --segment. Give that too, or leave it out.")
    source = read_models(options, models=[baseline, candidate], segments=segment, has_baseline=True, **given)
    if len(set(source.arguments["models"])) < 2:
        raise TiebreakError(f"--baseline and --candidate are both {quoted(baseline)}. Name two models.")
    pair = dict(zip(("baseline", "candidate"), source.arguments.pop("models"), strict=True))
    del source.announced["models"]
    source.arguments |= pair
    source.announced = {role: [name] for role, name in pair.items()} | source.announced
    return source


WIRING = Wiring((gate,), TargetOption("margin", "A new margin", _MARGIN), Planner(_OPTIONS, _read))
