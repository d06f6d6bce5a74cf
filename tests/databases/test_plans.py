"""A plan for a table in an engine is close to that for the same table in memory."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from commands import run
from warehouses import count_coarsely, folder_of

import tiebreak
from tiebreak.engines.opening import engine_at
from tiebreak.study.loop import claim_of

ROWS, MODELS = 40_000, ["a", "twin", "b", "c"]
PLANS = {
    "select": {"models": MODELS},
    "gate": {"baseline": "a", "candidate": "b", "segments": "region"},
    "estimate": {"model": "a", "models": ["b"]},
    "threshold": {"score": "risk", "fn_cost": 3, "epsilon": 0.02},
    "recall": {"score": "risk", "recall": 0.9},
}


def uneven_table():
    """The pairs differ on very different numbers of rows, so each is fetched to another depth."""
    random = np.random.default_rng(0)
    first = random.integers(3, size=ROWS)
    changed = {"a": 0, "twin": 0, "b": 0.04, "c": 0.4}
    models = {name: (first + (random.random(ROWS) < share)) % 3 for name, share in changed.items()}
    others = {"region": random.choice(["north", "south"], ROWS), "risk": random.beta(1, 3, ROWS)}
    return pa.table({"id": np.arange(ROWS), **models, **others})


TABLE = uneven_table()


def assert_close(found, expected, tolerance):
    assert found.keys() == expected.keys()
    for name, value in expected.items():
        is_number = type(value) in (int, float)
        assert found[name] == (pytest.approx(value, rel=tolerance) if is_number else value), name


@pytest.mark.parametrize("kind", PLANS)
def test_it_is_close_to_the_plan_in_memory(warehouse, monkeypatch, kind):
    count_coarsely(monkeypatch)
    found, expected = (
        tiebreak.plan(data, ids="id", **PLANS[kind]).to_dict() for data in (warehouse.hold(TABLE), TABLE)
    )
    for own, other in zip(found.pop("forecasts"), expected.pop("forecasts"), strict=True):
        assert_close(own, other, 0.15)
    if "rows_examined" in found:
        assert found.pop("rows_examined") < expected.pop("rows_examined") == ROWS
        assert (found.pop("exact"), expected.pop("exact")) == (False, True)
    if kind == "threshold":
        assert found.pop("candidates") < expected.pop("candidates")
    assert_close(found, expected, 0.05)


def test_it_examines_only_rows_that_were_fetched(folders):
    given = {"models": MODELS, "ids": "id"}
    at_hand = claim_of(tiebreak.select(folders.hold(TABLE), seed=0, **given)).units.count
    assert 4000 < tiebreak.plan(folders.hold(TABLE), **given).rows_examined < at_hand


def test_it_is_exact_once_every_disputed_row_is_fetched(folders):
    found, expected = (
        tiebreak.plan(data, models=["a", "b"], ids="id") for data in (folders.hold(TABLE), TABLE)
    )
    assert str(found) == str(expected)
    assert found.rows_examined == round(found.disagreement * ROWS)
    twins = tiebreak.plan(folders.hold(TABLE), models=["a", "twin"], ids="id")
    assert "No two models differ on the 40,000 rows" in str(twins)


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("select", ["--models", ",".join(MODELS)]),
        ("gate", ["--baseline", "a", "--candidate", "b", "--segment", "region"]),
        ("threshold", ["--score", "risk", "--fn-cost", 3, "--epsilon", "2%"]),
        ("recall", ["--score", "risk", "--recall", "90%"]),
    ],
)
def test_the_command_takes_a_folder_and_writes_nothing(tmp_path, monkeypatch, kind, words):
    monkeypatch.chdir(tmp_path)
    expected = tiebreak.plan(engine_at(str(folder_of(TABLE[:4_000], Path("preds")))), ids="id", **PLANS[kind])
    before = sorted(Path().rglob("*"))
    assert run("plan", "preds", *words).stdout == f"{expected}\n"
    assert sorted(Path().rglob("*")) == before


def test_the_command_takes_an_address(postgres):
    words = [postgres.url, "--table", postgres.create(TABLE, "planned"), "--model", "a", "--json"]
    found = json.loads(run("plan", *words).stdout)
    assert (found["job"], found["rows"]) == ("estimate", ROWS)
