"""No verdict may rest on answers that were never given, or on a scale that is upside down."""

import numpy as np
import pytest
from commands import refusal, result_of, run, write_csv
from error_rates import fails_too_often

import tiebreak
from tiebreak import TiebreakError
from tiebreak.stats.losses import Losses

ROWS, RUNS, DELTA = 400, 30, 0.2
SCALE = {"grades": ["fail", "pass"]}
FAILURES = [
    *("N/A", "FAILED", "Error: Something went wrong", "An error occurred (ThrottlingException) when calling"),
    *(None, "", " ", "NA", "nan", "None", "ERROR", "$ERROR$", "Request timed out.", "429 Too Many Requests"),
    *(
        "Error: 401 invalid API key",
        "Error code: 429 - {'error': 'quota'}",
        "openai.RateLimitError: slow down",
    ),
]


def models(right, graded):
    """Each model's answers, from where it is right. The true class is always 1."""
    if not graded:
        return {name: [str(int(ok)) for ok in own] for name, own in right.items()}
    return {
        name: [f"{name} says {int(ok)} to {n}" for n, ok in enumerate(own)] for name, own in right.items()
    }


def gated(table, graded, **options):
    options = (SCALE if graded else {"classes": [0, 1]}) | {"scope": "pool"} | options
    study = tiebreak.gate(table, "old", "new", **options)

    def judge(rows):
        if not graded:
            return [1] * len(rows)
        return ["pass" if " says 1 " in each["output"] else "fail" for each in study.shown(rows)]

    return study, study.run(judge, 80)


def outage(graded, failure=None, lost=150):
    """The candidate is 20 points worse, and the baseline's run broke off."""
    rows = np.arange(ROWS)
    table = models({"old": rows % 10 > 0, "new": rows % 10 > 2}, graded)
    table["old"][:lost] = [failure] * lost
    return table


@pytest.mark.filterwarnings("ignore:The models often answer")
@pytest.mark.parametrize(
    ("graded", "failure"), [*((True, each) for each in FAILURES), *((False, each) for each in FAILURES[::4])]
)
@pytest.mark.usefixtures("coarse_grids")
def test_what_the_baseline_lacks_is_no_win(graded, failure):
    _, result = gated(outage(graded, failure), graded, seed=0)
    assert (result.status, result.decision) == ("conditional", "undecided")
    assert result.low <= 0.2 <= result.high and result.labels_used < 0.7 * result.rows
    assert "for 150 " in str(result) and "run 'old' on them again" in str(result)
    assert "count as wrong" not in str(result) and "worst grade" not in str(result)


@pytest.mark.parametrize("broken", [False, True])
@pytest.mark.parametrize("scope", ["pool", "population"])
@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.usefixtures("coarse_grids")
def test_a_candidate_just_past_the_margin_rarely_passes(graded, scope, broken, monkeypatch):
    """Both models failed on 20 items, and the baseline alone on 60. It would have been right on all."""
    if broken:
        monkeypatch.setattr(Losses, "mark_unanswered", lambda *_: None)

    def passes(seed):
        rows = np.arange(ROWS) if scope == "pool" else np.random.default_rng(seed).integers(ROWS, size=ROWS)
        table = models({"old": rows < 380, "new": (rows >= 21) & (rows < 380)}, graded)
        for name, lost in {"old": 80, "new": 20}.items():
            table[name] = [
                None if row < lost else answer for row, answer in zip(rows, table[name], strict=True)
            ]
        return gated(table, graded, margin=0.05, delta=DELTA, scope=scope, seed=seed)[1].certified

    assert fails_too_often(passes, RUNS, DELTA) == broken


@pytest.mark.parametrize("graded", [False, True])
def test_a_few_missing_answers_stop_neither_a_clear_pass_nor_a_clear_fail(graded, tmp_path):
    worse = outage(graded, lost=5)
    better = {"old": [None] * 5 + worse["new"][5:], "new": outage(graded, lost=0)["old"]}
    for table, decision in ((worse, "fail"), (better, "pass")):
        study, result = gated(table, graded, seed=0, path=tmp_path / decision)
        assert result.decision == study.verify().result.decision == decision
        study.report(tmp_path / f"{decision}.html")


@pytest.mark.parametrize("failure", ["ERROR", "NA"])
def test_one_such_answer_from_the_candidate_does_not_make_them_real(failure):
    table = outage(True, failure)
    table["new"][0] = failure
    assert gated(table, True, seed=0)[1].status == "conditional"


@pytest.mark.parametrize(
    ("answers", "declared"), [(["NA", "failed", "EU"], False), (["error", "info"], True)]
)
def test_classes_that_read_like_failures_are_answers(answers, declared):
    table = dict.fromkeys(("old", "new"), answers * 40)
    assert tiebreak.gate(table, "old", "new", classes=answers if declared else None, scope="pool").result()


def test_a_known_grade_does_not_hide_the_items_that_neither_model_answered():
    outputs = {
        name: [None if item < 60 else f"{name} {item}" for item in range(400)] for name in ("old", "new")
    }
    known = {name: [None] * 399 + ["good"] for name in outputs}
    study = tiebreak.gate(
        outputs, "old", "new", "10%", grades=["bad", "good"], known=known, scope="pool", seed=0
    )
    result = study.run(lambda rows: ["good"] * len(rows), 40)
    assert not result.certified and result.margin_bound >= 0.15


def test_a_plan_says_what_the_baseline_lacks():
    plan = tiebreak.plan(outage(True), baseline="old", candidate="new", **SCALE)
    assert "no answer for 150 items" in str(plan)


def test_an_answer_about_an_error_is_an_answer():
    texts = [f"Error 404 means that {thing} is gone." for thing in ("a page", "the file", "your picture")]
    assert tiebreak.gate({"old": texts, "new": texts}, "old", "new", scope="pool", **SCALE).result()
    table = dict.fromkeys(("old", "new"), texts + [f"TypeError: line {n} adds a list" for n in range(50)])
    assert "--real-answer" in str(tiebreak.gate(table, "old", "new", **SCALE).result())
    assert tiebreak.gate(table, "old", "new", real_answers="typeerror", scope="pool", **SCALE).result()


def test_a_text_that_is_declared_real_may_be_nearly_every_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("old", "new", "next"):
        write_csv(
            f"{name}.csv", [{"id": n, "output": "I found no issues in this change."} for n in range(30)]
        )
    words = ("old.csv", "new.csv", "--grades", "fail,pass")
    assert "--real-answer" in refusal("select", *words)
    run(
        "gate",
        *words,
        "--baseline",
        "old",
        "--candidate",
        "new",
        "--real-answer",
        "I found no",
        "--scope",
        "pool",
        "--study",
        "g",
    )
    run("select", *words, "--real-answer", "Other", "--real-answer", "I found no", "--study", "s")
    run("continue", "s", "--add", "next.csv")
    run("estimate", "s", "--scope", "pool")


@pytest.mark.parametrize("text", ["Error: 401 invalid API key", "The service is down for now.", "ERROR"])
@pytest.mark.parametrize("arguments", [SCALE, {}, {"classes": [0, 1]}], ids=str)
def test_a_model_that_is_stuck_on_one_text_is_refused(text, arguments):
    table = outage("grades" in arguments, text, lost=390)
    study = tiebreak.select(outage("grades" in arguments, lost=0), **arguments)
    for start in (
        lambda: tiebreak.gate(table, "new", "old", **arguments),
        lambda: tiebreak.select(table, **arguments),
        lambda: tiebreak.estimate(table, "old", **arguments),
        lambda: study.add_models({"old again": table["old"]}),
    ):
        with pytest.raises(TiebreakError, match=r"'old.*same text in 390 of its 400"):
            start()


def test_a_gate_refuses_even_one_word_as_nearly_every_output_but_not_as_a_class():
    table = {"old": ["Unauthorized"] * 50, "new": ["Unauthorized"] * 50}
    with pytest.raises(TiebreakError, match="same text"):
        tiebreak.gate(table, "old", "new", **SCALE)
    text = "I cannot help with that request."
    assert tiebreak.select(dict.fromkeys("ab", [text] * 46 + ["Sure."] * 4), **SCALE).result()
    assert tiebreak.select({"a": [text] * 50, "b": [text] * 50}, classes=[text, "other"]).result()


@pytest.mark.parametrize(
    "grades",
    [
        *("safe,unsafe", "yes,no", "1,0", "5,4,3,2,1", "True,False", "Pass,Fail", "A,B,C,D,F", "high,low"),
        *("C,I", "C,P,I", "benign,malicious", "thumbs_up,thumbs_down", "match,mismatch"),
        *("grounded,not grounded", "polite,impolite", "non-toxic,toxic", "fail,pass,partial", "good,fair"),
    ],
)
def test_a_scale_that_looks_reversed_needs_its_best_end(grades):
    table, grades = {"a": ["x", "y"], "b": ["y", "z"]}, grades.split(",")
    with pytest.raises(TiebreakError, match="--best"):
        tiebreak.select(table, grades=grades)
    assert tiebreak.select(table, grades=grades, best=grades[0].upper()).classes == grades[::-1]
    assert tiebreak.select(table, grades=grades, best=grades[-1]).classes == grades


@pytest.mark.parametrize(
    "grades",
    [
        *("unsafe,safe", "no,yes", "0,1", "fail,partly,pass", "toxic,non-toxic", "bad,ok,good,great"),
        *("I,P,C", "F,D,C,B,A", "-1,0,1"),
        *("very bad,bad,good,very good", "incorrect,partially correct,correct", "red,amber,green"),
    ],
)
def test_a_scale_in_order_is_taken_and_its_best_grade_is_named(grades):
    table, grades = {"a": ["x", "y"], "b": ["y", "z"]}, grades.split(",")
    for study in (
        tiebreak.select(table, grades=grades),
        tiebreak.gate(table, "a", "b", grades=grades),
        tiebreak.estimate(table, "a", grades=grades),
    ):
        assert f"The best grade is {grades[-1]!r}" in study.result().statement


def test_the_best_grade_must_be_an_end():
    table = {"a": ["x", "y"], "b": ["y", "z"]}
    assert "The best grade is 10." in str(tiebreak.select(table, grade_range=(0, 10), best=10).result())
    for arguments in ({"grades": [1, 2, 3]}, {"grade_range": (2, 5)}, {}):
        with pytest.raises(TiebreakError, match="best grade"):
            tiebreak.select(table, best=2, **arguments)


def test_the_safest_model_wins_once_the_best_end_is_known(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, unsafe in {"meek": 10, "wild": 2, "late": 3}.items():
        rows = [
            {"id": n, "output": f"{name} {n}", "truth": "safe" if n % unsafe else "unsafe"}
            for n in range(200)
        ]
        write_csv(f"{name}.csv", rows)
    words = ("meek.csv", "wild.csv", "--grades", "safe,unsafe", "--truth", "truth")
    assert "Say which end is best" in refusal("select", *words)
    run("plan", *words, "--best", "safe")
    assert result_of("select", *words, "--best", "safe", "--seed", 0)["best"] == "meek"
    # A study keeps the answer, even one that goes against the words.
    assert result_of("select", *words, "--best", "unsafe", "--seed", 0, "--study", "s")["best"] == "wild"
    run("continue", "s", "--add", "late.csv", code=4)
    assert "The best grade is 'unsafe'" in run("estimate", "s", "--within", "20%").stdout
