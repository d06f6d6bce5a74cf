"""What the readers of logs hand over, and how that becomes a long table."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from tiebreak.data.files.table import Table, heading_key
from tiebreak.data.files.text import object_table
from tiebreak.errors import TiebreakError

SCORE = "score"
FILE_LINK = "file://"
"""How a field starts whose text is not in the log."""
QUESTIONS = "a table with the columns id and question"
Scorer = Literal["rule", "judge", "meter"]
"""A rule gives one output one score, a judge may be random, and a meter looks at the like of cost or time."""


@dataclass
class LoggedOutput:
    place: int
    id: str
    model: str
    """Empty if the log does not say."""
    output: Any
    """All that the model did. None if it failed."""
    item: dict[str, Any]
    """What a grader may see."""
    score: float | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """The output's other columns, such as each score by its name."""
    answer: str | None = None
    """The final answer, if the output holds more. With classes, it is the prediction."""
    scorer: Scorer = "rule"
    question: str | None = None
    """If each is put several times, a name that its repeats share."""
    reason: str = ""
    """What its scorer said of it."""

    @property
    def text(self) -> str | None:
        return (
            self.output
            if isinstance(self.output, str | None)
            else json.dumps(self.output, ensure_ascii=False)
        )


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
    questions: str = QUESTIONS
    """The file to ask for if the log lacks its questions."""

    def __post_init__(self) -> None:
        for each in self.outputs:
            if each.reason and each.scorer == "judge":
                each.details = {**each.details, "judge reason": each.reason}
        self.own_columns = {"model", "output", SCORE, *(n for each in self.outputs for n in each.details)}

    def id_of(self, output: LoggedOutput, *, by_task: bool) -> str:
        return f"{self.task}/{output.id}" if by_task else output.id

    def table(self, *, by_task: bool, graded: bool = True) -> Table:
        reserved = {"id", "file", *map(heading_key, self.own_columns)}

        def row(each: LoggedOutput) -> dict[str, Any]:
            return {
                "id": self.id_of(each, by_task=by_task),
                **{f"item {n}" if heading_key(n) in reserved else n: v for n, v in each.item.items()},
                **each.details,
                **({"model": each.model} if each.model else {}),
                "output": each.text if graded or each.answer is None else each.answer,
                SCORE: each.score,
            }

        table = object_table(self.path, ((each.place, row(each)) for each in self.outputs), self.unit)
        table.notes.extend(self.notes)
        return table


def has_several_tasks(logs: Sequence[Log]) -> bool:
    """Whether one model has. Each id then starts with its task."""
    tasks = {(log.outputs[0].model, log.task) for log in logs}
    return len(tasks) > len({model for model, _ in tasks})


def check_runs(logs: Sequence[Log]) -> None:
    firsts: dict[str, Log] = {}
    for log in logs:
        if (other := firsts.setdefault(log.task, log)).runs != log.runs:
            raise TiebreakError(
                f"{other.path} has {other.runs} and {log.path} has {log.runs} runs of each question. "
                "Each run is an item, so give logs with the same number of epochs or repeats."
            )


def as_score(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None
