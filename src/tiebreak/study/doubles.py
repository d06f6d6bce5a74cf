"""Giving a random share of the labelled rows to a second labeller too, and how often the two agree."""

import hashlib
from collections.abc import Sequence
from decimal import ROUND_FLOOR
from functools import lru_cache
from typing import TYPE_CHECKING, TypedDict

from tiebreak.labels import SKIP
from tiebreak.phrases import counted, percent, rounded, sureness
from tiebreak.study.history import Answer
from tiebreak.study.opinions import agree, compared
from tiebreak.study.programs import AUTOMATIC
from tiebreak.study.review import Review

if TYPE_CHECKING:
    from tiebreak.study.state import State


class SecondLabels(TypedDict):
    doubled: int
    answered: int
    agreed: int
    low: float
    high: float
    """Limits on the share of all the study's labels that a second labeller would agree with."""


@lru_cache(1 << 16)
def _coin(seed: int, row: int) -> float:
    return int.from_bytes(hashlib.blake2b(b"double %d %d" % (seed, row), digest_size=7).digest()) / 2**56


def _voices(state: "State") -> dict[int, set[str]]:
    """Who has answered each doubled row. The draw sways nothing that the study asks, so it is a fair one."""
    share = state.settings.options.get("double")
    return _voices_in(state.review(), state.settings.seed, share) if share else {}


@lru_cache(1)
def _voices_in(review: Review, seed: int, share: float) -> dict[int, set[str]]:
    voices: dict[int, set[str]] = {}
    known = {answer.row for answer in review.history[: review.known]}
    for row, label, by, _ in review.history[review.known :]:
        if label is None:
            voices.pop(row, None)
        elif row in voices or (
            label is not SKIP and by != AUTOMATIC and row not in known and _coin(seed, row) < share
        ):
            voices.setdefault(row, set()).add(by)
    for _, (row, _, by, _) in review.opinions.values():
        voices.get(row, set()).add(by)
    return voices


def is_doubled(state: "State", row: int) -> bool:
    return row in _voices(state)


def waiting(state: "State") -> dict[int, set[str]]:
    """The rows that wait for a second labeller, with their first."""
    return {row: names for row, names in _voices(state).items() if len(names) == 1}


def owed(state: "State", by: str | None) -> list[int]:
    """Those that this labeller has not labelled."""
    return [row for row, names in waiting(state).items() if by and by not in names]


def seconds(state: "State", rows: Sequence[int], names: Sequence[str | None], *, corrects: bool) -> set[int]:
    """The rows for which these labellers give a second answer, or give theirs again. Those may differ.

    Only once it has been given can a second labeller go on to correct the label.
    """
    if not (voices := _voices(state)):
        return set()
    given = set() if corrects else {(each.answer.row, each.answer.by) for each in state.opinions()}
    return {
        row
        for row, by in zip(rows, names, strict=False)
        if by and row in voices and ((row, by) in given or (len(voices[row]) == 1 and by not in voices[row]))
    }


def agreement(state: "State") -> SecondLabels | None:
    """By Clopper and Pearson. A row that still waits counts against each limit."""
    from scipy.special import betaincinv

    if not (voices := _voices(state)):
        return None
    answers: dict[int, list[Answer]] = compared(state.history, state.opinions(), len(state.known))
    answered = [row for row, names in voices.items() if len(names) > 1]
    agreed = sum(row in answers and agree(answers[row][:2]) for row in answered)

    def least(count: int) -> float:
        return float(betaincinv(count, len(voices) - count + 1, state.settings.delta / 2)) if count else 0.0

    low, high = least(agreed), 1 - least(len(answered) - agreed)
    return SecondLabels(doubled=len(voices), answered=len(answered), agreed=agreed, low=low, high=high)


def in_words(found: SecondLabels, state: "State") -> str:
    words, left = state.claim.units.words, found["doubled"] - found["answered"]
    rest = f"{counted(left, f'{words.unit} waits', f'{words.unit}s wait')} for a second {words.labeller}."
    if not found["answered"]:
        return rest
    low, high = percent(rounded(found["low"], 2, ROUND_FLOOR)), percent(rounded(found["high"], 2))
    said = (
        f"A second {words.labeller} agreed on {found['agreed']:,} of "
        f"{counted(found['answered'], words.unit)} drawn at random, and so would on {low} to {high} of all "
        f"that were {words.labelled}, with {sureness(state.settings.delta)} confidence."
    )
    return f"{said} {rest}" if left else said
