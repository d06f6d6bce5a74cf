"""Both claims, clusters, earlier labels and lost classes, on a table that stays in an engine."""

from itertools import cycle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from warehouses import (
    GRADED_JOBS,
    JOBS,
    count_coarsely,
    fetch_little,
    folder_of,
    oracle_for,
    outputs,
    predictions,
    true_grades,
)

import tiebreak
from tiebreak import TiebreakError
from tiebreak.study.loop import claim_of, settings_of

pytestmark = pytest.mark.usefixtures("coarse_grids")

TABLE, ROWS = predictions(12_000), np.arange(12_000)
CLUSTERED = TABLE.append_column("user_id", pa.array(ROWS // 3, mask=ROWS < 6))
COMMON = {"ids": "id", "shown": ["text"]}


@pytest.fixture(autouse=True)
def _as_if_huge(monkeypatch):
    fetch_little(monkeypatch, 150)
    count_coarsely(monkeypatch)


def finished(study, table=TABLE):
    return study.run(oracle_for(study, table), batch=150)


@pytest.mark.parametrize(
    ("job", "scopes"), list(zip(JOBS, cycle([("pool", "population"), ("population", "pool")])))
)
def test_it_says_both_and_goes_on_to_the_other_scope(folders, job, scopes):
    study = JOBS[job](source := folders.hold(TABLE), scope=scopes[0])
    if job in ("select", "gate"):
        study.retarget(0.06)
    first = finished(study)
    assert first.certified and "new rows" in first.statement
    # For these rows, a gap that is wider than the one for new rows is left out.
    assert "n these" in first.statement or first.pool_bound > first.epsilon
    study.retarget(scope=scopes[1])
    assert finished(study).certified and study.verify(source).matches_source


def test_clusters_are_counted_as_in_memory(warehouse):
    table = CLUSTERED[:3000]
    studies = [tiebreak.gate(each, "c", "a", **COMMON) for each in (warehouse.hold(table), table)]
    found, expected = (settings_of(each).options["cluster"] for each in studies)
    assert found == expected == {"name": "'user_id'", "found": True, "number": 1004, "largest": 3}
    assert finished(studies[0]).certified and studies[0].verify()


@pytest.mark.parametrize("job", ["select", "estimate", "threshold"])
def test_the_other_jobs_take_clusters(folders, job):
    study = JOBS[job](folders.hold(CLUSTERED), scope="population")
    study.retarget(0.08)
    assert "'user_id'" in (result := finished(study)).statement and result.certified


def test_a_long_table_has_its_items_clusters(folders):
    long = pa.concat_tables(
        CLUSTERED[:900]
        .select(["id", "user_id", name])
        .rename_columns(["id", "user_id", "output"])
        .append_column("model", [[name] * 900])
        for name in "ac"
    )
    study = tiebreak.gate(folders.hold(long), "c", "a", model_column="model", ids="id")
    assert settings_of(study).options["cluster"]["number"] == 304 and finished(study).certified


def test_a_promise_for_new_clusters_needs_the_rows(folders):
    source = folders.hold(CLUSTERED[:3000])
    with pytest.raises(TiebreakError, match="--cluster none"):
        JOBS["precision"](source, scope="population")
    assert JOBS["precision"](source, scope="population", cluster="none").ask()


@pytest.mark.parametrize("scope", ["pool", "population"])
def test_a_rare_class_is_checked(warehouse, scope):
    rare = np.where(ROWS < 60, 2, TABLE["truth"])[:6000]
    lost, kept = (np.where((rare == 2) & (ROWS[:6000] >= count), 0, rare) for count in (20, 45))
    table = pa.table({"id": ROWS[:6000], "old": rare, "lost": lost, "kept": kept, "truth": kept})
    source = warehouse.hold(table)
    studies = [tiebreak.gate(source, "old", name, 0.03, scope=scope, ids="id") for name in ("lost", "kept")]
    failed, passed = (finished(each, table) for each in studies)
    assert failed.lost_classes == [2] and passed.certified and passed.classes[0]["decision"] == "pass"
    assert studies[1].verify(source).matches_source


def test_a_later_gate_leaves_out_what_was_read_and_the_same_one_resumes(folders, tmp_path):
    source, options = folders.hold(TABLE), COMMON | {"keep": tmp_path / "gates"}
    first = tiebreak.gate(source, "b", "c", **options)
    assert finished(first).decision == "fail"
    second = tiebreak.gate(source, "b", "a", 0.02, **options)
    assert finished(second).certified and second.verify(source)
    assert set(first.ids[list(first.labels)]) < set(second.ids[claim_of(second).sample.seen])
    assert tiebreak.gate(source, "b", "c", **options).path == first.path
    reworded = TABLE.set_column(TABLE.column_names.index("text"), "text", [[f"Text {row}" for row in ROWS]])
    folder_of(reworded, Path(source.name))
    with pytest.warns(tiebreak.TiebreakWarning, match="has changed"):
        assert tiebreak.gate(source, "b", "c", **options).path != first.path


@pytest.mark.parametrize("job", ["gate", "estimate"])
def test_a_guess_works_for_new_rows(folders, job):
    study = JOBS[job](source := folders.hold(TABLE), scope="population", guess="judge")
    study.retarget(0.06)
    assert finished(study).certified and study.verify(source)
    graded = GRADED_JOBS[job](folders.hold(outputs()), scope="population", guess="judge")
    assert graded.run(true_grades(graded), batch=150).certified
