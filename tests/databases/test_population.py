"""Population scope on each engine."""

import numpy as np
import pyarrow as pa
import pytest
from warehouses import JOBS, asked, count_coarsely, fetch_little, oracle_for, predictions

import tiebreak
from tiebreak.engines.places import Hashing
from tiebreak.study.loop import claim_of

pytestmark = pytest.mark.usefixtures("coarse_grids")

TABLE = predictions(8_000)
TABLE = TABLE.append_column("gold", pa.array(TABLE["truth"].to_numpy(), mask=np.arange(8_000) % 400 > 0))


@pytest.fixture(autouse=True)
def _as_if_huge(monkeypatch):
    fetch_little(monkeypatch, 60)
    count_coarsely(monkeypatch)


def finished(job, source, batch=150):
    study = JOBS[job](source, scope="population", known="gold")
    if job == "gate":
        study.retarget(0.1)
    return study, study.run(oracle_for(study, TABLE), batch=batch)


@pytest.mark.parametrize("job", ["select", "gate", "estimate", "threshold", "precision"])
@pytest.mark.parametrize("warehouse", ["postgres", "spark"], indirect=True)
def test_every_engine_certifies_for_a_population(warehouse, folders, job):
    study, result = finished(job, warehouse.hold(TABLE))
    assert result.certified and result.scope == "population" and result.rows == len(TABLE)
    assert study.verify(folders.hold(TABLE)).matches_source


@pytest.mark.parametrize("job", JOBS)
def test_the_evidence_is_that_of_the_same_order_in_memory(folders, monkeypatch, job):
    # A large batch may label rows past the fetched depth, which only the study in memory would read.
    study, result = finished(job, folders.hold(TABLE), batch=50)
    claim = claim_of(study)
    places = Hashing(whole_ids=True).places(claim.key, list(map(str, range(len(TABLE)))))
    aside = int((places >= claim.source.draws[0].fetched.tail).sum())
    assert not aside or aside > len(TABLE) // 5
    monkeypatch.setattr("tiebreak.stats.order.shuffle", lambda *_: places.argsort().astype(np.int32))
    whole = JOBS[job](TABLE, scope="population", known="gold")
    if job == "gate":
        whole.retarget(0.1)
    rows = list(map(int, asked(study)))
    whole.tell(rows, TABLE["truth"].take(rows).to_pylist())
    hint = claim_of(whole).hints(result.certificate(), {})[0]
    again = whole.verify().record.result_after(len(whole.history()), hint)
    assert result.certified and again.certificate() == result.certificate()
    if job in ("threshold", "precision", "recall"):
        assert result.flagged == (TABLE["risk"].to_numpy() >= result.cut).sum()


def test_a_favourite_is_refused_beside_known_labels(folders):
    with pytest.raises(tiebreak.TiebreakError, match="favourite"):
        JOBS["select"](folders.hold(TABLE), scope="population", known="gold", favourite="a")
