"""`tiebreak estimate STUDY`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import tiebreak
from tiebreak.api.study import Study
from tiebreak.claims.models import ModelsClaim
from tiebreak.cli.files.job_file import JobFile, check_unused
from tiebreak.cli.files.options import read_models, scale_arguments
from tiebreak.cli.files.truth import Oracle
from tiebreak.cli.flow import rehearse, see_through
from tiebreak.cli.hindsight.estimate import true_value
from tiebreak.cli.options import JobOptions
from tiebreak.cli.output import command, note, working
from tiebreak.cli.wiring import flag
from tiebreak.data.files.reading import is_database
from tiebreak.errors import TiebreakError
from tiebreak.phrases import counted, quoted
from tiebreak.study.loop import claim_of

_FIXED = ("show", "classes", "known", "reuse", "cluster")
_OF_A_FILE = ("id", "encoding", "model_column", "output_column")


def is_study(path: Path) -> bool:
    return path.suffix == ".tiebreak" or is_database(path)


def estimate_saved(
    options: JobOptions, model: str | None, within: float | None, scope: str | None, **given: Any
) -> None:
    _check_files(options)
    own = {name: given.pop(name) for name in ("metric", "at_least", "check_judge", "double")}
    given = {name: getattr(options, name) for name in (*_FIXED, "id", "encoding")} | given
    reading = {name: given.pop(name) for name in _OF_A_FILE if options.truth is not None}
    if named := [flag(name) for name, value in given.items() if value is not None]:
        raise TiebreakError(
            f"{options.file} is a study, which fixes the rows, models and labels. "
            f"Leave out {', '.join(named)}, or start from the table."
        )
    earlier = tiebreak.load(options.file)
    own |= {name: getattr(options, name) for name in ("delta", "seed", "budget", "untuned")}
    start = partial(tiebreak.estimate, earlier, model, within, scope=scope, **own)
    if options.truth is not None:
        check_unused(options.study)
        # Started in memory first, so that a bad truth leaves no study behind.
        source, truth = _truth(study := start(), options, reading)
        # A metric's true value needs the file's rows in the study's order, and a judge's check has none.
        hindsight = None if own["check_judge"] or own["metric"] else true_value
        rehearse(start(path=options.study) if options.study else study, source, truth, hindsight)
        return
    path = options.study or Path(
        f"{options.file.stem}-{'judge' if own['check_judge'] else 'estimate'}.tiebreak"
    )
    check_unused(path)
    with working("Setting up the study"):
        study = start(path=path)

    reuse = f"It reuses {counted(len(study.labels), claim_of(study).units.words.label)} from {options.file}."
    subject = "the judge" if own["check_judge"] else quoted(study.result().model)
    note(f"Created the study {path}, to measure {subject}. {reuse}")
    if model is None and not own["check_judge"] and not earlier.result().certified:
        note(f"Warning: {options.file} is not certified. To measure another of its models, give --model.")
    see_through(study, options)


def _check_files(options: JobOptions) -> None:
    if any(map(is_study, options.more_files)) or (options.more_files and options.truth is None):
        raise TiebreakError("Give one STUDY, first. A table may follow it only for --truth.")
    if options.truth is not None and not options.more_files:
        raise TiebreakError(
            f"{options.file} does not keep the column {quoted(options.truth)}. Give its table too:\n"
            + command("estimate", options.file, "FILE", "--truth", options.truth)
        )


def _truth(study: Study[Any], options: JobOptions, reading: dict[str, Any]) -> tuple[JobFile, Oracle]:
    """The table that follows the study, and its truth for the study's rows, which are matched by id."""
    first, *more = options.more_files
    claim, scale = claim_of(study), scale_arguments(study)
    assert isinstance(claim, ModelsClaim)
    options = replace(options, file=first, more_files=tuple(more), study=None, show=[], cluster="none")
    source = read_models(
        options if scale else replace(options, classes=study.classes),
        models=list(map(str, claim.scale.models)),
        one_will_do=True,
        guess="",
        model_column=reading["model_column"],
        output_column=reading["output_column"],
        **scale,
    )
    source.arguments["model"] = str(getattr(study.result(), "model", ""))
    places, truth = source.rows_by_id(), source.oracle()
    if (lacking := next((each for each in study.ids if each not in places), None)) is not None:
        raise TiebreakError(
            f"{first} lacks the study's id {quoted(lacking)}. Give the table that the study was made from."
        )
    return source, lambda study, rows: truth(study, [places[study.ids[row]] for row in rows])
