"""Certificates from counts and a few rows are wrong no more often than δ allows."""

from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from error_rates import fails_too_often
from sqlglot import parse_one
from warehouses import JOBS, asked, count_coarsely, fetch_little, oracle_for, predictions

import tiebreak
from tiebreak.engines.census import Census
from tiebreak.engines.duck import Duck
from tiebreak.engines.engine import cursor_answer
from tiebreak.engines.outputs import GradedRowsCensus
from tiebreak.engines.places import Hashing
from tiebreak.engines.source import EngineSource
from tiebreak.engines.view import View
from tiebreak.stats.order import WHOLE, Fetched
from tiebreak.study.loop import claim_of

pytestmark = pytest.mark.usefixtures("coarse_grids")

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


def quickly_read(monkeypatch):
    """Returns a function that makes a table the one that every folder seems to hold."""
    connection, answers = duckdb.connect(config={"threads": 1}), {}

    def execute(self, query):
        if (key := hash(query)) not in answers:  # few queries depend on the seed
            answers[key] = cursor_answer(connection.execute, self.sql(query))
        return answers[key]

    def hold(columns):
        answers.clear()
        connection.register("files", pa.table({"id": IDS, **columns}))
        return Duck(Path(), None)

    monkeypatch.setattr(Duck, "execute", execute)
    count_coarsely(monkeypatch)
    fetch_little(monkeypatch, 200)
    return hold


def by_id(study, truth):
    return lambda rows: truth[list(map(int, study.ids[rows]))]


def in_the_order_of_ids(monkeypatch):
    step = WHOLE // ROWS
    monkeypatch.setattr(Hashing, "place", lambda *_: parse_one(f"id * {step}"))
    monkeypatch.setattr(Hashing, "places", lambda self, key, ids: np.array(ids, dtype=np.int64) * step)


def fails(claim, monkeypatch):
    columns, start, is_wrong = CASES[claim]
    source = quickly_read(monkeypatch)(columns)

    def case(seed):
        study = start(source, ids="id", scope="pool", delta=DELTA, seed=seed, budget=150)
        return is_wrong(study.run(by_id(study, columns["truth"]), batch=75))

    return fails_too_often(case, RUNS, DELTA)


@pytest.mark.parametrize("claim", CASES)
def test_wrong_claims_are_rare(claim, monkeypatch):
    assert not fails(claim, monkeypatch)


@pytest.mark.parametrize("claim", CASES)
def test_they_would_be_common_if_rows_came_in_the_order_of_their_ids(claim, monkeypatch):
    in_the_order_of_ids(monkeypatch)
    assert fails(claim, monkeypatch)


def population_fails(job, monkeypatch):
    """In the source, "good" is 6.02% better than "bad". The two differ on a tenth of it."""
    hold = quickly_read(monkeypatch)

    def case(seed):
        kinds = np.random.default_rng(seed).choice(3, ROWS, p=[0.9, 0.0801, 0.0199])
        # Sorted, so that the ids tell who is right.
        source = hold({"bad": np.sort(kinds) != 1, "good": np.sort(kinds) != 2})
        given = {"ids": "id", "scope": "population", "delta": DELTA, "seed": seed, "budget": 60}
        if job == "gate":
            study = tiebreak.gate(source, "bad", "good", -0.0603, class_margin=1, **given)
        else:
            study = tiebreak.select(source, 0.06, models=["bad", "good"], **given)
        result = study.run(by_id(study, np.ones(ROWS, bool)), batch=20)
        return result.certified and (job == "gate" or result.best == "bad")

    return fails_too_often(case, RUNS, DELTA)


@pytest.mark.parametrize("job", ["select", "gate"])
def test_wrong_claims_about_a_population_are_rare(job, monkeypatch):
    assert not population_fails(job, monkeypatch)


def test_they_would_be_common_if_only_rows_that_differ_were_fetched(monkeypatch):
    """And were still read as independent draws."""
    monkeypatch.setattr(Census, "in_order", property(lambda _: False, lambda *_: None), raising=False)
    monkeypatch.setattr(EngineSource, "in_order", property(lambda _: True, lambda *_: None))
    assert population_fails("gate", monkeypatch)


def test_they_would_be_common_if_rows_that_agree_were_fetched_further_than_the_others(monkeypatch):
    """Each such row raises the wealth with no label."""
    heads = View.heads

    def lopsided(self, key, strata, among, tail):
        return heads(self, key, [("m0 = m1", WHOLE), ("TRUE", strata[0][1] // 32)], among, tail)

    monkeypatch.setattr(View, "heads", lopsided)
    assert population_fails("select", monkeypatch)


def addition_fails(monkeypatch):
    """The newcomer is right on each row that the study has fetched, and on few others where it differs."""
    hold, truth = quickly_read(monkeypatch), np.ones(ROWS, int)
    models = {"one": 1 - (IDS % 4 == 0), "other": 1 - (IDS % 4 == 1)}

    def case(seed):
        study = tiebreak.select(hold(models), 0.02, ids="id", delta=DELTA, seed=seed, budget=150)
        study.run(by_id(study, truth), batch=10, budget=10)
        patched = (IDS % 4 > 1) | np.isin(IDS, list(map(int, study.ids)))
        assert patched.mean() < models["one"].mean() - 0.02
        study.add_models(hold(models | {"patched": patched.astype(int)}), models=["patched"])
        result = study.run(by_id(study, truth), batch=35)
        return result.certified and result.best == "patched"

    return fails_too_often(case, RUNS, DELTA)


def test_a_newcomer_that_was_fitted_to_the_fetched_rows_seldom_wins(monkeypatch):
    assert not addition_fails(monkeypatch)


def test_it_often_would_if_its_pairs_read_the_first_order(monkeypatch):
    monkeypatch.setattr("tiebreak.claims.select.stages.Stage.key", lambda self, first, fresh: first)
    assert addition_fails(monkeypatch)


TABLE = predictions(6_000)
TABLE = TABLE.append_column("gold", pa.array(TABLE["truth"].to_numpy(), mask=IDS % 300 > 0))
SCOPES = pytest.mark.parametrize("scope", ["pool", "population"])


def evidence(study):
    """Numbers that move with every row that a test reads."""
    learner = study._state.learner()
    learner = getattr(learner, "inner", learner)
    if hasattr(learner, "accuracy"):
        intervals = learner.accuracy.interval, *getattr(learner.accuracy, "_with_doubted", ())
        return [(each.read, each.limits) for each in intervals]
    if hasattr(learner, "promise"):
        return learner.promise.proving.now.tolist(), learner.promise.refuting.now.tolist()
    if hasattr(learner, "checks"):
        proofs = [check.passing for check in learner.checks.all]
    else:
        (referee,) = learner.referees
        proofs = [referee.new_proof(referee.assertions(each), 0.001).advance() for each in range(3)]
    return [proof.progress().round(9).tolist() for proof in proofs]


def skips_a_row(job, folders, monkeypatch, **more):
    """Whether a study reads, with all its rows labelled, what it would not if it had the whole table."""
    count_coarsely(monkeypatch)
    source = folders.hold(TABLE)
    fetch_little(monkeypatch, 4 * len(TABLE))
    whole = JOBS[job](source, **more)
    fetch_little(monkeypatch, 20)
    study = JOBS[job](source, **more)
    assert len(study.ids) < len(whole.ids) / 2
    # A test stops at its depth. That may be a little before the first row that is not at hand.
    (draw,), (full,) = (claim_of(each).source.draws for each in (study, whole))
    full.fetched = Fetched(full.fetched.places, draw.fetched.depths, draw.fetched.tail)
    whole._state._learner = None
    rows = dict(zip(whole.ids, range(len(whole.ids)), strict=True))
    labels = oracle_for(study, TABLE)(range(len(study.ids)))
    study.tell(range(len(labels)), labels)
    whole.tell([rows[name] for name in study.ids], labels)
    return evidence(study) != evidence(whole)


@SCOPES
@pytest.mark.parametrize("job", JOBS)
def test_no_test_reads_past_a_row_that_was_not_fetched(job, scope, folders, monkeypatch):
    assert not skips_a_row(job, folders, monkeypatch, scope=scope, known="gold")


@SCOPES
@pytest.mark.parametrize("job", JOBS)
def test_each_would_if_it_did_not_mind_the_depths(job, scope, folders, monkeypatch):
    def careless(places, depths, tail):
        return Fetched(places, lambda *rows: np.maximum(depths(*rows), WHOLE), tail)

    monkeypatch.setattr("tiebreak.engines.draw.Fetched", careless)
    assert skips_a_row(job, folders, monkeypatch, scope=scope, known="gold")


@pytest.mark.parametrize("job", JOBS)
def test_a_study_that_runs_out_fetches_more_and_ends_as_if_it_had_every_row(job, folders, monkeypatch):
    count_coarsely(monkeypatch)
    source, more = folders.hold(TABLE), {"guess": "judge"} if job in ("select", "estimate") else {}
    fetch_little(monkeypatch, 8)
    study = JOBS[job](source, **more)
    result = study.run(oracle_for(study, TABLE), batch=60)
    assert result.certified and 0 < claim_of(study).options["refills"] < 7 and study.verify(source)

    fetch_little(monkeypatch, 4 * len(TABLE))
    whole = JOBS[job](source, **more)
    rows = dict(zip(whole.ids, range(len(whole.ids)), strict=True))
    whole.tell([rows[study.ids[row]] for row in study.labels], list(study.labels.values()))
    hints = claim_of(whole).hints(result.certificate(), {})[0]
    assert whole.verify().record.result_after(result.labels_used, hints).certified


def test_a_recall_asks_for_the_same_rows_however_many_are_at_hand(folders, monkeypatch):
    table = predictions(10_000)
    source = folders.hold(table)

    def asked_with(rows):
        fetch_little(monkeypatch, rows)
        study = tiebreak.threshold(source, score="risk", ids="id", recall=0.9, tolerance=0.3, seed=1)
        study.run(oracle_for(study, table), batch=50)
        return asked(study)

    assert asked_with(200) == asked_with(len(table))


# "bad" fails 131 more items than "good". An output is its own grade.
WORDS = np.array(["fail", "pass"])
GRADED = {name: np.char.add(WORDS[MODELS[name]], np.char.mod(" %d", IDS)) for name in ("bad", "good")}
GRADED["patchy"] = np.where(IDS % 2, GRADED["good"], "")
GRADED_CASES = {
    "select": CASES["select"][1:],
    "estimate": (
        lambda data, **more: tiebreak.estimate(data, "patchy", 0.05, **more),
        lambda result: misses(result, (MODELS["good"] * (IDS % 2)).mean()),
    ),
}


def grades_fail(claim, monkeypatch):
    source, (start, is_wrong) = quickly_read(monkeypatch)(GRADED), GRADED_CASES[claim]

    def case(seed):
        study = start(
            source, grades=WORDS.tolist(), ids="id", scope="pool", delta=DELTA, seed=seed, budget=200
        )
        return is_wrong(study.run(lambda rows: [each["output"][:4] for each in study.shown(rows)], batch=100))

    return fails_too_often(case, RUNS, DELTA)


@pytest.mark.parametrize("claim", GRADED_CASES)
def test_wrong_claims_about_grades_are_rare(claim, monkeypatch):
    assert not grades_fail(claim, monkeypatch)


def test_they_would_be_common_if_outputs_came_in_the_order_of_their_ids(monkeypatch):
    in_the_order_of_ids(monkeypatch)
    assert grades_fail("select", monkeypatch)


def test_they_would_be_common_if_only_the_fetched_empty_outputs_were_counted(monkeypatch):
    groups = GradedRowsCensus.groups
    monkeypatch.setattr(GradedRowsCensus, "groups", lambda *given: groups(*given)._replace(lost=0))
    assert grades_fail("estimate", monkeypatch)
