"""Places for the bars of one chart, which all share a scale."""

from collections.abc import Iterable
from typing import NamedTuple

from tiebreak.study.yardstick import Yardstick

_INSET = 3


class Bar(NamedTuple):
    """In percent of the track's width."""

    start: float
    end: float
    dot: float | None
    mark: float | None


def gap_bars(
    lines: Iterable[tuple[float, float, float | None, float | None]], stick: Yardstick
) -> tuple[list[Bar], float]:
    """For each line's limits, estimate and margin; and the place of 0.

    A limit that says nothing sets no scale, and its bar runs to the edge.
    """
    lines = list(lines)
    values = [0, *(each for line in lines for each in line if each is not None and abs(each) < stick.widest)]
    left, width = min(values), max(values) - min(values)

    def place(value: float) -> float:
        if abs(value) >= stick.widest:
            return 100 * (value > 0)
        return round(_INSET + (100 - 2 * _INSET) * (value - left) / width, 2) if width else 50

    bars = [
        Bar(place(low), place(high), *(None if each is None else place(each) for each in (dot, mark)))
        for low, high, dot, mark in lines
    ]
    return bars, place(0)
