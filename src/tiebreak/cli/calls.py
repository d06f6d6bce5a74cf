"""The options for models and judges that Tiebreak calls itself, and opening a study that has such."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tiebreak.cli.options import NAMES, ORACLE_TIMEOUT, PATH
from tiebreak.cli.output import note

if TYPE_CHECKING:
    from tiebreak.api.study import Study
    from tiebreak.study.calling import Caller

_PROGRAM_BATCH = 20


def _if_any(_: Any, __: Any, value: Any) -> Any:
    return value or None


def _token_prices(_: Any, __: Any, pairs: list[str] | None) -> dict[str, list[float]] | None:
    try:
        split = (pair.rsplit("=", 1) for pair in pairs or ())
        found = {name.strip(): list(map(float, both.split("/"))) for name, both in split}
        if all(len(both) == 2 for both in found.values()):
            return found or None
    except ValueError:
        pass
    raise click.BadParameter("Write each as a model and two plain numbers, as in small=0.15/0.6.")


RUN_OPTIONS = [
    click.Option(
        ["--chat"],
        metavar="MODEL",
        multiple=True,
        callback=_if_any,
        help="Run this chat model on FILE's items, only where needed; may be repeated.",
    ),
    click.Option(
        ["--prompt"],
        type=PATH,
        metavar="FILE",
        multiple=True,
        callback=_if_any,
        help="With --chat: a prompt to try with each model; may be repeated.",
    ),
    click.Option(["--run"], metavar="COMMAND", help="A program that runs a model on an item, and grades it."),
    click.Option(["--generate"], metavar="COMMAND", help="The same, but it gives the output, to be graded."),
    click.Option(
        ["--inspect"], is_flag=True, callback=_if_any, help="FILE is an Inspect task, to run on the models."
    ),
]
SPENDING_OPTIONS = [
    click.Option(
        ["--max-calls"], type=click.IntRange(0), metavar="N", help="The most calls to make, in all."
    ),
    click.Option(["--max-cost"], type=float, metavar="AMOUNT", help="The most to spend, at --token-prices."),
    click.Option(
        ["--token-prices"],
        type=NAMES,
        metavar="MODEL=IN/OUT,...",
        callback=_token_prices,
        help="The prices of a million tokens, to show the cost.",
    ),
]
RUBRIC_OPTION = click.Option(
    ["--rubric"], type=PATH, metavar="FILE", help="How to label. Labellers see it, and a judge reads it."
)
JUDGE_OPTIONS = [
    click.Option(["--judge"], metavar="MODEL", help="A chat model whose verdicts are the guess."),
    RUBRIC_OPTION,
]
TRUST_OPTION = click.Option(
    ["--trust-judge"],
    is_flag=True,
    callback=_if_any,
    help="Take the verdicts of --judge, of --guess or of a log as the labels.",
)


def program(command: str, timeout: float, *, gives_labels: bool) -> "Caller":
    from tiebreak.callers.program import Program

    return Program(command, gives_labels=gives_labels, timeout=timeout, relay=note, batch=_PROGRAM_BATCH)


def inspect_task(task: str, study: Path | None) -> "Caller":
    from tiebreak.callers.inspect_task import InspectTask

    return InspectTask(task, Path(f"{study.with_suffix('')}-logs" if study else "logs"))


def opened(path: Path, source: str | None, timeout: float = ORACLE_TIMEOUT) -> "Study[Any]":
    """`source` is a table's place, or the command or the task that runs the study's models."""
    from tiebreak.api.study import load
    from tiebreak.study.store import Store

    runs = Store.open(path).settings().options.get("runs", {}) if source is not None else {}
    if source is not None and runs.get("kind") == "program":
        return load(path, source=program(source, timeout, gives_labels=runs["gives_labels"]))
    if source is not None and runs.get("kind") == "inspect":
        return load(path, source=inspect_task(source, path))
    return load(path, source=source)
