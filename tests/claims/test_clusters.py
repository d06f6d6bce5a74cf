"""Rows that were sampled in groups."""

import numpy as np
import pytest
from pools import noisy_models, noisy_scores
from saved_studies import put

import tiebreak
from tiebreak import TiebreakError, VerificationError
from tiebreak.study.loop import settings_of

PREDICTIONS, TRUTH = noisy_models(rows=3000, errors=(0.1, 0.2))
MODELS, ROWS = {"new": PREDICTIONS[:, 0], "old": PREDICTIONS[:, 1]}, np.arange(3000)
TABLE = MODELS | {"conversation_id": ROWS // 3}


def cluster_of(table, **options):
    return settings_of(tiebreak.gate(table, "old", "new", **options)).options.get("cluster", {}).get("name")


@pytest.mark.parametrize(
    ("name", "values", "is_one"),
    [
        ("conversation_id", ROWS // 3, True),
        ("Session ID", [f"s{row // 2}" for row in ROWS], True),
        ("userId", np.minimum(ROWS, 2990), True),
        ("query", [f"Query {row // 200}" for row in ROWS], True),
        ("query", [f"Query {min(row, 2900)}" for row in ROWS], False),
        ("conversation_id", ROWS, False),
        ("conversation_id", ["unknown"] * 3000, False),
        ("conversation_id", [None, " "] * 1500, False),
        ("category_id", ROWS // 3, False),
    ],
)
def test_a_column_is_taken_for_the_cluster_only_if_it_plainly_is_one(name, values, is_one):
    assert cluster_of(MODELS | {name: values}) == (repr(name) if is_one else None)


def test_the_coarsest_is_taken_unless_another_or_none_is_named():
    table = TABLE | {"user_id": ROWS // 30, "batch": ROWS // 2}
    found = [cluster_of(table, cluster=each) for each in (None, "batch", ROWS // 2, "none", False)]
    assert found == ["'user_id'", "'batch'", "cluster", None, None]
    for given, words in (("nothing", "no column"), ([1, 2], "2 clusters' values")):
        with pytest.raises(TiebreakError, match=words):
            cluster_of(table, cluster=given)


def test_it_is_no_model_and_a_long_table_has_it_too():
    assert settings_of(tiebreak.select(TABLE)).options["models"] == ["new", "old"]
    long = [
        {"id": row, "model": name, "output": own[row], "conversation_id": row // 3}
        for name, own in MODELS.items()
        for row in range(30)
    ]
    assert cluster_of(long, model_column="model") == "'conversation_id'"


def test_the_claim_for_these_rows_is_as_it_was():
    plain, clustered = (tiebreak.select(each, seed=0).run(TRUTH.take, 10) for each in (MODELS, TABLE))
    assert (plain.labels_used, plain.gap_bound) == (clustered.labels_used, clustered.gap_bound)
    assert plain.new_rows_bound < clustered.new_rows_bound < 0.1


@pytest.mark.parametrize(
    "job", ["gate", "segments", "estimate", "select", "prices", "threshold", "precision"]
)
@pytest.mark.usefixtures("coarse_grids")
def test_each_job_certifies_for_new_clusters_and_says_so(job, tmp_path):
    scores, flags = noisy_scores(rows=3000)
    scored = {"score": scores, "conversation_id": ROWS // 3}
    options = {"seed": 0, "scope": "population", "path": tmp_path / "study.tiebreak"}
    study = {
        "gate": lambda: tiebreak.gate(TABLE, "old", "new", **options),
        "segments": lambda: tiebreak.gate(TABLE, "old", "new", 0.02, segments=ROWS % 2, **options),
        "estimate": lambda: tiebreak.estimate(TABLE, "new", 0.07, **options),
        "select": lambda: tiebreak.select(TABLE, **options),
        "prices": lambda: tiebreak.select(TABLE, 0.03, prices={"new": 2, "old": 1}, **options),
        "threshold": lambda: tiebreak.threshold(scored, 0.08, score="score", **options),
        "precision": lambda: tiebreak.threshold(
            scored, score="score", precision=0.6, tolerance=0.5, **options
        ),
    }[job]()
    result = study.run((flags if study.job == "threshold" else TRUTH).take, 200)
    assert result.certified and "each 'conversation_id': there are 1,000" in result.statement
    assert "--cluster none" in result.statement and study.verify()
    study.report(tmp_path / "report.html")
    put(study.path, "data", "clusters", ROWS)
    with pytest.raises(VerificationError, match="clusters"):
        tiebreak.load(study.path).verify()


def test_a_few_large_clusters_cannot_give_a_narrow_interval():
    result = tiebreak.estimate(MODELS, "new", 0.05, cluster=ROWS // 200, seed=0).run(TRUTH.take, 50)
    assert result.status == "exhausted" and result.labels_used < 600
    assert np.ptp(result.pool_interval) <= 0.1 and result.high - result.low > 0.25
