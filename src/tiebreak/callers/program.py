"""A user's program that runs models or grades: calls go to its standard input as JSON Lines."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tiebreak.callers.process import ProcessError, ShellCommand
from tiebreak.callers.program_names import program_name
from tiebreak.callers.server import safe_error
from tiebreak.phrases import counted, quoted
from tiebreak.study.calling import Call, Caller, CallError, Keep, Reply, reply_from

# Or else Python holds back what it prints, and a timeout would lose those answers.
_UNBUFFERED = {"PYTHONUNBUFFERED": "1"}


class Program(Caller):
    kind = "program"

    def __init__(
        self, command: str, *, gives_labels: bool, timeout: float, relay: Callable[[str], None], batch: int
    ) -> None:
        """It is started for each lot, and has `timeout` seconds. `relay` takes its standard error."""
        self.name = program_name(command) or "the program"
        self.gives_labels, self.batch = gives_labels, batch
        self._command, self._timeout, self._relay = command, timeout, relay
        self._running: ShellCommand | None = None

    @property
    def recipe(self) -> Mapping[str, Any]:
        return {"program": self.name}

    def __call__(self, calls: Sequence[Call], keep: Keep) -> None:
        answers = _Answers(calls, keep, self.gives_labels)
        shell = ShellCommand(self._command, self._timeout, self._relay, "program", _UNBUFFERED)
        self._running = shell
        try:
            shell.run(list(map(_question, calls)), answers.hear)
        except ProcessError as error:
            shell.stop()  # its children could go on spending
            if not answers.fault and (answers.missing or not error.may_pass):
                raise CallError(str(error), may_pass=error.may_pass) from None
        finally:
            self._running = None
        if answers.fault:
            raise CallError(f"{answers.fault} {answers.form}")
        if answers.missing:
            message = f"The program left {counted(answers.missing, 'id')} unanswered. {answers.form}"
            raise CallError(message, may_pass=True)

    def stop(self) -> None:
        if shell := self._running:
            shell.stop()


class _Answers:
    """A bad line ends nothing, since the lines after it are paid for too."""

    def __init__(self, calls: Sequence[Call], keep: Keep, gives_labels: bool) -> None:
        self._calls = {call.id: call for call in calls}
        self._keep, self._gives_labels = keep, gives_labels
        self._replies: dict[str, Reply] = {}
        self._line_number = 0
        self.fault = ""
        """What is wrong with the first bad line."""
        field = "label" if gives_labels else "output"
        self.form = f'Print one {{"id": ..., "{field}": ...}} per line, and all else to standard error.'

    @property
    def missing(self) -> int:
        return len(self._calls) - len(self._replies)

    def hear(self, line: str) -> None:
        self._line_number += 1
        if not line.strip():
            return
        try:
            call, reply = self._read(line)
        except CallError as error:
            self.fault = self.fault or f"Line {self._line_number} of the program's output: {error}"
            return
        if call.id not in self._replies:
            self._replies[call.id] = reply
            self._keep(call, reply)

    def _read(self, line: str) -> tuple[Call, Reply]:
        try:
            answer = json.loads(line)
            call_id = str(answer["id"])
        except (KeyError, TypeError, ValueError, RecursionError):
            shown = "it" if self.fault else quoted(safe_error(line))  # only the first fault is told
            raise CallError(f"{shown} is not an answer.") from None
        if call_id not in self._calls:
            raise CallError(f"The id {quoted(call_id)} was not asked. Copy each id as is.")
        reply = reply_from(answer, gives_labels=self._gives_labels)
        if self._replies.get(call_id, reply) != reply:
            raise CallError(f"The id {quoted(call_id)} has a second answer. Answer each id once.")
        return self._calls[call_id], reply


def _question(call: Call) -> dict[str, Any]:
    question = {"id": call.id} if call.model is None else {"id": call.id, "model": call.model}
    for name, value in call.fields.items():
        heading = name
        while heading in question or (heading != name and heading in call.fields):
            heading = f"item_{heading}"
        question[heading] = value
    return question
