import numpy as np
import pytest
from commands import refusal, result_of, run, write_csv

import tiebreak

START = ("threshold", "pool.csv", "--score", "score", "--truth", "truth", "--seed", 1, "--batch", 20)


@pytest.mark.parametrize("promise", ["precision", "recall"])
def test_a_rehearsal_keeps_its_promise_and_compares_it_with_the_best_cut(pool, promise):
    printed = run(*START, f"--{promise}", "90%", "--scope", "pool", "--study", "s.tiebreak").stdout
    scores, spam = np.array([r["score"] for r in pool]), np.array([r["truth"] == "spam" for r in pool])

    def quality(cut):
        return {"precision": spam[scores >= cut].mean(), "recall": (scores[spam] >= cut).mean()}

    good = [cut for cut in scores[spam] if quality(cut)[promise] >= 0.9]
    chosen = quality(tiebreak.load("s.tiebreak").result().cut)
    best = quality(min(good) if promise == "precision" else max(good))
    words = "has {precision:.1%} precision and {recall:.1%} recall".format
    assert chosen[promise] >= 0.9
    assert f"this cut {words(**chosen)}. The best cut that reaches 90% {promise} {words(**best)}." in printed
    assert "leaves out" not in printed


def test_continue_takes_a_tolerance_only_where_there_is_a_promise(pool):
    run(*START, "--recall", "80%", "--tolerance", "50%", "--study", "s.tiebreak")
    assert result_of("status", "s.tiebreak")["tolerance"] == 0.5
    assert result_of("continue", "s.tiebreak", "--tolerance", "5%", code=4)["tolerance"] == 0.05
    assert "--tolerance" in refusal("continue", "s.tiebreak", "--epsilon", "5%")
    run(*START, "--budget", 0, "--study", "t.tiebreak", code=4)
    assert "--epsilon" in refusal("continue", "t.tiebreak", "--tolerance", "5%")


@pytest.mark.parametrize("words", [(), ("--precision", 0.8, "--scope", "pool")])
def test_hindsight_says_what_it_left_out(pool, words):
    write_csv("pool.csv", [row | {"truth": ""} if n < 3 else row for n, row in enumerate(pool)])
    assert "leaves out 3 rows whose truth is" in run(*START, *words).stdout


@pytest.mark.parametrize(
    "words", [("--precision", 0.9, "--recall", 0.9), ("--recall", 95), ("--recall", 0.9, "--epsilon", 0.02)]
)
def test_options_that_do_not_fit_are_refused(pool, words):
    assert "recall" in refusal(*START, *words)


def test_the_warning_about_a_rare_class_comes_first_at_the_default_epsilon(pool):
    write_csv("pool.csv", [{"risk": n, "truth": int(n > 995)} for n in range(1000)])
    words = ("threshold", "pool.csv", "--score", "risk", "--truth", "truth", "--seed", 1, "--batch", 10)
    warning, statement, *_ = run(*words).stdout.splitlines()
    assert warning.startswith("Warning: A constant rule")
    assert "--precision" in warning
    assert statement.startswith("Certified")
    assert run(*words, "--epsilon", 0.01).stdout.startswith("Certified")


def test_plan_takes_a_promise_and_a_budget(pool):
    found = result_of("plan", "pool.csv", "--score", "score", "--recall", "95%", "--budget", 50)
    assert (found["promise"], found["promised"], found["budget"], found["heuristic"]) == (
        "recall",
        0.95,
        50,
        True,
    )
    assert "--score" in refusal("plan", "pool.csv", "--precision", 0.9)
