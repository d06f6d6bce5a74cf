"""The command-line options that `select` and `threshold` share."""

from collections.abc import Callable

import click

from tiebreak.cli.options import SHARE, Command, new_rows_options, together
from tiebreak.cli.wiring import TargetOption

EPSILON = TargetOption("epsilon", "A new gap to certify")


def with_gap_options(default_scope: str) -> Callable[[Command], Command]:
    """Each is named as the Python argument that it fills."""
    return together(
        click.option("--epsilon", type=SHARE, default=0.01, help="The gap to the best that you can accept."),
        new_rows_options(default_scope),
        click.option(
            "--method", metavar="NAME", default="betting", help="betting, random, a2, dhm, cal or passive."
        ),
        click.option("--bound", metavar="NAME", help="The bound for one of the papers' methods."),
    )
