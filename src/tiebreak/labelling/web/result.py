"""What the page says of a study that has finished."""

from collections.abc import Callable

from tiebreak.labelling import cards
from tiebreak.labelling.web.rows import Json
from tiebreak.study.result import Result

NextSteps = Callable[[Result], list[str]]
"""Gives the lines under a result. Those that are indented are commands."""


def result_view(result: Result, next_steps: NextSteps) -> Json:
    return {
        "certified": result.certified,
        "headline": cards.headline(result),
        "statement": result.statement,
        "caution": result.caution,
        "warnings": result.later_warnings,
        "next_steps": next_steps(result),
    }
