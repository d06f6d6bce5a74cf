"""A program as the labeller: rows go to its standard input, and labels come from its standard output."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tiebreak.callers.process import ProcessError, ShellCommand
from tiebreak.errors import TiebreakError
from tiebreak.labelling.sheets import rows_table
from tiebreak.phrases import counted, listed, quoted
from tiebreak.study.loop import Loop

_FORM = 'Print one {"id": ..., "label": ...} per line, with "?" for "can\'t tell", and nothing else.'


class OracleError(TiebreakError):
    """The program failed, so none of that batch's answers was kept."""


@dataclass(frozen=True)
class CommandOracle:
    """Runs `command` once per batch. The shell sees only the command as typed, never a row."""

    study: Loop[Any]
    command: str
    timeout: float
    relay: Callable[[str], None]
    """Takes each line of the program's standard error."""

    def __call__(self, rows: list[int]) -> list[Any]:
        questions = rows_table(self.study, rows, {}).to_pylist()
        program = ShellCommand(self.command, self.timeout, self.relay, "oracle")
        lines: list[str] = []
        try:
            program.run(questions, lines.append)
        except ProcessError as error:
            raise OracleError(str(error)) from None
        return _labels(lines, [question["id"] for question in questions])


def _labels(lines: list[str], ids: list[str]) -> list[Any]:
    asked = set(ids)
    labels: dict[str, Any] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = f"Line {number} of the oracle's output"
        try:
            answer = json.loads(line)
            row_id, label = str(answer["id"]), answer["label"]
        except (KeyError, TypeError, ValueError, RecursionError):
            raise OracleError(f"{place} is not an answer: {quoted(line.strip())}. {_FORM}") from None
        if row_id not in asked:
            raise OracleError(
                f"{place} has the id {quoted(row_id)}, which was not asked. Copy each id as is."
            )
        if label is None or label != label or isinstance(label, list | dict):  # NaN is not itself
            raise OracleError(f"{place} has no single label: {quoted(line.strip())}. {_FORM}")
        if labels.setdefault(row_id, label) != label:
            raise OracleError(f"{place} gives the id {quoted(row_id)} a second label. Answer each id once.")
    if missing := [quoted(row_id) for row_id in ids if row_id not in labels]:
        raise OracleError(
            f"The oracle left {counted(len(missing), 'id')} unanswered: {listed(missing, 5)}. {_FORM}"
        )
    return [labels[row_id] for row_id in ids]
