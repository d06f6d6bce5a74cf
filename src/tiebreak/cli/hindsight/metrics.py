"""The true value of a metric behind a rehearsal."""

from typing import Any

from tiebreak.api.study import Study
from tiebreak.claims.metrics.claim import MetricClaim
from tiebreak.cli.files.models_file import ModelsFile
from tiebreak.phrases import quoted


def true_metric(source: ModelsFile, study: Study[Any], claim: MetricClaim) -> str:
    low, high = claim.by_truth(source.true_labels.codes(study.classes or ()))
    (*rival, model), stick = map(quoted, claim.scale.models), claim.yardstick
    depending = ", depending on the empty cells" * (low < high)
    if rival:
        gaps = dict.fromkeys(stick.stands(stick.exact(gap), rival[0]) for gap in (low, high))
        return f"By the whole truth column, {model} is {' to '.join(gaps)}{depending}."
    value = f"{low:.2%}" + f" to {high:.2%}" * (low < high)
    return f"By the whole truth column, the {claim.scale.score_name} of {model} is {value}{depending}."
