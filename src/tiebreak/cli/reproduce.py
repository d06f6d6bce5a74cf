"""`tiebreak reproduce`."""

import os
from pathlib import Path

import click

from tiebreak.cli.options import PATH
from tiebreak.cli.output import note, say, working
from tiebreak.errors import TiebreakError
from tiebreak.phrases import counted

# Some runs hold millions of labels, so memory limits the processes before cores do.
_USUAL_JOBS = 4


@click.command()
@click.option("-o", "--output", type=PATH, metavar="FOLDER", required=True, help="Where the page goes.")
@click.option("--quick", is_flag=True, help="A few runs of each experiment, in seconds.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Fixes every run.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    metavar="N",
    help=f"Processes to use.  [default: one per core, up to {_USUAL_JOBS}]",
)
def reproduce(output: Path, quick: bool, seed: int, jobs: int | None) -> None:
    """Test the papers' theorems on the real learners.

    Takes a few minutes, and writes FOLDER/reproduce.html with each prediction beside what was observed.
    """
    from joblib import cpu_count

    from tiebreak.data.files.writing import atomic, check_destination
    from tiebreak.reproduce.lab import Lab
    from tiebreak.reproduce.page import EXPERIMENTS, page

    destination = output / "reproduce.html"
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TiebreakError(f"Cannot make the folder {output}: {error.strerror}. Name another.") from None
    if not os.access(output, os.W_OK):
        raise TiebreakError(f"Cannot write in the folder {output}. Name another.")
    check_destination(destination, (".html",))

    lab, sections = Lab(seed, quick, jobs or (1 if quick else min(cpu_count(), _USUAL_JOBS))), []
    for number, experiment in enumerate(EXPERIMENTS, 1):
        place = f"[{number}/{len(EXPERIMENTS)}]"
        with working(f"{place} Running") as update:
            lab.on_run = lambda runs, place=place: update(f"{place} {counted(runs, 'run')} so far")
            section = experiment(lab)
        held = sum(check.holds for check in section.checks)
        note(f"{place} {section.title}: {held} of {len(section.checks)} observed")
        sections.append(section)
    with atomic(destination) as file:
        file.write(page(lab, sections).encode())

    checks = [check for section in sections for check in section.checks]
    missed = [check for check in checks if not check.holds]
    say(
        f"{len(checks) - len(missed)} of {len(checks)} predictions were observed. Wrote {destination}.",
        *(f"Not observed ({check.source}): {check.predicted} Seen: {check.observed}." for check in missed),
    )
