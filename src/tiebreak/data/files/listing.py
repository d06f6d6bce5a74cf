"""Which files of a folder make up its table, and which columns their subfolders give them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from tiebreak.data.files.names import folded, refuse_case_twins
from tiebreak.errors import SourceError
from tiebreak.phrases import quoted

_TRANSACTION_LOGS = {
    "a Delta": "_delta_log",
    "a Hudi": ".hoodie",
    "an Iceberg": "metadata/[v0-9]*.metadata.json*",
}
_PARQUET_START = b"PAR1"
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# Notes, programs, pictures and studies. Any other file might hold rows.
_WITHOUT_ROWS = (
    *("readme", "readme.txt", "license", "license.txt", "thumbs.db", "desktop.ini", ".crc", ".md", ".html"),
    *(".pdf", ".py", ".ipynb", ".sql", ".sh", ".yaml", ".yml", ".png", ".jpg", ".jpeg", ".gif", ".webp"),
)
_LEAVE_OUT = "move it, or start its name with _"


class DataFile(NamedTuple):
    path: Path
    columns: list[str]
    partitions: dict[str, str | None]
    """From subfolders such as `day=3`. They never replace one of the file's own columns."""


def data_files(folder: Path) -> list[DataFile]:
    """In the order of their paths."""
    try:
        files = [_described(path, folder) for path in _walk(folder, {}) if _is_data(path)]
    except OSError as error:
        raise SourceError(f"Cannot read {error.filename or folder}: {error.strerror}.") from None
    if not files:
        raise SourceError(f"{folder} holds no Parquet file. Give another folder, or a file.")
    refuse_case_twins((name, file.path) for file in files for name in (*file.columns, *file.partitions))
    return files


def _walk(folder: Path, seen: dict[Path, Path]) -> Iterator[Path]:
    """Follows links, whose rows would otherwise be left out. `seen` has each real folder's first path."""
    real = folder.resolve()
    # A partition has no log of its own, so look above the given folder and above where a link leads.
    for place in (real, *(real.parents if not seen or folder.is_symlink() else ())):
        _refuse_logged(place)
    if seen.setdefault(real, folder) != folder:
        raise SourceError(
            f"{folder} and {seen[real]} are one folder, whose rows would count twice. Remove the link."
        )
    for path in sorted(folder.iterdir()):
        # Engines keep their own records, and unfinished work, under such names.
        if not path.name.startswith(".") and (not path.name.startswith("_") or "=" in path.name):
            yield from _walk(path, seen) if path.is_dir() else [path]


def _refuse_logged(folder: Path) -> None:
    for kind, log in _TRANSACTION_LOGS.items():
        if any(folder.glob(log)):
            raise SourceError(
                f"{folder} is {kind} table, whose files also hold deleted rows, so no part of it can be read "
                "as a folder. Copy its rows to plain Parquet elsewhere."
            )


def _is_data(path: Path) -> bool:
    """By its content, since Hive and Trino give their files no ending."""
    name = path.name.lower()
    if name.endswith(_WITHOUT_ROWS) or path.suffix.startswith(".tiebreak"):
        return False
    size = path.stat().st_size
    if name.endswith(".parquet") or not size:  # an empty file is a marker, or a write that failed
        return name.endswith(".parquet")
    with path.open("rb") as file:
        if file.read(len(_PARQUET_START)) == _PARQUET_START:
            return True
    raise SourceError(
        f"{path} is not Parquet, so any rows in it would be left out. Convert it, {_LEAVE_OUT}."
    )


def _described(path: Path, folder: Path) -> DataFile:
    with path.open("rb") as file:
        try:
            columns = pq.ParquetFile(file).schema_arrow.names
        except (pa.ArrowException, OSError) as error:
            raise SourceError(
                f"{path} is damaged ({str(error).strip().rstrip('.')}). Write it again, {_LEAVE_OUT}."
            ) from None
    if len(set(columns)) < len(columns):
        twice = next(name for name in columns if columns.count(name) > 1)
        raise SourceError(f"{path} has two columns called {quoted(twice)}. Rename one.")
    taken = {"", *map(folded, columns)}
    pairs = (map(unquote, part.split("=", 1)) for part in path.relative_to(folder).parts[:-1] if "=" in part)
    given = {name: value for name, value in pairs if folded(name) not in taken}
    return DataFile(path, columns, {name: None if v == _NO_PARTITION else v for name, v in given.items()})
