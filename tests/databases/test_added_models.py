"""Models that join a study of a table in an engine."""

import numpy as np
import pyarrow as pa
import pytest
from warehouses import JOBS, fetch_little, folder_of, oracle_for, predictions

import tiebreak
from tiebreak.engines.opening import engine_at
from tiebreak.errors import TiebreakError, VerificationError
from tiebreak.study.loop import claim_of

pytestmark = pytest.mark.usefixtures("coarse_grids")

TABLE = predictions(4_000)
ROWS, TRUTH = np.arange(len(TABLE)), TABLE["truth"].to_numpy()
WIDER = TABLE.append_column("new", pa.array(TRUTH ^ (ROWS % 25 == 0)))
WIDER = WIDER.append_column("newer", pa.array(TRUTH, mask=ROWS % 500 == 0))


def finished(study):
    return study.run(oracle_for(study, TABLE), batch=60)


def changed(name, values):
    return WIDER.set_column(WIDER.column_names.index(name), name, pa.array(values))


@pytest.mark.parametrize("scope", ["pool", "population"])
def test_a_better_newcomer_wins_on_every_engine(warehouse, folders, monkeypatch, tmp_path, scope):
    fetch_little(monkeypatch, 30)
    study = JOBS["select"](folders.hold(TABLE), scope=scope, path=tmp_path / "study")
    assert finished(study).best in ("a", "b")
    labels, ids, key = study.labels, list(study.ids), claim_of(study).key
    study.add_models(warehouse.hold(WIDER), models=["new"])
    assert study.labels == labels and list(study.ids)[: len(ids)] == ids and claim_of(study).key == key
    assert len(set(claim_of(study).keys)) == (2 if scope == "pool" else 1)
    result = finished(study)
    assert result.certified and result.best == "new" and "claim 2 of this study" in str(result)
    assert tiebreak.load(study.path).verify(folders.hold(WIDER)).matches_source


def test_each_stage_fetches_more_by_itself(folders, monkeypatch, tmp_path):
    fetch_little(monkeypatch, 3)
    folder, path = folder_of(TABLE, tmp_path / "table"), tmp_path / "study"
    study = JOBS["select"](engine_at(str(folder)), guess="judge", path=path)
    study.run(oracle_for(study, TABLE), budget=2)
    folder_of(WIDER, folder)
    for name in ("new", "newer"):
        study.add_models(None, models=[name])
    before = [draw.depths for draw in claim_of(study).source.draws]
    result = finished(study := tiebreak.load(path))
    assert result.certified and result.best == "newer" and result.invalid == {"newer": 8}
    after = [draw.depths for draw in claim_of(study).source.draws]
    assert (after[2] > before[2]).any() and (after[0] >= before[0]).all()
    assert study.verify(folder).matches_source
    with pytest.raises(VerificationError, match="Its ids or values differ"):
        study.verify(folders.hold(changed("newer", TRUTH)))


def test_earlier_pairs_still_fetch_more(folders, monkeypatch):
    fetch_little(monkeypatch, 3)
    study = JOBS["select"](folders.hold(TABLE))
    study.add_models(source := folders.hold(changed("new", TRUTH ^ (ROWS % 3 == 0))), models=["new"])
    before = claim_of(study).data["depths"]
    assert finished(study).certified and (claim_of(study).data["depths"] > before).any()
    assert study.verify(source).matches_source


def test_only_a_newcomer_is_credited_with_a_late_class(folders):
    study = JOBS["select"](folders.hold(TABLE), classes=[0, 1])
    study.tell(study.ask(1), [2], new_classes=[2])
    study.add_models(source := folders.hold(changed("new", np.where(ROWS % 9, TRUTH, 2))), models=["new"])
    assert not study.result().invalid and study.verify(source).matches_source


@pytest.mark.parametrize(
    ("table", "given", "cause"),
    [
        (WIDER, {}, "name the newcomers with"),
        (WIDER, {"models": ["new"], "ids": "text"}, "leave out ids"),
        (WIDER, {"models": ["a"]}, "already has 'a'"),
        (WIDER, {"models": ["region"]}, "No prediction of 'region'"),
        (WIDER.drop_columns("b"), {"models": ["new"]}, "no column 'b'"),
        (WIDER[1:], {"models": ["new"]}, "It has 3,999 rows"),
        (changed("a", TRUTH), {"models": ["new"]}, "Its ids or values differ"),
        (changed("text", ["?"] * len(ROWS)), {"models": ["new"]}, "What labellers see has changed"),
    ],
)
def test_a_refused_addition_changes_nothing(folders, table, given, cause):
    study = JOBS["select"](folders.hold(TABLE))
    before = study.result()
    with pytest.raises(TiebreakError, match=cause):
        study.add_models(folders.hold(table), **given)
    assert study.result() == before and finished(study).certified


def test_an_id_that_is_now_repeated_where_the_old_models_agree_is_refused(folders):
    a, b, c = (TABLE[name].to_numpy() for name in "abc")
    first, second = np.flatnonzero((a == b) & (a == c))[:2]
    study = JOBS["select"](folders.hold(TABLE))
    with pytest.raises(TiebreakError, match="is repeated"):
        study.add_models(folders.hold(changed("id", np.where(second == ROWS, first, ROWS))), models=["new"])
