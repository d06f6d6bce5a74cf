"""The items for which the baseline has no real answer. They are no wins for the candidate."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from tiebreak import columns
from tiebreak.arrays import Mask, Rows
from tiebreak.jobs.shared.kinds.base import Answers
from tiebreak.jobs.shared.kinds.failures import as_texts, looks_failed, refuse_stuck_outputs
from tiebreak.jobs.shared.kinds.outputs import output_texts
from tiebreak.labels import is_sentence, key


def unanswered_rows(answers: Answers, declared: Iterable[Any] | None) -> Rows:
    models = {name: answers.roles.columns[name] for name in answers.options["models"]}
    if "grades" in answers.options:
        texts = output_texts(models)
        refuse_stuck_outputs(models, texts, any_text=True)
        return np.flatnonzero(unanswered(texts[0], texts[1], None))
    (own, places), (others, _) = (
        columns.factorize(columns.column(values, "A model"), "A model") for values in models.values()
    )
    return np.flatnonzero(unanswered(as_texts(own), as_texts(others), declared)[places])


def unanswered(baseline: pa.ChunkedArray, candidate: pa.ChunkedArray, declared: Iterable[Any] | None) -> Mask:
    """For each of the baseline's answers. A word such as NA or "error" is a real one if it is a declared
    class or, where none are declared, if the candidate gives it too.
    """
    if declared is None:
        shared = map(key, candidate.filter(looks_failed(candidate)).unique().to_pylist())
        real = {text for text in shared if not is_sentence(text) and not any(map(str.isdigit, text))}
    else:
        real = set(map(key, declared))
    failed = looks_failed(baseline)
    failed[failed] = [not key(text) or key(text) not in real for text in baseline.filter(failed).to_pylist()]
    return failed
