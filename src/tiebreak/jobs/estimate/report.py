"""`estimate`'s part of the report: the interval on its scale."""

from fractions import Fraction
from pathlib import Path

from tiebreak.jobs.estimate.job import EstimateJob
from tiebreak.jobs.estimate.result import EstimateResult
from tiebreak.study.job import ReportPart

_TICKS = 4


def report_part(job: EstimateJob, result: EstimateResult) -> ReportPart:
    kind, (worst, best) = job.kind, job.ends
    values = {
        "score_name": kind.score_name,
        "span": result.interval_text.removeprefix(f"{kind.score_name} "),
        "start": round(100 * (result.low - worst) / (best - worst), 2),
        "end": round(100 * (result.high - worst) / (best - worst), 2),
        "ticks": [
            (100 * tick / _TICKS, kind.score_text(kind.score(Fraction(tick, _TICKS))).split()[0])
            for tick in range(_TICKS + 1)
        ],
        "graded": "grades" in job.options,
        "items": kind.item_count,
        "set_aside": len(job.data.get("set_aside", ())),
        "helped": not job.population and ("dissent" in job.data or "guess" in job.data),
    }
    return ReportPart(Path(__file__).with_suffix(".html"), values)
