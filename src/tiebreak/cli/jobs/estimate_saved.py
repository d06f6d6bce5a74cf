"""`tiebreak estimate STUDY`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import tiebreak
from tiebreak.cli.files.options import AnswerOptions
from tiebreak.cli.flow import conclude, consult, exit_by_outcome
from tiebreak.cli.options import JobOptions
from tiebreak.cli.output import command, note, working
from tiebreak.cli.wiring import flag
from tiebreak.errors import TiebreakError
from tiebreak.phrases import counted, quoted
from tiebreak.study.loop import claim_of

_SQLITE = b"SQLite format 3\0"
_OF_A_TABLE = ("id", "show", "classes", "known", "reuse", "truth", "encoding")


def is_study(path: Path) -> bool:
    if path.suffix == ".tiebreak" or not path.is_file():
        return path.suffix == ".tiebreak"
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def run(
    options: JobOptions,
    answers: AnswerOptions,
    model: str | None,
    models: list[str] | None,
    *,
    within: float,
    scope: str | None,
) -> None:
    if options.more_files:
        raise TiebreakError("Give one STUDY, and no other file with it.")
    given = {name: getattr(options, name) for name in _OF_A_TABLE} | asdict(answers) | {"models": models}
    if named := [flag(name) for name, value in given.items() if value is not None]:
        raise TiebreakError(
            f"{options.file} is a study, which fixes the rows, models and labels. "
            f"Leave out {', '.join(named)}, or start from the table."
        )
    earlier = tiebreak.load(options.file)
    path = options.study or Path(f"{options.file.stem}-estimate.tiebreak")
    if path.exists():
        raise TiebreakError(
            f"{path} already exists, and a study is never overwritten. To start afresh, delete it or name "
            f"another with --study. To go on:\n{command('status', path)}"
        )
    common: dict[str, Any] = {
        "delta": options.delta,
        "seed": options.seed,
        "budget": options.budget,
        "path": path,
    }
    with working("Setting up the study"):
        study = tiebreak.estimate(earlier, model, within, scope=scope, **common)

    job, result = claim_of(study), study.result()
    words = job.units.words
    reuse = f"It reuses {counted(len(study.labels), words.label)} from {options.file}."
    if "set_aside" in job.data:
        reuse = (
            f"In population scope it reuses no {words.label}, and passes over the "
            f"{counted(len(job.data['set_aside']), words.item)} that {options.file} reached."
        )
    note(f"Created the study {path}, to measure {quoted(result.model)}. {reuse}")
    if model is None and not earlier.result().certified:
        note(f"Warning: {options.file} is not certified. To measure another of its models, give --model.")
    if options.oracle is not None:
        consult(study, options.oracle, options.batch, options.oracle_timeout)
    conclude(study, result := study.result(), as_json=options.as_json, sheet_rows=options.batch)
    if options.oracle is not None:
        exit_by_outcome(result)
