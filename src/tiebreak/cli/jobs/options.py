"""The command-line options that `select` and `threshold` share."""

import click

from tiebreak.cli.options import SHARE, scope_option, together
from tiebreak.cli.wiring import TargetOption

EPSILON = TargetOption("epsilon", "A new gap to certify")

with_gap_options = together(
    click.option("--epsilon", type=SHARE, default=0.01, help="The gap to the best that you can accept."),
    scope_option("Certify for these rows, or for the source that they were drawn from at random."),
    click.option(
        "--method", metavar="NAME", default="betting", help="betting, random, a2, dhm, cal or passive."
    ),
    click.option("--bound", metavar="NAME", help="The bound for one of the papers' methods."),
)
"""Each is named as the Python argument that it fills."""
