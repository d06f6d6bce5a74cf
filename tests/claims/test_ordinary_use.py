"""Things that people do in good faith. Each rate of wrong certificates is also shown to be high unguarded."""

import numpy as np
import pandas as pd
import pytest
from commands import refusal, result_of, run, spam_rows, write_csv
from error_rates import fails_too_often, to_the_end
from pools import cut_gap, model_gaps, noisy_models, noisy_scores

import tiebreak
from tiebreak import SKIP, TiebreakError, TiebreakWarning
from tiebreak.arrays import CANT_TELL
from tiebreak.claims.conditions import Conditional
from tiebreak.stats.audits import Audits
from tiebreak.stats.referee import Referee
from tiebreak.study.source import Source

RUNS, DELTA, EPSILON = 40, 0.05, 0.02


def without_guards(monkeypatch, skips_only=False):
    """A skip is a tie. Unless that is all, no condition counts, and only the seed keys the order."""
    monkeypatch.setattr(Referee, "worst_case", lambda self: self)
    if not skips_only:
        monkeypatch.setattr(Conditional, "condition", lambda *_: "")
        monkeypatch.setattr(Source, "steering", lambda *_: [])


def model_patched_on_its_labels(seed):
    predictions, truth = noisy_models(seed, rows=10_000, errors=(0.1, 0.15))
    first = tiebreak.select(predictions, EPSILON, seed=seed)
    first.run(truth.take, 20)
    rows = list(first.labels)
    predictions[rows, 1] = truth[rows]
    again = tiebreak.select(predictions, EPSILON, seed=seed)
    again.tell(rows, truth[rows])
    result = again.run(truth.take, 20)
    return result.certified and model_gaps(predictions, truth)[result.best] > EPSILON


def hardest_rows_skipped(seed):
    """Model 1 is better on the rows that can be judged, and far worse on the rest."""
    rng = np.random.default_rng(seed)
    hard = rng.random(2000) < 0.3
    predictions = (rng.random((2000, 2)) < np.where(hard[:, None], [0.1, 0.6], [0.15, 0.1])).astype(int)
    result = tiebreak.select(predictions, EPSILON, seed=seed).run(
        lambda rows: [SKIP if hard[r] else 0 for r in rows], 100
    )
    gap = model_gaps(predictions, np.zeros(2000, dtype=int))[result.best]
    return (result.certified and gap > EPSILON) or gap > result.worst_gap_bound


def doubtful_scores_skipped(seed):
    """Every positive between 0.5 and 0.8 is too hard to judge, so that stretch looks negative."""
    scores = np.random.default_rng(seed).random(1000)
    truth = ((scores > 0.5) & (np.arange(1000) % 5 > 0) | (scores > 0.8)).astype(int)
    hard = (truth == 1) & (scores < 0.8)
    result = tiebreak.threshold(scores, 0.04, seed=seed).run(
        lambda rows: [SKIP if hard[r] else truth[r] for r in rows], 500
    )
    gap = cut_gap(scores, truth, result.cut)
    return (result.certified and gap > 0.04) or gap > result.worst_gap_bound


def skips_diluted_by_easy_labels(seed):
    """Under 5% of all the rows are skipped, but they are most of those on which the models differ."""
    predictions = np.zeros((400, 2), dtype=int)
    predictions[:18, 1] = predictions[18:24, 0] = 1
    study = tiebreak.select(predictions, EPSILON, seed=seed)
    study.tell(range(400), [SKIP] * 18 + [0] * 382)
    return study.result().certified


def a_few_disputed_rows_skipped(seed):
    """Model 1 is 1.6 points behind, but 2.4 ahead without the 4% of the rows that nobody can judge."""
    wrong = np.arange(1000) < 508
    study = tiebreak.select(np.column_stack((~wrong, wrong)).astype(int), 0.01, seed=seed)
    learner = to_the_end(study, np.where(np.arange(1000) < 40, CANT_TELL, 0), 100)
    return learner.certified and learner.verdict().choice == 1


def a_few_scores_skipped(seed):
    """Whether a cut is certified though the skipped rows could put it more than epsilon behind."""
    scores, truth = noisy_scores(seed, rows=1500)
    study = tiebreak.threshold(scores, 0.03, seed=seed)
    result = study.run(lambda rows: [SKIP if row % 25 == 0 else truth[row] for row in rows], 150)
    ties = study._state.learner().referees[0]
    strict = type(ties)(ties.candidates, ties.terms, worst_case=True)
    return result.certified and not strict.proof(ties.candidates.candidate(result.cut)).complete


def cal_on_noisy_labels(seed):
    predictions, truth = noisy_models(seed, rows=2000, errors=(0.2, 0.26, 0.26))
    result = tiebreak.select(predictions, EPSILON, method="cal", seed=seed).run(truth.take)
    return result.certified and model_gaps(predictions, truth)[result.best] > EPSILON


CASES = [
    model_patched_on_its_labels,
    hardest_rows_skipped,
    doubtful_scores_skipped,
    skips_diluted_by_easy_labels,
    cal_on_noisy_labels,
]


@pytest.mark.parametrize("case", CASES)
def test_wrong_certificates_are_rare(case):
    assert not fails_too_often(case, RUNS, DELTA)


@pytest.mark.parametrize("case", CASES)
def test_they_are_common_without_the_guards(case, monkeypatch):
    without_guards(monkeypatch)
    assert fails_too_often(case, RUNS, DELTA)


@pytest.mark.parametrize("as_ties", [False, True])
def test_even_a_few_skips_must_count_against_the_winner(as_ties, monkeypatch):
    if as_ties:
        without_guards(monkeypatch, skips_only=True)
    assert fails_too_often(a_few_disputed_rows_skipped, RUNS, DELTA) == as_ties
    assert any(map(a_few_scores_skipped, range(6))) == as_ties


@pytest.mark.parametrize("keyed", [True, False])
def test_a_model_patched_on_its_audit_gets_another_audit(keyed, monkeypatch):
    if not keyed:
        monkeypatch.setattr(Audits, "audit_key", lambda self, number: f"{self.key}/{number}")

    def audited(predicted, seed):
        audits = Audits({}, rows=4000, key=str(seed), max_error=0.05, delta=DELTA)
        audits.predict(predicted)
        rows = audits.start(150, 0.3).order[:150]
        audits.record(rows, np.zeros(150, dtype=np.int32))
        return audits.certified, rows

    def is_wrong(seed):
        predicted = (np.arange(4000) % 8 == 0).astype(np.int32)
        predicted[audited(predicted, seed)[1]] = 0
        return audited(predicted, seed)[0]

    assert fails_too_often(is_wrong, RUNS, DELTA) != keyed


def test_changed_scores_or_costs_get_another_shuffle():
    scores, _ = noisy_scores()

    def first_rows(scores, **options):
        return tiebreak.threshold(scores, method="random", seed=0, **options).ask(10)

    assert first_rows(scores) == first_rows(scores.copy())
    assert first_rows(scores) not in (first_rows([0.5, *scores[1:]]), first_rows(scores, fn_cost=2))
    saturated = 1 - scores * 1e-10
    assert first_rows(saturated) != first_rows(saturated[::-1])


@pytest.mark.parametrize("job", [["select", "--models", "good,fair,poor"], ["threshold", "--score", "score"]])
def test_the_files_format_does_not_change_the_shuffle(job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(spam_rows())
    frame.to_csv("pool.csv", index=False)
    frame.assign(score=frame["score"].astype("float32"), good=frame["good"].str.upper()).to_parquet(
        "pool.parquet"
    )
    for name in ("csv", "parquet"):
        run(job[0], f"pool.{name}", *job[1:], "--classes", "ham,spam", "--seed", 0, "--study", name)
    assert tiebreak.load("csv").ask(20) == tiebreak.load("parquet").ask(20)


def test_population_scope_says_what_no_shuffle_can_guard():
    predictions, truth = noisy_models()
    for scope in ("pool", "population"):
        result = tiebreak.select(predictions, 0.1, scope=scope, seed=0).run(truth.take, 20)
        verdict, rest = result.statement.split(". ", 1)
        assumption = "if these rows are a random sample that no model was tuned on"
        assert (assumption in verdict, assumption in rest) == (scope == "population", scope == "pool")


@pytest.mark.parametrize(
    "options", [{}, {"scope": "population"}, {"method": "a2"}, {"loss": "squared"}], ids=str
)
def test_skipping_everything_is_conditional_until_the_rows_are_labelled(options, tmp_path):
    predictions, truth = noisy_models(rows=3000, errors=(0.5, 0.1), classes=2)
    study = tiebreak.select(predictions, 0.05, seed=0, path=tmp_path / "s", **options)
    result = study.run(lambda rows: [SKIP] * len(rows), 50)
    assert (result.status, result.certified, study.ask()) == ("conditional", False, [])
    assert result.worst_gap_bound >= model_gaps(predictions, truth)[result.best] / 4
    assert "count against no candidate" in result.statement
    assert "went against it" in result.statement
    assert result_of("status", study.path)["status"] == "conditional"
    assert not study.verify()
    study.report(tmp_path / "report.html")
    assert "only on a condition" in (tmp_path / "report.html").read_text(encoding="utf-8")
    study.tell(list(study.labels), truth[list(study.labels)], replace=True)
    assert study.run(truth.take, 50).certified


def test_a_few_skips_or_harmless_ones_leave_the_certificate():
    predictions, truth = noisy_models(rows=3000, errors=(0.1, 0.12))
    study = tiebreak.select(predictions, 0.01, seed=0)
    study.tell(study.ask(2), [SKIP, SKIP])
    result = study.run(truth.take, 10)
    assert result.certified
    assert result.gap_bound == result.worst_gap_bound
    assert '2 answers were "can\'t tell", and each such answer counts against it' in result.statement
    study.tell(rows := list(study.labels), [SKIP] * len(rows), replace=True)
    study.run(lambda rows: [SKIP] * len(rows), 50)
    assert study.result().worst_gap_bound > 0.01
    assert study.result().status == "conditional"

    agreed = np.flatnonzero(predictions[:, 0] == predictions[:, 1])[:500].tolist()
    result = tiebreak.select(predictions, 0.01, known=dict.fromkeys(agreed, SKIP), seed=0).run(truth.take, 10)
    assert result.certified
    assert result.gap_bound == result.worst_gap_bound


@pytest.mark.parametrize("fn_cost", [1, 3])
def test_with_every_row_answered_the_worst_gap_covers_any_labels_for_the_skips(fn_cost):
    scores, truth = noisy_scores()
    hard = np.arange(400) % 4 == 0
    given = {row: SKIP if hard[row] else truth[row] for row in range(400)}
    result = tiebreak.threshold(scores, 0.02, fn_cost=fn_cost, known=given, seed=0).result()
    worst = cut_gap(scores, np.where(hard, scores < result.cut, truth), result.cut, fn_cost=fn_cost)
    assert worst <= result.worst_gap_bound <= worst + 0.02


def test_cal_is_conditional_while_it_assumes_no_noise():
    scores = np.linspace(0, 1, 400)
    result = tiebreak.threshold(scores, 0.1, method="cal", seed=0).run(lambda rows: scores[rows] > 0.5)
    assert (result.status, result.certified) == ("conditional", False)
    assert "if some candidate is right on every row" in result.statement


def test_a_lone_guessed_model_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv("t.csv", [{"id": n, "team": "ab"[n % 2], "reply": f"r{n}"} for n in range(4)])
    assert "Only the column 'team'" in refusal("select", "t.csv")


def test_free_text_is_refused_and_open_answers_are_warned_of():
    with pytest.raises(TiebreakError, match="free text"):
        tiebreak.select({name: [f"As {name} sees it, {row} is fine." for row in range(50)] for name in "ab"})
    with pytest.warns(TiebreakWarning, match="150 different answers"):
        tiebreak.select({"a": range(100), "b": range(50, 150)})


@pytest.mark.parametrize(
    "words", [[], ["--features", "text"], ["--text", "text"], ["--features", "text,truth"]], ids=str
)
def test_labellers_of_train_never_see_the_truth_unasked(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv("pool.csv", spam_rows(60))
    run("train", "pool.csv", *words)
    assert list(tiebreak.load("pool.tiebreak").shown(0)[0]) == ["text", "good", "fair", "poor", "score"]
