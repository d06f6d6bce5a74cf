"""`tiebreak plan`."""

from typing import Any

import click

import tiebreak
from tiebreak.cli.help import Job
from tiebreak.cli.options import (
    NAMES,
    SHARE,
    JobOptions,
    classes_option,
    cluster_option,
    delta_option,
    encoding_option,
    files_argument,
    id_option,
    json_option,
    located,
    scope_option,
    table_option,
)
from tiebreak.cli.output import say, say_json, working
from tiebreak.cli.wiring import flag, wirings
from tiebreak.errors import TiebreakError

_PLANNERS = {job: wiring.planner for job, wiring in wirings().items() if wiring.planner}


@click.command(
    cls=Job,
    params=list(dict.fromkeys(each for planner in _PLANNERS.values() for each in planner.options)),
    usual=["grades", "classes", "epsilon", "baseline", "candidate", "margin", "model", "within", "score"],
)
@files_argument
@table_option
@click.option("--epsilon", type=SHARE, default="1%", help="How far ahead of the winner another may be.")
@delta_option
@scope_option("as for the study")
@cluster_option
@id_option
@click.option("--show", type=NAMES, help="Columns for labellers, which are not models.")
@classes_option
@click.option("--known", metavar="COLUMN", help="A column of labels, to leave out.")
@click.option("--truth", metavar="COLUMN", help="A column of true labels, to leave out.")
@encoding_option
@json_option
def plan(epsilon: float, scope: str | None, files: tuple[Any, ...], table: str | None, **given: Any) -> None:
    """Forecast how many labels a study will need. Uses no labels.

    Give it the FILE, folder or database, and the study's options for the models, the labels and the target.
    """
    job, own = _job_meant(given)
    options = located(JobOptions.taken_from(given, files, starts_study=False), table)
    source = _PLANNERS[job].read(options, scope=scope, **own)
    shown = [source.table.require(name, "--show") for name in options.show or ()]
    arguments = {
        "delta": options.delta,
        "classes": options.classes,
        **source.arguments,
        **source.sample_arguments(),
    }
    if options.engine is not None:
        arguments["ids"] = source.id
    with working("Comparing the candidates"), source.noting_warnings():
        found = tiebreak.plan(options.engine or source.data, epsilon, **arguments)
    source.announce(shown)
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
    meant = [job for job, own in by_job.items() if _chooser(job) in own]
    if given["check_judge"] or given["at_least"]:
        meant = ["estimate"]
    meant = meant or list(by_job)[:1]
    if meant[1:]:
        uses = ", and ".join(f"{flag(_chooser(job))} plans for {job}" for job in meant)
        raise TiebreakError(f"{uses}. Give one of them.")
    for own in by_job.values():
        # Jobs may share an option.
        if strays := [name for name in own if name not in by_job[meant[0]]]:
            jobs = [each for each, its in by_job.items() if strays[0] in its]
            choosers = " or ".join(flag(_chooser(each)) for each in jobs)
            raise TiebreakError(
                f"{flag(strays[0])} is for {' and '.join(jobs)}. Give {choosers} too, or leave it out."
            )
    return meant[0], by_job[meant[0]]
