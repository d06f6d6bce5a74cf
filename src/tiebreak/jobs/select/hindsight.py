"""How good a rehearsal's result really is, from the whole truth. None of this reaches the study."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tiebreak.api.study import Study
from tiebreak.arrays import CANT_TELL
from tiebreak.cli.job_file import JobFile
from tiebreak.jobs.select.result import SelectResult
from tiebreak.jobs.shared.kinds.predictions import class_codes
from tiebreak.labels import Classes
from tiebreak.phrases import quoted


def model_hindsight(
    source: JobFile, models: Mapping[str, Any], study: Study[Any], result: SelectResult
) -> str:
    classes = Classes(study.classes or ())
    truth = source.true_codes(classes.names)
    judged = truth != CANT_TELL
    errors = {
        name: np.count_nonzero((class_codes({name: models[name]}, classes)[0][0] != truth) & judged)
        / len(truth)
        for name in models
    }
    chosen, best = errors[str(result.best)], min(errors, key=errors.__getitem__)
    rival = f"{(chosen - errors[best]):.2%} more than the best model, {quoted(best)}"
    verdict = "the lowest of all" if chosen == errors[best] else rival
    return f"By the whole truth column, the error of {quoted(result.best)} is {chosen:.2%}: {verdict}."
