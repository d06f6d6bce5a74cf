"""Recall, precision and F1, in estimates and gates."""

import itertools

import numpy as np
import pytest
from commands import run, write_csv
from mock_llm import MockLLM
from sklearn.metrics import f1_score, precision_score, recall_score

import tiebreak
from tiebreak import TiebreakError
from tiebreak.study.loop import claim_of

METRICS = ["recall:b", "precision:b", "f1:b", "macro-f1"]
CLASSES = ["a", "b", "c"]


def table(rows=1500, shares=(0.5, 0.3, 0.2), seed=0):
    random = np.random.default_rng(seed)
    truth = random.choice(CLASSES, rows, p=shares)

    def spoilt(answers, share):
        return np.where(random.random(rows) < share, random.choice(CLASSES, rows, p=shares), answers)

    new = spoilt(truth, 0.1)
    return {"old": spoilt(new, 0.15), "new": new}, truth


def by_sklearn(metric, truth, answers):
    kind, _, name = metric.partition(":")
    score = {"recall": recall_score, "precision": precision_score}.get(kind, f1_score)
    return score(truth, answers, labels=[name] if name else CLASSES, average="macro", zero_division=0)


def finish(study, truth, batch=50):
    return study.run(lambda rows: truth[rows], batch=batch)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("rows", "seed"), [(200, 0), *((4, seed) for seed in range(6))])
def test_with_every_row_labelled_it_is_scikit_learns_value(metric, rows, seed):
    """The small tables have classes that are never true, or never predicted."""
    truth, old, new = np.random.default_rng(seed).choice(CLASSES, (3, rows))
    models, common = {"old": old, "new": new}, {"metric": metric, "scope": "pool", "classes": CLASSES}
    estimate, gate = tiebreak.estimate(models, "new", **common), tiebreak.gate(models, "old", "new", **common)
    value = by_sklearn(metric, truth, new)
    for study, expected in ((estimate, value), (gate, by_sklearn(metric, truth, old) - value)):
        study.tell(range(rows), truth)
        assert [study.result().low, study.result().high] == pytest.approx([expected] * 2, abs=1e-11)


@pytest.mark.parametrize("metric", METRICS)
def test_counting_allows_for_any_labels_on_the_other_rows(metric):
    for seed in range(6):
        truth, old, new = np.random.default_rng(seed).integers(3, size=(3, 7))
        models = {"old": np.take(CLASSES, old), "new": np.take(CLASSES, new)}
        claim = claim_of(tiebreak.gate(models, "old", "new", metric=metric, classes=CLASSES, scope="pool"))
        low, high = claim.by_truth(np.append(truth[:4], [-1] * 3))
        for rest in itertools.product(range(3), repeat=3):
            assert low <= claim.by_truth(np.append(truth[:4], rest))[0] <= high


@pytest.mark.parametrize("scope", ["pool", "population"])
@pytest.mark.parametrize("metric", METRICS)
def test_a_gate_passes_the_better_model_and_fails_the_worse_on_few_labels(metric, scope):
    models, truth = table()
    passed, failed = (
        finish(tiebreak.gate(models, *pair, metric=metric, scope=scope), truth, 10)
        for pair in (("old", "new"), ("new", "old"))
    )
    assert (passed.status, failed.status, failed.metric) == ("certified", "failed", metric)
    assert max(passed.labels_used, failed.labels_used) < 300
    assert max(passed.pool_bound, passed.new_rows_bound) < 0.4  # the same labels serve the other scope


@pytest.mark.parametrize("scope", ["pool", "population"])
@pytest.mark.parametrize("metric", ["f1:b", "macro-f1"])
def test_batches_do_not_change_a_digit(metric, scope):
    models, truth = table(600)
    first, second = (
        tiebreak.estimate(models, "new", 0.08, metric=metric, scope=scope, guess=models["old"], seed=1)
        for _ in range(2)
    )
    result = finish(first, truth, 7)
    second.tell(rows := list(first.labels)[::-1], truth[rows])
    assert result.certified
    assert (second.result().low, second.result().high) == (result.low, result.high)


def test_precision_asks_only_where_the_class_is_predicted():
    models, truth = table()
    study = tiebreak.estimate(models, "new", 0.06, metric="precision:B", seed=0)
    assert "the class 'b' precision of model 'new' on new rows" in finish(study, truth).statement
    assert set(models["new"][list(study.labels)]) == {"b"}


def test_a_good_guess_saves_labels():
    models, truth = table(4000)
    common = {"metric": "f1:b", "scope": "pool", "seed": 0}
    alone, helped = (
        finish(tiebreak.estimate(models, "old", 0.03, guess=guess, **common), truth)
        for guess in (None, truth)
    )
    assert helped.labels_used < 0.6 * alone.labels_used


def test_a_floor_passes_or_fails():
    models, truth = table()
    results = [
        finish(tiebreak.estimate(models, "new", metric="recall:b", at_least=floor, seed=0), truth)
        for floor in ("80%", "99%")
    ]
    assert [(each.decision, each.metric) for each in results] == [("pass", "recall:b"), ("fail", "recall:b")]


@pytest.mark.parametrize("scope", ["pool", "population"])
def test_it_stops_when_cant_tell_leaves_no_room(scope):
    models, truth = table(4000)
    labels = np.where(np.arange(4000) % 4, truth, "?")
    result = finish(tiebreak.estimate(models, "new", metric="f1:b", scope=scope, seed=0), labels)
    assert (result.status, result.labels_used < 1000) == ("conditional", True)


def test_a_table_that_is_too_small_is_settled_on_its_own_rows():
    models, truth = table(500)
    result = finish(tiebreak.estimate(models, "new", metric="macro-f1", seed=0), truth)
    assert (result.status, result.rows_needed > 500) == ("exhausted", True)
    assert result.pool_interval[1] - result.pool_interval[0] <= 0.04


def test_the_rows_of_an_earlier_study_count_only_if_nothing_was_tuned():
    models, truth = table()
    shown = {"text": [f"message number {row} of the table" for row in range(len(truth))]}
    earlier = tiebreak.gate(models, "old", "new", metric="macro-f1", shown=shown)
    finish(earlier, truth)
    patched = models | {"new": np.where(np.isin(np.arange(1500), list(earlier.labels)), truth, models["new"])}
    wary, trusting = (
        finish(
            tiebreak.gate(patched, "old", "new", metric="f1:b", shown=shown, known=earlier, untuned=each),
            truth,
        )
        for each in (False, True)
    )
    assert "Nothing can be proved for new rows" in wary.statement
    assert (wary.status, trusting.status) == ("exhausted", "certified")


def test_it_measures_the_winner_of_a_study():
    models, truth = table()
    finish(earlier := tiebreak.select(models, seed=0), truth)
    result = finish(tiebreak.estimate(earlier, within=0.08, metric="f1:b", seed=0), truth)
    assert (result.model, result.certified) == ("new", True)
    assert (result.low + result.high) / 2 == pytest.approx(by_sklearn("f1:b", truth, models["new"]), abs=0.1)


@pytest.mark.parametrize("metric", ["recall:c", "macro-f1"])
def test_a_rare_class_is_pointed_out_before_the_first_label(metric):
    rare, usual = table(shares=(0.6, 0.38, 0.02))[0], table()[0]
    common = {"model": "new", "within": 0.2, "metric": metric, "classes": CLASSES}
    assert "'c' is predicted on only" in tiebreak.estimate(rare, **common).result().warnings[0]
    assert "'c' is predicted on only" in str(tiebreak.plan(rare, **common))
    assert not tiebreak.estimate(usual, **common).result().warnings


def test_a_macro_mean_takes_no_new_class():
    study = tiebreak.estimate(table()[0], "new", metric="macro-f1")
    with pytest.raises(TiebreakError, match="class"):
        study.tell([0], ["d"], new_classes=["d"])


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"metric": "auc"}, "must be recall:CLASS"),
        ({"metric": "recall"}, "must be recall:CLASS"),
        ({"metric": "macro-f1:a"}, "must be recall:CLASS"),
        ({"metric": "f1:z"}, "'z' is not one of the classes"),
        ({"grades": ["bad", "good"]}, "for predictions of classes"),
        ({"side_by_side": True}, "for predictions of classes"),
        ({"segments": np.arange(1500) % 2}, "Leave out the segments"),
        ({"class_margin": 0.2}, "the class margin"),
    ],
)
def test_what_cannot_go_with_a_metric_is_refused(more, message):
    with pytest.raises(TiebreakError, match=message):
        tiebreak.gate(table()[0], "old", "new", **{"metric": "f1:b"} | more)


def test_a_baseline_with_missing_answers_is_refused():
    models, _ = table()
    models["old"][3] = ""
    with pytest.raises(TiebreakError, match="run it on them again"):
        tiebreak.gate(models, "old", "new", metric="f1:b")


@pytest.mark.usefixtures("coarse_grids")
def test_the_commands_take_a_metric(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    models, truth = table()
    columns = {"id": range(len(truth)), "truth": truth, **models}
    write_csv(
        "rows.csv", [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    )
    common = ["rows.csv", "--metric", "f1:b", "--truth", "truth"]
    old, new = (by_sklearn("f1:b", truth, each) for each in models.values())

    said = run("estimate", *common, "--model", "new", "--within", "8%").output
    assert f"the class 'b' F1 of 'new' is {new:.2%}" in " ".join(said.split())
    said = run(
        "gate", *common, "--baseline", "new", "--candidate", "old", "--study", "g.tiebreak", code=3
    ).output
    assert f"'old' is {100 * (new - old):.3g} points of" in " ".join(said.split())
    assert "much worse" in run("plan", *common, "--baseline", "old", "--candidate", "new").output


@pytest.mark.parametrize("trusted", [False, True])
@pytest.mark.usefixtures("coarse_grids")
def test_a_judge_gives_the_guess_or_the_labels(tmp_path, monkeypatch, trusted):
    models, truth = table(300)
    (rubric := tmp_path / "rubric.md").write_text("Name the class.", "utf-8")
    with MockLLM(judge=lambda _, row: row["text"][-1]) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        shown = {"text": [f"Row {row} is of the class {each}" for row, each in enumerate(truth)]}
        judged = {"judge": "referee", "rubric": rubric, "trust_judge": trusted, "shown": shown}
        study = tiebreak.gate(models, "old", "new", metric="macro-f1", scope="pool", **judged)
        result = study.run() if trusted else finish(study, truth, 10)
    assert (result.decision, "guess" in claim_of(study).data) == ("pass", not trusted)
    assert study.verify()


def test_a_class_with_no_row_ends_a_claim_for_new_rows_early_and_is_named():
    models, truth = table(20_000)
    given = {"metric": "macro-f1", "classes": [*CLASSES, "x"], "seed": 0}
    result = finish(tiebreak.estimate(models, "new", 0.05, **given), truth, 200)
    assert (result.status, result.rows_needed) == ("exhausted", None) and result.labels_used < 5000
    assert "No row is predicted or labelled as 'x'" in str(result)
    with pytest.raises(TiebreakError, match="no precision to measure"):
        tiebreak.estimate(models, "new", **given | {"metric": "precision:x"})


def test_macro_f1_takes_no_class_from_another_column_and_asks_for_no_false_label():
    models, _ = table()
    study = tiebreak.estimate(models, "new", metric="macro-f1")
    with pytest.raises(TiebreakError, match="start again with every class"):
        study.tell([0], ["d"])
    models["old"][:60] = "x"
    with pytest.raises(TiebreakError, match="Only another column has 'x'"):
        tiebreak.estimate(models, "new", metric="macro-f1")
