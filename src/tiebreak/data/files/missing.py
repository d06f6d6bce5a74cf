"""Words such as NA, which may mean "missing" or be a class."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tiebreak import columns
from tiebreak.cell_types import is_text
from tiebreak.labels import MISSING_WORDS, key

_LONGEST_WORD = 20


def missing_words(values: pa.ChunkedArray, spelt: Callable[[str], str] = str.strip) -> Counter[str]:
    """How often a column has each."""
    found: Counter[str] = Counter()
    if is_text(values):
        words = set(map(spelt, MISSING_WORDS))
        short = values.filter(pc.less_equal(pc.binary_length(values), _LONGEST_WORD))
        for each in pc.value_counts(short).to_pylist():
            if (word := spelt(each["values"])) in words:
                found[word] += each["counts"]
    return found


def predicted_shares(models: Iterable[Any]) -> dict[str, float]:
    """For the key of each that is predicted, the largest share of the rows on which one model gives it."""
    shares: dict[str, float] = {}
    for values in (columns.column(each, "A model") for each in models):
        for word, count in missing_words(values, key).items():
            shares[word] = max(shares.get(word, 0), count / len(values))
    return shares
