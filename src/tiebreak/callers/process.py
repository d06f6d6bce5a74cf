"""Running a user's shell command on JSON Lines, within limits on its time and on what it prints."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tiebreak.data.files.writing import json_line
from tiebreak.errors import TiebreakError
from tiebreak.limits import MAX_ORACLE_BYTES
from tiebreak.phrases import decimal

_GLANCE_SECONDS = 0.05
_BYTES_TO_RELAY = 20_000
_CANNOT_BE_RUN = (126, 127)  # the shell's statuses


class ProcessError(TiebreakError):
    def __init__(self, message: str, *, may_pass: bool) -> None:
        super().__init__(message)
        self.may_pass = may_pass


class _Lines:
    """Hands on each line of a growing output once."""

    def __init__(self, hear: Callable[[str], None]) -> None:
        self._hear, self._read, self._count = hear, 0, 0
        self._rest = b""

    def take(self, output: bytes) -> None:
        *lines, self._rest = (self._rest + output[self._read :]).split(b"\n")
        self._read = len(output)
        for line in lines:
            self._count += bool(line.strip())
            self._hear(line.decode("utf-8-sig", errors="replace"))

    @property
    def count(self) -> int:
        """How many are whole, right or wrong. The last needs no line break."""
        return self._count + self._rest.rstrip().endswith(b"}")

    def finish(self, *, is_cut_off: bool) -> None:
        if not is_cut_off or self.count > self._count:
            self._hear(self._rest.decode("utf-8-sig", errors="replace"))


@dataclass
class ShellCommand:
    """The shell sees only the command as typed, never a row."""

    command: str
    timeout: float
    relay: Callable[[str], None]
    """Takes each line of the program's standard error."""
    noun: str
    """What messages call it."""
    environment: Mapping[str, str] = field(default_factory=dict)
    _process: subprocess.Popen[bytes] | None = field(default=None, init=False)
    _is_stopped: bool = field(default=False, init=False)

    def run(self, questions: Sequence[Mapping[str, Any]], hear: Callable[[str], None]) -> None:
        """Give `hear` each line of the standard output as soon as it is printed."""
        pipe, lines, has_succeeded = subprocess.PIPE, _Lines(hear), False
        # Not a pipe, because `communicate` does not go on writing to one after its first timeout.
        with tempfile.TemporaryFile() as source:
            size = source.write("".join(f"{json_line(question)}\n" for question in questions).encode())
            source.seek(0)
            with subprocess.Popen(
                self.command,
                shell=True,
                stdin=source,
                stdout=pipe,
                stderr=pipe,
                start_new_session=True,
                env={**os.environ, **self.environment},
            ) as process:
                self._process = process
                try:
                    self._listen(process, lines, len(questions), MAX_ORACLE_BYTES + 2 * size)
                    has_succeeded = not process.returncode
                except BaseException:
                    self.stop()
                    raise
                finally:
                    lines.finish(is_cut_off=not has_succeeded)
        if status := process.returncode:
            message = f"The {self.noun} failed with exit status {status}."
            raise ProcessError(message, may_pass=status not in _CANNOT_BE_RUN)

    def stop(self) -> None:
        """End the shell and whatever it started. Any thread may call this, even just before `run`."""
        self._is_stopped = True
        if self._process is not None:
            with suppress(ProcessLookupError, PermissionError):
                if hasattr(os, "killpg"):
                    os.killpg(self._process.pid, signal.SIGKILL)
                self._process.kill()

    def _listen(self, process: subprocess.Popen[bytes], lines: _Lines, count: int, most_bytes: int) -> None:
        """A child may keep the standard output open, so an exit with `count` answers also ends it."""
        deadline, remarks = time.monotonic() + self.timeout, b""
        try:
            while True:
                # Asked before reading, so that the read has all that was written before the exit.
                status, is_stopped, closed = process.poll(), self._is_stopped, True
                try:
                    output, remarks = process.communicate(timeout=_GLANCE_SECONDS)
                except subprocess.TimeoutExpired as so_far:
                    output, remarks, closed = so_far.stdout or b"", so_far.stderr or b"", False
                if len(output) + len(remarks) > most_bytes:
                    stream = "output" if len(output) > len(remarks) else "error"
                    raise ProcessError(
                        f"The {self.noun} was stopped: it printed more than the limit of {most_bytes:,} "
                        f"bytes for this batch, mostly to standard {stream}. Make it print less, or lower "
                        "--batch.",
                        may_pass=False,
                    )
                lines.take(output)
                if closed or status or (status == 0 and lines.count >= count):
                    return
                if is_stopped:
                    raise ProcessError(f"The {self.noun} was stopped.", may_pass=True)
                if time.monotonic() > deadline:
                    cause = (
                        "Raise --oracle-timeout, or lower --batch."
                        if process.poll() is None
                        else "It had exited without answering every row, and left a program running."
                    )
                    message = f"The {self.noun} timed out after {decimal(self.timeout)} seconds. {cause}"
                    raise ProcessError(message, may_pass=True)
        finally:
            self._relay(remarks)

    def _relay(self, remarks: bytes) -> None:
        if len(remarks) > _BYTES_TO_RELAY:
            self.relay(f"Only the last {_BYTES_TO_RELAY:,} bytes of the {self.noun}'s standard error follow.")
        for line in remarks[-_BYTES_TO_RELAY:].decode(errors="replace").splitlines():
            self.relay(f"{self.noun}: {line}")
