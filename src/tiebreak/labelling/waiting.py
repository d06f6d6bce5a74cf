"""Saying whom a study waits for."""

from typing import Any

from tiebreak.phrases import counted, sentences
from tiebreak.study.handing import holds_of
from tiebreak.study.holds import Hold
from tiebreak.study.loop import Loop, claim_of

KEPT = "Answers that come back after a release are still kept."


def hold_text(study: Loop[Any], hold: Hold) -> str:
    rows = counted(len(hold.all_rows), claim_of(study).units.words.unit)
    return f"{hold.holder} holds {rows} until {hold.until_text}."


def waiting(study: Loop[Any]) -> str:
    """For a program that can get no rows."""
    return sentences(
        f"The study must wait for the {claim_of(study).units.noun} that are out.",
        *(hold_text(study, hold) for hold in holds_of(study).values()),
        "To go on now, release them with `tiebreak ask STUDY --recall` and the sheet's file or the "
        "labeller's name (in Python, study.recall_sheet).",
        KEPT,
    )
