"""Answers, and how a study file spells them."""

import json
from typing import Any, NamedTuple

from tiebreak.labels import SKIP, Label


class Answer(NamedTuple):
    """One line of a study's history."""

    row: int
    label: Label | None
    """None where the row's label was withdrawn."""
    by: str
    at: str
    """UTC, in ISO 8601."""


class Opinion(NamedTuple):
    """An answer that left its row's label as it was."""

    after: int
    """How many lines the history had by then."""
    answer: Answer


def cells(answer: Answer) -> tuple[Any, ...]:
    kind = "withdrawn" if answer.label is None else "skip" if answer.label is SKIP else "label"
    label = json.dumps(answer.label) if kind == "label" else None
    return answer.row, kind, label, answer.by, answer.at
