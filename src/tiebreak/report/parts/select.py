"""`select`'s part of the report: each other model against the reported one."""

from pathlib import Path

from tiebreak.claims.select.claim import SelectClaim
from tiebreak.claims.select.result import SelectResult, shown_standing
from tiebreak.report.bars import gap_bars
from tiebreak.report.part import ReportPart
from tiebreak.study.record import Record

_MODELS_IN_VIEW = 12


def report_part(claim: SelectClaim, record: Record, result: SelectResult) -> ReportPart:
    if claim.units.sides:
        return ReportPart(Path(__file__).with_name("select_side_by_side.html"))
    titles, *cells = result.standings_table or [[]]
    gaps = [shown_standing(each, result.yardstick, result.epsilon) for each in result.standings]
    bars, zero = gap_bars([(*gap, None) for gap in gaps], result.yardstick)
    kinds = ["", *("worse" if low > 0 else "open" for low, *_ in gaps[1:])]
    # A fold that hides only a row or two is not worth opening.
    in_view = _MODELS_IN_VIEW if len(cells) > _MODELS_IN_VIEW + 3 else len(cells)
    lines = list(zip(cells, bars, kinds, strict=False))
    values = {"titles": titles, "closest": lines[:in_view], "others": lines[in_view:], "zero": zero}
    return ReportPart(Path(__file__).with_suffix(".html"), values | {"caveat": claim.units.caveat})
