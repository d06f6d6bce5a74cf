"""A difference in loss, in the words of a statement."""

import math
from fractions import Fraction

from tiebreak.phrases import counted, decimal, percent
from tiebreak.study.settings import Progress, Settings


def in_rows(settings: Settings, gap: float) -> str:
    whole_rows = math.floor(Fraction(str(gap)) * settings.rows)
    rows = counted(whole_rows, "row") if whole_rows or not gap else "under one row"
    if settings.options["scope"] != "pool":
        rows = f"{decimal(gap * 1000)} {'row' if gap == 0.001 else 'rows'} in 1,000"
    return f"{percent(gap)} ({rows})"


def per_row(settings: Settings, gap: float) -> str:
    in_all = f" ({gap * settings.rows:,.12g} in all)" if settings.options["scope"] == "pool" else ""
    return f"{decimal(gap)} per row{in_all}"


def skipped(progress: Progress, outcome: str) -> str:
    """The sentence on "can't tell" answers, or nothing if there are none."""
    answers = counted(progress.cant_tell, "answer was", "answers were")
    return f'{answers} "can\'t tell", {outcome}.' if progress.cant_tell else ""
