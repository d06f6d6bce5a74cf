"""`select`'s part of the report: each other model against the reported one."""

from collections.abc import Sequence
from decimal import ROUND_FLOOR
from pathlib import Path
from typing import Any

from tiebreak.claims.select.claim import SelectClaim
from tiebreak.claims.select.result import SelectResult
from tiebreak.report.charts import signed
from tiebreak.report.part import ReportPart
from tiebreak.report.parts.standings import Standing, standings
from tiebreak.study.record import Record
from tiebreak.study.summary import Measure

_RIVALS_IN_VIEW = 12


def report_part(claim: SelectClaim, record: Record, result: SelectResult) -> ReportPart:
    if claim.units.sides:
        return ReportPart(Path(__file__).with_name("select_side_by_side.html"))
    table = standings(claim, record.settings, *record.coded_labels(), result)
    # A fold that hides only a row or two is not worth opening.
    in_view = _RIVALS_IN_VIEW if len(table.rivals) > _RIVALS_IN_VIEW + 3 else len(table.rivals)
    values = {
        "standings": table,
        "quantity": claim.scale.shortfall,
        "caveat": claim.units.caveat,
        "closest": _bars(table.rivals[:in_view], result.measure),
        "others": _bars(table.rivals[in_view:], result.measure),
    }
    return ReportPart(Path(__file__).with_suffix(".html"), values)


def _bars(rivals: Sequence[Standing], measured: Measure) -> dict[str, Any]:
    """Intervals as texts, and as places on one scale, in percent of its width."""
    left = min([-measured.target, *(rival.low for rival in rivals)])
    right = max([measured.target, *(rival.high for rival in rivals)])

    def place(value: float) -> float:
        return round(100 * (value - left) / (right - left), 2)

    lines = [
        {
            "rival": rival,
            "low": signed(measured.limit_text(rival.low, ROUND_FLOOR)),
            "high": signed(measured.limit_text(rival.high)),
            "start": place(rival.low),
            "end": place(rival.high),
            "dot": None if rival.estimate is None else place(rival.estimate),
        }
        for rival in rivals
    ]
    return {"lines": lines, "zero": place(0)}
