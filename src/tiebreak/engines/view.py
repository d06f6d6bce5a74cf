"""A table as a study sees it, and the queries that count its rows and fetch them."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import xor
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from sqlglot import exp

from tiebreak.arrays import Integers
from tiebreak.engines.engine import Engine
from tiebreak.engines.places import Hashing
from tiebreak.engines.trees import parsed, selecting
from tiebreak.engines.values import Coding, as_text, comparable, with_codes
from tiebreak.errors import SourceError, TiebreakError
from tiebreak.limits import MAX_FETCHED_ROWS
from tiebreak.phrases import quoted
from tiebreak.stats.order import WHOLE

ONE_CELL = "CAST(0 AS INT)"
"""For counting all the rows together. SQL would take a bare number for a column's position."""
# Far more than would share a hash of 64 bits by chance.
_SUSPECTS = 1_000
_BLANKS = " \t\r\n\xa0"
_ID_ADVICE = "Give every row an id of its own, or name another column (--id, or ids= in Python)."


class Tally(NamedTuple):
    fingerprint: Integers
    """The number of rows, and a checksum that is the same on every engine."""
    cells: Integers
    """A line for each cell: its number, how many rows it has, and its sums."""
    still_holds: Callable[[], bool]
    """Scans again, more quickly."""


class View:
    """Its columns are id, the shown ones as s0, s1, ..., and those of `own`.

    The user's names and values enter the SQL only here and in `values.py`, as SQLGlot's nodes. All other SQL
    speaks of the view's columns.
    """

    def __init__(
        self,
        engine: Engine,
        ids: str,
        shown: Mapping[str, bool],
        own: Mapping[str, Coding | exp.Expr],
        hashing: type[Hashing] = Hashing,
        derived: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        """`shown` says of each column whether it is fetched as text. `derived` has layers of further
        columns, each made of those before it.
        """
        self._derived, self._names = derived, [*own, *(name for layer in derived for name in layer)]
        self.engine, self._ids, self._shown, self._own = engine, ids, shown, own
        self._whole_ids = engine.is_whole_number(ids)
        self._hashing = hashing(whole_ids=self._whole_ids)

    def select(
        self, *expressions: Any, also: exp.Expr | None = None, only: exp.Expr | None = None
    ) -> exp.Select:
        """`also` is one more column, called extra. `only` is a condition on the id, and is used up."""
        engine = self.engine
        inner = engine.select(self._id().as_("id"), *([] if also is None else [also.as_("extra")]))
        for place, (name, is_text) in enumerate(self._shown.items()):
            inner.select(
                (as_text if is_text else exp.paren)(engine.column(name)).as_(f"s{place}"), copy=False
            )
        for alias, column in self._own.items():
            if isinstance(column, Coding):
                inner = with_codes(engine, inner, alias, column)
            else:
                inner.select(column.as_(alias), copy=False)
        if only is not None:  # DuckDB would test it only after looking up every row's classes
            parts = [*inner.expressions, *inner.args.get("joins", ())]
            used = dict.fromkeys(
                each for part in parts for each in part.find_all(exp.Column) if each.table == "t"
            )
            only = only.transform(
                lambda node: self._id() if isinstance(node, exp.Column) else node, copy=False
            )
            inner.from_(
                engine.select(*(each.copy() for each in used))
                .where(only, copy=False)
                .subquery("t", copy=False),
                copy=False,
            )
        for layer in self._derived:
            inner = selecting("u.*", *(_named(sql, name) for name, sql in layer.items())).from_(
                inner.subquery("u", copy=False), copy=False
            )
            if engine.dialect == "postgres":  # or it would work a column out again at each use
                inner.offset(0, copy=False)
        return selecting(*expressions).from_(inner.subquery("v", copy=False), copy=False)

    def counted(self, content: str, among: str, cell: str = ONE_CELL, sums: Sequence[str] = ()) -> Tally:
        """One scan. `content` is a whole number that stands for what a row holds, where `among` is true."""
        engine = self.engine
        # As they are stored, so that the second scan has no classes to look up.
        stored = (
            engine.column(each.column) if isinstance(each, Coding) else each for each in self._own.values()
        )
        quick = engine.quick_hash(engine.column(self._ids), *stored)
        rows = self.select("v.*", f"{content} AS content", also=quick).subquery("c", copy=False)
        lasting = exp.case().when(parsed(among), self._hashing.checksum(engine), copy=False)
        checksums = _xor(lasting.else_("0", copy=False)), _xor(exp.column("extra"))
        query = selecting(*checksums, f"{cell} AS cell", "COUNT(*)", *(f"SUM({each})" for each in sums))
        lines = engine.rows(query.from_(rows, copy=False).group_by("3", copy=False), "Counting the rows")
        if not lines:
            raise SourceError(f"There are no rows left in {self.engine.name}.")
        checksum, quick_sum = (reduce(xor, (line[place] or 0 for line in lines)) for place in (0, 1))
        cells = np.array(sorted(list(map(int, line[2:])) for line in lines), dtype=np.int64)
        count, again = int(cells[:, 1].sum()), engine.select("COUNT(*)", _xor(quick.copy()))

        def still_holds() -> bool:
            return list(self.engine.rows(again, "Checking that nothing has changed")[0]) == [count, quick_sum]

        return Tally(self._hashing.fingerprint(count, checksum), cells, still_holds)

    def check_ids(self, rows: int) -> None:
        """A repeated id would put two rows in one place of the shuffle."""
        engine, slices = self.engine, -(-rows // self.engine.most_groups)
        ids = engine.select(self._id().as_("id")).subquery("v")
        if self._whole_ids:
            # Each is a bit in a group of 32 neighbours, so ids that run on make few groups.
            bit = "(CAST(1 AS BIGINT) << CAST(id & 31 AS INT))"
            group, crowded = parsed("id >> 5"), f"SUM({bit}) <> BIT_OR({bit})"
        else:
            # Hashes take less memory than texts. Ids that share one are then compared themselves.
            group, crowded = exp.case().when("id <> ''", engine.quick_hash(exp.column("id"))), "COUNT(*) > 1"
        hashed = selecting("id", exp.alias_(group, "h")).from_(ids)
        for turn in range(slices):
            query = selecting("h").from_(hashed.subquery("u"), copy=False)
            if slices > 1:
                query = query.where(f"ABS(COALESCE(h, 0) % {slices}) = {turn}")
            query = query.group_by("h", copy=False).having(parsed(f"{crowded} OR h IS NULL"), copy=False)
            suspects = [
                each for (each,) in engine.rows(query.limit(_SUSPECTS, copy=False), "Checking the ids")
            ]
            if None in suspects:
                raise self._bad_ids("an id is empty")
            if suspects:
                query = selecting("id").from_(hashed.subquery("u")).where(exp.column("h").isin(*suspects))
                for (found,) in engine.rows(
                    query.group_by("id").having("COUNT(*) > 1").limit(1), "Checking the ids"
                ):
                    raise self._bad_ids(f"the id {quoted(str(found))} is repeated")

    def _bad_ids(self, fault: str) -> TiebreakError:
        return TiebreakError(
            f"In the column {quoted(self._ids)} of {self.engine.name}, {fault}. {_ID_ADVICE}"
        )

    def heads(self, key: str, strata: Sequence[tuple[str, int]], among: str, tail: int) -> pa.Table:
        """The rows whose place is below the depth of some stratum that they are in, with that depth.

        A stratum is a condition and its depth. `among` holds wherever any of them does. The rows from the
        place `tail` on come too.
        """
        # The deepest come first, since the first condition that holds decides.
        whens = [f"WHEN {holds} THEN {depth}" for holds, depth in sorted(strata, key=lambda each: -each[1])]
        deepest = max((depth for _, depth in strata), default=0)
        # The mix costs less than telling which strata a row is in. A digest costs more.
        near = self._within(key, str(deepest), tail) if self._hashing.mixes and deepest < WHOLE else None
        deep = self.select("v.*", f"CASE {' '.join(whens)} WHEN TRUE THEN 0 END AS depth", only=near)
        deep = deep.where(parsed(among), copy=False)
        # A CASE keeps the engine from hashing a row that cannot matter, whatever order it tests in.
        wanted = exp.case().when(f"depth = {WHOLE}", "TRUE")
        wanted.when("depth > 0", self._within(key, "depth", tail), copy=False).else_("FALSE", copy=False)
        query = selecting(*self._fetched(), "depth").from_(deep.subquery("d", copy=False), copy=False)
        return self._table(query.where(wanted, copy=False), "Fetching rows")

    def _within(self, key: str, depth: str, tail: int) -> exp.Expr:
        place, end = self._hashing.place(self.engine, key), parsed(depth)
        if tail == WHOLE:
            return place < end
        # Turned so that the tail comes just before the head, and one hash tests for both.
        return (place + (WHOLE - tail)) % WHOLE < end + (WHOLE - tail)

    def tail(self, key: str, start: int) -> exp.Expr:
        """Whether a row's place is at least this."""
        return self._hashing.place(self.engine, key) >= start

    def with_ids(self, ids: Sequence[str]) -> pa.Table:
        wanted: list[Any] = list(ids)
        if self._whole_ids:
            wanted = [int(text) for text in ids if text.isascii() and text.removeprefix("-").isdecimal()]
        if not wanted:
            names = ["id", *(f"s{place}" for place in range(len(self._shown))), *self._names]
            return pa.table({name: [] for name in names})
        found = exp.column("id").isin(*wanted, copy=False)
        return self._table(self._with(None).where(found, copy=False), "Looking up rows")

    def filled(self, column: exp.Expr) -> pa.Table:
        """The rows that have something in `column`, which comes as extra."""
        query = self._with(column).where("TRIM(CAST(extra AS TEXT)) <> ''", copy=False)
        return self._table(query, "Fetching the known labels")

    def any_row(self) -> pa.Table:
        return self.engine.table(self._with(None).order_by("id", copy=False).limit(1), "Fetching a row")

    def _with(self, column: exp.Expr | None) -> exp.Select:
        if column is None:
            return self.select(*self._fetched())
        return self.select(*self._fetched(), "extra", also=column)

    def _id(self) -> exp.Expr:
        return as_id(self.engine, self._ids)

    def _fetched(self) -> list[Any]:
        return [
            as_text(exp.column("id")).as_("id"),
            *(f"s{place}" for place in range(len(self._shown))),
            *self._names,
        ]

    def _table(self, query: exp.Select, doing: str) -> pa.Table:
        found = self.engine.table(query.limit(MAX_FETCHED_ROWS + 1, copy=False), doing)
        if len(found) > MAX_FETCHED_ROWS:
            raise TiebreakError(
                f"{doing}: more rows of {self.engine.name} are needed than the limit of {MAX_FETCHED_ROWS:,}."
            )
        return found


def as_id(engine: Engine, name: str) -> exp.Expr:
    ids = comparable(engine, name)
    if engine.is_whole_number(name):
        return ids
    # DuckDB's TRIM is slower than a digest, so only ids that need it get it.
    padded = exp.or_(*(ids.like(end) for blank in _BLANKS for end in (f"{blank}%", f"%{blank}")))
    trimmed = exp.Trim(this=ids.copy(), expression=exp.Literal.string(_BLANKS))
    return exp.case().when(padded, trimmed).else_(ids)


def _named(sql: str | exp.Expr, name: str) -> exp.Expr:
    return parsed(sql).as_(name, copy=False) if isinstance(sql, str) else sql.as_(name)


def _xor(hashes: exp.Expr) -> exp.Expr:
    """Over the rows, so it does not depend on their order."""
    return exp.Anonymous(this="BIT_XOR", expressions=[hashes])
