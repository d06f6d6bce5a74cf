"""Labelling a file of any length with a study's model."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tiebreak.arrays import Floats
from tiebreak.cell_types import is_text
from tiebreak.data.files.batches import batches
from tiebreak.data.files.shelf import CellShelf, Pile
from tiebreak.data.files.table import Table
from tiebreak.phrases import quoted
from tiebreak.training.features import kinds
from tiebreak.training.model import Model
from tiebreak.training.result import labelled_rows

_Items = Callable[[], Iterator[pa.Table]]
"""Goes through the items in batches, from the start each time that it is called."""


def labelled_batches(
    study: Path, model: Model, table: Table, id: str | None, shelf: CellShelf, show: Callable[[str], None]
) -> Iterator[pa.Table]:
    """Checks and predicts every row before it returns, so that nothing is written for a bad file."""
    id_name = table.id_name() if id is None else table.require(id, "--id")
    names = {name: table.require(name, f"the model of {quoted(str(study))}") for name in model.columns}
    if not model.columns:
        names = {name: name for name in table if name != id_name}

    def items() -> Iterator[pa.Table]:
        for batch in batches(table.only(dict.fromkeys(names.values()))):
            yield pa.table({name: batch[found] for name, found in names.items()})

    for batch in batches(table):  # reading a cell is what checks it
        batch.to_arrow()
        if id_name is not None:
            batch.ids(id_name)
    labels, chances, types = Pile(shelf), Pile(shelf), set()
    for some_labels, some_chances in _predictions(model, items):
        labels.add(some_labels)
        chances.add(some_chances)
        types.add(some_labels.dtype)
        show(f"Predicted {len(labels):,} of {table.rows:,} rows")
    # One "can't tell" among numbers makes all the labels text.
    kind = np.result_type(*types)

    def rows() -> Iterator[pa.Table]:
        start = 0
        for batch in batches(table):
            stop = start + batch.rows
            ids = (
                pa.array(np.arange(start, stop)).cast(pa.large_string())
                if id_name is None
                else batch.ids(id_name)
            )
            cells = {name: batch[name] for name in batch if name != id_name}
            sources = np.full(batch.rows, "model")
            found = np.concatenate(labels.between(start, stop)).astype(kind)
            yield labelled_rows(ids, cells, found, sources, np.concatenate(chances.between(start, stop)))
            start = stop

    return rows()


def _predictions(model: Model, items: _Items) -> Iterator[tuple[NDArray[Any], Floats]]:
    """Each batch's labels and confidences, as they would be for the whole table."""
    layout = model._fitted()[0].layout
    first = next(items())
    texts = [name for name in first.column_names if is_text(first[name])]
    numbers = [name for name in texts if layout.kinds.get(name, "number") == "number"]
    # One cell such as 1,5 decides how its whole column is read, so such rows go with every batch.
    deciding = pa.concat_tables([first[:0], *_deciding_rows(items, numbers)])

    for name in (*layout.of_kind("number"), *layout.date_formats):
        if name in texts:
            parts = (batch[name] for batch in items())
            kinds.check_readable(name, parts, layout.date_formats.get(name), deciding[name])
    for batch in items():
        labels, chances = model._predict(pa.concat_tables([deciding, batch]), checked=True)
        yield labels[len(deciding) :], chances[len(deciding) :]


def _deciding_rows(items: _Items, names: list[str]) -> Iterator[pa.Table]:
    """For each column, the first row with a decimal comma, and the first with a decimal point."""
    wanted = [(name, mark) for name in names for mark in ",."]
    for batch in items() if wanted else ():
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
