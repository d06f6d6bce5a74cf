"""Rows, labels and the result, in the words that a labeller sees."""

import json
import math
from pathlib import Path
from typing import Any

from tiebreak.labels import SKIP, Label, Numbers
from tiebreak.phrases import decimal
from tiebreak.study.loop import Loop, claim_of, space_of
from tiebreak.study.result import Result
from tiebreak.study.units import Words

MOST_CHARACTERS = 100_000
_SUMMARY_CHARACTERS = 120


def label_text(label: Label | None) -> str:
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


def fields(study: Loop[Any], row: int) -> tuple[dict[str, str], dict[str, str]]:
    """The shown columns as text: the item's, and the row's own if items can have several rows."""
    texts = {name: _text(value) for name, value in study.shown([row])[0].items()}
    units = claim_of(study).units
    return texts, {name: texts.pop(name) for name in filter(None, [units.own_column, *units.sides])}


def summary(texts: list[str], own: list[str]) -> str:
    """One short line by which to recognise a row. What it does not share with others comes first."""
    return " ".join(" · ".join(filter(None, [*own, *texts]))[:_SUMMARY_CHARACTERS].split())


def title(study: Loop[Any]) -> str:
    return Path(study.path or study.job).stem


def headline(result: Result) -> str:
    if result.status in ("certified", "failed"):
        return result.headline
    endings = {"budget": "The budget is spent", "conditional": "The result is conditional"}
    return endings.get(result.status, f"No {result.row_noun} are left to ask about")


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, indent=2, default=str)
    text = "" if value is None else str(value)
    if len(text) > MOST_CHARACTERS:
        return f"{text[:MOST_CHARACTERS]}… [and {len(text) - MOST_CHARACTERS:,} more characters]"
    return text
