"""The study file: one SQLite database with the settings, the input and every answer ever given."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa

from tiebreak.errors import ExistingStudyError, StudyFileError
from tiebreak.labels import SKIP
from tiebreak.phrases import masked, quoted
from tiebreak.study import blobs, seals
from tiebreak.study.connection import connect, error_code
from tiebreak.study.history import Answer as Answer
from tiebreak.study.history import Opinion, Remark, cells
from tiebreak.study.settings import Data, Settings

FORMAT_VERSION = 3
_APPLICATION_ID = int.from_bytes(b"TieB")

OPINIONS_TABLE = """CREATE TABLE IF NOT EXISTS opinions (
    number INTEGER PRIMARY KEY, after INTEGER NOT NULL, row INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('label', 'skip')), label TEXT, by TEXT NOT NULL, at TEXT NOT NULL)"""
_REMARKS_TABLE = """CREATE TABLE IF NOT EXISTS remarks (
    number INTEGER PRIMARY KEY, row INTEGER NOT NULL, kind TEXT NOT NULL, json TEXT NOT NULL,
    by TEXT NOT NULL, at TEXT NOT NULL)"""
_CALLS_TABLE = (
    "CREATE TABLE IF NOT EXISTS calls (number INTEGER PRIMARY KEY, row INTEGER NOT NULL, json TEXT NOT NULL)"
)
_SCHEMA = (
    "CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    """CREATE TABLE answers (
        number INTEGER PRIMARY KEY, row INTEGER NOT NULL,
        kind TEXT NOT NULL CHECK (kind IN ('label', 'skip', 'withdrawn')), label TEXT,
        by TEXT NOT NULL, at TEXT NOT NULL)""",
    """CREATE TABLE blobs (
        shelf TEXT, name TEXT, format TEXT NOT NULL, sha256 TEXT NOT NULL, PRIMARY KEY (shelf, name))""",
    """CREATE TABLE parts (
        shelf TEXT, name TEXT, part INTEGER, size INTEGER NOT NULL, zstd BLOB NOT NULL,
        PRIMARY KEY (shelf, name, part))""",
    OPINIONS_TABLE,
    seals.TABLE,
)


class Migration(Protocol):
    """What a file in an earlier format lacks."""

    facts: dict[str, Any]
    sealed: bool

    def follow(self, store: "Store") -> None:
        """Look again if another program has written to the file."""

    def apply(self, db: sqlite3.Connection) -> None:
        """Give it today's tables."""


class Store:
    """An open study file, or the same database in memory. Not for two threads at once."""

    def __init__(self, path: Path | None) -> None:
        self.path, self.version = path, FORMAT_VERSION
        self.migration: Migration | None = None
        """Set on opening an older file, and written with the first change to it."""
        self._location = path and path.absolute()
        self._opinions: tuple[list[Any], list[Opinion]] = [], []
        """As last read, and parsed."""
        self.holds_path = path and Path(f"{path.resolve()}-holds")
        self.calls_lock_path = path and Path(f"{path.resolve()}-calls")
        with self._explained():
            self._db = connect(path)
            self._db.execute("PRAGMA synchronous = EXTRA")
            self._db.execute("PRAGMA trusted_schema = OFF")
        self.data: Data = Shelf(self, "data")

    def __del__(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()

    @classmethod
    def create(cls, path: Path | None, settings: Settings, data: Data, known: Iterable[Answer]) -> "Store":
        if path is not None:
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                raise already_exists(path) from None
            except OSError as error:
                raise StudyFileError(f"Cannot create {path}: {error.strerror}.") from None
        try:
            store = cls(path)
            if store.holds_path:  # those of a deleted study of this name
                with suppress(OSError):
                    store.holds_path.unlink()
            with store.transaction(write=True):
                store._db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                store._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                for statement in _SCHEMA:
                    store._db.execute(statement)
                store.set_settings(settings)
                store.set_fact("revision", 0)
                seals.extend(store._db, seals.ANSWERS, [])
                store.append(known)
                if path is not None:
                    for name, packed in zip(data, blobs.pack_all(data.values()), strict=True):
                        store._insert("data", name, packed)
        except BaseException:
            if path is not None:
                path.unlink()
            raise
        store.data = data
        return store

    @classmethod
    def open(cls, path: Path) -> "Store":
        if not path.is_file():
            raise StudyFileError(f"There is no study file at {masked(str(path))}. Check the name.")
        store = cls(path)
        with store.transaction():
            if store._value("PRAGMA application_id") != _APPLICATION_ID:
                raise store._foreign()
            store.version = version = store._value("PRAGMA user_version")
            if version > FORMAT_VERSION:
                raise StudyFileError(
                    f"{path} was saved by a newer release of Tiebreak (format {version}; this one reads "
                    f"up to {FORMAT_VERSION}). Upgrade Tiebreak to open it."
                )
            # SQLite misses a cut within the last page, and reads zeros for what is gone.
            pages, rest = divmod(path.stat().st_size, store._value("PRAGMA page_size"))
            if rest and pages < store._value("PRAGMA page_count"):
                raise store.damaged("it was cut short")
            if version < 1 or store._value("PRAGMA integrity_check(1)") != "ok":
                raise store.damaged("it fails SQLite's own check")
        return store

    @property
    def is_older(self) -> bool:
        return self.version < FORMAT_VERSION

    def check_seals(self) -> None:
        with self.transaction():
            if (self.migration is None or self.migration.sealed) and (names := seals.broken(self._db)):
                raise self.damaged(f"the checksum of its {quoted(names[0])} does not match")

    def extend(self, data: Data) -> None:
        """Add to the input, or replace parts of it."""
        self.reread()
        if self.path is None:
            self.data = {**self.data, **data}
        for name, value in data.items() if self.path else ():
            self.put("data", name, value)

    def reread(self) -> None:
        self.version = self._value("PRAGMA user_version")
        if self.path is not None:
            self.data = Shelf(self, "data")

    def afresh(self) -> "Store":
        """The same study, with nothing taken over from earlier reading of its file."""
        return self if self._location is None else Store.open(self._location)

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        """A consistent view. With `write`, all of the changes are on disk afterwards, or none."""
        if self._db.in_transaction and not write:
            yield
            return
        with self._explained():
            try:
                self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                if self.migration is not None:
                    self.migration.follow(self)
                migrating = write and self._migrate()
                changes = self._db.total_changes
                yield
                if not migrating or self._db.total_changes > changes:
                    self._db.commit()
                    if migrating:
                        self.version, self.migration = FORMAT_VERSION, None
            finally:
                self.abandon()

    def _migrate(self) -> bool:
        """Within the transaction of a change, so that the file gets both or neither."""
        if (migration := self.migration) is None:
            return False
        migration.apply(self._db)
        for name, value in migration.facts.items():
            self.set_fact(name, value)
        self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        return True

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers waiting, and write nothing."""
        with self._explained():
            try:
                self._db.execute("BEGIN IMMEDIATE")
                yield
            finally:
                self.abandon()  # A commit would wait for readers.

    @property
    def writable(self) -> bool:
        """Whether it has a file that may be written to. SQLite needs the folder too, for its journal."""
        place = self._location
        return place is not None and all(os.access(each, os.W_OK) for each in (place, place.resolve().parent))

    def abandon(self) -> None:
        """Undo and close any open transaction."""
        self._db.rollback()

    def outside_changes(self) -> int:
        """A number that changes whenever another connection writes."""
        if self.path is None:
            return 0
        with self._explained():
            return self._value("PRAGMA data_version")

    def fact(self, name: str) -> Any:
        found = self._db.execute("SELECT json FROM facts WHERE name = ?", (name,)).fetchone()
        if found:
            return self._parse(found[0])
        return None if self.migration is None else self.migration.facts.get(name)

    def set_fact(self, name: str, value: Any) -> None:
        text = json.dumps(value)
        self._db.execute("REPLACE INTO facts VALUES (?, ?)", (name, text))
        seals.replace(self._db, f"facts/{name}", [text])

    def settings(self) -> Settings:
        with suppress(TypeError):
            settings = Settings(**self.fact("settings"))
            if isinstance(settings.options, dict):
                return settings
        raise self.damaged("its settings are unreadable")

    def set_settings(self, settings: Settings) -> None:
        self.set_fact("settings", asdict(settings))

    def answers(self, after: int = 0) -> list[Answer]:
        """The history from its line `after` + 1 on."""
        lines = self._db.execute(
            "SELECT row, kind, label, by, at FROM answers ORDER BY number LIMIT -1 OFFSET ?", (after,)
        )
        return [self._answer(*line) for line in lines]

    def _answer(self, row: int, kind: str, label: str, by: str, at: str) -> Answer:
        return Answer(
            row, self._parse(label) if kind == "label" else SKIP if kind == "skip" else None, by, at
        )

    def append(self, answers: Iterable[Answer]) -> None:
        if lines := list(map(cells, answers)):
            self._db.executemany("INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?)", lines)
            seals.extend(self._db, seals.ANSWERS, lines)

    def opinions(self) -> list[Opinion]:
        with self.transaction():
            lines = seals.opinions(self._db)
        if lines != self._opinions[0]:
            self._opinions = lines, [Opinion(after, self._answer(*line)) for after, *line in lines]
        return list(self._opinions[1])

    def add_opinions(self, opinions: Iterable[Opinion]) -> None:
        if lines := [(after, *cells(answer)) for after, answer in opinions]:
            self._db.executemany("INSERT INTO opinions VALUES (NULL, ?, ?, ?, ?, ?, ?)", lines)
            seals.extend(self._db, seals.OPINIONS, lines)

    def remarks(self) -> list[Remark]:
        with self.transaction():
            lines = seals.remarks(self._db)
        return [Remark(row, kind, self._parse(text), by, at) for row, kind, text, by, at in lines]

    def add_remarks(self, remarks: Iterable[Remark]) -> None:
        if lines := [(row, kind, json.dumps(value), by, at) for row, kind, value, by, at in remarks]:
            self._db.execute(_REMARKS_TABLE)
            self._db.executemany("INSERT INTO remarks VALUES (NULL, ?, ?, ?, ?, ?)", lines)
            seals.extend(self._db, seals.REMARKS, lines)

    def calls(self, after: int = 0) -> list[tuple[int, Any]]:
        with self.transaction():
            return [(row, self._parse(text)) for row, text in seals.calls(self._db, after)]

    def add_call(self, row: int, entry: Mapping[str, Any]) -> None:
        self._db.execute(_CALLS_TABLE)
        self._db.execute("INSERT INTO calls VALUES (NULL, ?, ?)", line := (row, json.dumps(entry)))
        seals.extend(self._db, seals.CALLS, [line])

    def checksums(self, shelf: str) -> dict[str, str]:
        with self.transaction():
            return dict(self._db.execute("SELECT name, sha256 FROM blobs WHERE shelf = ?", (shelf,)))

    def get(self, shelf: str, name: str) -> Any:
        where, place = "WHERE shelf = ? AND name = ?", (shelf, name)
        with self.transaction():
            found = self._db.execute(f"SELECT format, sha256 FROM blobs {where}", place).fetchone()
            if found is None:
                raise self.damaged(f"its {name} are missing")
            try:
                parts = self._db.execute(f"SELECT size, zstd FROM parts {where} ORDER BY part", place)
                content = blobs.join(parts)
                if blobs.checksum(content.getbuffer()) == found[1]:
                    return blobs.deserialize(found[0], content)
            except (OSError, ValueError, TypeError, pa.ArrowException):
                pass
        raise self.damaged(f"its {name} do not match their checksum")

    def put(self, shelf: str, name: str, value: Any) -> None:
        self.remove(shelf, name)
        self._insert(shelf, name, blobs.pack(value))

    def _insert(self, shelf: str, name: str, packed: blobs.Packed) -> None:
        entry = packed.format, packed.sha256
        self._db.execute("INSERT INTO blobs VALUES (?, ?, ?, ?)", (shelf, name, *entry))
        seals.replace(self._db, f"{shelf}/{name}", entry)
        parts = ((shelf, name, number, *part) for number, part in enumerate(packed.parts))
        self._db.executemany("INSERT INTO parts VALUES (?, ?, ?, ?, ?)", parts)

    def remove(self, shelf: str, name: str) -> None:
        for table in ("blobs", "parts"):
            self._db.execute(f"DELETE FROM {table} WHERE shelf = ? AND name = ?", (shelf, name))
        seals.remove(self._db, f"{shelf}/{name}")

    def digest(self) -> str:
        """SHA-256 over the checksums of the stored input."""
        sums = self.checksums("data") or {
            name: blobs.checksum(blobs.serialize(value)[1]) for name, value in self.data.items()
        }
        return blobs.checksum(json.dumps(sums, sort_keys=True).encode())

    def damaged(self, cause: str) -> StudyFileError:
        return StudyFileError(f"The study {self.path} is damaged: {cause}. Restore it from a copy.")

    def _foreign(self) -> StudyFileError:
        return StudyFileError(
            f"{self.path} is not a Tiebreak study. Give a study's file, which usually ends in .tiebreak."
        )

    def _value(self, query: str) -> Any:
        return self._db.execute(query).fetchone()[0]

    def _parse(self, text: str) -> Any:
        try:
            return json.loads(text)
        except (TypeError, ValueError):
            raise self.damaged("one of its entries is unreadable") from None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = error_code(error)
            if code == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from None
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
                raise self.damaged(str(error)) from None
            advice = {
                sqlite3.SQLITE_FULL: "Free some disk space",
                sqlite3.SQLITE_IOERR: "Check that the disk is not full",
                sqlite3.SQLITE_BUSY: "Wait for the other program that is writing to it",
            }.get(code, "Check that the file is still there and that you may write to it and its folder")
            raise StudyFileError(
                f"Cannot use the study {self.path}: {error}. Earlier labels are safe. "
                f"{advice}, then try again."
            ) from None


def already_exists(path: Path) -> StudyFileError:
    return ExistingStudyError(
        f"{path} already exists, and a study is never overwritten. Go on with it "
        "(tiebreak status, or tiebreak.load, with source= for models on demand), or choose another path."
    )


class Shelf(Mapping[str, Any]):
    """Stored arrays and tables by name, each read when it is first used."""

    def __init__(self, store: Store, shelf: str) -> None:
        self._store, self._shelf = store, shelf
        self._read: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._read:
            self._read[name] = self._store.get(self._shelf, name)
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self._read or name in self._store.checksums(self._shelf)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def __iter__(self) -> Iterator[str]:
        return iter(self._store.checksums(self._shelf))

    def __len__(self) -> int:
        return len(self._store.checksums(self._shelf))
