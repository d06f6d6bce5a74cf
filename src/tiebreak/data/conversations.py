"""Finding a conversation in a cell, however it is written there."""

import ast
import json
import re
import warnings
from collections.abc import Collection, Mapping
from typing import Any

from tiebreak.data.logs.messages import CALLS, chat_turns, role_of
from tiebreak.data.logs.turns import ASSISTANT, ROLES, USER, Turn, conversation, read_turns

_RECORDS = re.compile(r"""\s*(\[\s*)?\{\s*(["'])""")
_SAYING = ("content", "value", "tool_calls", "function_call", "refusal")
_OF_A_MESSAGE = {"messages", "role", *_SAYING}
_TEXTS = ("text", "input_text", "output_text")


def turns_in(cell: Any) -> list[Turn] | None:
    """From messages, their JSON or the text that a log's reader wrote. None for anything else."""
    try:
        if isinstance(cell, list | dict):
            return _of_records(_without_nulls(cell))
        if not isinstance(cell, str):
            return None
        if not (start := _RECORDS.match(cell)):
            return read_turns(cell)
        return _of_records(json.loads(cell, strict=False) if start[2] == '"' else _literal(cell))
    except (AttributeError, LookupError, MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        return None


def readable(cell: Any) -> Any:
    """A conversation as text. Any other cell stays as it is."""
    turns = turns_in(cell)
    return cell if turns is None else as_text(turns)


def as_text(turns: list[Turn]) -> str:
    return turns[0][1] if [role for role, _ in turns] == [ASSISTANT] else conversation(turns)


def turns_of_row(cells: Mapping[str, Any], own: Collection[str]) -> dict[str, list[Turn] | None]:
    """By column, for a row whose `own` columns hold outputs."""
    found = {name: turns_in(cell) for name, cell in cells.items()}
    if own and (questions := found.get("question")):
        whole = {name: _interleaved(questions, found.get(name)) for name in own}
        if all(whole.values()):
            found |= whole | {"question": [(USER, questions[0][1])]}
    return found


def readable_row(cells: Mapping[str, Any], own: Collection[str]) -> dict[str, Any]:
    found = turns_of_row(cells, own)
    return {name: as_text(turns) if (turns := found[name]) else cell for name, cell in cells.items()}


def _interleaved(questions: list[Turn], answers: list[Turn] | None) -> list[Turn] | None:
    """Numbered questions and their numbered answers, as in MT-Bench, from the first answer on."""
    if not answers:
        return None
    numbered = [f"turn {at}" for at in range(1, len(questions) + 1)]
    if not [role for role, _ in questions] == [role for role, _ in answers] == numbered:
        return None
    rounds = zip(questions, answers, strict=True)
    return [turn for (_, asked), (_, said) in rounds for turn in ((USER, asked), (ASSISTANT, said))][1:]


def _literal(text: str) -> Any:
    """This is how pandas writes a list into a CSV file."""
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text.strip())


def _without_nulls(value: Any) -> Any:
    """A table gives every record the fields of all."""
    if isinstance(value, dict):
        return {name: _without_nulls(each) for name, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _of_records(found: Any) -> list[Turn] | None:
    if isinstance(found, dict):
        # A lone record with other fields is more likely data, and those would be hidden.
        if not (set(found) <= _OF_A_MESSAGE or found.get("role") == ASSISTANT or found.get("type") in CALLS):
            return None
        found = found["messages"] if set(found) == {"messages"} else [found]
    if any(map(_is_message, found)):
        if not all(_is_message(each) or "type" in each or {"role", "content"} <= set(each) for each in found):
            return None
    elif all("id" in each and "arguments" in each.get("function", ()) for each in found):
        found = [{"tool_calls": found}] if found else []
    elif any(_is_part(each) for each in found):
        found = [{"content": found}]
    else:
        return None
    # JSON can hold half of an emoji, which nothing can show or store.
    turns = [(role, text.encode(errors="replace").decode()) for role, text in chat_turns(found)]
    return turns or None


def _is_message(record: Any) -> bool:
    has_role = isinstance(record.get("role") or record.get("from"), str) and role_of(record) in ROLES
    return has_role and any(name in record for name in _SAYING)


def _is_part(record: Any) -> bool:
    """A model may have been asked for JSON that is much like one, so a text has to have nothing else."""
    kind, others = record.get("type"), set(record) - {"type", "citations", "annotations", "cache_control"}
    return (kind in _TEXTS and others == {"text"}) or (kind in CALLS and "name" in record)
