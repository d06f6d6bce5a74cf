"""What the readers of logs hand over, and how that becomes a long table."""

import gzip
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from io import BufferedIOBase
from pathlib import Path
from typing import Any

from tiebreak.errors import TiebreakError
from tiebreak.files.table import Table, heading_key
from tiebreak.files.text import object_table, parse_json
from tiebreak.limits import MAX_UNPACKED_BYTES, check_unpacked

SCORE = "score"


@dataclass
class LoggedOutput:
    place: int
    id: str
    model: str
    output: Any
    """None if it failed."""
    item: dict[str, Any]
    """What a grader may see."""
    score: float | None
    details: dict[str, Any] = field(default_factory=dict)
    """The output's other columns, such as each score by its name."""


@dataclass
class Log:
    path: Path
    outputs: list[LoggedOutput]
    unit: str
    """What an output's `place` counts."""
    notes: list[str]
    task: str = ""
    runs: int = 1
    """How often each question was put. Each time is an item of its own."""

    def __post_init__(self) -> None:
        self.own_columns = {"model", "output", SCORE, *(n for each in self.outputs for n in each.details)}

    def table(self, *, by_task: bool) -> Table:
        reserved = {"id", "file", *map(heading_key, self.own_columns)}

        def row(each: LoggedOutput) -> dict[str, Any]:
            is_text = each.output is None or isinstance(each.output, str)
            return {
                "id": f"{self.task}/{each.id}" if by_task else each.id,
                **{f"item {n}" if heading_key(n) in reserved else n: v for n, v in each.item.items()},
                **each.details,
                "model": each.model,
                "output": each.output if is_text else json.dumps(each.output, ensure_ascii=False),
                SCORE: each.score,
            }

        table = object_table(self.path, ((each.place, row(each)) for each in self.outputs), self.unit)
        table.notes.extend(self.notes)
        return table


def log_tables(logs: Sequence[Log], *, file_is_model: bool) -> dict[Path, Table]:
    """Where one model has several tasks, each id starts with its task."""
    tasks: dict[str, set[str]] = {}
    runs: dict[str, Log] = {}
    for log in logs:
        tasks.setdefault(log.outputs[0].model, set()).add(log.task)
        if (other := runs.setdefault(log.task, log)).runs != log.runs:
            raise TiebreakError(
                f"{other.path} has {other.runs} and {log.path} has {log.runs} runs of each question. "
                "Each run is an item, so give logs with the same number of epochs or repeats."
            )
    by_task = not file_is_model and any(len(own) > 1 for own in tasks.values())
    return {log.path: log.table(by_task=by_task) for log in logs}


def opened(path: Path) -> BufferedIOBase:
    return gzip.open(path) if path.suffix == ".gz" else path.open("rb")


def text_of(path: Path) -> str:
    with opened(path) as file:
        if path.suffix == ".gz":
            check_unpacked(path, file.seek(MAX_UNPACKED_BYTES + 1))
            file.seek(0)
        return file.read().decode("utf-8-sig")


def json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    lines = enumerate(text_of(path).split("\n"), 1)
    return ((number, parse_json(path, line, number)) for number, line in lines if line.strip())


def first_keys(opening: str) -> set[str]:
    """Of the object on the first line, if there is one."""
    try:
        return set(json.loads(opening.partition("\n")[0])) if opening.startswith("{") else set()
    except (ValueError, RecursionError):
        return set()


def as_score(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) else None
