"""Several files, each with one model's outputs or more, as one long table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from tiebreak import columns
from tiebreak.data.files.table import Rearranged, Table, heading_key
from tiebreak.errors import TiebreakError
from tiebreak.limits import check_rows
from tiebreak.phrases import quoted


def file_names(paths: Sequence[Path]) -> list[str]:
    """A short name for each file: its own, or else its folder's, or else its path."""
    if len({path.resolve() for path in paths}) < len(paths):
        twice = next(path for path in paths if [p.resolve() for p in paths].count(path.resolve()) > 1)
        raise TiebreakError(f"{twice} is given twice. Give each file once.")
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    folders = [path.parent.resolve().name for path in paths]
    return next(names for names in (stems, folders, list(map(str, paths))) if len(set(names)) == len(paths))


def with_constant(table: Table, name: str, value: str) -> Table:
    values = pa.chunked_array([pa.repeat(value, table.rows)])
    return replace(
        table, names=[*table, name], fetch=lambda wanted: values if wanted == name else table.fetch(wanted)
    )


def renamed(table: Table, old: str, new: str) -> Table:
    names = [new if name == old else name for name in table]
    return replace(table, names=names, fetch=lambda wanted: table.fetch(old if wanted == new else wanted))


def stacked(tables: Sequence[Table]) -> Table:
    """A column that a file lacks is empty in its rows."""
    if len(tables) == 1:
        return tables[0]
    rows = sum(table.rows for table in tables)
    check_rows(rows)
    names: dict[str, str] = {}
    for name in (name for table in tables for name in table):
        names.setdefault(heading_key(name), name)

    def fetch(name: str) -> pa.ChunkedArray:
        parts = [_column(table, name) for table in tables]
        kinds = {part.type for part in parts} - {pa.null()}
        if len(kinds) > 1:
            parts, kinds = [_as_text(part) for part in parts], {pa.large_string()}
        kind = kinds.pop() if kinds else pa.null()
        parts = [
            part if part.type == kind else pa.chunked_array([pa.nulls(len(part), kind)]) for part in parts
        ]
        return pa.chunked_array([chunk for part in parts for chunk in part.chunks], kind)

    return Rearranged(
        Path(f"{tables[0].path} (and {len(tables) - 1:,} more)"),
        list(names.values()),
        rows,
        fetch,
        notes=list(dict.fromkeys(note for table in tables for note in table.notes)),
        index=tables[0].index,
        origin=partial(origin_among, tables),
    )


def origin_among(tables: Sequence[Table], row: int) -> tuple[Table, int]:
    """The table that a row of the stack comes from, and its row there."""
    for table in tables:
        if row < table.rows:
            break
        row -= table.rows
    return table, row


def _column(table: Table, name: str) -> pa.ChunkedArray:
    if (found := table.find(name)) is None:
        return pa.chunked_array([pa.nulls(table.rows)])
    return columns.column(table[found], f"Column {quoted(name)}")


def _as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(values.type):
        values = pa.chunked_array([[None if cell is None else str(cell) for cell in values.to_pylist()]])
    return values.cast(pa.large_string())
