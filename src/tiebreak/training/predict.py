"""Labelling a file of any length with a study's model."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from tiebreak.data.files.batches import batches
from tiebreak.data.files.shelf import CellShelf, Pile
from tiebreak.data.files.table import Table
from tiebreak.phrases import quoted
from tiebreak.training.batches import predictions
from tiebreak.training.model import Model
from tiebreak.training.result import labelled_rows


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
    labels, chances, kinds = Pile(shelf), Pile(shelf), set()
    for some_labels, some_chances in predictions(model, items):
        labels.add(some_labels)
        chances.add(some_chances)
        kinds.add(some_labels.dtype)
        show(f"Predicted {len(labels):,} of {table.rows:,} rows")
    # One "can't tell" among numbers makes all the labels text.
    kind = np.result_type(*kinds)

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
