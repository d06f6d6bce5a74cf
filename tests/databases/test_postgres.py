"""What only a server has: schemas to search, and roles."""

import pytest
from commands import refusal, run
from warehouses import JOBS, PASSWORD, fetch_little, oracle_for, predictions

import tiebreak
from tiebreak.engines.opening import engine_at

TABLE = predictions(2_000)


@pytest.mark.parametrize("by", ["address", "variable"])
def test_a_study_keeps_to_the_schema_that_it_found(by, postgres, monkeypatch, tmp_path):
    fetch_little(monkeypatch, 10)
    name = postgres.create(TABLE, f"it's in two places by {by}")
    with postgres.connect() as connection:
        connection.execute(f'CREATE SCHEMA IF NOT EXISTS "Ml.2"; ALTER TABLE "{name}" SET SCHEMA "Ml.2"')
    postgres.create(TABLE[:100], name)
    with monkeypatch.context() as patch:
        url = postgres.url + "?options=-csearch_path%3D%22Ml.2%22" * (by == "address")
        patch.setenv("PGOPTIONS", '-csearch_path="Ml.2"' * (by == "variable"))
        fetched = len(JOBS["select"](engine_at(url, name), path=tmp_path / "s").ids)
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    study = tiebreak.load(tmp_path / "s")
    result = study.run(oracle_for(study, TABLE), batch=50)
    assert result.certified and result.rows == len(TABLE) and len(study.ids) > fetched


def test_rights_to_the_columns_in_use_are_enough(postgres, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    table = "--table", postgres.create(TABLE, "guarded")
    url = postgres.url.replace("owner", "analyst")
    with postgres.connect() as connection:
        connection.execute(f"CREATE ROLE analyst LOGIN PASSWORD '{PASSWORD}'; ALTER TABLE guarded DROP judge")
        assert "may read no column of guarded" in refusal("select", url, *table)
        connection.execute("GRANT SELECT (id, a, c, text, truth) ON guarded TO analyst")
    assert "Certified: model 'a'" in run("select", url, *table, "--truth", "truth", "--study", "s").stdout
    assert "The source gives the same counts" in run("verify", "s", "--source", url).stdout
    assert "may read it) has no column 'b'" in refusal("select", url, *table, "--models", "a,b")
    assert '"absent" does not exist' in refusal("select", url, "--table", "absent")
