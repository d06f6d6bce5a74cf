"""What a job's `command.py` hands to the command line, as its `WIRING`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import click

from tiebreak import registry
from tiebreak.errors import TiebreakError


def flag(argument: str) -> str:
    return f"--{argument.replace('_', '-')}"


class TargetOption(NamedTuple):
    """The option of `continue` that sets a new target."""

    name: str
    help: str
    type: click.ParamType | None = None
    """If it is not read as any other share is."""


class Planner(NamedTuple):
    """The job's side of `plan`."""

    options: Sequence[click.Option]
    """The first names its columns, and asks for this job's plan. None may have a default."""
    read: Callable[..., Any]
    """Given the `JobOptions`, the scope and its own options, gives the `JobFile`, as for the job itself."""


class Amendment(NamedTuple):
    """A further change that `continue` can make to the job's studies."""

    options: Sequence[click.Option]
    """The first asks for it. None may have a default."""
    make: Callable[..., None]
    """Given the study, `untuned` and those of the options that were used, makes all of the change or none."""


@dataclass(frozen=True)
class Wiring:
    commands: Sequence[click.Command]
    target: TargetOption
    planner: Planner | None = None
    other_targets: Sequence[TargetOption] = ()
    """Those of the job's variants."""
    change: Amendment | None = None


def wirings() -> dict[str, Wiring]:
    return {name: module.WIRING for name, module in registry.parts("cli.jobs").items()}


def change_options() -> list[click.Option]:
    return [option for each in wirings().values() if each.change for option in each.change.options]


def asked_change(job: str, given: dict[str, Any]) -> Callable[..., None] | None:
    """Takes every change's options out of `given`. The answer makes this job's change, if it is asked for."""
    make = None
    for name, change in ((name, each.change) for name, each in wirings().items() if each.change):
        names = [str(option.name) for option in change.options]
        if not (used := {each: value for each in names if (value := given.pop(each)) not in (None, ())}):
            continue
        if name != job:
            raise TiebreakError(f"{flag(next(iter(used)))} is for {name} studies, and this one is for {job}.")
        if names[0] not in used:
            raise TiebreakError(
                f"{flag(next(iter(used)))} goes with {flag(names[0])}. Give both, or neither."
            )
        make = partial(change.make, **used)
    return make
