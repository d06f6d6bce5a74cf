"""A table on a PostgreSQL server."""

import re
from urllib.parse import quote, urlencode

from sqlglot import exp

from tiebreak.engines.engine import Answer, Engine, cursor_answer, driver, named_column, named_table
from tiebreak.errors import SourceError

SCHEMES = ("postgresql", "postgres")
# Only these are saved with a study, since others can hold a secret.
_KEPT = (
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "service",
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
)
# A server that has gone silent is given up within about a minute.
_PATIENCE = {"connect_timeout": 15, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}

# SQLGlot's quoting assumes the first. The others fix how a time reads as text.
_SETTINGS = (
    "SET LOCAL standard_conforming_strings = on; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = ISO"
)

_COLUMNS = """SELECT nspname, attname, has_column_privilege(attrelid, attnum, 'SELECT')
    FROM pg_catalog.pg_attribute
    JOIN pg_catalog.pg_class AS c ON c.oid = attrelid
    JOIN pg_catalog.pg_namespace AS n ON n.oid = relnamespace
    WHERE attnum > 0 AND NOT attisdropped ORDER BY attnum"""


class Postgres(Engine):
    dialect = "postgres"
    md5_sql = "CAST(CAST('x' || LEFT(MD5(CONVERT_TO(x, 'UTF8')), 15) AS BIT(60)) AS BIGINT)"
    quick_hash_sql = "HASHTEXTEXTENDED(CAST(ROW(x) AS TEXT), 0)"
    address: dict[str, str]

    def __init__(self, url: str, table: str | None, schema: str | None = None) -> None:
        self._driver = driver("psycopg", "postgres")
        authority, _, rest = url.partition("://")[2].partition("/")
        try:
            # Part of such a password would be taken for the host or the database, and so be printed.
            if authority.count("@") > 1 or "@" in rest or "?" in authority.rpartition("@")[0]:
                raise ValueError
            self._settings = self._driver.conninfo.conninfo_to_dict(url)
            if not re.fullmatch(
                r"[\d,]*", self._settings.get("port", "")
            ):  # a password with no @host after it
                raise ValueError
        except (ValueError, self._driver.Error):
            raise SourceError(
                "The address is not of the form postgresql://user@host:port/database. Put a password in the "
                "variable PGPASSWORD or, in the address, write its @ as %40, / as %2F, ? as %3F and % as %25."
            ) from None
        kept = {name: self._settings[name] for name in _KEPT if name in self._settings}
        place = f"the database {kept.get('dbname', '')}".strip() + f" at {kept.get('host', 'this computer')}"
        address = {"address": f"postgresql:///?{urlencode(kept, quote_via=quote)}", "table": table or ""}
        super().__init__(f"{table} in {place}", named_table(table, place), address)
        if schema is not None:
            self._keep_to(schema)

    def readable_columns(self) -> list[exp.Expr]:
        """A role may have rights to only some. This also finds the table's schema."""
        own = exp.cast(exp.Literal.string(self.relation.sql(self.dialect)), "regclass", dialect=self.dialect)
        query = exp.maybe_parse(_COLUMNS, into=exp.Select, dialect=self.dialect)
        found = self.rows(query.where(exp.column("attrelid").eq(own)), "Listing the columns")
        readable = [name for _, name, is_allowed in found if is_allowed]
        if not readable:
            raise SourceError(f"This user may read no column of {self.name}. Ask for the right to SELECT.")
        if len(readable) < len(found):
            self.name += " (as far as this user may read it)"
        self._keep_to(found[0][0])
        return [named_column(name) for name in readable]

    def _keep_to(self, schema: str) -> None:
        """Under another search_path, the name alone could mean another table."""
        self.relation.set("db", exp.to_identifier(schema, quoted=True))
        self.address["schema"] = schema

    def execute(self, query: exp.Query) -> Answer:
        # A connection for each query, since days may pass between two.
        with self._driver.connect(**_PATIENCE | self._settings, client_encoding="UTF8") as connection:
            connection.read_only = True
            connection.execute(_SETTINGS)
            for kind in ("date", "timestamp", "timestamptz"):  # Python's have no infinity
                connection.adapters.register_loader(kind, self._driver.types.string.TextLoader)
            return cursor_answer(connection.execute, self.sql(query))
