"""Tables that stay in DuckDB, PostgreSQL or Spark."""
