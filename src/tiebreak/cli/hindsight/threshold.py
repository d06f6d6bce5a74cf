"""How good a rehearsal's result really is, from the whole truth."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tiebreak.api.study import Study
from tiebreak.arrays import Floats
from tiebreak.claims.threshold.promise import PromiseResult
from tiebreak.claims.threshold.result import ThresholdResult
from tiebreak.cli.files.job_file import JobFile
from tiebreak.phrases import counted, percent

_CUTS_AT_ONCE = 1 << 20


def cut_hindsight(source: JobFile, study: Study[Any], result: ThresholdResult | PromiseResult) -> str:
    truth = source.true_labels.codes(study.classes or ())
    scores = source.data[source.arguments["score"]]
    negatives, positives = (scores.filter(truth == code).to_numpy().astype(np.float64) for code in (0, 1))
    negatives.sort()
    positives.sort()
    if isinstance(result, PromiseResult):
        found = (
            f"this cut {_quality(negatives, positives, result.cut)}. {_best(negatives, positives, result)}"
        )
    else:
        found = _costs(negatives, positives, result)
        found += f" This cut {_quality(negatives, positives, result.cut)}."
    if unsure := len(truth) - len(negatives) - len(positives):
        found += f' That leaves out {counted(unsure, "row")} whose truth is "can\'t tell".'
    return f"By the whole truth column, {found}"


def _useful_cuts(positives: Floats) -> Iterator[Floats]:
    """Raising a cut to the next positive's score only sheds negatives."""
    return (positives[start : start + _CUTS_AT_ONCE] for start in range(0, len(positives), _CUTS_AT_ONCE))


def _flagged(ordered: Floats, cuts: Any) -> Any:
    return len(ordered) - ordered.searchsorted(cuts)


def _costs(negatives: Floats, positives: Floats, result: ThresholdResult) -> str:
    def least_cost(cuts: Any) -> float:
        costs = _flagged(negatives, cuts) * result.fp_cost + positives.searchsorted(cuts) * result.fn_cost
        return float(costs.min() / result.rows)

    chosen, best = least_cost([result.cut]), min(map(least_cost, [[np.inf], *_useful_cuts(positives)]))
    if result.in_errors:
        return f"this cut's error is {chosen:.2%}, and the best cut's is {best:.2%}."
    return f"this cut costs {chosen:.4g} per row, and the best cut {best:.4g}."


def _quality(negatives: Floats, positives: Floats, cut: float) -> str:
    caught = _flagged(positives, cut)
    if not (flagged := caught + _flagged(negatives, cut)):
        return f"flags nothing, and misses {counted(len(positives), 'positive')}"
    recall = f"{caught / len(positives):.1%} recall" if len(positives) else "no positive to find"
    return f"has {caught / flagged:.1%} precision and {recall}"


def _best(negatives: Floats, positives: Floats, result: PromiseResult) -> str:
    """The cut that keeps the promise with the most recall (for precision), or that flags the fewest."""
    for_precision, aim = result.promise == "precision", f"{percent(result.promised)} {result.promise}"
    reaching: list[float] = []
    for cuts in _useful_cuts(positives):
        caught = _flagged(positives, cuts)
        whole = caught + _flagged(negatives, cuts) if for_precision else len(positives)
        kept = cuts[caught / whole >= result.promised]
        reaching += [*kept[:1], *kept[-1:]]
    if not reaching:
        return f"No cut reaches {aim}."
    best = reaching[0] if for_precision else reaching[-1]
    return f"The best cut that reaches {aim} {_quality(negatives, positives, best)}."
