"""What a model did over several turns, as one text that reads the same whichever tool or model it is from."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

Turn = tuple[str, str]
"""Who speaks, or what happens, and the text."""
ASSISTANT = "assistant"


def transcript(turns: Iterable[Turn]) -> str:
    """A lone reply is just its text."""
    kept = [(role, text) for role, text in turns if text.strip() or role != ASSISTANT]
    if [role for role, _ in kept] == [ASSISTANT]:
        return kept[0][1]
    return conversation(kept)


def conversation(turns: Iterable[Turn]) -> str:
    """For a question, in which even a lone turn has its role."""
    return "\n\n".join(f"{role}: {text}" for role, text in turns)


def call(tool: str, arguments: Any) -> Turn:
    """Without the call's id or the order and spacing of its arguments, which tell providers apart."""
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = json.loads(arguments)
    if not isinstance(arguments, dict):
        return f"call {tool}", _value(arguments)
    lines = [f"{name} = {_value(value)}" for name, value in sorted(arguments.items())]
    return f"call {tool}", "\n".join(["", *lines] if lines[1:] else lines)


def _value(value: Any) -> str:
    if isinstance(value, str) and "\n" in value:  # code is read line by line
        return f'"""\n{value}\n"""'
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def plain_text(content: Any) -> str:
    """Of a message in OpenAI's shapes. Media appear by their kind."""
    if isinstance(content, str | None):
        return content or ""
    return "\n".join(part.get("text", part.get("refusal", f"[{part['type']}]")) for part in content)


def chat_turns(message: dict[str, Any]) -> list[Turn]:
    """Of a chat message in OpenAI's shape, which many providers share."""
    spoken = (message.get("audio") or {}).get("transcript")
    turns = [
        (
            message.get("role", ASSISTANT),
            plain_text(message.get("content") or message.get("refusal") or spoken),
        )
    ]
    calls = [each.get("function") or each["custom"] for each in message.get("tool_calls") or ()]
    calls += [message["function_call"]] if message.get("function_call") else []
    return turns + [call(each["name"], each.get("arguments", each.get("input"))) for each in calls]
