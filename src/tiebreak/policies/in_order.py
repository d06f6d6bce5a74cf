"""Asking for the labels of items that are read strictly in turn."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Rows
from tiebreak.stats.marks import Marks

_LOOK_AHEAD = 500


def next_labels(marks: Marks, items: NDArray[Any], exclude: Collection[int]) -> Iterator[Rows]:
    """What each of these items still needs, for those that need anything."""
    start, step = 0, 8
    while len(piece := items[start : start + step]):
        units = marks.open_among(marks.units(slice(None), piece))
        units = units[~np.isin(units, list(exclude))]
        yield from filter(len, np.split(units, np.flatnonzero(np.diff(marks.items(units))) + 1))
        start, step = start + step, 2 * step


def holding_up(marks: Marks, items: NDArray[Any]) -> tuple[int, ...]:
    """The missing labels in a stretch, at the front of these items, that has many."""
    units = marks.units(slice(None), items[:_LOOK_AHEAD])
    return tuple(marks.open_among(units[:, : busy_stretch(marks.answered[units].all(axis=0))]).tolist())


def busy_stretch(labelled: Any) -> int:
    """Over a quarter labelled, as when one sheet of three is back, and by more than two stray rows."""
    lead = np.cumsum(np.where(labelled, 3, -1))
    return int(lead.argmax()) if lead.max(initial=0) > 6 else 0
