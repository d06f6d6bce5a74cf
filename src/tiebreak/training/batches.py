"""Predicting for a long table in batches, with the answers that it would get whole."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from tiebreak.arrays import Floats
from tiebreak.training.features import kinds
from tiebreak.training.model import Model

Batches = Callable[[], Iterable[pa.Table]]
"""Goes through the items from the start, each time that it is called."""


def predictions(model: Model, batches: Batches) -> Iterator[tuple[NDArray[Any], Floats]]:
    """Each batch's labels and confidences."""
    layout = model._fitted()[0].layout
    first = next(iter(batches()))
    texts = [name for name in first.column_names if kinds.is_text(first[name])]
    numbers = [name for name in texts if layout.kinds.get(name, "number") == "number"]
    # One cell such as 1,5 decides how its whole column is read, so such rows go with every batch.
    deciding = pa.concat_tables([first[:0], *_deciding_rows(batches, numbers)])

    for name in (*layout.of_kind("number"), *layout.date_formats):
        if name in texts:
            parts = (batch[name] for batch in batches())
            kinds.check_readable(name, parts, layout.date_formats.get(name), deciding[name])
    for batch in batches():
        labels, chances = model._predict(pa.concat_tables([deciding, batch]), checked=True)
        yield labels[len(deciding) :], chances[len(deciding) :]


def _deciding_rows(batches: Batches, names: list[str]) -> Iterator[pa.Table]:
    """For each column, the first row with a decimal comma, and the first with a decimal point."""
    wanted = [(name, mark) for name in names for mark in ",."]
    for batch in batches() if wanted else ():
        for name, mark in list(wanted):
            if (row := _first_marked(batch[name], mark)) is not None:
                wanted.remove((name, mark))
                yield batch.take([row])


def _first_marked(values: pa.ChunkedArray, mark: str) -> int | None:
    if not kinds.has_decimal_mark(values, mark):
        return None
    return bisect_left(
        range(len(values)), True, key=lambda row: kinds.has_decimal_mark(values[: row + 1], mark)
    )
