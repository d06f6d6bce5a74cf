"""`tiebreak plan`."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import click

import tiebreak
from tiebreak.cli.options import NAMES, SHARE, JobOptions, encoding_option, files_argument, json_option
from tiebreak.cli.output import say, say_json, working
from tiebreak.cli.wiring import flag, wirings
from tiebreak.errors import TiebreakError

_PLANNERS = {job: wiring.planner for job, wiring in wirings().items() if wiring.planner}


class _WithoutStudy(JobOptions):
    uses_labels = False

    @property
    def study_path(self) -> None:
        return None


@click.command(params=list(dict.fromkeys(each for planner in _PLANNERS.values() for each in planner.options)))
@files_argument
@click.option(
    "--epsilon", type=SHARE, default=0.01, help="The gap that you have in mind. Others are shown too."
)
@click.option("--delta", type=SHARE, default=0.05, help="The largest chance of a wrong certificate.")
@click.option("--scope", type=click.Choice(["pool", "population"]), default="pool", help="As for the study.")
@click.option("--id", metavar="COLUMN", help="The rows' ids.  [default: the column id, or row numbers]")
@click.option("--show", type=NAMES, help="Columns for labellers, which are not models.")
@click.option("--classes", type=NAMES, help="The possible labels.")
@click.option("--known", metavar="COLUMN", help="A column of labels, to leave out.")
@click.option("--truth", metavar="COLUMN", help="A column of true labels, to leave out.")
@encoding_option
@json_option
def plan(epsilon: float, scope: str, files: tuple[Path, ...], **given: Any) -> None:
    """Forecast how many labels a study will need. Uses no labels.

    Give it the FILE and the options that would start the study.
    """
    from tiebreak.cli.files.job_file import JobFile

    job, own = _job_meant(given)
    shared: dict[str, Any] = {field.name: given.get(field.name) for field in fields(JobOptions)}
    shared.update(file=files[0], more_files=files[1:])
    options, opener = _WithoutStudy(**shared), _PLANNERS[job].open
    source = opener(options, **own) if opener else JobFile(options, [own[_chooser(job)]])
    shown = [source.table.require(name, "--show") for name in options.show or ()]
    data, arguments, roles = _PLANNERS[job].read(source, **own)
    with working("Comparing the candidates"), source.noting_warnings():
        found = tiebreak.plan(
            data, epsilon, delta=options.delta, scope=scope, classes=options.classes, **arguments
        )
    source.announce(roles, shown)
    if options.as_json:
        say_json(found.to_dict())
    else:
        say(str(found))


def _chooser(job: str) -> str:
    return str(_PLANNERS[job].options[0].name)


def _job_meant(given: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The job whose columns are named, or else the first, with those of its options that were given."""
    by_job = {
        job: {
            name: given[name]
            for name in (str(each.name) for each in planner.options)
            if given[name] is not None
        }
        for job, planner in _PLANNERS.items()
    }
    meant = [job for job, own in by_job.items() if _chooser(job) in own] or list(by_job)[:1]
    if meant[1:]:
        uses = ", and ".join(f"{flag(_chooser(job))} plans for {job}" for job in meant)
        raise TiebreakError(f"{uses}. Give one of them.")
    for job, own in by_job.items():
        # Jobs may share an option.
        if strays := [name for name in own if name not in by_job[meant[0]]]:
            raise TiebreakError(
                f"{flag(strays[0])} is for {job}. Give {flag(_chooser(job))} too, or leave it out."
            )
    return meant[0], by_job[meant[0]]
