"""`tiebreak demo`."""

import click

from tiebreak.cli.label import no_browser_option, port_option
from tiebreak.cli.output import working


@click.command()
@click.option("--label", is_flag=True, help="Give the labels yourself, in your browser.")
@click.option("--grades", is_flag=True, help="Grade made-up free-text outputs, in place of the digits.")
@click.option("--race", is_flag=True, help="Pick the best of 20 made-up prompts, running few of them.")
@port_option
@no_browser_option
def demo(label: bool, grades: bool, race: bool, port: int | None, no_browser: bool) -> None:
    """See it work in seconds, on handwritten digits, on free-text outputs or in a race of prompts."""
    from tiebreak.cli.demos import digits
    from tiebreak.cli.demos import grades as outputs
    from tiebreak.cli.demos.race import race as run_race

    if race and (label or grades):
        raise click.UsageError("The race grades itself. Give --race alone.")
    if race:
        run_race()
        return
    if grades:
        if label:
            outputs.grade_in_browser(port=port, no_browser=no_browser)
        else:
            outputs.rehearse()
        return
    with working("Training six models"):
        pool = digits.demo_pool()
    if label:
        digits.label_in_browser(pool, port=port, no_browser=no_browser)
    else:
        digits.rehearse(pool)
