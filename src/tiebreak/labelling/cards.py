"""Rows, labels and the result, in the words that a labeller sees."""

import json
from pathlib import Path
from typing import Any

from tiebreak.labels import SKIP, Label
from tiebreak.study.loop import Loop
from tiebreak.study.result import Result

MOST_CHARACTERS = 100_000
_SUMMARY_CHARACTERS = 120


def label_text(label: Label | None) -> str:
    return "Can't tell" if label is SKIP else str(label)


def fields(study: Loop[Any], row: int) -> dict[str, str]:
    """The row's shown columns, as text."""
    return {name: _text(value) for name, value in study.shown([row])[0].items()}


def summary(texts: list[str]) -> str:
    """One short line by which to recognise a row."""
    return " ".join(" · ".join(filter(None, texts))[:_SUMMARY_CHARACTERS].split())


def title(study: Loop[Any]) -> str:
    return Path(study.path or study.job).stem


def headline(result: Result) -> str:
    if result.certified:
        return result.headline
    endings = {"budget": "The budget is spent", "conditional": "The result is conditional"}
    return endings.get(result.status, "No rows are left to ask about")


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, indent=2, default=str)
    text = "" if value is None else str(value)
    if len(text) > MOST_CHARACTERS:
        return f"{text[:MOST_CHARACTERS]}… [and {len(text) - MOST_CHARACTERS:,} more characters]"
    return text
