"""An Ibis table, on one of the engines that have a file here."""

from typing import Any

from sqlglot import exp

from tiebreak.data.files.names import refuse_case_twins
from tiebreak.engines.duck import Duck
from tiebreak.engines.engine import Answer, Engine, cursor_answer, driver
from tiebreak.engines.postgres import Postgres
from tiebreak.engines.spark import Spark, spark_answer
from tiebreak.errors import TiebreakError
from tiebreak.phrases import quoted

_BACKENDS: dict[str, tuple[type[Engine], Any]] = {
    "duckdb": (Duck, cursor_answer),
    "postgres": (Postgres, cursor_answer),
    "pyspark": (Spark, spark_answer),
}


class IbisTable(Engine):
    def __init__(self, table: Any) -> None:
        ibis = driver("ibis", "ibis")
        if not isinstance(table, ibis.Table):
            raise TiebreakError(f"Give an Ibis table, and name its columns; got {type(table).__name__}.")
        if unbound := table.op().find(ibis.expr.operations.UnboundTable):
            raise TiebreakError(
                f"The Ibis table {quoted(unbound[0].name)} is unbound: it has a schema and no rows. Take the "
                "table from a connection, as in connection.table(NAME)."
            )
        self._table, self._backend = table, ibis.get_backend(table)
        if self._backend.name not in _BACKENDS:
            raise TiebreakError(
                f"This Ibis table is on {self._backend.name}, and Tiebreak reads only DuckDB, PostgreSQL and "
                "Spark. Write it to a folder of Parquet, or load it with to_pyarrow()."
            )
        kind, self._answer = _BACKENDS[self._backend.name]
        if kind is not Postgres:
            refuse_case_twins((name, "the Ibis table") for name in table.columns)
        self.dialect, self.md5_sql, self.quick_hash_sql = kind.dialect, kind.md5_sql, kind.quick_hash_sql
        super().__init__("the Ibis table", exp.Subquery(this=exp.Var(this=self._backend.compile(table))))

    def execute(self, query: exp.Query) -> Answer:
        self._table.limit(0).to_pyarrow()  # makes Ibis register the tables that it holds in memory
        return self._answer(self._backend.raw_sql, self.sql(query))
