"""The true value behind a rehearsal's estimate."""

from typing import Any

import numpy as np

from tiebreak.api.study import Study
from tiebreak.arrays import CANT_TELL
from tiebreak.claims.estimate.result import EstimateResult
from tiebreak.claims.metrics.claim import MetricClaim
from tiebreak.claims.models import ModelsClaim
from tiebreak.cli.files.grades import GradeFile
from tiebreak.cli.files.models_file import ModelsFile
from tiebreak.cli.hindsight.metrics import true_metric
from tiebreak.labels import Numbers
from tiebreak.phrases import counted, quoted
from tiebreak.study.loop import claim_of


def true_value(source: ModelsFile, study: Study[Any], result: EstimateResult) -> str:
    if isinstance(claim := claim_of(study), MetricClaim):
        return true_metric(source, study, claim)
    assert isinstance(claim, ModelsClaim)
    model = source.arguments["model"]
    mean, start, span = source.true_means(study)[model], 0.0, 1.0
    if isinstance(source, GradeFile):
        name, blank = claim.scale.score_name, int(np.isnan(source.true_grades).sum())
        if isinstance(source.scale, Numbers):
            start, span = source.scale.low, source.scale.high - source.scale.low
    else:
        name, blank = "accuracy", int((source.true_labels.codes(study.classes or ()) == CANT_TELL).sum())
        mean = 1 - mean - blank / source.table.rows
    low, high = (start + span * share for share in (mean, mean + blank / source.table.rows))
    text = "{:.2%}" if source.named.grade_range is None else "{:.4g}"
    value = text.format(low)
    if blank:
        value += f" to {text.format(high)}, depending on the {counted(blank, 'empty cell')}"
    inside = result.low - 1e-9 * span <= low and high <= result.high + 1e-9 * span
    verdict = "inside the interval" if inside else "not inside the interval"
    return f"By the whole truth column, the {name} of {quoted(model)} is {value}: {verdict}."
