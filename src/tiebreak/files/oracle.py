"""A program as the labeller: rows go to its standard input, and labels come from its standard output."""

import json
import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tiebreak.errors import TiebreakError
from tiebreak.files.sheets import rows_table
from tiebreak.files.writing import json_line
from tiebreak.phrases import counted, decimal, listed, quoted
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
    """Takes whatever the program writes to its standard error."""

    def __call__(self, rows: list[int]) -> list[Any]:
        questions = rows_table(self.study, rows, {}).to_pylist()
        output = self._run("".join(f"{json_line(question)}\n" for question in questions))
        return _labels(output, [question["id"] for question in questions])

    def _run(self, questions: str) -> str:
        pipe = subprocess.PIPE
        with subprocess.Popen(
            self.command, shell=True, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        ) as process:
            try:
                output, remarks = process.communicate(questions.encode(), self.timeout)
            except BaseException as error:
                _stop(process)
                if not isinstance(error, subprocess.TimeoutExpired):
                    raise
                self._relay(error.stderr)
                raise OracleError(
                    f"The oracle timed out after {decimal(self.timeout)} seconds. "
                    "Raise --oracle-timeout, or lower --batch."
                ) from None
        self._relay(remarks)
        if process.returncode:
            raise OracleError(f"The oracle failed with exit status {process.returncode}.")
        return output.decode("utf-8-sig", errors="replace")

    def _relay(self, remarks: bytes | None) -> None:
        for line in (remarks or b"").decode(errors="replace").splitlines():
            self.relay(f"oracle: {line}")


def _stop(process: subprocess.Popen[bytes]) -> None:
    """End the shell and whatever it started."""
    with suppress(ProcessLookupError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()


def _labels(output: str, ids: list[str]) -> list[Any]:
    asked = set(ids)
    labels: dict[str, Any] = {}
    for number, line in enumerate(output.split("\n"), 1):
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
        if label is None or isinstance(label, list | dict):
            raise OracleError(f"{place} has no single label: {quoted(line.strip())}. {_FORM}")
        if labels.setdefault(row_id, label) != label:
            raise OracleError(f"{place} gives the id {quoted(row_id)} a second label. Answer each id once.")
    if missing := [quoted(row_id) for row_id in ids if row_id not in labels]:
        raise OracleError(
            f"The oracle left {counted(len(missing), 'id')} unanswered: {listed(missing, 5)}. {_FORM}"
        )
    return [labels[row_id] for row_id in ids]
