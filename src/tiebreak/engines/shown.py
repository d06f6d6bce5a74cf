"""Whether a shown column still says the same, though another engine may have written it out."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from tiebreak.labels import key

# Spark leaves out a record's field names, and a time's zone.
_OPTIONAL = re.compile(r"""['"][^'"]+['"]: |(?<=:\d\d)\+00\b""")
_WORD = re.compile(r"-?[\w.]+")


def first_change(then: pa.ChunkedArray, now: pa.ChunkedArray, stored_as: pa.DataType) -> int | None:
    """The first row that differs. `stored_as` is the column's type in the engine."""
    if then.equals(now):
        return None
    is_text = pa.types.is_string(stored_as) or pa.types.is_null(stored_as)
    pairs = enumerate(zip(then.to_pylist(), now.to_pylist(), strict=True))
    return next((row for row, (old, new) in pairs if old != new and not _alike(old, new, is_text)), None)


def _alike(old: Any, new: Any, is_text: bool) -> bool:
    if isinstance(old, float) and isinstance(new, float):  # some drivers widen a float32's 0.1
        with np.errstate(over="ignore"):
            return float(np.float32(old)) == new or float(np.float32(new)) == old
    if not (isinstance(old, str) and isinstance(new, str)):
        return key(old) == key(new)
    if is_text:  # PostgreSQL's times come as text
        return old.removesuffix("+00") == new.removesuffix("+00")
    return _words(old) == _words(new)


def _words(text: str) -> list[str]:
    """Of a list, a record, a time or a decimal, which each engine punctuates in its own way."""
    return [key(word) for word in _WORD.findall(_OPTIONAL.sub("", text))]
