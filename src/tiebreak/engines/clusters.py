"""How many clusters a table in an engine has, and how large the largest is."""

from typing import Any

from sqlglot import exp

from tiebreak.engines.engine import Engine
from tiebreak.engines.values import as_text
from tiebreak.inputs.clusters import cluster_option, is_clustered, of_column


def counted_clusters(engine: Engine, names: list[str], *, is_named: bool) -> dict[str, Any]:
    """The study's option for the column that was named, or for one of these that plainly is a cluster."""
    found = []
    for name in names:
        number, largest, rows = _sizes(engine, name)
        if is_named or is_clustered(name, number, rows):
            found.append((number, largest, name))
    if not found:
        return {}
    number, largest, name = min(found)
    return cluster_option(of_column(name, name, found=not is_named), number, largest)


def _sizes(engine: Engine, name: str) -> list[int]:
    """A row with an empty cell is a cluster by itself."""
    value = exp.func("NULLIF", exp.Trim(this=as_text(engine.column(name))), exp.Literal.string(""))
    groups = engine.select(value.as_("c"), "COUNT(*) AS n").group_by("1").subquery("g")
    sums = (
        "SUM(CASE WHEN c IS NULL THEN n ELSE 1 END)",
        "MAX(CASE WHEN c IS NULL THEN 1 ELSE n END)",
        "SUM(n)",
    )
    return list(map(int, engine.rows(exp.select(*sums).from_(groups), "Counting the clusters")[0]))
