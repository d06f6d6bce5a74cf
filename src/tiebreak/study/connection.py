"""A connection to SQLite whose wait for another program's lock can be ended by Ctrl-C."""

import sqlite3
import time
from pathlib import Path
from typing import Any

_LOCK_WAIT_SECONDS = 60
# Python sees no signal while SQLite waits, so SQLite waits only this long at a time.
_STEP_SECONDS = 0.1


class _Patient(sqlite3.Connection):
    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            try:
                return super().execute(sql, parameters)
            except sqlite3.OperationalError as error:
                if error_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
            except UnicodeDecodeError:  # SQLite's message quotes the damaged bytes.
                raise sqlite3.DatabaseError("its list of tables is unreadable") from None

    def commit(self) -> None:
        if self.in_transaction:
            self.execute("COMMIT")


def connect(path: Path | None) -> sqlite3.Connection:
    address = ":memory:" if path is None else f"{path.absolute().as_uri()}?mode=rw"
    return sqlite3.connect(
        address,
        timeout=_STEP_SECONDS,
        isolation_level=None,
        check_same_thread=False,
        factory=_Patient,
        uri=True,
    )


def error_code(error: sqlite3.Error) -> int:
    """Python's own errors, as for text that is not UTF-8, have none, and count as damage."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
