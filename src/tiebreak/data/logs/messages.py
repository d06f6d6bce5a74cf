"""Chat messages as turns, in the shapes of OpenAI, Anthropic and ShareGPT.

Reasoning is left out, since only some models log it. So are the ids of calls, which tell providers apart.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from tiebreak.data.logs.turns import ASSISTANT, USER, Turn, call, result

Record = dict[str, Any]

CALLS = ("function_call", "custom_tool_call", "tool_use", "server_tool_use", "mcp_tool_use")
_REASONING = ("reasoning", "thinking", "redacted_thinking")
_OTHER_NAMES = {"human": USER, "gpt": ASSISTANT, "ai": ASSISTANT, "model": ASSISTANT, "function": "tool"}


def role_of(message: Record) -> str:
    role = (message.get("role") or message.get("from") or ASSISTANT).lower()
    return _OTHER_NAMES.get(role, role)


def chat_turns(messages: Iterable[Record]) -> list[Turn]:
    """They may also be the items of OpenAI's Responses API."""
    tools: dict[Any, str] = {}
    return [turn for message in messages for turn in _of_item(message, tools)]


def plain_text(content: Any) -> str:
    """Media appear by their kind."""
    if isinstance(content, str | None):
        return content or ""
    return "\n".join(map(_part_text, content))


def _text_or_data(content: Any) -> str:
    return json.dumps(content, ensure_ascii=False, default=str) if _is_data(content) else plain_text(content)


def _is_data(content: Any) -> bool:
    """A tool's result is often a record, or a list of them."""
    if isinstance(content, list):
        return not all(
            isinstance(part, str) or (isinstance(part, dict) and "type" in part) for part in content
        )
    return isinstance(content, dict)


def _part_text(part: Record | str) -> str:
    if isinstance(part, str):
        return part
    return part["text"] if "text" in part else part.get("refusal") or f"[{part['type']}]"


def _of_item(item: Record, tools: dict[Any, str]) -> Iterator[Turn]:
    """`tools` gathers the tools' names by the ids of their calls, which is all that a result may have."""
    kind = item.get("type", "message")
    if kind == "message" or "role" in item:
        yield from _of_message(item, tools)
    elif kind in CALLS:
        tools[item.get("call_id") or item.get("id")] = item["name"]
        yield call(item["name"], item.get("arguments", item.get("input")))
    elif kind.endswith(("_call_output", "tool_result")):
        tool = tools.get(item.get("call_id") or item.get("tool_use_id"))
        said = _text_or_data(item.get("output", item.get("content")))
        yield result(tool, said, failed=item.get("is_error"))
    elif kind not in _REASONING:
        rest = {name: value for name, value in item.items() if not name.endswith(("id", "type", "status"))}
        yield call(kind.removesuffix("_call"), rest)


def _of_message(message: Record, tools: dict[Any, str]) -> Iterator[Turn]:
    role, spoken = role_of(message), (message.get("audio") or {}).get("transcript")
    said = *map(message.get, ("content", "value", "refusal")), spoken
    content = next((each for each in said if each not in (None, "", [])), None)
    calls = [*(message.get("tool_calls") or ()), *filter(None, [message.get("function_call")])]
    if role == "tool":
        yield result(message.get("name") or tools.get(message.get("tool_call_id")), _text_or_data(content))
    elif isinstance(content, list) and not _is_data(content):
        for are_events, parts in groupby(content, _is_event):
            if are_events:
                yield from (turn for part in parts for turn in _of_item(part, tools))
            else:
                yield role, plain_text(parts)
    elif content is not None or not calls:
        yield role, _text_or_data(content)
    for each in calls:
        made = each.get("function") or each.get("custom") or each
        yield from _of_item(made | {"type": "function_call", "id": each.get("id")}, tools)


def _is_event(part: Record | str) -> bool:
    kind = "text" if isinstance(part, str) else part["type"]
    return kind in (*CALLS, *_REASONING) or kind.endswith("tool_result")
