"""Which files of a folder make up its table."""

import os
from pathlib import Path

from tiebreak.errors import SourceError

_TRANSACTION_LOGS = ("_delta_log", ".hoodie", "metadata/*.metadata.json")


def parquet_files(folder: Path) -> list[Path]:
    if any(any(folder.glob(log)) for log in _TRANSACTION_LOGS):
        raise SourceError(
            f"{folder} is a Delta, Iceberg or Hudi table, whose files also hold deleted rows. "
            "Copy its rows to plain Parquet."
        )
    # Unlike rglob, this follows a link to a folder, whose rows would otherwise be left out.
    paths = (Path(place, name) for place, _, names in os.walk(folder, followlinks=True) for name in names)
    files = sorted(path for path in paths if _is_data(path.relative_to(folder)))
    if not files:
        raise SourceError(f"{folder} holds no .parquet file. Give another folder, or a file.")
    return files


def _is_data(path: Path) -> bool:
    """Engines keep their own records, and unfinished work, under names that start with _ or a dot."""
    is_hidden = any(part.startswith(("_", ".")) and "=" not in part for part in path.parts)
    return path.suffix.lower() == ".parquet" and not is_hidden
