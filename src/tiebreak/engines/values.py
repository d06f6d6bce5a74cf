"""Columns of labels. The engine lists their distinct values, and the rule for files says which match."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sqlglot import exp

from tiebreak.engines.engine import Engine
from tiebreak.engines.trees import selecting
from tiebreak.errors import TiebreakError
from tiebreak.labels import Name, plain
from tiebreak.limits import MAX_TABLE_VALUES
from tiebreak.phrases import listed, quoted

SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
"""All that Python and Arrow take for white space."""


class Value(NamedTuple):
    meaning: Name | None
    literal: int | str | None
    """What finds it in SQL."""
    rows: int


class Coding(NamedTuple):
    """A column as whole numbers."""

    column: str
    values: Sequence[Value]
    code: Callable[[Name | None], int]


def as_text(expression: exp.Expr) -> exp.Expr:
    return exp.cast(expression, exp.DataType.Type.TEXT)


def comparable(engine: Engine, name: str) -> exp.Expr:
    """Only whole numbers and text can be written in SQL so that they surely equal what is stored."""
    return engine.column(name) if engine.is_whole_number(name) else as_text(engine.column(name))


def distinct_values(engine: Engine, names: Sequence[str]) -> dict[str, list[Value]]:
    """In one scan, and in an order that is the same on every engine."""
    names = list(dict.fromkeys(names))
    if not (places := range(len(names))):
        return {}
    inner = engine.select(
        *(engine.column(name).as_(f"v{n}") for n, name in enumerate(names)),
        *(comparable(engine, name).as_(f"k{n}") for n, name in enumerate(names)),
    )
    cases = " ".join(f"WHEN GROUPING(v{n}) = 0 THEN {n}" for n in places)
    sets = ", ".join(f"(v{n}, k{n})" for n in places)
    query = (
        selecting(f"CASE {cases} END AS place", "COUNT(*) AS n", *(f"{c}{n}" for n in places for c in "vk"))
        .from_(inner.subquery("u", copy=False), copy=False)
        .group_by(f"GROUPING SETS ({sets})", copy=False)
        .limit(MAX_TABLE_VALUES + 1, copy=False)
    )
    rows = engine.rows(query, "Listing the classes")
    if len(rows) > MAX_TABLE_VALUES:
        raise TiebreakError(
            f"The columns {listed([quoted(name) for name in names])} of {engine.name} hold more different "
            f"values than the limit of {MAX_TABLE_VALUES:,}. Check that each of them holds classes."
        )
    found: dict[str, list[Value]] = {name: [] for name in names}
    for place, count, *cells in rows:
        value, literal = cells[2 * place : 2 * place + 2]
        if isinstance(value, float):  # its text is 0.1, where a driver would widen it to 0.10000000149
            value = float(literal)
        found[names[place]].append(Value(_single(value, names[place]), literal, int(count)))
    return {name: sorted(values, key=lambda value: repr(value.meaning)) for name, values in found.items()}


def with_codes(engine: Engine, query: exp.Select, alias: str, coding: Coding) -> exp.Select:
    """`query`, with one more column. A join costs the same however many classes there are."""
    empty = coding.code(None)
    pairs = [
        (value.literal, code)
        for value in coding.values
        if value.literal is not None and (code := coding.code(value.meaning)) != empty
    ]
    if not pairs:
        return query.select(f"CAST({empty} AS INT) AS {alias}", copy=False)
    if len(pairs) <= engine.most_cases:
        cases = [exp.If(this=exp.convert(literal), true=exp.convert(code)) for literal, code in pairs]
        found = exp.Case(this=comparable(engine, coding.column), ifs=cases, default=exp.convert(empty))
        return query.select(found.as_(alias, copy=False), copy=False)
    match = comparable(engine, coding.column).eq(exp.column("spelling", f"of_{alias}"))
    codes = exp.values(pairs, f"of_{alias}", ["spelling", "code"])
    query = query.join(codes, on=match, join_type="left", copy=False)
    return query.select(f"COALESCE(of_{alias}.code, {empty}) AS {alias}", copy=False)


def _single(value: Any, name: str) -> Name | None:
    if isinstance(value, list | tuple | dict):
        raise TiebreakError(
            f"The column {quoted(name)} holds lists or records. Give one plain value per row."
        )
    return plain(value)


def holds_one_of(engine: Engine, name: str, values: Sequence[Value]) -> exp.Expr:
    return comparable(engine, name).isin(*(value.literal for value in values))
