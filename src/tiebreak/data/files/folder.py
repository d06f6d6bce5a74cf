"""A folder of Parquet files as one table, as Spark and other engines save one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from tiebreak.data.files.batches import chunks
from tiebreak.data.files.listing import DataFile, data_files
from tiebreak.data.files.parquet import read_parquet
from tiebreak.data.files.shelf import CellShelf, Chunked, batch_rows
from tiebreak.data.files.stacking import origin_among, stacked
from tiebreak.data.files.table import Rearranged, Table, explained
from tiebreak.errors import TiebreakError


def read_folder(folder: Path, shelf: CellShelf) -> Table:
    """The files follow in the order of their paths. A folder called `day=3` gives its rows a column."""
    tables = [table for file in data_files(folder) if (table := _file(file, shelf)).rows]
    if not tables:
        raise TiebreakError(f"{folder} holds no Parquet file with rows. Give another folder, or a file.")
    # Stacking one cell of each type settles the type that stacking the whole column would have.
    samples: dict[str, dict[pa.DataType, Table]] = {}
    for table in tables:
        for name in table:
            cell = next(chunks(table, name)).take([0])
            samples.setdefault(name, {})[cell.type] = _table(folder, name, cell)

    def column(name: str) -> Iterator[pa.ChunkedArray]:
        model = _table(folder, name, stacked(list(samples[name].values())).fetch(name))
        for table in tables:
            for part in chunks(table, name) if name in table else _repeated(None, table.rows):
                yield stacked([model, _table(folder, name, part)]).fetch(name)[model.rows :]

    rows = sum(table.rows for table in tables)
    return Rearranged(folder, list(samples), rows, Chunked(column), origin=partial(origin_among, tables))


def _file(file: DataFile, shelf: CellShelf) -> Table:
    with explained(file.path):
        table = read_parquet(file.path, shelf, wants_ids=False)
    # A pandas index may add a column that the file only describes.
    given = {name: value for name, value in file.partitions.items() if name not in table}
    fetch = Chunked(lambda name: _repeated(given[name], table.rows) if name in given else chunks(table, name))
    return replace(table, names=[*table, *given], fetch=fetch)


def _repeated(value: str | None, rows: int) -> Iterator[pa.ChunkedArray]:
    size = batch_rows(1)
    return (pa.chunked_array([pa.repeat(value, min(size, rows - start))]) for start in range(0, rows, size))


def _table(path: Path, name: str, cells: pa.ChunkedArray) -> Table:
    return Table(path, [name], len(cells), lambda _: cells)
