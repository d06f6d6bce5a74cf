"""`train`'s part of the report: its audits, and the labels by class."""

from pathlib import Path

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.report.part import ReportPart
from tiebreak.stats.audits import AuditRecord, standing_audit
from tiebreak.study.claim import Claim
from tiebreak.study.record import Record
from tiebreak.training.result import TrainResult, floored_percent

_MOMENTS_BEFORE_AUDIT, _MOMENTS_IN_AUDIT = 11, 16


def report_part(claim: Claim, record: Record, result: TrainResult) -> ReportPart:
    counts = [(name, human, result.model_counts[name]) for name, human in result.human_counts.items()]
    counts.sort(key=lambda line: -line[1] - line[2])
    values = {
        "counts": counts,
        "largest": max([1, *(human + model for _, human, model in counts)]),
        "least_recall": {
            name: floored_percent(least) for name, least in result.least_recall.items() if least >= 0.01
        },
        "told": len(record.labels),
        "filled": sum(result.model_counts.values()),
    }
    spans = [_span(audit, record) for audit in result.audits]
    return ReportPart(Path(__file__).with_suffix(".html"), values, _moments(record), "Audit", spans)


def _span(audit: AuditRecord, record: Record) -> tuple[int, int]:
    """The labels used when it began, and about when it ended."""
    start = audit["labels_before"] - len(record.known)
    return start, start + audit["read"] if audit["status"] == "dropped" else record.labels_used


def _moments(record: Record) -> Floats | None:
    """Closer together in the audit that stands, where the bound moves fastest."""
    if (standing := standing_audit(record.notes)) is None:
        return None
    start = min(standing[0] - len(record.known), record.labels_used)
    before = np.linspace(0, start, _MOMENTS_BEFORE_AUDIT, endpoint=False)
    return np.append(before, np.linspace(start, record.labels_used, _MOMENTS_IN_AUDIT, endpoint=False))
