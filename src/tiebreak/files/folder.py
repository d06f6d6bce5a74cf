"""A folder of Parquet files as one table, as Spark and other engines save one."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from tiebreak.errors import TiebreakError
from tiebreak.files.batches import chunks
from tiebreak.files.parquet import read_parquet
from tiebreak.files.pivot import Rearranged
from tiebreak.files.shelf import CellShelf, Chunked, batch_rows
from tiebreak.files.stacking import stacked
from tiebreak.files.table import Table, explained
from tiebreak.pools.folder import parquet_files

_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_folder(folder: Path, shelf: CellShelf) -> Table:
    """The files follow in the order of their paths. A folder called `day=3` gives its rows a column."""
    tables = [table for path in parquet_files(folder) if (table := _file(folder, path, shelf)).rows]
    if not tables:
        raise TiebreakError(f"{folder} holds no .parquet file with rows. Give another folder, or a file.")
    # Stacking one row of each file settles the names and types that stacking them all would have.
    samples = {}
    for table in tables:
        row = {name: next(chunks(table, name)).take([0]) for name in table}
        samples[tuple((name, values.type) for name, values in row.items())] = row
    sample = stacked([_table(folder, row) for row in samples.values()])

    def column(name: str) -> Iterator[pa.ChunkedArray]:
        model = _table(folder, {name: sample.fetch(name)})
        for table in tables:
            found = table.find(name)
            for part in _repeated(None, table.rows) if found is None else chunks(table, found):
                yield stacked([model, _table(folder, {name: part})]).fetch(name)[model.rows :]

    def origin(row: int) -> tuple[Table, int]:
        for table in tables:
            if row < table.rows:
                break
            row -= table.rows
        return table, row

    return Rearranged(
        folder, sample.names, sum(table.rows for table in tables), Chunked(column), origin=origin
    )


def _file(folder: Path, path: Path, shelf: CellShelf) -> Table:
    with explained(path):
        table = read_parquet(path, shelf, wants_ids=False)
    pairs = (map(unquote, part.split("=", 1)) for part in path.relative_to(folder).parts[:-1] if "=" in part)
    given = {name: None if value == _NO_PARTITION else value for name, value in pairs if not table.find(name)}
    fetch = Chunked(lambda name: _repeated(given[name], table.rows) if name in given else chunks(table, name))
    return replace(table, names=[*table, *given], fetch=fetch)


def _repeated(value: str | None, rows: int) -> Iterator[pa.ChunkedArray]:
    size = batch_rows(1)
    return (pa.chunked_array([pa.repeat(value, min(size, rows - start))]) for start in range(0, rows, size))


def _table(path: Path, cells: dict[str, pa.ChunkedArray]) -> Table:
    return Table(path, list(cells), max(map(len, cells.values()), default=0), cells.__getitem__)
