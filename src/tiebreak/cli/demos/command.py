"""`tiebreak demo`."""

import click

from tiebreak.cli.label import no_browser_option, port_option
from tiebreak.cli.output import working


@click.command()
@click.option("--label", is_flag=True, help="Give the labels yourself, in your browser.")
@click.option("--grades", is_flag=True, help="Grade made-up free-text outputs, in place of the digits.")
@port_option
@no_browser_option
def demo(label: bool, grades: bool, port: int | None, no_browser: bool) -> None:
    """See it work in seconds, on handwritten digits or on free-text outputs."""
    from tiebreak.cli.demos import digits
    from tiebreak.cli.demos import grades as outputs

    if grades:
        if label:
            outputs.grade_in_browser(port=port, no_browser=no_browser)
        else:
            outputs.rehearse()
        return
    with working("Training six models"):
        pool = digits.demo_pool()
    if label:
        from tiebreak.cli.demos.page import label_digits

        label_digits(pool.predictions, pool.images, port=port, no_browser=no_browser)
    else:
        digits.rehearse(pool)
