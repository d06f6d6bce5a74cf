"""DuckDB, on a folder of Parquet files or on a database file."""

import glob
import os
import tempfile
from pathlib import Path
from typing import Any

from sqlglot import exp

from tiebreak.data.files.listing import DataFile, data_files
from tiebreak.engines.engine import Answer, Engine, cursor_answer, driver, named_table
from tiebreak.errors import SourceError
from tiebreak.phrases import masked

# What does not fit goes to a temporary folder. Each thread needs some of the memory for itself.
_MEMORY, _MOST_THREADS = "1200MB", 4

# DuckDB's own partitioning would also take names from above the folder, and put them over real columns.
_PATH_COLUMN = "tiebreak: the row's file"
_READ_FILES = f"""read_parquet(
    getvariable('files'), union_by_name = true, hive_partitioning = false, filename = $${_PATH_COLUMN}$$)"""


class Duck(Engine):
    dialect = "duckdb"
    md5_sql = "CAST('0x' || SUBSTRING(MD5(x), 1, 15) AS BIGINT)"
    # The inner one may end with an exclusive or, so values that traded rows would cancel out in a checksum.
    quick_hash_sql = "HASH(HASH(x))"
    most_groups, most_cases = 200_000_000, 6

    _running: Any = None

    def __init__(self, path: Path, table: str | None) -> None:
        self._driver, self._path = driver("duckdb", "duckdb"), path.absolute()
        address = {"address": str(self._path)}
        if not path.exists():
            raise SourceError(
                f"There is nothing at {masked(str(path))}. Give a folder, a file or a postgresql:// URL."
            )
        if not path.is_dir():
            super().__init__(
                f"{table} in {path}", named_table(table, str(path)), address | {"table": table or ""}
            )
        elif table:
            raise SourceError(f"The files in the folder {path} make up one table. Leave out --table.")
        else:
            super().__init__(str(path), exp.table_("files"), address)

    def execute(self, query: exp.Query) -> Answer:
        is_folder = self._path.is_dir()
        with tempfile.TemporaryDirectory(prefix="tiebreak-") as scratch:
            config = {
                "memory_limit": _MEMORY,
                "threads": min(os.cpu_count() or 1, _MOST_THREADS),
                "temp_directory": scratch,
                # Only the preview needs it, so that the same columns are guessed each time.
                "preserve_insertion_order": query.is_star,
                "autoinstall_known_extensions": False,
            }
            database = ":memory:" if is_folder else str(self._path)
            with self._driver.connect(database, read_only=not is_folder, config=config) as connection:
                connection.execute("SET enable_progress_bar_print = false; SET enable_progress_bar = true")
                connection.execute("SET TimeZone = 'UTC'")  # or a time's text would depend on the computer
                if is_folder:  # listed anew, so that an added file is noticed
                    _create_view(connection, data_files(self._path.resolve()))
                self._running = connection
                try:
                    return cursor_answer(connection.execute, self.sql(query))
                except RuntimeError as error:
                    raise error.__cause__ or error from None  # DuckDB wraps a Ctrl-C
                finally:
                    self._running = None

    def share_done(self) -> float | None:
        percent = -1 if (running := self._running) is None else running.query_progress()
        return percent / 100 if percent > 0 else None


def _create_view(connection: Any, files: list[DataFile]) -> None:
    """The view called files. Each partition is a list of values, looked up by the number of a row's file."""
    paths = [str(file.path) for file in files]  # they must have no "..", which DuckDB would drop
    connection.execute("SET VARIABLE files = ?", [list(map(glob.escape, paths))])
    literals = ", ".join(exp.Literal.string(path).sql(Duck.dialect) for path in paths)
    connection.execute(f"CREATE TYPE file_path AS ENUM ({literals})")
    number = f'CAST(enum_code(CAST("{_PATH_COLUMN}" AS file_path)) AS BIGINT) + 1'
    stored = {name for file in files for name in file.columns}
    left_out, added = [f'"{_PATH_COLUMN}"'], []
    for place, name in enumerate(dict.fromkeys(name for file in files for name in file.partitions)):
        values = [file.partitions.get(name) for file in files]
        connection.execute(f"SET VARIABLE p{place} = CAST(? AS TEXT[])", [values])
        column = exp.to_identifier(name, quoted=True).sql(Duck.dialect)
        value = f"getvariable('p{place}')[{number}]"
        if name in stored:  # by other files
            left_out.append(column)
            value = f"COALESCE({value}, CAST({column} AS TEXT))"
        added.append(f"{value} AS {column}")
    selected = ", ".join([f"* EXCLUDE ({', '.join(left_out)})", *added])
    connection.execute(f"CREATE VIEW files AS SELECT {selected} FROM {_READ_FILES}")
