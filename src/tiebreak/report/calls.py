"""The part of a report that tells of calls: each model's own score, and what the judge said."""

from typing import Any

from tiebreak.data.files.writing import cell_text
from tiebreak.labels import SKIP
from tiebreak.study.calling import shortened
from tiebreak.study.needs import trusts_judge
from tiebreak.study.record import Record
from tiebreak.study.result import Result

_MOST_VERDICTS, _LONGEST_TEXT = 100, 400


def calls_part(record: Record, result: Result) -> dict[str, Any]:
    return {"score_lines": _score_lines(record, result), "verdicts": _verdicts(record)}


def _score_lines(record: Record, result: Result) -> list[dict[str, Any]]:
    """With places on the whole scale, in percent of its width."""
    if result.score_table is None:
        return []
    worst, best = (0, 1) if record.settings.classes else record.settings.options["grades"]

    def place(value: float | None) -> float | None:
        return None if value is None else round(100 * (value - worst) / (best - worst), 2)

    return [
        {"cells": cells, "start": place(each["low"]), "end": place(each["high"]), "dot": place(each["score"])}
        for each, cells in zip(result.scores, result.score_table[0][1:], strict=True)
    ]


def _verdicts(record: Record) -> dict[str, Any] | None:
    """Only of labelled rows, so that none can sway a labeller. Those that people overruled come first."""
    verdicts, labels, units = record.ledger.verdicts, record.labels, record.claim.units
    if not (rows := [row for row in verdicts if row in labels]):
        return None
    rows.sort(key=lambda row: (verdicts[row].label == labels[row], verdicts[row].label is not SKIP, row))
    lines = [
        {
            "id": units.item_ids[units.item(row)],
            "texts": short_texts(record, row),
            "verdict": verdicts[row].label,
            "reason": verdicts[row].reason,
            "label": labels[row],
        }
        for row in rows[:_MOST_VERDICTS]
    ]
    judge = record.settings.options["judge"]
    return {"judge": judge, "trusted": trusts_judge(record), "lines": lines, "count": len(rows)}


def short_texts(record: Record, row: int) -> dict[str, str]:
    (shown,) = record.claim.units.shown([row])
    return {name: shortened(cell_text(value), _LONGEST_TEXT) for name, value in shown.items()}
