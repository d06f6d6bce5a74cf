"""A table's rows, a batch at a time."""

from collections.abc import Iterator

import pyarrow as pa

from tiebreak.data.files.shelf import Chunked, batch_rows, joined
from tiebreak.data.files.table import Rearranged, Table


def batches(table: Table) -> Iterator[Table]:
    """Each batch names its rows by their places in the whole table."""
    size = batch_rows(len(table))
    streams = {name: _resized(chunks(table, name), size) for name in table}

    def batch(start: int) -> Table:
        cells = {name: next(stream) for name, stream in streams.items()}
        rows = min(size, table.rows - start)
        return Rearranged(
            table.path, table.names, rows, cells.__getitem__, origin=lambda row: (table, start + row)
        )

    return map(batch, range(0, table.rows, size))


def chunks(table: Table, name: str) -> Iterator[pa.ChunkedArray]:
    return iter(table.fetch.chunks(name) if isinstance(table.fetch, Chunked) else [table.fetch(name)])


def _resized(parts: Iterator[pa.ChunkedArray], size: int) -> Iterator[pa.ChunkedArray]:
    left = None
    for part in parts:
        left = joined([left, part]) if left else part
        while len(left) >= size:
            yield left[:size]
            left = left[size:]
    if left:
        yield left
