"""What a job's `command.py` hands to the command line, as its `WIRING`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import click

from tiebreak import jobs


def flag(argument: str) -> str:
    return f"--{argument.replace('_', '-')}"


class TargetOption(NamedTuple):
    """The option of `continue` that sets a new target."""

    name: str
    help: str


class Planner(NamedTuple):
    """The job's side of `plan`."""

    options: Sequence[click.Option]
    """The first names its columns, and asks for this job's plan. None may have a default."""
    read: Callable[..., tuple[Any, dict[str, Any], dict[str, list[str]]]]
    """Given the `JobFile` and its options, gives `tiebreak.plan`'s data and arguments, and the roles."""
    open: Callable[..., Any] | None = None
    """Makes that `JobFile` from the `JobOptions` and its options, for a job that reads in its own way."""


@dataclass(frozen=True)
class Wiring:
    commands: Sequence[click.Command]
    target: TargetOption
    planner: Planner | None = None
    other_targets: Sequence[TargetOption] = ()
    """Those of the job's variants."""


def wirings() -> dict[str, Wiring]:
    return {name: module.WIRING for name, module in jobs.parts("command").items()}
