"""`tiebreak report` and `tiebreak verify`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tiebreak.cli.options import PATH, force_option, source_option, study_argument
from tiebreak.cli.output import say, working
from tiebreak.errors import VerificationError

if TYPE_CHECKING:
    from tiebreak.study.verification import Verification

_REFUTED = 1


@click.command()
@study_argument
@click.option("-o", "--output", type=PATH, help="The HTML file to write.  [default: STUDY's name, .html]")
@force_option
def report(path: Path, output: Path | None, force: bool) -> None:
    """Write one HTML page with the claim and its evidence.

    It verifies the study first, and writes nothing where that fails.
    """
    from tiebreak.report.study import write_report

    output = output or Path(f"{path.stem}.html")
    with _refutation_explained(path), working("Replaying the labels"):
        verified = write_report(output, lambda: _verified(path), force=force)
    say(*verified.result.sentences, f"Wrote {output}.")


@click.command()
@study_argument
@source_option
def verify(path: Path, source: str | None) -> None:
    """Recompute the certificate from the data, seed and labels.

    Exits 0 if it is certified, 3 if it has failed and 4 if it is neither; 1 where the stored claim does
    not follow, and 2 where the file is no study. The file is only read.
    """
    from tiebreak.cli.flow import exit_by_outcome

    with _refutation_explained(path), working("Recomputing the evidence"):
        verified = _verified(path, source)
    say(str(verified))
    exit_by_outcome(verified.result)


def _verified(path: Path, source: str | None = None) -> "Verification":
    from tiebreak.study import verification
    from tiebreak.study.store import Store

    return verification.verify(Store.open(path), source)


@contextmanager
def _refutation_explained(path: Path) -> Iterator[None]:
    try:
        yield
    except VerificationError as refusal:
        say(f"NOT verified: {path} does not support its claim.", str(refusal))
        raise click.exceptions.Exit(_REFUTED) from None
