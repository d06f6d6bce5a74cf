"""How good a rehearsal's result really is, from the whole truth. None of this reaches the study."""

from typing import Any

import numpy as np

from tiebreak.api.study import Study
from tiebreak.cli.job_file import JobFile
from tiebreak.files.numbers import read_numbers
from tiebreak.jobs.threshold.result import ThresholdResult

_CUTS_AT_ONCE = 1 << 20


def cut_hindsight(source: JobFile, score: str, study: Study[Any], result: ThresholdResult) -> str:
    truth = source.true_codes(study.classes or ())
    scores = read_numbers(source.table, score)
    negatives, positives = (scores.filter(truth == code).to_numpy().astype(np.float64) for code in (0, 1))
    negatives.sort()
    positives.sort()

    def least_cost(cuts: Any) -> float:
        false_alarms, misses = len(negatives) - negatives.searchsorted(cuts), positives.searchsorted(cuts)
        return float((false_alarms * result.fp_cost + misses * result.fn_cost).min() / len(truth))

    # Raising a cut to the next positive's score never costs more, so no other cut can be the best.
    starts = range(0, len(positives), _CUTS_AT_ONCE)
    best = min(map(least_cost, [[np.inf], *(positives[start : start + _CUTS_AT_ONCE] for start in starts)]))
    chosen = least_cost([result.cut])
    if result.in_errors:
        return (
            f"By the whole truth column, this cut's error is {chosen:.2%}, and the best cut's is {best:.2%}."
        )
    return f"By the whole truth column, this cut costs {chosen:.4g} per row, and the best cut {best:.4g}."
