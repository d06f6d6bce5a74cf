"""Predictions that are no answers: calls that failed, and a model that is stuck on one text."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.errors import TiebreakError
from tiebreak.labels import MISSING_WORDS, Classes, is_sentence, key
from tiebreak.phrases import quoted

_NEARLY_ALL, _NEARLY_ALL_ERRORS, _FEWEST = 0.95, 0.9, 10
_SAMPLE, _LETTERS_TO_READ = 101, 400
_REPEATS, _LETTERS_THAT_REPEAT = 3, 40
_ABOUT_AS_OFTEN = 0.75

# Python and Arrow read these patterns alike.
_MISSING = "|".join(map(re.escape, (*MISSING_WORDS, "None", "null", "N/A")))
_CAUSES = r"[45]\d\d\b|api\b|rate.?limit|time[d ]*out|connect|quota|overload|unavailable|server|context"
_SURE = "|".join(
    (
        r"\s*$",
        r"\W*(error|(request )?time[d ]*out|rate.?limit(ed| exceeded| reached))\W*$",
        rf"\W*[\w.]*( ?error|exception|request failed)( code)?[:\]\"(].{{0,120}}\b({_CAUSES})",
        r"\W*([\w.]*\.)?(api|ratelimit|authentication|badrequest|http|connect)[a-z]* ?error\b",
        r"(error|http\S*)?\s*[45]\d\d\W+(unauthori|forbidden|too many|internal server|bad |service unav)",
    )
)
# A real answer may start like this too, but is seldom repeated word for word.
_LIKELY = (
    r".{0,50}(\b([a-z]*error|[a-z]*exception|failed|traceback|time[d ]*out|rate.?limit|quota|unavailable"
    r"|overloaded|unauthori[sz]ed|too many requests|went wrong|try again later|no response)\b)"
)
_SUSPECT = rf"^((?is:{_SURE}|{_LIKELY})|\s*({_MISSING})\s*$)"
ROUGHLY_SUSPECT = "(?is)" + _SUSPECT.replace("(?is:", "(").replace(r"\b", "")
"""Matches those texts and a few more, in the syntax that all the engines share."""

HOW_TO_DECLARE = {
    False: "list it in --classes (in Python, classes=)",
    True: "give its first words as --real-answer (in Python, real_answers=)",
}
"""By whether the answers are graded."""


def suspects(texts: pa.ChunkedArray) -> Counter[str]:
    """The outputs that may stand for a failed call, each with its count."""
    found = pc.value_counts(texts.filter(pc.match_substring_regex(texts, _SUSPECT)))
    return Counter({each["values"]: each["counts"] for each in found.to_pylist()})


def failures(own: Mapping[str, int], others: Mapping[str, int] | None) -> set[str]:
    """Those of a model's answers, given with their counts, that stand for a failed call.

    A short one such as NA or "failed" is real if another model, with the counts `others`, gives it as often.
    """

    def start(text: str) -> str:
        return re.sub(r"\d+", "", text)[:_LETTERS_THAT_REPEAT]

    own, starts = {text: n for text, n in own.items() if _is_suspect(text)}, Counter[str]()
    for text, count in own.items():
        starts[start(text)] += count

    def has_failed(text: str) -> bool:
        if re.match(f"(?is:{_SURE})", text[:_LETTERS_TO_READ]):
            return True
        if others and not is_sentence(text) and others.get(text, 0) >= _ABOUT_AS_OFTEN * own[text]:
            return False
        return starts[start(text)] >= _REPEATS or bool(re.fullmatch(_MISSING, text.strip()))

    return set(filter(has_failed, own))


def _is_suspect(text: str) -> bool:
    return bool(re.match(_SUSPECT, text[:_LETTERS_TO_READ]))


def is_declared(text: str, real_answers: Iterable[str]) -> bool:
    return key(text).startswith(tuple(filter(None, map(key, real_answers))))


def refuse_stuck_outputs(
    models: Iterable[Any], texts: Sequence[pa.ChunkedArray], real_answers: Sequence[str], *, any_text: bool
) -> None:
    for model, own in zip(models, texts, strict=True):
        sample = (own[row].as_py() for row in np.unique(np.linspace(0, len(own) - 1, _SAMPLE, dtype=int)))
        for usual, _ in Counter(filter(str.strip, sample)).most_common(1):
            count, empty = (pc.sum(pc.equal(own, text)).as_py() for text in (usual, ""))
            refuse_stuck_output(model, usual, count, len(own) - empty, real_answers, any_text=any_text)


def refuse_stuck_output(
    model: Any, text: str, count: int, answers: int, real_answers: Sequence[str], *, any_text: bool
) -> None:
    if not is_declared(text, real_answers):
        _refuse_stuck(model, text, count, answers, graded=True, any_text=any_text)


def may_be_stuck(count: int, answers: int) -> bool:
    return count >= max(_FEWEST, _NEARLY_ALL_ERRORS * answers)


def refuse_stuck_predictions(
    models: Sequence[Any], tallies: Sequence[tuple[Any, int]], declared: Classes | None
) -> None:
    """`tallies` has each model's answers in turn, with how often it gives them."""
    rows, before = sum(count for _, count in tallies) // len(models), 0
    for answer, count in tallies:
        if count >= _FEWEST and (declared is None or declared.code(answer) is None):
            _refuse_stuck(models[before // rows], answer, count, rows, graded=False, any_text=False)
        before += count


def _refuse_stuck(model: Any, answer: Any, count: int, answers: int, *, graded: bool, any_text: bool) -> None:
    """`model` gives `answer` in `count` of its `answers`. A plain word may well be right that often."""
    if not may_be_stuck(count, answers) or not key(answer):
        return
    is_telling = any_text or is_sentence(key(answer))
    if _is_suspect(str(answer)) or (is_telling and count >= _NEARLY_ALL * answers):
        raise TiebreakError(
            f"Model {quoted(model)} gives the same text in {count:,} of its {answers:,} answers: "
            f"{quoted(answer)}. That looks like a failed run, so run it again or leave it out. If the text "
            f"is a real answer, {HOW_TO_DECLARE[graded]}."
        )
