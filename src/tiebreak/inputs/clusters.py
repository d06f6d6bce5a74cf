"""Which rows were sampled together, as the turns of a conversation are."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak import columns
from tiebreak.errors import TiebreakError
from tiebreak.inputs.blindness import words
from tiebreak.inputs.roles import Roles
from tiebreak.phrases import quoted

_UNITS = {
    *("conversation", "conv", "convo", "dialog", "dialogue", "chat", "session", "thread", "episode"),
    *("query", "question", "user", "customer", "account", "patient", "speaker", "document", "doc", "cluster"),
}
# Without "id", these may be a row's own text, which happens to repeat now and then.
_ALONE = {"conversation", "dialog", "dialogue", "session", "thread", "query", "user", "cluster"}
_IDS = {"id", "idx", "uuid", "key", "no", "number"}


class ClusterColumn(NamedTuple):
    what: str
    """What one cluster is, as words that follow "each"."""
    values: Any
    """For a table in an engine, the column's name."""
    found: bool = False
    """Whether nobody named it."""


def is_off(cluster: Any) -> bool:
    return cluster is False or (isinstance(cluster, str) and cluster.strip().lower() == "none")


def named_like_clusters(names: Iterable[Any]) -> list[str]:
    return [name for name in names if isinstance(name, str) and (_is_id(name) or _is_alone(name))]


def is_clustered(name: str, clusters: int, rows: int) -> bool:
    """Whether a column that is named like a cluster, and has this many distinct values, plainly is one."""
    return 1 < clusters < rows and (_is_id(name) or 2 * clusters <= rows)


def plain_cluster(table: Mapping[Any, Any], names: Iterable[Any]) -> str | None:
    """Of several, such as a user and their conversations, the one with the fewest values."""
    found = {}
    for name in named_like_clusters(names):
        values = columns.column(table[name], f"Column {quoted(name)}")
        if not pa.types.is_nested(values.type) and is_clustered(
            name, number := _codes(values).max() + 1, len(values)
        ):
            found[name] = number
    return min(found, key=found.__getitem__, default=None)


def of_column(name: str, values: Any, *, found: bool = False) -> ClusterColumn:
    return ClusterColumn(quoted(name), values, found)


def cluster_in(roles: Roles, given: Any, but: Collection[Any] = ()) -> Any:
    """For `read_clusters`, from a column's name, a value for each row, or nothing."""
    if is_off(given):
        return None
    if given is not None and not isinstance(given, str):
        return given if isinstance(given, ClusterColumn) else roles.by_position(given, "cluster")
    if (
        name := given or plain_cluster(roles.columns if roles.has_headings else {}, roles.unnamed(but))
    ) is None:
        return None
    values = roles.column(name, "cluster")
    roles.taken.setdefault(name, "cluster")
    return of_column(name, values, found=given is None)


def cluster_names(roles: Roles, given: Any, but: Collection[Any] = ()) -> list[str]:
    """The same for a table in an engine: the columns that may be one. Only a count can tell."""
    if is_off(given):
        return []
    if not isinstance(given, str | None):
        raise TiebreakError(
            f"For a table in a database, cluster must be a column's name; got {type(given).__name__}."
        )
    names = named_like_clusters(roles.unnamed(but)) if given is None else [given]
    for name in names:
        roles.column(name, "cluster")
        roles.taken.setdefault(name, "cluster")
    return names


def read_clusters(given: Any, rows: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """A study's options and data for them. There are none if no two rows share one."""
    if given is None:
        return {}, {}
    column = given if isinstance(given, ClusterColumn) else ClusterColumn("cluster", given)
    if len(values := columns.column(column.values, "cluster")) != rows:
        raise TiebreakError(f"There are {len(values):,} clusters' values for {rows:,} rows. Give one each.")
    if pa.types.is_nested(values.type):
        raise TiebreakError("cluster holds lists or records. Give one plain value per row.")
    sizes = np.bincount(codes := _codes(values))
    options = cluster_option(column, len(sizes), int(sizes.max()))
    return options, {"clusters": codes} if options else {}


def cluster_option(column: ClusterColumn, number: int, largest: int) -> dict[str, Any]:
    option = {"name": column.what, "found": column.found, "number": number, "largest": largest}
    return {"cluster": option} if largest > 1 else {}


def _codes(values: pa.ChunkedArray) -> Any:
    """In order of first appearance. A row with an empty cell is a cluster by itself."""
    if not pa.types.is_integer(values.type):
        empty = pc.is_null(values, nan_is_null=True)
        values = pc.utf8_trim_whitespace(values.cast(pa.large_string()))
        values = pc.if_else(pc.or_kleene(empty, pc.equal(values, "")), None, values)
    codes = values.combine_chunks().dictionary_encode().indices.fill_null(-1).to_numpy().astype(np.int32)
    alone = codes < 0
    codes[alone] = codes.max() + 1 + np.arange(alone.sum())
    return codes


def _is_id(name: str) -> bool:
    unit, last = ["", "", *words(name)][-2:]
    return (last in _IDS and unit in _UNITS) or (last.endswith("id") and last[:-2] in _UNITS | {"q"})


def _is_alone(name: str) -> bool:
    return len(parts := words(name)) == 1 and parts[0] in _ALONE
