"""Answers that are no answers: calls that failed, and a model that is stuck on one text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.arrays import Mask
from tiebreak.errors import TiebreakError
from tiebreak.labels import MISSING_WORDS, Classes, is_sentence, key
from tiebreak.phrases import quoted

_NEARLY_ALL, _FEWEST = 0.9, 10
_SAMPLE = 1_000
_CAUSES = r"[45]\d\d\b|api\b|rate.?limit|time[d ]*out|connect|quota|overload|unavailable|server|context"
# What a script writes in place of an answer when its call to the model fails.
_FAILURES = (
    rf"\s*({'|'.join(map(re.escape, (*MISSING_WORDS, 'None')))})?\s*$",
    r"(?i:[[:punct:]\s]*(error|(request )?time[d ]*out|rate.?limit\w*( \w+)?)[[:punct:]\s]*$)",
    rf"(?is:[[:punct:]\s]*[\w.]*( ?error|exception|request failed)( code)?[:\]\"(].{{0,120}}\b({_CAUSES}))",
    r"(?i:[[:punct:]\s]*([\w.]*\.)?(api|ratelimit|authentication|badrequest|http|connect)\w* ?error\b)",
    r"(?i:(error|http\S*)?\s*[45]\d\d\W+(unauthori|forbidden|too many|internal server|bad |service unav))",
)


def looks_failed(texts: pa.ChunkedArray) -> Mask:
    """Whether each is empty, a word for "missing" or an API's error."""
    pattern = f"^({'|'.join(_FAILURES)})"
    return pc.match_substring_regex(texts, pattern).fill_null(True).to_numpy()


def as_texts(answers: Iterable[Any]) -> pa.ChunkedArray:
    return pa.chunked_array([[None if each is None else str(each) for each in answers]], pa.large_string())


def refuse_stuck(model: Any, answer: Any, count: int, answers: int, *, any_text: bool = False) -> None:
    """`model` gives `answer` in `count` of its `answers`. A plain word may well be right that often."""
    if count < max(_FEWEST, _NEARLY_ALL * answers) or not key(answer):
        return
    if any_text or is_sentence(key(answer)) or looks_failed(as_texts([answer]))[0]:
        raise TiebreakError(
            f"Model {quoted(model)} gives the same text in {count:,} of its {answers:,} answers: "
            f"{quoted(answer)}. That looks like a failed run, so run it again or leave it out. If the text "
            "is a real answer, compare by classes, and list it in --classes (in Python, classes=)."
        )


def refuse_stuck_outputs(models: Iterable[Any], texts: Sequence[pa.ChunkedArray], *, any_text: bool) -> None:
    for model, own in zip(models, texts, strict=True):
        sample = (own[row].as_py() for row in np.unique(np.linspace(0, len(own) - 1, _SAMPLE, dtype=int)))
        if filled := sorted(filter(str.strip, sample)):
            usual = filled[len(filled) // 2]  # a text that most of them share is also the middle one
            count, empty = (pc.sum(pc.equal(own, text)).as_py() for text in (usual, ""))
            refuse_stuck(model, usual, count, len(own) - empty, any_text=any_text)


def refuse_stuck_predictions(
    models: Sequence[Any], tallies: Sequence[tuple[Any, int]], declared: Classes | None
) -> None:
    """`tallies` has each model's answers in turn, with how often it gives them."""
    rows, before = sum(count for _, count in tallies) // len(models), 0
    for answer, count in tallies:
        if declared is None or declared.code(answer) is None:
            refuse_stuck(models[before // rows], answer, count, rows)
        before += count
