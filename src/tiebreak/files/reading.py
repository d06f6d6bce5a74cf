"""Opening a user's table, whatever its format."""

import datetime
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from tiebreak.errors import TiebreakError
from tiebreak.files.grid import HEAD_RECORDS, GridRow, grid_table, is_blank, names_any
from tiebreak.files.table import Table
from tiebreak.files.text import open_text, read_delimited, read_json
from tiebreak.limits import check_rows
from tiebreak.phrases import quoted

_FORMATS = "CSV, TSV, JSON Lines, Parquet or xlsx"
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DATABASE_START = b"SQLite format 3\0"


def read_table(path: Path, expected: Collection[str] = (), *, needs_rows: bool = True) -> Table:
    """The table in a file. `expected` column names help to find its header."""
    with explained(path):
        table = _read(path, expected)
    if table.rows:
        check_rows(table.rows)
    elif needs_rows:
        raise TiebreakError(f"{path} has a header but no rows. Give at least one row.")
    return table


def is_database(path: Path) -> bool:
    return path.is_file() and _start(path) == _DATABASE_START


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise TiebreakError(f"There is no file at {path}. Check the name.") from None
    except (OSError, UnicodeError, pa.ArrowException, CalamineError) as error:
        if reason := getattr(error, "strerror", None):
            raise TiebreakError(f"Cannot read {path}: {reason}.") from None
        raise TiebreakError(
            f"{path} is damaged, or is not the format that it seems ({str(error).strip()}). "
            f"Save it again as {_FORMATS}."
        ) from None


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_DATABASE_START))


def _read(path: Path, expected: Collection[str]) -> Table:
    # A pipe can be read only once, so it is taken for text.
    start, suffix = _start(path) if path.is_file() else b"", path.suffix.lower()
    if start == _DATABASE_START:
        raise TiebreakError(f"{path} is a study or another database, not a table. Give {_FORMATS}.")
    if start.startswith(b"PAR1\x15") or (start and suffix == ".parquet"):
        return _read_parquet(path)
    if start.startswith(_WORKBOOK_STARTS) or (start and suffix == ".xlsx"):
        return _read_workbook(path, expected)
    text = open_text(path)
    opening = "".join(text.read(256).split())
    text.seek(0)
    if suffix in (".json", ".jsonl", ".ndjson") or opening.startswith(('{"', '[{"')):
        return read_json(path, text)
    return read_delimited(path, text, expected)


def _read_parquet(path: Path) -> Table:
    file = pq.ParquetFile(path)
    names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
    stored = {name.strip(): name for name in names}

    def fetch(name: str) -> pa.ChunkedArray:
        with explained(path):
            # Arrow's allocator would otherwise sit on the memory of the columns before this one.
            pa.default_memory_pool().release_unused()
            groups = range(file.num_row_groups)
            parts = [file.read_row_group(group, [stored[name]], use_threads=False) for group in groups]
            return pa.concat_tables(parts or [file.schema_arrow.empty_table()])[stored[name]]

    return Table(path, [name.strip() for name in names], file.metadata.num_rows, fetch)


def _read_workbook(path: Path, expected: Collection[str]) -> Table:
    """The first sheet that has an expected column, or else the first that has anything."""
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    visible = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    filled: dict[str, list[GridRow]] = {}
    for name in visible:
        rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
        records = [(line, [_cell_text(cell) for cell in cells]) for line, cells in enumerate(rows, 1)]
        if not all(is_blank(cells) for _, cells in records):
            filled[name] = records
    if not filled:
        raise TiebreakError(f"{path} is empty. It needs a header and at least one row.")
    chosen = max(filled, key=lambda name: any(names_any(c, expected) for _, c in filled[name][:HEAD_RECORDS]))
    table = grid_table(path, filled[chosen], expected, "row")
    if len(filled) > 1:
        table.notes.append(f"Read only the sheet {quoted(chosen)}, of {len(filled)}.")
    return table


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, datetime.date | datetime.time) else str(cell)
