from contextlib import contextmanager
from functools import cache
from hashlib import sha1
from itertools import count

import duckdb
import pytest
from warehouses import Folders, postgres_server, spark_session

from tiebreak.engines.duck import Duck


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


@pytest.fixture(scope="session")
def execute_once():
    """Tests share a few tables, so most queries have been answered before, for the very same bytes."""
    answers = {}

    def execute(self, query, real=Duck.execute):
        files = sorted(self._path.glob("*"))
        if [file.name for file in files] != ["part-0.parquet", "part-1.parquet"]:
            return real(self, query)
        key = hash(query), *(sha1(file.read_bytes()).digest() for file in files)
        if key not in answers:
            answers[key] = tuple(map(tuple, real(self, query)))
        return answers[key]

    return execute


@pytest.fixture(autouse=True)
def quick_queries(request, running_duckdb, execute_once, monkeypatch):
    """The tests of folders as such start DuckDB for each query, as the product does."""

    def connect(database=":memory:", real=duckdb.connect, **options):
        if database == ":memory:" and "temp_directory" in options.get("config", ()):
            return running_duckdb(options["config"])
        return real(database, **options)

    if request.path.name != "test_folders.py":
        monkeypatch.setattr(duckdb, "connect", connect)
        monkeypatch.setattr(Duck, "execute", execute_once)
