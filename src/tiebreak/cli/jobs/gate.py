"""`tiebreak gate`."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click

import tiebreak
from tiebreak.cli.files.options import ANSWER_OPTIONS, AnswerOptions, answer_options
from tiebreak.cli.options import SHARE, JobOptions, job_options_for_files, markdown_option
from tiebreak.cli.wiring import Planner, TargetOption, Wiring
from tiebreak.errors import TiebreakError
from tiebreak.phrases import decimal, percent, quoted

if TYPE_CHECKING:
    from tiebreak.cli.files.answers_file import AnswersFile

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
        help="The margin in each.  [default: --margin, or 0 if it is below]",
    ),
]
_MARGINS = ("margin", "segment_margin")


@click.command(params=list(_OPTIONS))
@answer_options
@click.option(
    "--scope",
    type=click.Choice(["pool", "population"]),
    default="pool",
    help="Decide for these rows, or for the source that they were drawn from at random.",
)
@job_options_for_files
@markdown_option
def gate(options: JobOptions, answers: AnswerOptions, scope: str, **own: Any) -> None:
    """Decide whether a candidate model may replace a baseline.

    Exits 0 on a pass, 3 on a fail and 4 while it is undecided. FILE is as for `select`.
    """
    from tiebreak.cli.flow import run_job
    from tiebreak.cli.hindsight.gate import true_differences

    source = _read(replace(options, check=True), answers, own)
    data, arguments, roles = _for_gate(source, **own)
    run_job(
        source,
        partial(tiebreak.gate, data, scope=scope, **arguments),
        roles=roles,
        shown=source.shown_names,
        classes=source.classes,
        hindsight=partial(true_differences, source),
    )


def _read(options: JobOptions, answers: AnswerOptions, own: dict[str, Any]) -> "AnswersFile":
    baseline, candidate, segment = map(own.get, ("baseline", "candidate", "segment"))
    if baseline is None or candidate is None:
        raise TiebreakError("Name the model in use with --baseline, and the new one with --candidate.")
    if segment is None and own.get("segment_margin") is not None:
        raise TiebreakError("--segment-margin goes with --segment. Give that too, or leave it out.")
    also = [] if segment is None else [segment]
    source = answers.read(options, [baseline, candidate], named_by="--baseline or --candidate", also=also)
    if len(source.data) < 2:
        raise TiebreakError(f"--baseline and --candidate are both {quoted(baseline)}. Name two models.")
    return source


def _open(options: JobOptions, **given: Any) -> "AnswersFile":
    shared = {str(option.name) for option in ANSWER_OPTIONS} & given.keys()
    return _read(options, AnswerOptions(**{name: given[name] for name in shared}), given)


def _for_gate(source: "AnswersFile", **own: Any) -> tuple[Any, dict[str, Any], dict[str, list[str]]]:
    """The data and the arguments of `tiebreak.gate`, and the columns' roles."""
    arguments, roles = dict(source.arguments), dict(source.roles)
    del arguments["models"]
    baseline, candidate = roles.pop("models")
    arguments |= {"baseline": baseline, "candidate": candidate}
    arguments |= {name: own[name] for name in _MARGINS if own.get(name) is not None}
    if own.get("segment") is not None:
        roles["segments"] = [column := _segment_column(source, own["segment"])]
        arguments["segments"] = source.argument(column)
    return source.given(source.data), arguments, {"baseline": [baseline], "candidate": [candidate]} | roles


def _segment_column(source: "AnswersFile", name: str) -> str:
    if source.pivot and (found := source.pivot.table.find(name)) in source.of_outputs:
        raise source.pivot.table.error(
            source.pivot.first_difference(found) or 0,
            f"the --segment column {quoted(found)} belongs to the outputs, and an item has one segment. "
            "Repeat the item's value on each of its rows.",
        )
    column = source.table.require(name, "--segment")
    # With a role it could not be shown to graders.
    is_shown = column in map(source.table.find, source.options.show or ())
    return column if is_shown and column in source.free else source.take(column, "--segment")


WIRING = Wiring(
    (gate,),
    TargetOption("margin", "A new margin", _MARGIN),
    Planner([*_OPTIONS, *ANSWER_OPTIONS], _for_gate, _open),
)
