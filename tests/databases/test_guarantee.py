"""Certificates from counts and a few rows are wrong no more often than δ allows."""

from functools import cache

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from error_rates import fails_too_often
from tiebreak.stats.sample import Fetched
from warehouses import JOBS, asked, count_coarsely, fetch_little, oracle_for, predictions

import tiebreak
from tiebreak.engines.duck import Duck
from tiebreak.stats.order import WHOLE
from tiebreak.study.loop import claim_of

ROWS, RUNS, DELTA = 6_000, 40, 0.2
IDS = np.arange(ROWS)
# The ids are sorted and consecutive, and every label that favours a wrong claim is among the low ones.
# "bad" is wrong on 131 more rows than "good", where 2% is 120.
DIFFERS = IDS % 4 == 0
BAD_IS_RIGHT = DIFFERS.cumsum() <= 684
MODELS = {"bad": 1 - DIFFERS * ~BAD_IS_RIGHT, "good": 1 - DIFFERS * BAD_IS_RIGHT, "truth": np.ones(ROWS, int)}
# Each of six scores' rows are positive first, in these shares.
SCORES = (IDS % 6) + np.random.default_rng(0).random(ROWS) / 2
POSITIVE = np.array([0.1, 0.2, 0.33, 0.62, 0.7, 0.85])[IDS % 6] > IDS / ROWS
SCORED = {"risk": SCORES, "truth": POSITIVE.astype(int)}
LATE_MISSES = (SCORES >= 3) | (IDS >= 0.66 * ROWS)
LEAST_ERRORS = (np.append(0, np.where(POSITIVE, 1, -1)[SCORES.argsort()].cumsum()) + (~POSITIVE).sum()).min()


def misses(result, share):
    return not result.low <= share <= result.high


CASES = {
    "select": (
        MODELS,
        lambda data, **more: tiebreak.select(data, 0.02, models=["bad", "good"], favourite="bad", **more),
        lambda result: result.certified and result.best == "bad",
    ),
    "gate": (
        MODELS,
        lambda data, **more: tiebreak.gate(data, "good", "bad", 0.02, **more),
        lambda result: result.certified,
    ),
    "estimate": (
        MODELS,
        lambda data, **more: tiebreak.estimate(data, "bad", 0.05, models=["good"], **more),
        lambda result: misses(result, MODELS["bad"].mean()),
    ),
    "threshold": (
        SCORED,
        lambda data, **more: tiebreak.threshold(data, 0.08, score="risk", **more),
        lambda result: ((result.cut <= SCORES) != POSITIVE).sum() - LEAST_ERRORS > result.gap_bound * ROWS,
    ),
    "precision": (
        SCORED,
        lambda data, **more: tiebreak.threshold(data, score="risk", precision=0.78, **more),
        lambda result: result.flagged and POSITIVE[result.cut <= SCORES].mean() < 0.78,
    ),
    "recall": (
        {"risk": SCORES, "truth": LATE_MISSES.astype(int)},
        lambda data, **more: tiebreak.threshold(data, score="risk", recall=0.8, **more),
        lambda result: (result.cut <= SCORES)[LATE_MISSES].mean() < 0.8,
    ),
}


def fails(claim, folders, monkeypatch):
    columns, start, is_wrong = CASES[claim]
    table = pa.table({"id": IDS, **columns})
    source, connection = folders.hold(table), duckdb.connect(config={"threads": 1})
    connection.register("files", table)
    count_coarsely(monkeypatch)
    fetch_little(monkeypatch, 200)

    @cache  # only the query that fetches depends on the seed
    def answer(sql):
        cursor = connection.execute(sql)
        return [column[0] for column in cursor.description], cursor.fetchall()

    monkeypatch.setattr(Duck, "execute", lambda self, query: answer(self.sql(query)))

    def case(seed):
        study = start(source, ids="id", delta=DELTA, seed=seed, budget=150)
        return is_wrong(study.run(lambda rows: columns["truth"][list(map(int, study.ids[rows]))], batch=75))

    return fails_too_often(case, RUNS, DELTA)


@pytest.mark.parametrize("claim", CASES)
def test_wrong_claims_are_rare(claim, folders, monkeypatch):
    assert not fails(claim, folders, monkeypatch)


@pytest.mark.parametrize("claim", CASES)
def test_they_would_be_common_if_rows_came_in_the_order_of_their_ids(claim, folders, monkeypatch):
    step = WHOLE // ROWS
    monkeypatch.setattr(Duck, "hash_sql", f"COALESCE(TRY_CAST(SPLIT_PART(x, '/', 2) AS BIGINT), 0) * {step}")
    monkeypatch.setattr(
        "tiebreak.engines.source.places_of",
        lambda key, ids: np.array([int(name) * step for name in ids], dtype=np.int64),
    )
    assert fails(claim, folders, monkeypatch)


TABLE = predictions(6_000)


def evidence(study):
    """Numbers that move with every row that a test reads."""
    learner = study._state.learner()
    if hasattr(learner, "checks"):
        return [(check.stratum.read, check.passing.progress()[0]) for check in learner.checks.all]
    if hasattr(learner, "accuracy"):
        return learner.accuracy.interval.read, learner.accuracy.interval.limits
    if hasattr(learner, "promise"):
        return learner.promise.proving.now.tolist(), learner.promise.refuting.now.tolist()
    (referee,) = learner.referees
    contests = [referee.new_contest(each, 0.001).advance() for each in range(len(referee.candidates.prior))]
    return [contest.outlook()[0].tolist() for contest in contests]


def skips_a_row(job, folders, monkeypatch, **more):
    """Whether a study reads, with all its rows labelled, what it would not if it had the whole table."""
    count_coarsely(monkeypatch)
    source = folders.hold(TABLE)
    fetch_little(monkeypatch, 4 * len(TABLE))
    whole = JOBS[job](source, **more)
    fetch_little(monkeypatch, 20)
    study = JOBS[job](source, **more)
    assert len(study.ids) < len(whole.ids) / 5
    # A test stops at its depth. That may be a little before the first row that is not at hand.
    sample, full = claim_of(study).sample, claim_of(whole).sample
    full.depths = sample.depths
    whole._state._learner = None
    rows = dict(zip(whole.ids, range(len(whole.ids)), strict=True))
    labels = oracle_for(study, TABLE)(range(len(study.ids)))
    study.tell(range(len(labels)), labels)
    whole.tell([rows[name] for name in study.ids], labels)
    return evidence(study) != evidence(whole)


@pytest.mark.parametrize("job", JOBS)
def test_no_test_reads_past_a_row_that_was_not_fetched(job, folders, monkeypatch):
    assert not skips_a_row(job, folders, monkeypatch)


@pytest.mark.parametrize("job", JOBS)
def test_each_would_if_it_did_not_mind_the_depths(job, folders, monkeypatch):
    def careless(rows, places, depths):
        return Fetched(rows, places, np.full(len(depths), WHOLE))

    monkeypatch.setattr("tiebreak.engines.source.Fetched", careless)
    assert skips_a_row(job, folders, monkeypatch)


@pytest.mark.parametrize("job", JOBS)
def test_a_study_that_runs_out_fetches_more_and_ends_as_if_it_had_every_row(job, folders, monkeypatch):
    count_coarsely(monkeypatch)
    source, more = folders.hold(TABLE), {"guess": "judge"} if job in ("select", "estimate") else {}
    fetch_little(monkeypatch, 8)
    study = JOBS[job](source, **more)
    result = study.run(oracle_for(study, TABLE), batch=30)
    assert result.certified and 0 < claim_of(study).options["refills"] < 7 and study.verify(source)

    fetch_little(monkeypatch, 4 * len(TABLE))
    whole = JOBS[job](source, **more)
    rows = dict(zip(whole.ids, range(len(whole.ids)), strict=True))
    whole.tell([rows[study.ids[row]] for row in study.labels], list(study.labels.values()))
    hints = claim_of(whole).hints(result.certificate(), {})[0]
    assert whole.verify().record.result_after(result.labels_used, hints).certified


def test_a_recall_asks_for_the_same_rows_however_many_are_at_hand(folders, monkeypatch):
    table = predictions(20_000)
    source = folders.hold(table)

    def asked_with(rows):
        fetch_little(monkeypatch, rows)
        study = tiebreak.threshold(source, score="risk", ids="id", recall=0.9, tolerance=0.3, seed=1)
        study.run(oracle_for(study, table), batch=50)
        return asked(study)

    assert asked_with(400) == asked_with(len(table))
