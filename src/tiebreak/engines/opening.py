"""Telling which engine holds a table. An engine's file, and SQLGlot, are imported only when it is used."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiebreak.errors import SourceError, TiebreakError

if TYPE_CHECKING:
    from tiebreak.engines.engine import Engine

URL = re.compile(r"([a-z][a-z0-9+:]+)://", re.IGNORECASE)


def engine_of(data: Any) -> "Engine | None":
    """None for data that are in memory."""
    library = type(data).__module__
    if library.startswith("ibis."):
        from tiebreak.engines.ibis_table import IbisTable

        return IbisTable(data)
    if library.startswith("pyspark.sql."):
        from tiebreak.engines.spark import Spark

        return Spark(data)
    return data if library.startswith(f"{__package__}.") else None


def engine_at(address: str, table: str | None = None, schema: str | None = None) -> "Engine":
    """For a server's URL, a folder or a DuckDB file. `schema` is where a study found the server's table."""
    from tiebreak.engines.duck import Duck
    from tiebreak.engines.postgres import SCHEMES, Postgres

    if (url := URL.match(address)) is None:
        return Duck(Path(address), table)
    if url[1] not in SCHEMES:
        raise SourceError(
            f"Tiebreak cannot read an address that starts with {url[0]}. Give postgresql://host/database, "
            "or a folder of Parquet on this computer. In Python, give an Ibis table or a Spark DataFrame."
        )
    return Postgres(address, table, schema)


def engine_for(source: Any, table: str | None) -> "Engine":
    """For what a user gives as a study's source. A database is taken to have the same `table`."""
    if isinstance(source, str | os.PathLike):
        address = os.fspath(source)
        return engine_at(address, None if os.path.isdir(address) else table)  # noqa: PTH112
    if (engine := engine_of(source)) is None:
        raise TiebreakError(
            f"source must be an Ibis or Spark table, a folder or a URL; got {type(source).__name__}."
        )
    return engine
