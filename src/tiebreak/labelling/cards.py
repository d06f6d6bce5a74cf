"""Rows, labels and the result, in the words that a labeller sees."""

import json
import math
from typing import Any

from tiebreak.data.conversations import turns_of_row
from tiebreak.data.logs.turns import ASSISTANT, Turn, conversation
from tiebreak.labels import SKIP, Label, Numbers
from tiebreak.phrases import counted, decimal
from tiebreak.study.loop import Loop, claim_of, space_of
from tiebreak.study.result import Result
from tiebreak.study.units import Words

MOST_CHARACTERS = 100_000
_MOST_TURNS, _MOST_IN_ALL_TURNS = 1_000, 5 * MOST_CHARACTERS
_SUMMARY_CHARACTERS = 120


def label_text(label: Label | None) -> str:
    if isinstance(label, float):
        return str(label).removesuffix(".0")
    return "Can't tell" if label is SKIP else str(label)


def words(study: Loop[Any]) -> Words:
    return claim_of(study).units.words


def number_range(study: Loop[Any]) -> tuple[float, float] | None:
    space = space_of(study)
    return (space.low, space.high) if isinstance(space, Numbers) and math.isfinite(space.low) else None


def scale(study: Loop[Any]) -> str:
    """Such as "from 0 (worst) to 10 (best)", or nothing if the labels have no order."""
    ends = words(study).ends
    if ends and (numbers := number_range(study)):
        ends = tuple(f"{decimal(number)} ({end})" for number, end in zip(numbers, ends, strict=True))
    return f"from {ends[0]} to {ends[1]}" if ends else ""


def passages(study: Loop[Any], row: int) -> tuple[dict[str, list[Turn]], dict[str, list[Turn]]]:
    """The shown columns: the item's, and the row's own if items can have several rows.

    A cell that is no conversation is one turn, with no role.
    """
    units, (cells,) = claim_of(study).units, study.shown([row])
    own = list(filter(None, [units.own_column, *units.sides]))
    found = {name: _passage(cells[name], turns) for name, turns in turns_of_row(cells, own).items()}
    return found, {name: found.pop(name) for name in own}


def fields(study: Loop[Any], row: int) -> tuple[dict[str, str], dict[str, str]]:
    """The same as text."""
    item, own = ({name: text(turns) for name, turns in each.items()} for each in passages(study, row))
    return item, own


def text(passage: list[Turn]) -> str:
    return conversation(passage) if passage[0][0] else passage[0][1]


def summary(texts: list[str], own: list[str]) -> str:
    """One short line by which to recognise a row. What it does not share with others comes first."""
    return " ".join(" · ".join(filter(None, [*own, *texts]))[:_SUMMARY_CHARACTERS].split())


def title(study: Loop[Any]) -> str:
    """Not the file's name, which often names the models."""
    return f"{words(study).labelling.capitalize()} {words(study).unit}s"


def headline(result: Result) -> str:
    if result.status in ("certified", "failed"):
        return result.headline
    endings = {"budget": "The budget is spent", "conditional": "The result is conditional"}
    return endings.get(result.status, f"No {result.row_noun} are left to ask about")


def _passage(cell: Any, turns: list[Turn] | None) -> list[Turn]:
    if turns is None:
        is_nested = isinstance(cell, list | dict)
        shown = json.dumps(cell, ensure_ascii=False, indent=2, default=str) if is_nested else cell
        return [("", _cut("" if shown is None else str(shown)))]
    if [role for role, _ in turns] == [ASSISTANT]:
        return [("", _cut(turns[0][1]))]
    kept, room = [], _MOST_IN_ALL_TURNS
    for role, said in reversed(turns[-_MOST_TURNS:]):
        if room > 0:
            kept.append((role, _cut(said)))
            room -= len(kept[-1][1])
    if len(kept) < len(turns):
        kept.append(("not shown", counted(len(turns) - len(kept), "earlier turn")))
    return kept[::-1]


def _cut(said: str) -> str:
    if len(said) > MOST_CHARACTERS:
        return f"{said[:MOST_CHARACTERS]}… [and {len(said) - MOST_CHARACTERS:,} more characters]"
    return said
