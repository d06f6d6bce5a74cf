"""Commands that call models and judges, against a mock server on loopback and small programs."""

import json
import signal
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from commands import refusal, run
from mock_llm import MockLLM, error
from races import GRADES, Models, passes, reading

import tiebreak
from tiebreak.study.loop import claim_of

KEY = "sk-hush0123456789abcdefhush"
MODELS = Models(passes([0.4, 0.9], items=120))
JUDGED = ("--grades", "fail,pass", "--judge", "referee", "--rubric", "rubric.md")
CHAT = ("questions.csv", "--chat", "small", "--prompt", "a.txt", "--prompt", "b.txt", *JUDGED, "--seed", 0)


def write_csv(path, columns):
    pd.DataFrame({name: list(values) for name, values in columns.items()}).to_csv(path, index=False)


def answer(model, messages):
    prompt, number = messages[0]["content"][-1], messages[-1]["content"].split()[-1][:-1]
    return f"{prompt} on {number}: {GRADES[int(MODELS.scores['ab'.index(prompt), int(number)])]}"


def judge(model, row):
    label = json.dumps(row).split('"')[-2].split()[-1]
    return {"reason": f"<b>It says {label}</b>", "label": label, "confidence": 0.9}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv("questions.csv", MODELS.items | {"reference": [f"secret {n}" for n in range(120)]})
    for name in "ab":
        Path(f"{name}.txt").write_text(f"Answer as {name}\n", "utf-8")
    Path("rubric.md").write_text("Is the last word a pass?", "utf-16")


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with MockLLM(answer, judge, key=KEY) as mock:
        monkeypatch.setenv("OPENAI_BASE_URL", mock.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield mock


@pytest.fixture
def few_questions(folder):
    """A judge's guess takes four calls for each of them."""
    pd.read_csv("questions.csv")[:30].to_csv("questions.csv", index=False)


def asked_twice(server):
    return sum(count > 1 for count in Counter(map(json.dumps, server.requests)).values())


def test_a_trusted_judge_settles_a_race_through_throttling_failures_and_rambling(server):
    server.throttle, server.fail, server.ramble = 0.1, 0.01, 0.1
    prices = ("--token-prices", "small=1/2,referee=3/4")
    done = run("select", *CHAT, "--trust-judge", "--epsilon", "5%", *prices)
    assert "Certified: model 'b'" in done.stdout and "(the judge referee) gave the grades" in done.stdout
    usage = tiebreak.load("questions.tiebreak").result().usage
    assert usage["calls"] == server.fates["served"] + server.fates["ramble"] < 300 and usage["cost"] > 0
    assert server.fates["throttle"] and server.fates["ramble"]
    to_models = [json.dumps(each) for each in server.requests if each["model"] == "small"]
    to_judge = [json.dumps(each) for each in server.requests if each["model"] == "referee"]
    assert not any("secret" in each for each in to_models)
    assert all("secret" in each and "Answer as" not in each and "small" not in each for each in to_judge)

    run("report", "questions.tiebreak", "-o", "report.html")
    assert "&lt;b&gt;It says" in Path("report.html").read_text("utf-8")
    assert not any(b"hush" in file.read_bytes() for file in Path().iterdir())
    before = len(server.requests)
    for command in ("status", "verify"):
        run(command, "questions.tiebreak")
    assert len(server.requests) == before


def test_by_default_the_judge_only_guesses_and_people_grade(server, few_questions):
    done = run("select", *CHAT, "--epsilon", "5%")
    assert done.stderr.count("That takes 60 calls") == 2 and "tiebreak label" in done.stdout
    study = tiebreak.load("questions.tiebreak")
    assert study.labels == {} and "guess" in claim_of(study).data and len(server.requests) == 120
    while rows := study.ask(5):
        study.tell(rows, reading(study)(rows), by="ana")
    result = study.result()
    assert result.best == "b" and "program" not in result.statement and "120 calls" in result.statement
    assert study.verify() and len(server.requests) == 120
    assert tiebreak.estimate(study, within="10%").labels


def test_a_budget_stops_a_guess_midway_and_continue_finishes_it(server, few_questions):
    done = run("select", *CHAT, "--max-calls", 75)
    assert "continue questions.tiebreak --max-calls 150" in done.stdout and len(server.requests) == 75
    assert tiebreak.load("questions.tiebreak").ask(5) == []
    run("continue", "questions.tiebreak", "--max-calls", 150, code=4)
    assert tiebreak.load("questions.tiebreak").ask(5) and len(server.requests) == 120
    assert not asked_twice(server)


def test_a_judge_of_classes_reads_only_rows_that_matter_and_sees_no_prediction(server):
    truth = [GRADES[n % 2] for n in range(200)]
    table = {
        "id": range(200),
        "text": [f"Row {n} is a {each}" for n, each in enumerate(truth)],
        "good": truth,
    }
    write_csv("pool.csv", table | {"poor": ["fail"] * 80 + truth[80:]})
    given = ("pool.csv", "--classes", "fail,pass", *JUDGED[2:], "--seed", 0)
    assert "That takes 40 calls" in run("select", *given).stderr and len(server.requests) == 40
    assert {tuple(json.loads(each["messages"][-1]["content"])) for each in server.requests} == {("text",)}
    assert "model 'good'" in run("select", *given, "--trust-judge", "--study", "other").stdout


def test_a_judge_tells_train_which_rows_it_doubts(server):
    def doubting(model, row):
        number = int(row["text"].split()[1])
        is_hard = number % 10 == 0
        return {
            "reason": "So.",
            "label": GRADES[number % 3 == 0 and not is_hard],
            "confidence": 0.9 - 0.4 * is_hard,
        }

    server.judge = doubting
    write_csv("pool.csv", {"text": [f"Row {n} of them" for n in range(300)]})
    assert "List them in --classes" in refusal("train", "pool.csv", *JUDGED[2:])
    run("train", "pool.csv", "--classes", "fail,pass", *JUDGED[2:], "--seed", 0)
    study = tiebreak.load("pool.tiebreak")
    assert {"guess", "confidence"} <= set(claim_of(study).data) and len(server.requests) == 300
    assert study.run(lambda rows: [GRADES[row % 3 == 0] for row in rows], 20).certified and study.verify()
    assert study.labels_used < 200 and len(server.requests) == 300


def test_a_judge_that_only_rambles_gives_no_guess_and_no_grade(server):
    server.ramble = 1
    write_csv(
        "pool.csv", {"id": [1, 2], "question": ["Why?", "How?"], "x": ["So.", "Thus."], "y": ["No.", "Eh."]}
    )
    given = ("select", "pool.csv", "--models", "x,y", *JUDGED)
    assert "there is no guess" in run(*given).stderr and tiebreak.load("pool.tiebreak").ask()
    assert "can't tell" in run(*given, "--trust-judge", "--study", "other", code=4).stdout


def test_a_gate_that_is_run_again_resumes_and_pays_nothing(server):
    gate = ("gate", *CHAT[:-2], "--baseline", "b", "--candidate", "a", "--trust-judge", "--keep", "gates")
    first, calls = run(*gate, code=3).stdout, len(server.requests)
    assert run(*gate, code=3).stdout == first and len(server.requests) == calls
    Path("a.txt").write_text("Answer, and take care, as b", "utf-8")
    assert "an earlier study read" in run(*gate, "--margin", "20%").stdout


@pytest.mark.parametrize("change", ["judge", "rubric", "people"])
def test_a_trusted_judges_verdicts_carry_over_only_to_the_same_judge(server, change):
    outputs = {name: [f"{name} {n} pass" for n in range(120)] for name in "xy"}
    write_csv("pool.csv", MODELS.items | outputs)
    gate = ("gate", "pool.csv", "--baseline", "x", "--candidate", "y", "--keep", "gates", "--untuned")
    run(*gate, "--margin", "20%", *JUDGED, "--trust-judge")
    Path("other.md").write_text("Be strict.", "utf-8")
    judged = {"judge": ("--judge", "strict", *JUDGED[4:]), "rubric": (*JUDGED[2:5], "other.md")}.get(change)
    said = run(*gate, *JUDGED[:2], *((*judged, "--trust-judge") if judged else ()), "--budget", 0, code=4)
    assert "Not reused" in said.stderr and tiebreak.load("gates/gate-0002.tiebreak").labels == {}
    assert "Reused" in run(*gate, "--delta", 0.04, *JUDGED, "--trust-judge", "--margin", "20%").stderr


def test_equal_outputs_get_one_verdict_even_side_by_side(server):
    server.answer, server.delay = lambda model, messages: f"{messages[-1]['content']} pass", 0.01
    run("gate", *CHAT, "--baseline", "a", "--candidate", "b", "--trust-judge", "--margin", "20%")
    assert not asked_twice(server)


def test_a_budget_in_money_holds_from_the_first_call(server, few_questions):
    run("select", *CHAT, "--token-prices", "small=1000/1000,referee=0/0", "--max-cost", 0.1)
    assert 0.08 < tiebreak.load("questions.tiebreak").result().usage["cost"] <= 0.1
    run("select", *CHAT, "--token-prices", "small=1/1,referee=1/1", "--max-cost", 5, "--study", "ample")
    assert "guess" in claim_of(tiebreak.load("ample")).data


def test_two_programs_on_one_study_pay_once(server, few_questions):
    run("select", *CHAT, "--max-calls", 0)
    tiebreak.load("questions.tiebreak").retarget(max_calls=5000)
    with ThreadPoolExecutor() as threads:
        assert all(
            threads.map(lambda study: study.ask(), [tiebreak.load("questions.tiebreak") for _ in "12"])
        )
    assert len(server.requests) == 120


def test_a_refused_key_is_not_repeated_and_nothing_counts_against_a_model(server, monkeypatch):
    server.key = "another"
    said = refusal("select", *CHAT, "--trust-judge")
    assert "hush" not in said and "tiebreak continue questions.tiebreak" in said
    assert tiebreak.load("questions.tiebreak").labels == {}
    server.key = KEY
    assert "Certified" in run("continue", "questions.tiebreak").stdout


def test_an_item_that_is_too_long_is_no_bad_output(server, few_questions):
    too_long = error(400, "This exceeds the maximum context length.", "context_length_exceeded")
    server.answer = lambda *call: too_long if "Answer as a" in str(call) else answer(*call)
    assert "could not be made" in run("select", *CHAT, "--trust-judge", code=4).stdout
    run("select", *CHAT, "--study", "guessed")
    assert set(tiebreak.load("guessed").labels.values()) == {tiebreak.SKIP}


def test_a_killed_run_keeps_what_was_answered(server):
    reached, release = threading.Event(), threading.Event()

    def stalling(*call):
        if len(server.requests) > 20:
            reached.set()
            release.wait(20)
        return answer(*call)

    server.answer = stalling
    words = [
        str(Path(sys.executable).with_name("tiebreak")),
        "select",
        *map(str, CHAT),
        "--trust-judge",
        "--batch",
        "1",
    ]
    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
        assert reached.wait(60)
        process.send_signal(signal.SIGKILL)
    release.set()
    assert tiebreak.load("questions.tiebreak").result().usage["calls"] == 20
    assert "Certified" in run("continue", "questions.tiebreak").stdout
    assert asked_twice(server) == 1  # the call that was never answered


PROGRAM = """
import json, os, sys
for line in sys.stdin:
    run = json.loads(line)
    grade = "pass" if int(run["reference"].split()[1]) % 10 < {"a": 3, "b": 9}[run["model"]] else "fail"
    open("calls.txt", "a").write(run["id"] + "\\n")
    said = grade if sys.argv[1] == "label" else run["model"] + " " + grade
    print(json.dumps({"id": run["id"], sys.argv[1]: said, "reason": os.environ["OPENAI_API_KEY"]}))
"""


def test_a_program_runs_the_models(server):
    Path("models.py").write_text(PROGRAM, "utf-8")
    program, given = (
        f"{sys.executable} models.py",
        ("questions.csv", "--models", "a,b", "--grades", "fail,pass"),
    )
    done = run("select", *given, "--run", f"KEY=hush {program} label", "--budget", 10, code=4)
    assert "--budget 50 --source COMMAND" in done.stdout
    assert "--source" in refusal("continue", "questions.tiebreak", "--budget", 500)
    assert "model 'b'" in run("continue", "questions.tiebreak", "--source", f"{program} label").stdout
    assert b"hush" not in Path("questions.tiebreak").read_bytes()

    done = run("select", *given, "--generate", f"{program} output", "--study", "second")
    assert "label second --source COMMAND" in done.stdout
    assert run("ask", "second", "-n", 4, "--source", f"{program} output").stdout.count("\n") == 5
    assert set(Counter(Path("calls.txt").read_text("utf-8").split()).values()) == {1} and not server.requests
    judged = (*JUDGED[2:], "--trust-judge", "--study", "third")
    assert "model 'b'" in run("select", *given, "--generate", f"{program} output", *judged).stdout


def test_a_column_can_be_trusted_even_where_equal_outputs_score_apart(server):
    rows = [(f"q{n}", model, n % 10 < rate) for n in range(300) for model, rate in (("old", 9), ("new", 5))]
    ids, models, scores = zip(*rows, strict=True)
    table = {
        "id": ids,
        "model": models,
        "output": [f"Done with {each}." for each in ids],
        "score": map(int, scores),
    }
    write_csv("runs.csv", table)
    gate = (
        "gate",
        "runs.csv",
        "--baseline",
        "old",
        "--candidate",
        "new",
        "--guess",
        "score",
        "--trust-judge",
    )
    assert "the judge behind the column 'score'" in run(*gate, "--grades", "fail,pass", code=3).stdout
    assert tiebreak.load("runs.tiebreak").verify().result.decision == "fail" and not server.requests
    assert "not on the scale" in refusal(*gate, "--grade-range", 2, 5, "--study", "other")


def test_a_plan_gives_calls_and_makes_none(server):
    assert "up to 480 calls before the first grade" in run("plan", *CHAT[:-2]).stdout
    assert "Each grade takes 2 calls" in run("plan", *CHAT[:-2], "--trust-judge").stdout
    assert not server.requests


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--prompt", "a.txt", *JUDGED), "in one way"),
        (("--chat", "m", "--run", "true", *JUDGED), "in one way"),
        (("--run", "true", "--grades", "fail,pass"), "Name the models"),
        (("--chat", "m", "--prompt", "a.txt", "--prompt", "copy.md", *JUDGED), "'copy' are the same"),
        (("--chat", "m", "--prompt", "none.txt", *JUDGED), "Cannot read none.txt"),
        (("--chat", "m", "--chat", "n", *JUDGED[:4]), "give --rubric"),
        (("--chat", "m", "--chat", "n"), "how a run is graded"),
        ((*CHAT[1:], "--max-cost", 3, "--token-prices", "small=1/2"), "'referee' has no price"),
        ((*CHAT[1:], "--trust-judge", "--oracle", "true"), "needs no --oracle"),
        ((*CHAT[1:], "--truth", "reference"), "rehearsal"),
    ],
)
def test_slips_are_refused_before_any_call(server, words, cause):
    Path("copy.md").write_text(Path("a.txt").read_text("utf-8") + "\n", "utf-8")
    assert cause in refusal("select", "questions.csv", *words)
    assert not server.requests and not Path("questions.tiebreak").exists()


def test_the_demo_races_offline(server):
    said = run("demo", "--race").stdout
    assert "Certified: model 'prompt K'" in said and "<- chosen" in said and not server.requests
