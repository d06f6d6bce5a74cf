"""Answers, and how a study file spells them."""

import json
from typing import Any, Literal, NamedTuple

from tiebreak.labels import SKIP, Label
from tiebreak.phrases import quoted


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


RemarkKind = Literal["note", "upheld", "retracted", "reopened"]


class Remark(NamedTuple):
    """A word on a row that is no answer for it."""

    row: int
    kind: RemarkKind
    value: Any
    """A note's text; the line that was upheld and how many opinions there were; or the place of the opinion
    that was retracted, or of the ruling that was undone."""
    by: str
    at: str


def answer_text(answer: Answer) -> str:
    return f"{quoted('?' if answer.label is SKIP else answer.label)} by {answer.by}"


def cells(answer: Answer) -> tuple[Any, ...]:
    kind = "withdrawn" if answer.label is None else "skip" if answer.label is SKIP else "label"
    label = json.dumps(answer.label) if kind == "label" else None
    return answer.row, kind, label, answer.by, answer.at
