"""Which segment each value of a column stands for."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.errors import TiebreakError
from tiebreak.inputs.known import Factors
from tiebreak.labels import SKIP, Name, distinct, key, number
from tiebreak.limits import MAX_SEGMENTS

_NO_SEGMENT = "(none)"


def read_segments(values: Any, items: int) -> tuple[list[Name], NDArray[np.int16]]:
    """Their names, and each item's."""
    found = Factors(values, "segments")
    if len(found.places) != items:
        raise TiebreakError(
            f"There are {len(found.places):,} segments' values for {items:,} rows. Give one each."
        )
    names = segment_names(found.values)
    return names, np.array(list(map(numbering(names), found.values)), dtype=np.int16)[found.places]


def segment_names(values: Sequence[Any]) -> list[Name]:
    """For a column's distinct values. Empty ones form a segment of their own, which comes last."""
    spellings = defaultdict(list)
    for value in values:
        spellings[_segment_key(value)].append((value, 1))
        if len(spellings) - ("" in spellings) > MAX_SEGMENTS:
            raise TiebreakError(f"There are more segments than the limit of {MAX_SEGMENTS:,}. Group them.")
    empty = spellings.pop("", None)
    names = [distinct(each)[0] for each in spellings.values()]
    # As classes are ordered, and then by spelling among those that would be one class.
    ranks = {key(name): rank for rank, name in enumerate(distinct((value, 1) for value in values))}
    names.sort(key=lambda name: (ranks[key(name)], str(name)))
    return [*names, _NO_SEGMENT] if empty else names


def numbering(names: Sequence[Name]) -> Callable[[Any], int]:
    """Gives a value's place among these segments, or -1."""
    numbers = {_segment_key(name): place for place, name in enumerate(names)}
    return lambda value: numbers.get(_segment_key(value), -1)


def _segment_key(value: Any) -> str:
    """As labels match, except that the versions "1.1" and "1.10" are two segments: one could hide a fault."""
    if key(value) in (_NO_SEGMENT, SKIP.value):
        return ""
    return value.strip() if isinstance(value, str) and math.isfinite(number(value)) else key(value)
