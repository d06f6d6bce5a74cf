"""Opening a user's table, whatever its format."""

from collections.abc import Collection
from pathlib import Path

from tiebreak.data.files.decoding import open_text
from tiebreak.data.files.folder import read_folder
from tiebreak.data.files.nested import with_paths
from tiebreak.data.files.parquet import read_parquet
from tiebreak.data.files.ris import RECORD_START, read_ris
from tiebreak.data.files.shelf import IN_MEMORY, CellShelf
from tiebreak.data.files.table import FORMATS, Table, explained
from tiebreak.data.files.text import read_delimited, read_json, unknown_file
from tiebreak.data.files.workbook import read_workbook
from tiebreak.errors import TiebreakError

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DATABASE_START = b"SQLite format 3\0"


def read_table(
    path: Path,
    expected: Collection[str] = (),
    *,
    needs_rows: bool = True,
    encoding: str | None = None,
    shelf: CellShelf = IN_MEMORY,
) -> Table:
    """The table in a file. `expected` column names help to find its header.

    With a `shelf` on disk, the table is for taking in `batches`, and may be a folder of Parquet files.
    """
    if not isinstance(encoding, str | None):
        raise TiebreakError(f"encoding must be a name, such as 'cp1252'; got {encoding!r}.")
    with explained(path):
        table = with_paths(_read(path, expected, encoding, shelf), expected, shelf)
    if table.rows:
        shelf.check_rows(table.rows)
    elif needs_rows:
        raise TiebreakError(f"{path} has a header but no rows. Give at least one row.")
    return table


def is_database(path: Path) -> bool:
    return path.is_file() and _start(path) == _DATABASE_START


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_DATABASE_START))


def _read(path: Path, expected: Collection[str], encoding: str | None, shelf: CellShelf) -> Table:
    if shelf.on_disk and path.is_dir():
        return read_folder(path, shelf)
    # A pipe can be read only once, so it is taken for text.
    start, suffix = _start(path) if path.is_file() else b"", path.suffix.lower()
    if start == _DATABASE_START:
        raise TiebreakError(f"{path} is a study or another database, not a table. Give {FORMATS}.")
    if start.startswith(b"PAR1\x15") or (start and suffix == ".parquet"):
        return read_parquet(path, shelf, wants_ids="id" in expected)
    if start.startswith(_WORKBOOK_STARTS) or (start and suffix == ".xlsx"):
        return read_workbook(path, expected)
    text, notes = open_text(path, encoding, shelf)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    opening = text.read(256).lstrip()
    text.seek(0)
    if suffix in (".json", ".jsonl", ".ndjson") or "".join(opening.split()).startswith(('{"', '[{"')):
        table = read_json(path, text, shelf)
    elif suffix in (".yaml", ".yml", ".xml", ".html"):
        raise unknown_file(path, suffix[1:].upper())
    elif suffix == ".ris" or RECORD_START.match(opening):
        table = read_ris(path, text)
    else:
        table = read_delimited(path, text, expected, shelf, may_be_prose=suffix == ".txt")
    table.notes[:0] = notes
    return table
