"""A verdict that rests on a program's labels says so, and repeats no secret."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from commands import refusal, run

import tiebreak
from tiebreak.callers.program_names import program_name, repeatable

SECRET = "sk-0123456789abcdef"
JUDGE = f"KEY={SECRET} {shlex.quote(sys.executable)} -S judge.py --token {SECRET}"
GATE = ("gate", "pool.csv", "--baseline", "poor", "--candidate", "good", "--seed", 0)
NAMED = f"A program ({Path(sys.executable).name} judge.py) gave the labels"


@pytest.fixture(autouse=True)
def judge(pool):
    Path("truth.json").write_text(json.dumps({row["id"]: row["truth"] for row in pool}))
    Path("judge.py").write_text(
        "import json, sys\ntruth = json.load(open('truth.json'))\n"
        "for row in map(json.loads, sys.stdin): print(json.dumps(row | {'label': truth[row['id']]}))"
    )


def test_the_terminal_the_markdown_and_the_report_name_the_program():
    printed = [run(*GATE, "--oracle", JUDGE).output, run("status", "pool.tiebreak", "--markdown").output]
    printed += [run("verify", "pool.tiebreak").output, run("report", "pool.tiebreak").output]
    for text in (*printed, Path("pool.html").read_text(encoding="utf-8")):
        assert NAMED in text and SECRET not in text
    assert SECRET.encode() not in Path("pool.tiebreak").read_bytes()


def test_the_program_is_still_named_when_its_labels_are_reused():
    run(*GATE, "--oracle", JUDGE)
    run("export", "pool.tiebreak", "-o", "labels.csv")
    assert NAMED in run("select", "pool.csv", "--reuse", "pool.tiebreak", "--study", "a").stdout
    assert NAMED in run("estimate", "pool.tiebreak").stdout
    assert "A program gave" in run("select", "pool.csv", "--reuse", "labels.csv", "--study", "b").stdout


def test_only_labels_that_still_stand_count(pool):
    def my_judge(rows):
        return [pool[row]["truth"] for row in rows]

    study = tiebreak.select(pool, models=["good", "fair"], seed=0)
    assert "A program (my_judge) gave the labels" in study.run(my_judge, budget=2).statement
    first, second = study.labels
    study.withdraw([first])
    study.tell([first], ["ham"], by="Ann")
    assert "A program (my_judge) gave some of the labels" in study.result().statement
    study.withdraw([second])
    assert "program" not in str(study.result())
    assert "A program (model-7b) gave some" in study.run(my_judge, budget=3, by="model-7b").statement


def test_a_rehearsal_names_no_program():
    assert "program" not in run(*GATE, "--truth", "truth").stdout


def test_a_failing_oracle_is_not_repeated_with_its_secret():
    Path("judge.py").write_text("raise SystemExit(1)")
    said = refusal(*GATE, "--oracle", JUDGE)
    assert said.endswith("--oracle COMMAND\n") and SECRET not in said


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (f"export KEY={SECRET}; cd tools && sh ./judge.sh {SECRET}", "sh judge.sh"),
        (f"env KEY={SECRET} python3 -m evals.judge -k{SECRET}", "python3 -m evals.judge"),
        (f"sh judge.sh \\\n  https://judge.example/run?key={SECRET} \\\n --key=a/{SECRET}", "sh judge.sh"),
        (f"sh judge.sh $(date +%s) a/{SECRET}", "sh judge.sh, date"),
        (f"echo {SECRET} > key\n./judge --key={SECRET} | sed -n p", "judge, sed"),
        (f"sed 'Bearer {SECRET}' 'x?key={SECRET}.py'", "sed"),
        (f"{SECRET} --help", ""),
        (f'sh -c "unclosed {SECRET}', ""),
    ],
)
def test_a_name_has_only_programs_and_scripts(command, name):
    assert (program_name(command), repeatable(command)) == (name, "COMMAND")


def test_an_accuracy_is_called_agreement_with_the_labels():
    words = ("estimate", "pool.csv", "--model", "good", "--truth", "truth", "--batch", 50)
    words += "--within", "10%"
    assert "agreement with the labels as given" in run(*words).stdout
