"""The command-line options that `select` and `threshold` share."""

from collections.abc import Callable

import click

from tiebreak.cli.options import SHARE, Command, new_rows_options, together
from tiebreak.cli.wiring import TargetOption

EPSILON = TargetOption("epsilon", "How far ahead another may now be")


def with_gap_options(default_scope: str) -> Callable[[Command], Command]:
    """Each is named as the Python argument that it fills."""
    return together(
        click.option(
            "--epsilon", type=SHARE, default="1%", help="How far ahead of the winner another may be."
        ),
        new_rows_options(default_scope),
        click.option(
            "--method", metavar="NAME", default="betting", help="betting, random, a2, dhm, cal or passive."
        ),
        click.option("--bound", metavar="NAME", help="The bound for one of the papers' methods."),
    )
