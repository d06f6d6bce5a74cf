"""The items for which the baseline has no real answer. They are no wins for the candidate."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak import columns
from tiebreak.arrays import Rows
from tiebreak.labels import Name, key
from tiebreak.scales.base import EncodedOutputs
from tiebreak.scales.failures import failures, is_declared, suspects
from tiebreak.scales.outputs import output_texts

Tally = Iterable[tuple[Name | None, int]]


def unanswered_rows(found: EncodedOutputs, models: Mapping[Any, Any], declared: Iterable[Any] | None) -> Rows:
    if "texts" in found.options:
        texts, real = output_texts(models), found.options.get("real_answers", ())
        failed = [text for text in failures(*map(suspects, texts)) if not is_declared(text, real)]
        says_so = pc.is_in(texts[0], pa.array(failed, pa.large_string())).to_numpy()
        return np.flatnonzero(says_so | (found.data["predictions"][0] < 0))
    factors = [columns.factorize(columns.column(values, "A model"), "A model") for values in models.values()]
    baseline, candidate = (zip(own, columns.tally(places).tolist(), strict=True) for own, places in factors)
    keys, (own, places) = unanswered_keys(baseline, candidate, declared), factors[0]
    return np.flatnonzero(np.array([key(value) in keys for value in own])[places])


def unanswered_keys(baseline: Tally, candidate: Tally, declared: Iterable[Any] | None) -> set[str]:
    """Of the baseline's predictions that stand for a failed call. A declared class never does."""
    failed = failures(_counts(baseline), _counts(candidate) if declared is None else None)
    return set(map(key, failed)) - set(map(key, declared or ()))


def _counts(tally: Tally) -> Counter[str]:
    counts: Counter[str] = Counter()
    for value, count in tally:
        counts["" if value is None else str(value)] += count
    return counts
