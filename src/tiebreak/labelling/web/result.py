"""What the page says of a study that has finished."""

from collections.abc import Callable

from tiebreak.labelling import cards
from tiebreak.labelling.web.rows import Json
from tiebreak.study.result import Result
from tiebreak.study.summary import STATUS_WORDS

NextSteps = Callable[[Result], list[str]]
"""Gives the lines under a result. Those that are indented are commands."""


def result_view(result: Result, next_steps: NextSteps) -> Json:
    table, note = result.score_table or (result.breakdown, result.breakdown_note)
    return {
        "certified": result.certified,
        "failed": result.status == "failed",
        "verdict": STATUS_WORDS[result.status].partition(":")[0],
        "figures": [figure._asdict() for figure in result.findings],
        "table": table,
        "table_note": note if table else "",
        "headline": cards.headline(result),
        "statement": result.statement,
        "caution": result.caution,
        "warnings": result.later_warnings,
        "next_steps": next_steps(result),
    }
