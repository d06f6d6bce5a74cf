from contextlib import contextmanager
from functools import cache
from itertools import count

import duckdb
import pytest
from warehouses import Folders, postgres_server, spark_session


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    return Folders(tmp_path_factory.mktemp("folders"))


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with spark_session(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture(params=["folders", "postgres", "spark"])
def warehouse(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def running_duckdb():
    """Gives an empty database in a running DuckDB, as starting one takes longer than a query."""
    numbers, connect = count(), duckdb.connect

    @cache
    def instance(**config):
        return connect(config=config | {"enable_external_file_cache": False})

    @contextmanager
    def empty_database(config):
        name = f"query{next(numbers)}"
        with instance(**config | {"temp_directory": ""}).cursor() as connection:
            connection.execute(f"ATTACH ':memory:' AS {name}; USE {name}")
            try:
                yield connection
            finally:
                connection.execute(f"USE memory; DETACH {name}")

    return empty_database


@pytest.fixture(autouse=True)
def quick_connections(request, running_duckdb, monkeypatch):
    """The tests of folders as such start DuckDB for each query, as the product does."""

    def connect(database=":memory:", real=duckdb.connect, **options):
        if database == ":memory:" and "temp_directory" in options.get("config", ()):
            return running_duckdb(options["config"])
        return real(database, **options)

    if request.path.name != "test_folders.py":
        monkeypatch.setattr(duckdb, "connect", connect)
