import pytest
from commands import run, spam_rows, write_csv


@pytest.fixture(autouse=True)
def quick_proofs(coarse_grids, few_trees):
    """These tests are about the commands. Those of the claims have the real grids and trees."""


@pytest.fixture
def pool(tmp_path, monkeypatch):
    """The rows of pool.csv, in an empty current folder."""
    monkeypatch.chdir(tmp_path)
    rows = spam_rows()
    write_csv("pool.csv", rows)
    return rows


@pytest.fixture
def truth(pool):
    """The true label by id, for a new study called pool.tiebreak."""
    run("select", "pool.csv", "--seed", 1, "--show", "text")
    return {row["id"]: row["truth"] for row in pool}
