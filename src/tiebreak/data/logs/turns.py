"""What a model did over several turns, as one text that reads the same whichever tool or model it is from."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

Turn = tuple[str, str]
"""Who speaks, or what happens, and the text."""
ASSISTANT, USER = "assistant", "user"
INSTRUCTING = ("system", "developer")
ROLES = (ASSISTANT, USER, "tool", *INSTRUCTING)
OF_TOOLS = ("call ", "result of ", "error of ", "tool")
"""How the role starts of what goes to a tool or comes from one."""

_HEAD = (
    rf"({'|'.join(ROLES)}|answer(?: \d+)?|turn \d+|call [\w./-]+|(?:result|error) of (?:the tool|[\w./-]+)): "
)
_START, _NEXT = re.compile(_HEAD), re.compile(rf"\n\n{_HEAD}")
_LONE = re.compile(r"user: |call \S+: (\n?\S+ = |$)")


def transcript(turns: Iterable[Turn]) -> str:
    """A lone reply is just its text."""
    kept = [(role, text) for role, text in turns if text.strip() or role != ASSISTANT]
    if [role for role, _ in kept] == [ASSISTANT]:
        return kept[0][1]
    return conversation(kept)


def conversation(turns: Iterable[Turn]) -> str:
    """For a question, in which even a lone turn has its role."""
    # The added space keeps a paragraph of someone's text from passing for a turn.
    return "\n\n".join(_NEXT.sub(r"\n\n \1: ", f"{role}: {text}") for role, text in turns)


def read_turns(text: str) -> list[Turn] | None:
    """The reverse of `conversation`. None for any other text."""
    if not _START.match(text):
        return None
    _, *parts = _NEXT.split(f"\n\n{text}")
    return list(zip(parts[::2], parts[1::2], strict=True)) if parts[2:] or _LONE.match(text) else None


def call(tool: str, arguments: Any) -> Turn:
    """Without the call's id or the order and spacing of its arguments, which tell providers apart."""
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = json.loads(arguments)
    if not isinstance(arguments, dict):
        return f"call {tool}", _value(arguments)
    lines = [f"{name} = {_value(value)}" for name, value in sorted(arguments.items())]
    return f"call {tool}", "\n".join(["", *lines] if lines[1:] else lines)


def result(tool: str | None, text: str, *, failed: Any = False) -> Turn:
    return f"{'error' if failed else 'result'} of {tool or 'the tool'}", text


def _value(value: Any) -> str:
    if isinstance(value, str) and "\n" in value:  # code is read line by line
        return f'"""\n{value}\n"""'
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
