"""The true value of a metric behind a rehearsal."""

from typing import Any

from tiebreak.api.study import Study
from tiebreak.claims.metrics.claim import MetricClaim
from tiebreak.cli.files.models_file import ModelsFile
from tiebreak.phrases import quoted


def true_metric(source: ModelsFile, study: Study[Any], claim: MetricClaim) -> str:
    low, high = claim.by_truth(source.true_labels.codes(study.classes or ()))
    name, text = claim.scale.score_name, "{:.2%}"
    if len(claim.scale.models) > 1:
        name, text = f"extra {claim.scale.shortfall}", "{:+.2%}"
    value = text.format(low) + f" to {text.format(high)}, depending on the empty cells" * (low < high)
    return f"By the whole truth column, the {name} of {quoted(claim.scale.models[-1])} is {value}."
