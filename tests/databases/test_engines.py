"""One suite for DuckDB, PostgreSQL and Spark."""

from datetime import UTC, datetime
from decimal import Decimal

import ibis
import numpy as np
import pyarrow as pa
import pytest
from warehouses import JOBS, asked, count_coarsely, fetch_little, oracle_for, predictions

import tiebreak
from tiebreak.engines.duck import Duck
from tiebreak.errors import SourceError, TiebreakError, VerificationError
from tiebreak.study.loop import claim_of

pytestmark = pytest.mark.usefixtures("coarse_grids")

TABLE = predictions()
DROP = '"; drop table t; -- `%s {x} ${system:user.name}'


def finished(study, table=TABLE):
    return study.run(oracle_for(study, table), batch=60)


def with_column(table, name, values):
    return table.set_column(table.column_names.index(name), name, pa.array(values))


@pytest.mark.parametrize("job", ["select", "gate", "estimate", "threshold"])
@pytest.mark.parametrize("warehouse", ["postgres", "spark"], indirect=True)
def test_every_engine_asks_for_the_same_rows(warehouse, folders, monkeypatch, job):
    fetch_little(monkeypatch, 60)
    count_coarsely(monkeypatch)
    more = {"guess": "judge"} if job == "gate" else {}
    study = JOBS[job](warehouse.hold(TABLE), **more)
    shuffled = JOBS[job](folders.hold(TABLE.take(np.random.default_rng(0).permutation(len(TABLE)))), **more)
    result = finished(study)
    assert result.certified and result.rows == len(TABLE) > len(study.ids)
    assert result == finished(shuffled)
    assert asked(study) == asked(shuffled) and study.ids == shuffled.ids
    assert study.shown([5]) == [{"text": f"Row {study.ids[5]}"}]


def test_labels_match_as_in_files_and_names_stay_names(warehouse):
    odd = "it's \\ %s {x} ${name} ünï"
    table = pa.table(
        {
            "ïd": [f" é{row}" for row in range(8)],
            DROP: ["Yes", " yes.", "NO", None, "", odd, "1", "0"],
            "plain": ["yes", "yes", "no", "no", None, odd.upper(), "true", "1,0"],
            "number": np.array([1, 0, 1, np.nan, 0.1, 1, 1, 0], dtype=np.float32),
            "flag": [True, False, None, True, True, False, True, True],
            "gold": [None, "YES", "", None, None, None, None, "0.0"],
            "id": ["shown"] * 8,
        }
    )
    given = {"models": [DROP, "plain", "number", "flag"], "ids": "ïd", "shown": ["id"], "known": "gold"}
    study, in_memory = (tiebreak.select(data, 0.01, **given) for data in (warehouse.hold(table), table))
    assert list(map(tiebreak.labels.key, study.classes)) == list(map(tiebreak.labels.key, in_memory.classes))
    assert (claim_of(study).scale.counts.differing == claim_of(in_memory).scale.counts.differing).all()
    assert (
        study.result().invalid == in_memory.result().invalid == {DROP: 2, "plain": 1, "number": 1, "flag": 1}
    )
    assert [study.ids[row] for row in study.labels] == ["é1", "é7"]
    assert study.shown(study.ask()) == [{"id": "shown"}]


@pytest.mark.parametrize(("last", "fault"), [("7", "the id '7' is repeated"), ("\t ", "an id is empty")])
def test_bad_ids_are_refused(warehouse, tmp_path, monkeypatch, last, fault):
    monkeypatch.setattr(Duck, "most_groups", 10)
    table = with_column(TABLE[:50], "id", [*map(str, range(49)), last])
    with pytest.raises(tiebreak.TiebreakError, match=fault):
        JOBS["select"](warehouse.hold(table), path=tmp_path / "study")
    assert not list(tmp_path.iterdir())


def test_scores_have_one_fingerprint_on_every_engine(warehouse, folders):
    powers = 2.0 ** np.array([-1074, -900, -30, -1, 0, 3, 29, 31, 55, 1000])
    scores = np.concatenate(
        (powers, np.nextafter(powers, 0), -np.nextafter(powers, np.inf), [-np.inf, 0.1, 0.3])
    )

    def key(holder, scores):
        table = pa.table({"id": np.arange(len(scores)), "risk": scores})
        return claim_of(tiebreak.threshold(holder.hold(table), score="risk", ids="id", seed=0)).key

    assert key(warehouse, scores) == key(folders, scores) != key(folders, [*scores[:-2], 0.3, 0.1])


def test_a_changed_table_is_noticed_and_no_label_is_lost(warehouse, monkeypatch, tmp_path):
    fetch_little(monkeypatch, 12)
    source, path = warehouse.hold(TABLE), tmp_path / "study"
    fetched = JOBS["select"](source, path=path).ids
    # Two rows that were not fetched trade their predictions, so every count stays as it was.
    a, b = (TABLE[name].to_numpy() for name in "ab")
    free = ~np.isin(np.arange(len(a)), list(map(int, fetched)))
    pair, order = [(free & (a > b)).argmax(), (free & (a < b)).argmax()], np.arange(len(a))
    order[pair] = pair[::-1]
    changed = warehouse.hold(with_column(TABLE.take(order), "id", TABLE["id"].to_numpy()))

    study = tiebreak.load(path, source=changed)
    with pytest.raises(SourceError, match="began with other rows"):
        finished(study)
    kept = study.labels
    assert kept and study.ids == fetched and study.result().status == "running"
    with pytest.raises(VerificationError, match="Its ids or values differ"):
        study.verify(changed)

    study = tiebreak.load(path, source=source)
    assert finished(study).certified and kept.items() < study.labels.items()
    assert "taken on trust" in str(study.verify())
    assert "The source gives the same counts" in str(study.verify(source))


def test_changed_text_is_noticed_and_no_label_is_lost(warehouse, folders, monkeypatch, tmp_path):
    fetch_little(monkeypatch, 12)
    source, path = folders.hold(TABLE), tmp_path / "study"
    fetched = JOBS["select"](source, path=path).ids
    texts = TABLE["text"].to_pylist()
    texts[int(fetched[3])] += "?"
    study = tiebreak.load(path, source=(changed := warehouse.hold(with_column(TABLE, "text", texts))))
    change = rf"for the id '{fetched[3]}', 'text' was 'Row \d+' and is now 'Row \d+\?'"
    with pytest.raises(SourceError, match=change):
        finished(study)
    assert (kept := study.labels) and study.ids == fetched
    with pytest.raises(VerificationError, match=change):
        study.verify(changed)
    study = tiebreak.load(path, source=source)
    assert finished(study).certified and kept.items() < study.labels.items()


def test_the_text_of_a_known_row_is_verified_too(folders):
    table = pa.table({"id": [1, 2], "a": [0, 1], "b": [0, 0], "gold": [0, None], "text": ["x", "y"]})
    study = tiebreak.select(folders.hold(table), ids="id", known="gold", shown=["text"])
    with pytest.raises(VerificationError, match="'text' was 'x' and is now None"):
        study.verify(folders.hold(with_column(table, "text", [None, "y"])))


def test_a_copy_in_another_engine_shows_the_same(warehouse, folders):
    shown = {
        "share": pa.array([0.1, None], pa.float32()),
        "price": [Decimal("1.50"), Decimal("-2.00")],
        "at": [datetime(2020, 1, 2, 3, tzinfo=UTC)] * 2,
        "options": [["a b", "c, d"], []],
        "flag": [True, False],
    }
    if not hasattr(warehouse, "url"):
        shown["turns"] = [[{"role": "user", "text": "Hi: there"}], None]
    table = pa.table({"id": [1, 2], "a": [0, 1], "b": [1, 0], **shown})
    here, there = folders.hold(table), warehouse.hold(table)
    for first, copy in ((here, there), (there, here)):
        study = tiebreak.select(first, ids="id", shown=list(shown))
        assert study.verify(copy).matches_source
    for name, values in {"options": [["c, d", "a b"], []], "share": [0.2, None]}.items():
        with pytest.raises(VerificationError, match=f"'{name}' was"):
            study.verify(folders.hold(with_column(table, name, values)))


def test_names_that_differ_only_in_case_are_two_models_or_refused(warehouse):
    table = pa.table({"id": [1, 2], "m": [0, 1], "M": [1, 1]})
    if hasattr(warehouse, "url"):
        study = tiebreak.select(warehouse.hold(table), ids="id")
        assert claim_of(study).scale.counts.differing.tolist() == [[0, 1], [1, 0]]
        return
    is_spark = hasattr(warehouse, "session")
    source = warehouse.session.range(2).selectExpr("id", "0 m", "1 M") if is_spark else ibis.memtable(table)
    with pytest.raises(SourceError, match="differ only in letter case"):
        tiebreak.select(source, ids="id")


def test_an_ibis_table_is_read_as_its_engine_is(warehouse, folders, tmp_path):
    if hasattr(warehouse, "session"):
        warehouse.hold(TABLE).createOrReplaceTempView("for_ibis")
        table = ibis.pyspark.connect(warehouse.session).table("for_ibis")
    elif hasattr(warehouse, "url"):
        table = ibis.connect(warehouse.url).table(warehouse.create(TABLE, "for_ibis"))
    else:
        table = ibis.memtable(TABLE)
    study, direct = JOBS["select"](table.filter(table.id < 3000)), JOBS["select"](folders.hold(TABLE[:3000]))
    assert study.ids[study.ask(50)] == direct.ids[direct.ask(50)]
    assert study.result() == direct.result()


@pytest.mark.filterwarnings("ignore:The models often answer")
@pytest.mark.parametrize(
    ("failure", "scope"), [(None, "pool"), ("Error: 429 rate limit", "pool"), (None, "population")]
)
def test_what_the_baseline_lacks_is_no_win(warehouse, failure, scope):
    """The candidate is 20 points worse."""
    rows = range(600)
    table = {"id": list(rows), "truth": ["yes"] * 600, "new": ["yes" if n % 10 > 2 else "no" for n in rows]}
    table["old"] = [failure if n < 250 else "yes" if n % 10 else "no" for n in rows]
    source = warehouse.hold(pa.table(table))
    study = tiebreak.gate(source, "old", "new", ids="id", classes=["no", "yes"], scope=scope, seed=0)
    result = study.run(lambda rows: ["yes"] * len(rows), 40)
    assert (result.status, result.low <= 0.2 <= result.high) == ("conditional", True)
    assert "for 250 rows" in str(result) and study.verify(source).matches_source


def test_a_stuck_model_is_refused(folders):
    table = {"id": list(range(50)), "old": ["yes", "no"] * 25, "new": ["Error: 401 invalid API key"] * 50}
    with pytest.raises(TiebreakError, match="'new' gives the same text"):
        tiebreak.gate(folders.hold(pa.table(table)), "old", "new", ids="id")


def test_cant_tell_counts_against_the_winner(folders):
    table = predictions(2_000)
    study = JOBS["select"](folders.hold(table))
    study.tell(study.ask(1), [tiebreak.SKIP])
    result = study.run(oracle_for(study, table), 20)
    assert result.certified and "counts against it" in result.statement
