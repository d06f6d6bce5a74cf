"""`estimate`'s part of the report: the interval on its scale."""

from fractions import Fraction
from pathlib import Path

from tiebreak.claims.estimate.claim import EstimateClaim
from tiebreak.claims.estimate.floor import FloorResult
from tiebreak.claims.estimate.judge_check import JudgeResult
from tiebreak.claims.estimate.result import EstimateResult
from tiebreak.report.calls import short_texts
from tiebreak.report.part import ReportPart
from tiebreak.study.record import Record

_TICKS, _MOST_CASES = 4, 100


def report_part(claim: EstimateClaim, record: Record, result: EstimateResult | JudgeResult) -> ReportPart:
    if isinstance(result, JudgeResult):
        rows = zip(result.disagreeing_rows[:_MOST_CASES], result.disagreements, strict=False)
        cases = [{**case, "texts": short_texts(record, row)} for row, case in rows]
        return ReportPart(Path(__file__).with_name("judge_check.html"), {"cases": cases})
    kind, (worst, best) = claim.scale, claim.ends

    def place(score: float) -> float:
        return round(100 * (score - worst) / (best - worst), 2)

    values = {
        "score_name": kind.score_name,
        "span": result.span,
        "start": place(result.low),
        "end": place(result.high),
        "floor": place(result.at_least) if isinstance(result, FloorResult) else None,
        "is_open": (result.low, result.high) == claim.ends,
        "ticks": [
            (100 * tick / _TICKS, kind.score_text(kind.score(Fraction(tick, _TICKS))).split()[0])
            for tick in range(_TICKS + 1)
        ],
        "graded": "grades" in claim.options,
        "helped": "dissent" in claim.data or "guess" in claim.data,
    }
    return ReportPart(Path(__file__).with_suffix(".html"), values)
