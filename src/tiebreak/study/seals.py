"""The checksums that a study file keeps of its answers, opinions, remarks, calls, facts and blobs.

They are in a table of their own, so that a lost entry shows as well as a changed one. A write extends the
stored checksum and reads no old entry, so it is quick, and never makes earlier damage look sound.
"""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

from tiebreak.study.blobs import checksum

TABLE = "CREATE TABLE seals (name TEXT PRIMARY KEY, sha256 TEXT NOT NULL) WITHOUT ROWID"
ANSWERS, OPINIONS, REMARKS, CALLS = "answers", "opinions", "remarks", "calls"

Lines = Iterable[Sequence[Any]]
# Damage can turn text into bytes, which JSON lacks.
_encode = json.JSONEncoder(default=repr).encode


def extend(db: sqlite3.Connection, name: str, lines: Lines) -> None:
    found = db.execute("SELECT sha256 FROM seals WHERE name = ?", (name,)).fetchone()
    db.execute("REPLACE INTO seals VALUES (?, ?)", (name, _chained(lines, found[0] if found else "")))


def replace(db: sqlite3.Connection, name: str, line: Sequence[Any]) -> None:
    db.execute("REPLACE INTO seals VALUES (?, ?)", (name, _chained([line])))


def remove(db: sqlite3.Connection, name: str) -> None:
    db.execute("DELETE FROM seals WHERE name = ?", (name,))


def computed(db: sqlite3.Connection) -> dict[str, str]:
    """The seals that fit what the file now holds."""
    entries = [
        *db.execute("SELECT 'facts/' || name, json FROM facts"),
        *db.execute("SELECT shelf || '/' || name, format, sha256 FROM blobs"),
    ]
    answers = db.execute("SELECT row, kind, label, by, at FROM answers ORDER BY number")
    others = {OPINIONS: opinions(db), REMARKS: remarks(db), CALLS: calls(db)}
    chains = {ANSWERS: _chained(answers)} | {name: _chained(lines) for name, lines in others.items() if lines}
    return chains | {name: _chained([line]) for name, *line in entries}


def opinions(db: sqlite3.Connection) -> list[Any]:
    return _lines(db, OPINIONS, "after, row, kind, label, by, at")


def remarks(db: sqlite3.Connection) -> list[Any]:
    return _lines(db, REMARKS, "row, kind, json, by, at")


def calls(db: sqlite3.Connection, after: int = 0) -> list[Any]:
    return _lines(db, CALLS, "row, json", after)


def _lines(db: sqlite3.Connection, table: str, columns: str, after: int = 0) -> list[Any]:
    """Of a table that a file may lack while it would be empty."""
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchall():
        return []
    return db.execute(f"SELECT {columns} FROM {table} WHERE number > ? ORDER BY number", (after,)).fetchall()


def broken(db: sqlite3.Connection) -> list[str]:
    """The names of the entries that were changed, added or lost."""
    differences = computed(db).items() ^ set(db.execute("SELECT name, sha256 FROM seals"))
    return sorted({str(name) for name, _ in differences})


def _chained(lines: Lines, seal: str = "") -> str:
    for line in lines:
        seal = checksum(f"{seal}{_encode(line)}".encode())
    return seal
