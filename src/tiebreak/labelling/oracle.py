"""A program as the labeller: rows go to its standard input, and labels come from its standard output."""

import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tiebreak.data.files.writing import json_line
from tiebreak.errors import TiebreakError
from tiebreak.labelling.sheets import rows_table
from tiebreak.limits import MAX_ORACLE_BYTES
from tiebreak.phrases import counted, decimal, listed, quoted
from tiebreak.study.loop import Loop

_GLANCE_SECONDS = 0.05
_BYTES_TO_RELAY = 20_000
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
        output = self._run("".join(f"{json_line(question)}\n" for question in questions).encode(), len(rows))
        return _labels(output, [question["id"] for question in questions])

    def _run(self, questions: bytes, count: int) -> str:
        pipe = subprocess.PIPE
        # Not a pipe, because `communicate` does not go on writing to one after its first timeout.
        with tempfile.TemporaryFile() as source:
            source.write(questions)
            source.seek(0)
            with subprocess.Popen(
                self.command, shell=True, stdin=source, stdout=pipe, stderr=pipe, start_new_session=True
            ) as process:
                try:
                    output = self._listen(process, count, MAX_ORACLE_BYTES + 2 * len(questions))
                except BaseException:
                    _stop(process)
                    raise
        if process.returncode:
            raise OracleError(f"The oracle failed with exit status {process.returncode}.")
        return output.decode("utf-8-sig", errors="replace")

    def _listen(self, process: subprocess.Popen[bytes], count: int, most_bytes: int) -> bytes:
        """The standard output. A child may keep that open, so an exit with `count` answers also ends it."""
        deadline, remarks = time.monotonic() + self.timeout, b""
        try:
            while True:
                # Asked before reading, so that the read has all that was written before the exit.
                status, closed = process.poll(), True
                try:
                    output, remarks = process.communicate(timeout=_GLANCE_SECONDS)
                except subprocess.TimeoutExpired as so_far:
                    output, remarks, closed = so_far.stdout or b"", so_far.stderr or b"", False
                if len(output) + len(remarks) > most_bytes:
                    stream = "output" if len(output) > len(remarks) else "error"
                    raise OracleError(
                        f"The oracle was stopped: it printed more than the limit of {most_bytes:,} bytes for "
                        f"this batch, mostly to standard {stream}. Make it print less, or lower --batch."
                    )
                if closed or status or (status == 0 and _has_answers(output, count)):
                    return output
                if time.monotonic() > deadline:
                    cause = (
                        "Raise --oracle-timeout, or lower --batch."
                        if process.poll() is None
                        else "It had exited without answering every row, and left a program running."
                    )
                    raise OracleError(f"The oracle timed out after {decimal(self.timeout)} seconds. {cause}")
        finally:
            self._relay(remarks)

    def _relay(self, remarks: bytes) -> None:
        if len(remarks) > _BYTES_TO_RELAY:
            self.relay(f"Only the last {_BYTES_TO_RELAY:,} bytes of the oracle's standard error follow.")
        for line in remarks[-_BYTES_TO_RELAY:].decode(errors="replace").splitlines():
            self.relay(f"oracle: {line}")


def _has_answers(output: bytes, count: int) -> bool:
    """Whether there are that many whole lines, right or wrong."""
    return len(re.findall(rb"\S[ \t\r]*\n|\}[ \t\r]*\Z", output)) >= count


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
