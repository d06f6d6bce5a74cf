from itertools import pairwise

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import refusal, result_of, run

import tiebreak
from tiebreak import TiebreakError
from tiebreak.claims.threshold.scored import shortest_number
from tiebreak.claims.threshold.sql import condition

RANDOM = np.random.default_rng(0)
SCORES = RANDOM.random(600)
TRUTH = (SCORES + RANDOM.normal(0, 0.05, 600) > 0.6).astype(int)
COLUMNS = {
    "double": pa.array(SCORES),
    "single": pa.array(SCORES.round(2), pa.float32()),
    "decimal": pa.array(SCORES.round(2).astype(str)).cast(pa.decimal128(5, 2)),
    "integer": pa.array((SCORES * 1e12 - 8e11).astype(int)),
}


def selected(table, where):
    return duckdb.from_arrow(table).query("pool", f"SELECT count(*) FROM pool WHERE {where}").fetchall()[0][0]


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("scope", ["pool", "population"])
@pytest.mark.parametrize("aim", [{"epsilon": 0.1}, {"precision": 0.8}], ids=str)
def test_the_condition_selects_the_flagged_rows(kind, scope, aim):
    table = pa.table({"risk": COLUMNS[kind]})
    study = tiebreak.threshold(table, score="risk", scope=scope, seed=1, budget=200, **aim)
    result = study.run(lambda rows: TRUTH[rows], batch=100)
    assert 0 < selected(table, result.to_sql("duckdb")) == result.flagged < 600


@pytest.mark.parametrize("kind", COLUMNS)
def test_no_cut_loses_the_rows_that_are_on_it(kind):
    table = pa.table({"risk": COLUMNS[kind]})
    scores = tiebreak.columns.numbers(table["risk"], "the score", None)
    distinct = np.unique(scores).tolist()[:100]
    cuts = [(cut, repr(cut)) for cut in distinct]
    cuts += [(cut, shortest_number(below, cut)) for below, cut in pairwise(distinct)]
    counts = ", ".join(f"count_if({condition('risk', text, None)})" for _, text in cuts)
    assert list(duckdb.from_arrow(table).aggregate(counts).fetchall()[0]) == [
        (scores >= cut).sum() for cut, _ in cuts
    ]


@pytest.mark.parametrize("name", ['"; drop table', "model.risk", "select", "risque é\n\x1b'`\\"])
def test_any_name_is_just_a_column(name, tmp_path):
    table = pa.table({name: SCORES, "truth": TRUTH})
    pq.write_table(table, tmp_path / "a.parquet")
    study = tmp_path / "a.tiebreak"
    options = ("--score", name, "--truth", "truth", "--epsilon", 0.2, "--study", study, "--batch", 50)
    result = result_of("threshold", tmp_path / "a.parquet", *options, "--seed", 1)
    done = run("sql", study)
    assert selected(table, done.stdout) == result["flagged"]
    assert done.stderr.startswith("Certified")


@pytest.mark.parametrize(("aim", "flagged"), [("precision", 0), ("recall", 600)])
def test_a_study_with_no_cut_yet_gives_a_constant_rule(aim, flagged, tmp_path):
    tiebreak.threshold(SCORES, path=tmp_path / "a.tiebreak", **{aim: 0.9})
    done = run("sql", tmp_path / "a.tiebreak", code=4)
    assert selected(pa.table({"x": SCORES}), done.stdout) == flagged
    assert done.stderr.startswith("Not certified")


def test_scores_without_a_name_need_one(tmp_path):
    path = tmp_path / "a.tiebreak"
    result = tiebreak.threshold(SCORES, 0.2, seed=1, path=path).run(lambda rows: TRUTH[rows], batch=50)
    with pytest.raises(TiebreakError, match="column="):
        result.to_sql()
    assert run("sql", path, "--column", "a`b", "--dialect", "Spark").stdout.startswith("`a``b` >= 0.")
    assert "postgres" in refusal("sql", path, "--column", "a", "--dialect", "pg")


def test_another_job_has_no_cut(tmp_path):
    tiebreak.select({"a": [0, 1], "b": [1, 1]}, path=tmp_path / "a.tiebreak")
    assert "has no cut" in refusal("sql", tmp_path / "a.tiebreak")
