"""What every engine offers: one table, and a way to run a query on it."""

import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Any

import pyarrow as pa
from sqlglot import exp

from tiebreak import columns
from tiebreak.engines.trees import parsed, selecting
from tiebreak.errors import SourceError, TiebreakError
from tiebreak.limits import MAX_TABLE_ROWS
from tiebreak.phrases import listed, quoted

_PREVIEW_ROWS = 2_000
_SECONDS_BETWEEN_LINES = 5
_LONGEST_CAUSE = 400

Answer = tuple[Sequence[str], Sequence[Sequence[Any]]]
"""A query's column names, and its rows."""


class Engine(ABC):
    dialect: str
    """SQLGlot's name for its SQL."""
    md5_sql: str
    """The first 60 bits of the MD5 of the text x in UTF-8, as a whole number."""
    quick_hash_sql: str
    """Any fast hash of the columns that take the place of x. Its values are never stored."""
    most_groups = MAX_TABLE_ROWS
    """That one query may make."""
    most_cases = 0
    """Up to this many values are coded by a CASE. An engine that repeats it at each use should join."""

    def __init__(self, name: str, relation: exp.Expr, address: dict[str, str] | None = None) -> None:
        self.name, self.relation = name, relation
        self.address = address
        """The arguments with which `engine_at` finds the table again, without any password."""

    def __repr__(self) -> str:
        return f"<{self.name}>"

    @abstractmethod
    def execute(self, query: exp.Query) -> Answer: ...

    def share_done(self) -> float | None:
        """Of the query that is running, if the engine says."""
        return None

    def readable_columns(self) -> list[exp.Expr]:
        """Asked once, before any other query."""
        return [exp.Star()]

    def sql(self, query: exp.Query) -> str:
        return query.sql(self.dialect, copy=False)

    def quick_hash(self, *columns: exp.Expr) -> exp.Expr:
        template = parsed(
            self.quick_hash_sql.replace("(x)", f"({', '.join('x' * len(columns))})"), self.dialect
        )
        for place, column in zip(list(template.find_all(exp.Column)), columns, strict=True):
            place.replace(column.copy())
        return template

    def select(self, *expressions: Any) -> exp.Select:
        """From the table, which is called t."""
        return selecting(*expressions).from_(exp.alias_(self.relation, "t", table=True), copy=False)

    def rows(self, query: exp.Query, doing: str) -> Sequence[Sequence[Any]]:
        return self._run(query, doing)[1]

    def table(self, query: exp.Query, doing: str) -> pa.Table:
        names, rows = self._run(query, doing)
        if len(set(names)) < len(names):
            raise TiebreakError(f"Two columns of {self.name} have the same name. Rename one.")
        return columns.table({name: [row[n] for row in rows] for n, name in enumerate(names)}, self.name)

    @cached_property
    def preview(self) -> pa.Table:
        """Some rows, to tell the columns by. No evidence rests on them."""
        found = self.table(
            self.select(*self.readable_columns()).limit(_PREVIEW_ROWS), "Reading the first rows"
        )
        if not len(found):
            raise TiebreakError(f"There are no rows in {self.name}. Give at least one.")
        return found

    def column(self, name: str) -> exp.Column:
        if name not in self.preview.column_names:
            names = listed([quoted(name) for name in self.preview.column_names], 30)
            raise SourceError(f"There is no column {quoted(name)} in {self.name}. Its columns are {names}.")
        return named_column(name)

    def is_whole_number(self, name: str) -> bool:
        self.column(name)
        return pa.types.is_integer(self.preview[name].type)

    def _run(self, query: exp.Query, doing: str) -> Answer:
        try:
            with self._showing_progress(doing):
                return self.execute(query)
        except (TiebreakError, MemoryError):
            raise
        except Exception as error:  # the drivers' errors have no common class
            cause = " ".join(str(error).partition("\n\n")[0].partition("\nLINE ")[0].split())
            raise SourceError(f"Cannot read {self.name}: {cause[:_LONGEST_CAUSE].rstrip('.')}.") from None

    @contextmanager
    def _showing_progress(self, doing: str) -> Iterator[None]:
        done, start = threading.Event(), time.monotonic()

        def show() -> None:
            while not done.wait(_SECONDS_BETWEEN_LINES):
                share = "" if (part := self.share_done()) is None else f"{part:.0%} after "
                print(f"{doing}: {share}{time.monotonic() - start:.0f} seconds", file=sys.stderr, flush=True)

        thread = threading.Thread(target=show, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def driver(package: str, extra: str) -> ModuleType:
    try:
        return import_module(package)
    except ImportError:
        raise SourceError(
            f"Reading this table needs the package {package}, which is missing or cannot be loaded. "
            f"Install Tiebreak's extra for it: pip install '.[{extra}]' in Tiebreak's folder."
        ) from None


def named_table(name: str | None, place: str) -> exp.Table:
    """A table's name, or its schema's and its own with a dot between. Both are taken letter for letter."""
    if not name:
        raise TiebreakError(f"Say which table of {place} to read, with --table.")
    schema, _, own = name.partition(".") if "." in name else ("", "", name)
    return exp.table_(own, db=schema or None, quoted=True)


def named_column(name: str) -> exp.Column:
    return exp.Column(this=exp.to_identifier(name, quoted=True), table=exp.to_identifier("t"))


def cursor_answer(run: Callable[[str], Any], sql: str) -> Answer:
    cursor = run(sql)
    return [column[0] for column in cursor.description], cursor.fetchall()
