"""A long table in which each model had its own conversation. The turns that it wrote belong to its output."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import pyarrow as pa

from tiebreak import columns
from tiebreak.data.conversations import as_text, turns_in
from tiebreak.data.files.table import Table
from tiebreak.data.logs.turns import ASSISTANT, INSTRUCTING, USER, Turn, conversation
from tiebreak.inputs.blindness import words
from tiebreak.inputs.item_columns import question_rank
from tiebreak.phrases import quoted

_NAMES = {"conversation", "chat", "dialog", "dialogue", "history", "message", "transcript", "turn"}
_SAMPLE_ROWS = 50


def with_own_turns(table: Table, ids: str, output: str) -> Table:
    """The conversation's column keeps only what came before the model first spoke."""
    for name in table:
        if name not in (ids, output) and _may_hold_them(table, name):
            talks = [turns_in(cell) or [] for cell in _cells(table, name)]
            if _differ(table.ids(ids).to_pylist(), [talk[_opening(talk) :] for talk in talks], talks):
                return _moved(table, ids, name, output, talks)
    return table


def _may_hold_them(table: Table, name: str) -> bool:
    if question_rank(name) is None and _NAMES.isdisjoint(word.removesuffix("s") for word in words(name)):
        return False
    return any(map(turns_in, columns.column(table[name], name).drop_null()[:_SAMPLE_ROWS].to_pylist()))


def _cells(table: Table, name: str) -> list[Any]:
    return columns.column(table[name], name).to_pylist()


def _opening(talk: list[Turn]) -> int:
    return next((at for at, (role, _) in enumerate(talk) if role not in (USER, *INSTRUCTING)), len(talk))


def _differ(ids: list[Any], parts: list[list[Turn]], talks: list[list[Turn]]) -> bool:
    """Between the rows of any one item. A row with no conversation does not count."""
    seen = defaultdict(set)
    for item, part, talk in zip(ids, parts, talks, strict=True):
        if talk:
            seen[item].add(tuple(part))
    return any(len(each) > 1 for each in seen.values())


def _moved(table: Table, ids: str, name: str, output: str, talks: list[list[Turn]]) -> Table:
    openings = [talk[: _opening(talk)] for talk in talks]
    # A system prompt of its own would give a model away.
    if _differ(table.ids(ids).to_pylist(), openings, talks):
        openings = [[turn for turn in opening if turn[0] == USER] for opening in openings]
    asked = [
        conversation(opening) if talk or cell is None else str(cell)
        for opening, talk, cell in zip(openings, talks, _cells(table, name), strict=True)
    ]
    said = [
        _whole(talk[_opening(talk) :], cell) for talk, cell in zip(talks, _cells(table, output), strict=True)
    ]
    changed = {name: asked, output: said}

    def fetch(column: str) -> pa.ChunkedArray:
        return pa.chunked_array([changed[column]], pa.large_string()) if column in changed else table[column]

    note = f"Each model has its own earlier turns in {quoted(name)}, so they are shown with its output."
    return replace(table, fetch=fetch, notes=[*table.notes, note])


def _whole(earlier: list[Turn], reply: Any) -> str | None:
    """A model that gave no reply still has none."""
    if reply is None or not str(reply).strip():
        return None
    last = turns_in(reply) or [(ASSISTANT, str(reply))]
    is_included = as_text(earlier[-len(last) :]).strip() == as_text(last).strip()
    return as_text(earlier if is_included else earlier + last)
