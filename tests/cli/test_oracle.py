import json
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from commands import refusal, result_of, write_csv

import tiebreak

PROGRAM = """
import json, os, sys, time
truth = json.load(open("truth.json"))
rows = [json.loads(line) for line in sys.stdin]
answers = [{"id": row["id"], "label": truth[row["id"]]} for row in reversed(rows)]
if os.path.exists("seen.json"):
    FAULT
json.dump(rows, open("seen.json", "w"))
for answer in answers:
    print(json.dumps(answer))
"""
ORACLE = shlex.join([sys.executable, "-S", "oracle.py"])


def write_oracle(pool, fault="pass"):
    """An oracle that goes wrong from its second batch on."""
    Path("truth.json").write_text(json.dumps({row["id"]: row["truth"] for row in pool}))
    Path("oracle.py").write_text(PROGRAM.replace("FAULT", fault))


def test_an_oracle_sees_only_the_id_and_shown_columns_and_no_shell_sees_those(pool):
    text = "$(touch made) `touch made`; touch made\n"
    write_csv("pool.csv", [row | {"text": text} for row in pool])
    write_oracle(pool)
    found = result_of("select", "pool.csv", "--oracle", ORACLE, "--show", "text", "--seed", 1)
    assert (found["certified"], found["best"]) == (True, "good")
    seen = json.loads(Path("seen.json").read_text())
    assert all(row == {"id": row["id"], "text": text} for row in seen)
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (
            "sys.exit('no \\x1b credit')",
            "oracle: no \\x1b credit\nError: The oracle failed with exit status 1",
        ),
        ("print('Sure!')", "Line 1 of the oracle's output is not an answer: 'Sure!'"),
        ("answers.pop()", "left 1 id unanswered"),
        ("answers[0]['id'] = 'x'", "id 'x', which was not asked"),
        ("answers[0]['label'] = None", "no single label"),
        ("answers[0]['label'] = 'eggs'", "'eggs' is not one of the classes"),
        ("answers.append(answers[0] | {'label': '?'})", "a second label"),
    ],
)
def test_a_failure_keeps_earlier_labels_and_says_how_to_go_on(pool, truth, fault, message):
    write_oracle(pool, fault)
    said = refusal("continue", "pool.tiebreak", "--oracle", ORACLE, "--batch", 8)
    assert message in said
    assert tiebreak.load("pool.tiebreak").labels_used == 8
    write_oracle(pool)
    assert result_of(*shlex.split(said.splitlines()[-1])[1:])["certified"]


def test_a_slow_oracle_is_stopped(truth):
    said = refusal("continue", "pool.tiebreak", "--oracle", "sleep 60; true", "--oracle-timeout", 0.1)
    assert "timed out after 0.1 seconds" in said
    assert said.endswith("--oracle-timeout 0.1\n")


def test_ctrl_c_keeps_earlier_labels(pool, truth):
    write_oracle(pool, "open('waiting', 'w'); time.sleep(60)")
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from tiebreak.cli.main import main; main()"
    )
    words = [sys.executable, "-c", program, "continue", "pool.tiebreak", "--oracle", ORACLE, "--batch", "4"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        while not Path("waiting").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        said = process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert "tiebreak continue pool.tiebreak" in said
    assert "Traceback" not in said
    assert tiebreak.load("pool.tiebreak").labels_used == 4


@pytest.mark.parametrize(("redirection", "stream"), [("", "output"), (">&2", "error")])
def test_endless_output_is_stopped(truth, redirection, stream):
    said = refusal("continue", "pool.tiebreak", "--oracle", f"yes {'junk' * 100} {redirection}")
    assert "more than the limit of 20,00" in said
    assert f"mostly to standard {stream}" in said
    assert len(said) < 100_000


@pytest.fixture
def child(pool):
    """Shell words that start a program which keeps the oracle's output open."""
    yield "sleep 600 & echo $! >> children;"
    for pid in Path("children").read_text().split():
        with suppress(ProcessLookupError):
            os.kill(int(pid), signal.SIGKILL)


def test_an_oracle_that_leaves_a_child_running_keeps_its_batch(pool, truth, child):
    write_oracle(pool)
    words = "--oracle", f"{child} {ORACLE}", "--batch", 4, "--budget", 8, "--oracle-timeout", 20
    assert result_of("continue", "pool.tiebreak", *words, code=4)["labels_used"] == 8


@pytest.mark.parametrize(
    ("rest", "message"), [("exit 3", "exit status 3"), ("true", "without answering every row")]
)
def test_a_child_does_not_hide_why_an_oracle_failed(truth, child, rest, message):
    assert message in refusal(
        "continue", "pool.tiebreak", "--oracle", f"{child} {rest}", "--oracle-timeout", 2
    )


def test_answers_may_come_from_a_child_after_the_oracle_has_exited(pool, truth):
    write_oracle(pool)
    words = "--oracle", f"cat > rows; (sleep 0.3; {ORACLE} < rows) &", "--batch", 4, "--budget", 4
    assert result_of("continue", "pool.tiebreak", *words, code=4)["labels_used"] == 4


def test_a_batch_larger_than_a_pipe_reaches_an_oracle_that_starts_slowly(pool):
    write_csv("pool.csv", [row | {"text": "long " * 10_000} for row in pool])
    write_oracle(pool)
    words = "--oracle", f"sleep 0.3; {ORACLE}", "--show", "text", "--batch", 8, "--budget", 8
    assert result_of("select", "pool.csv", *words, "--seed", 1, code=4)["labels_used"] == 8
