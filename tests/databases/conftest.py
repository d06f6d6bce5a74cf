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


# Spark's tests go to one worker, so that it starts once.
@pytest.fixture(params=["folders", "postgres", pytest.param("spark", marks=pytest.mark.xdist_group("spark"))])
def warehouse(request):
    return request.getfixturevalue(request.param)
