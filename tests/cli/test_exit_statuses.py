"""Whatever tries to finish or check a study is green only if the claim is shown."""

import shlex
import sys
from pathlib import Path

import pytest
from commands import refusal, run, write_csv
from gated import WORSE_IN_SOUTH, release

import tiebreak

JOBS = {
    "select": ("select", "pool.csv", "--models", "good,fair"),
    "gate": ("gate", "pool.csv", "--baseline", "fair", "--candidate", "good"),
    "estimate": ("estimate", "pool.csv", "--model", "good", "--scope", "pool"),
    "threshold": ("threshold", "pool.csv", "--score", "score", "--classes", "ham,spam"),
    "train": ("train", "pool.csv", "--features", "good"),
}
SPAM = shlex.join([sys.executable, "-S", "spam.py"])


@pytest.fixture(autouse=True)
def oracle(pool):
    Path("spam.py").write_text(
        "import json, sys\nfor line in sys.stdin: print(json.dumps(json.loads(line) | {'label': 'spam'}))"
    )


@pytest.mark.parametrize("answers", [("--truth", "truth"), ("--oracle", SPAM)], ids=lambda words: words[0])
@pytest.mark.parametrize("job", JOBS)
def test_a_run_that_stops_short_is_not_green(job, answers):
    run(*JOBS[job], *answers, "--budget", 2, "--study", "s", code=4)
    for words in (("verify",), ("continue",), ("continue", "--oracle", SPAM), ("status", "--check")):
        run(words[0], "s", *words[1:], code=4)
    assert not tiebreak.load("s").result()


@pytest.mark.parametrize("job", JOBS)
def test_a_certificate_is_green_everywhere(job):
    run(*JOBS[job], "--truth", "truth", "--batch", 50, "--seed", 0, "--study", "s")
    for words in (("verify",), ("continue",), ("continue", "--check"), ("status", "--check")):
        run(words[0], "s", *words[1:])
    assert tiebreak.load("s").result()


def test_a_failed_gate_is_3_everywhere_and_false():
    write_csv("a.csv", release(WORSE_IN_SOUTH))
    gate = ("gate", "a.csv", "--baseline", "prod", "--candidate", "new", "--segment", "region")
    run(*gate, "--truth", "truth", "--batch", 50, "--seed", 0, "--scope", "pool", "--study", "s", code=3)
    run("verify", "s", code=3)
    run("continue", "s", "--oracle", SPAM, code=3)
    assert not tiebreak.load("s").run(print)


def test_labelling_by_people_is_no_failure(pool):
    run(*JOBS["threshold"], "--study", "s")
    run("ask", "s", "-o", "todo.csv")
    write_csv("done.csv", [{"id": "0001", "label": pool[1]["truth"]}])
    run("tell", "s", "done.csv")
    run("status", "s")
    run("sql", "s", code=4)


def test_an_estimate_from_a_study_tells_its_outcome():
    run(*JOBS["select"], "--study", "s.tiebreak")
    run("estimate", "s.tiebreak", "--oracle", SPAM, "--budget", 2, code=4)


@pytest.mark.parametrize(
    "words",
    [("--models", "good", "--models=fair"), ("--epsilon", "1%", "--epsilon", "5%"), ("--json", "--json")],
    ids=lambda words: words[0],
)
def test_an_option_given_twice_is_refused(words):
    assert f"{words[0]} is given 2 times" in refusal("select", "pool.csv", *words)
    assert not Path("pool.tiebreak").exists()
