"""A saved study must find its table's counts, fingerprint and first rows again, in every later release."""

import shutil
from pathlib import Path

import pytest
from warehouses import oracle_for

import tiebreak
from tiebreak.study.loop import claim_of

SAVED = Path(__file__).parents[1] / "study" / "saved"


@pytest.fixture(scope="module")
def table():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(SAVED)
        from table_recipes import table

    return table()


@pytest.mark.parametrize("path", sorted(SAVED.glob("*-table-*.tiebreak")), ids=lambda path: path.stem)
def test_a_saved_study_matches_its_source(path, table, folders):
    verified = tiebreak.load(path).verify(folders.hold(table))
    assert verified and verified.matches_source


def test_a_saved_study_fetches_more_rows_and_takes_a_model(warehouse, table, tmp_path):
    source = warehouse.hold(table)
    study = tiebreak.load(shutil.copy(SAVED / "2-table-select.tiebreak", tmp_path), source=source)
    fetched = list(study.ids)
    study.retarget(0.001)
    open_rows = [row for row in range(len(fetched)) if row not in study.labels]
    claim_of(study).source.draws[0].fetched.ran_out.update(claim_of(study).data["depths"].tolist())
    assert set(study.ask(5)) <= set(open_rows)
    assert len(study.ids) > len(fetched) and list(study.ids)[: len(fetched)] == fetched
    study.retarget(0.02)
    study.add_models(source, models=["judge"])
    assert study.run(oracle_for(study, table), batch=150).certified and study.verify(source).matches_source
