"""A Spark DataFrame."""

import secrets
from collections.abc import Callable
from typing import Any

from sqlglot import exp

from tiebreak.data.files.names import refuse_case_twins
from tiebreak.engines.engine import Answer, Engine
from tiebreak.errors import TiebreakError

_SUBSTITUTION = "spark.sql.variable.substitute"


class Spark(Engine):
    dialect = "spark"
    md5_sql = "CAST(CONV(SUBSTRING(MD5(x), 1, 15), 16, 10) AS BIGINT)"
    # Given the columns themselves, it would skip the empty ones.
    quick_hash_sql = "XXHASH64(CAST(STRUCT(x) AS STRING))"

    def __init__(self, frame: Any) -> None:
        if not hasattr(type(frame), "createOrReplaceTempView"):
            raise TiebreakError(f"Give a Spark SQL DataFrame; got Spark's {type(frame).__name__}.")
        refuse_case_twins((name, "the Spark DataFrame") for name in frame.columns)
        self._frame, self._view = frame, f"tiebreak_{secrets.token_hex(8)}"
        super().__init__("the Spark DataFrame", exp.table_(self._view))

    def execute(self, query: exp.Query) -> Answer:
        # The view is only a name within the session, which SQL needs.
        session = self._frame.sparkSession
        self._frame.createOrReplaceTempView(self._view)
        try:
            return spark_answer(session.sql, self.sql(query))
        finally:
            # Unlike dropping it, this leaves the user's cache of the frame alone.
            session.range(0).createOrReplaceTempView(self._view)
            session.catalog.dropTempView(self._view)


def spark_answer(run: Callable[[str], Any], sql: str) -> Answer:
    """Spark would otherwise fill in a ${name} wherever it stands, even in a quoted name or value."""
    before = run(f"SET {_SUBSTITUTION}").collect()[0][1]
    run(f"SET {_SUBSTITUTION} = false")
    try:
        frame = run(sql)
    finally:
        run(f"SET {_SUBSTITUTION} = {before}")
    return frame.columns, frame.collect()
