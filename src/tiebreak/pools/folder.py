"""Which files of a folder make up its table."""

from pathlib import Path

from tiebreak.errors import SourceError

_TRANSACTION_LOGS = ("_delta_log", ".hoodie", "metadata/*.metadata.json")


def parquet_files(folder: Path) -> list[Path]:
    if any(any(folder.glob(log)) for log in _TRANSACTION_LOGS):
        raise SourceError(
            f"{folder} is a Delta, Iceberg or Hudi table, whose files also hold deleted rows. "
            "Copy its rows to plain Parquet."
        )
    files = sorted(
        path for path in folder.rglob("*") if _is_data(path.relative_to(folder)) and path.is_file()
    )
    if not files:
        raise SourceError(f"{folder} holds no .parquet file. Give another folder, or a file.")
    return files


def _is_data(path: Path) -> bool:
    """Engines keep their own records, and unfinished work, under names that start with _ or a dot."""
    is_hidden = any(part.startswith(("_", ".")) and "=" not in part for part in path.parts)
    return path.suffix.lower() == ".parquet" and not is_hidden
