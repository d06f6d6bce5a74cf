"""SQLGlot's trees, from SQL that comes up again at each scan. Copying one is quicker than parsing it."""

from functools import lru_cache

from sqlglot import exp, parse_one


def parsed(sql: str, dialect: str | None = None) -> exp.Expr:
    """A tree of the caller's own, since building a query and writing it out both change their nodes."""
    return _shared(sql, dialect).copy()


def selecting(*expressions: str | exp.Expr) -> exp.Select:
    return exp.Select(expressions=[parsed(each) if isinstance(each, str) else each for each in expressions])


@lru_cache(maxsize=512)
def _shared(sql: str, dialect: str | None) -> exp.Expr:
    return parse_one(sql, dialect)
