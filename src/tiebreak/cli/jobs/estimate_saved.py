"""`tiebreak estimate STUDY`."""

from pathlib import Path
from typing import Any

import tiebreak
from tiebreak.cli.files.job_file import check_unused
from tiebreak.cli.flow import see_through
from tiebreak.cli.options import JobOptions
from tiebreak.cli.output import note, working
from tiebreak.cli.wiring import flag
from tiebreak.data.files.reading import is_database
from tiebreak.errors import TiebreakError
from tiebreak.phrases import counted, quoted
from tiebreak.study.loop import claim_of

_OF_A_TABLE = ("id", "show", "classes", "known", "reuse", "truth", "encoding", "cluster")


def is_study(path: Path) -> bool:
    return path.suffix == ".tiebreak" or is_database(path)


def estimate_saved(
    options: JobOptions, model: str | None, within: float | None, scope: str | None, **given: Any
) -> None:
    if options.more_files:
        raise TiebreakError("Give one STUDY, and no other file with it.")
    own = {name: given.pop(name) for name in ("metric", "at_least", "check_judge", "double")}
    given = {name: getattr(options, name) for name in _OF_A_TABLE} | given
    if named := [flag(name) for name, value in given.items() if value is not None]:
        raise TiebreakError(
            f"{options.file} is a study, which fixes the rows, models and labels. "
            f"Leave out {', '.join(named)}, or start from the table."
        )
    earlier = tiebreak.load(options.file)
    path = options.study or Path(
        f"{options.file.stem}-{'judge' if own['check_judge'] else 'estimate'}.tiebreak"
    )
    check_unused(path)
    common: dict[str, Any] = {name: getattr(options, name) for name in ("delta", "seed", "budget", "untuned")}
    with working("Setting up the study"):
        study = tiebreak.estimate(earlier, model, within, scope=scope, path=path, **common | own)

    job, result = claim_of(study), study.result()
    words = job.units.words
    reuse = f"It reuses {counted(len(study.labels), words.label)} from {options.file}."
    subject = "the judge" if own["check_judge"] else quoted(result.model)
    note(f"Created the study {path}, to measure {subject}. {reuse}")
    if model is None and not own["check_judge"] and not earlier.result().certified:
        note(f"Warning: {options.file} is not certified. To measure another of its models, give --model.")
    see_through(study, options)
