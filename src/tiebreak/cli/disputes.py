"""Saying which disagreements are open."""

from typing import Any

from tiebreak.cli.output import command
from tiebreak.labelling.cards import words
from tiebreak.phrases import counted, quoted
from tiebreak.study.history import answer_text
from tiebreak.study.loop import Loop
from tiebreak.study.reviewing import review_of

_MOST_LINES = 10


def open_disputes(study: Loop[Any]) -> list[str]:
    review = review_of(study)
    if not (rows := review.open_rows):
        return []
    lines = [f"{counted(len(rows), 'disagreement is', 'disagreements are')} open:"]
    for row, standing, others, *_ in map(review.disputes.__getitem__, rows[:_MOST_LINES]):
        against = ", ".join(map(answer_text, others))
        lines.append(f"  {quoted(study.ids[row])}: {answer_text(standing)} stands, against {against}")
    if len(rows) > _MOST_LINES:
        lines.append(f"  and {len(rows) - _MOST_LINES:,} more, which the export lists")
    return [
        *lines,
        f"To uphold or change each {words(study).label}, press Q on the page:",
        command("label", study.path),
    ]
