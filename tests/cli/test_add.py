import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from commands import read_csv, refusal, result_of, run, spam_rows, write_csv
from graded import graded_outputs, grader
from starlette.testclient import TestClient

import tiebreak
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.app import make_app
from tiebreak.labelling.web.guard import Access

ROWS = spam_rows(800)
TRUTH = np.array([row["truth"] for row in ROWS])
OUTPUTS, GRADES = graded_outputs(items=1500, rates=(0.3, 0.6, 0.9))
STUDY = "s.tiebreak"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(path, *names, rows=ROWS, **renamed):
    write_csv(path, [{n: r[n] for n in names} | {new: r[old] for new, old in renamed.items()} for r in rows])
    return path


def graded(path, *models):
    rows = [
        {"id": item, "question": f"q{item}", "model": name, "output": text, "judge": GRADES[name][item]}
        for name in models
        for item, text in enumerate(OUTPUTS[name])
    ]
    write_csv(path, rows)
    return path


def finished(*options):
    table("old.csv", "id", "text", "fair", "poor", "truth")
    run("select", "old.csv", "--truth", "truth", "--study", STUDY, "--seed", 0, "--batch", 20, *options)
    return tiebreak.load(STUDY)


def grading(*options, scale=("--grades", "0,1"), budget=None):
    run(
        "select",
        graded("old.csv", "m0", "m1"),
        *scale,
        "--epsilon",
        "5%",
        "--study",
        STUDY,
        "--seed",
        0,
        *options,
    )
    study = tiebreak.load(STUDY)
    assert study.run(grader(study), 20, budget).certified == (budget is None)
    return study


SHAPES = {
    "wide, in another order": lambda: [table("new.csv", "id", "good", rows=ROWS[::-1])],
    "the table that gained a column": lambda: [table("new.csv", *ROWS[0])],
    "a file for the model": lambda: [table("good.csv", "id", output="good")],
    "long": lambda: [
        table("new.csv", "id", "model", rows=[r | {"model": "good"} for r in ROWS], output="good")
    ],
    "other names": lambda: [table("good.csv", key="id", y="good"), "--id", "key", "--output-column", "y"],
    "one of several": lambda: [table("new.csv", "id", "good", other="poor"), "--models", "good"],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_better_newcomer_wins_whatever_its_file(shape):
    study = finished()
    labels, said = study.labels, run("continue", STUDY, "--add", *SHAPES[shape](), code=4)
    assert f"Added 'good' to s.tiebreak, which keeps its {len(labels)} labels" in said.stderr
    assert "risks of successive claims add up" in said.stderr
    assert study.labels == labels
    result = study.run(TRUTH.take, 20)
    assert (result.certified, result.best) == (True, "good")
    assert "best of 3 models" in result.statement


def test_several_files_make_one_new_claim():
    finished()
    files = (
        table("a.csv", "id", output="good"),
        table("b.csv", "id", b="poor"),
        table("c.csv", "id", output="fair"),
    )
    said = run("continue", STUDY, *(word for file in files for word in ("--add", file)), code=4)
    assert "Added 'a', 'c', 'b'" in said.stderr
    assert "claim 2 of this study" in said.stdout


def test_the_guess_and_the_known_labels_are_not_taken_for_newcomers():
    rows = [row | {"seen": row["truth"] if place < 40 else ""} for place, row in enumerate(ROWS)]
    names = "id", "text", "fair", "poor", "seen"
    run("select", table("s.csv", *names, rows=rows, llm="truth"), "--guess", "llm", "--known", "seen")
    said = run("continue", STUDY, "--add", table("s.csv", *names, "good", rows=rows, llm="truth"), code=4)
    assert "Added 'good' to" in said.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (lambda: ["old.csv"], "has no new model"),
        (lambda: [table("new.csv", "id", "good", rows=ROWS[1:])], "new.csv lacks 1 row of the study"),
        (lambda: [table("new.csv", "id", "good", rows=ROWS + ROWS[:1])], "'0000'"),
        (lambda: [table("new.csv", "good")], "with --id"),
        (lambda: [table("new.csv", "id", output="text")], "No prediction of 'new'"),
        (lambda: [table("new.csv", "id", "good"), "--add", "lost.csv"], "lost.csv"),
        (lambda: [table("a.csv", "id", "good"), "--add", table("b.csv", "id", "good")], "Two of the files"),
        (lambda: [table("new.csv", "id", "good"), "--epsilon", 7], "epsilon"),
        (lambda: [table("new.csv", "id", "good"), "--within", "1%"], "--epsilon"),
        (lambda: [table("new.csv", "id", "good", "poor"), "--guess", "poor"], "--guess"),
        (lambda: [table("new.csv", "id", "good", "poor"), "--models", "poor"], "already has 'poor'"),
    ],
)
def test_a_refusal_changes_nothing(words, cause):
    finished()
    before = Path(STUDY).read_bytes()
    assert cause in refusal("continue", STUDY, "--add", *words())
    assert Path(STUDY).read_bytes() == before


def test_the_options_need_a_select_study_and_a_file():
    run("estimate", table("s.csv", "id", "good"))
    assert "--add is for select studies" in refusal("continue", STUDY, "--add", "s.csv")
    run("select", table("t.csv", "id", "good", "fair"))
    assert "--models goes with --add" in refusal("continue", "t.tiebreak", "--models", "poor")


def test_without_ids_the_rows_must_be_in_the_same_order():
    run("select", table("s.csv", "text", "fair", "poor"))
    assert "not the study's" in refusal(
        "continue", STUDY, "--add", table("n.csv", "text", "good", rows=ROWS[::-1])
    )
    assert "Added 'good'" in run("continue", STUDY, "--add", table("n.csv", "text", "good"), code=4).stderr


@pytest.mark.parametrize(
    ("scope", "scale"), [("pool", ("--grade-range", 0, 1)), ("population", ("--grades", "0,1"))]
)
def test_grades_with_a_guess_an_old_sheet_an_oracle_and_the_report(scope, scale):
    study = grading("--guess", "judge", "--scope", scope, scale=scale, budget=6)
    run("ask", STUDY, "-n", 6, "-o", "todo.csv")
    used = study.labels_used
    run(
        "continue",
        STUDY,
        "--add",
        graded("new.csv", "m1", "m2"),
        "--guess",
        "judge",
        "--epsilon",
        "5%",
        code=4,
    )
    sheet = [row | {"label": int(row["output"].startswith("right"))} for row in read_csv("todo.csv")]
    write_csv("todo.csv", [sheet[0] | {"label": "?"}, *sheet[1:]])
    assert result_of("tell", STUDY, "todo.csv")["labels_used"] == used + 6
    Path("grader.py").write_text(
        "import json, sys\n"
        "for row in map(json.loads, sys.stdin):\n"
        "    print(json.dumps({'id': row['id'], 'label': int('right answer' in json.dumps(row))}))\n"
    )
    result = result_of(
        "continue", STUDY, "--oracle", shlex.join([sys.executable, "grader.py"]), "--batch", 40
    )
    assert (result["certified"], result["best"], result["cant_tell"]) == (True, "m2", 1)
    run("verify", STUDY)
    run("report", STUDY)
    page = Path("s.html").read_text("utf-8")
    assert all(part in page for part in ('"Model">m0', '"Model">m1', "<svg", "claim 2 of this study"))
    assert result_of("estimate", STUDY, "--within", "10%")["model"] == "m2"


def test_a_wide_table_of_outputs_that_gained_a_column():
    def wide(*models):
        rows = [
            {"id": item, "task_text": f"q{item}"}
            | {name: OUTPUTS[name][item] for name in models}
            | {f"judge_{name}": GRADES[name][item] for name in models}
            for item in range(1500)
        ]
        write_csv("s.csv", rows)
        return "s.csv"

    run("select", wide("m0", "m1"), "--grades", "0,1", "--guess", "judge", "--show", "task_text")
    assert "Added 'm2' to" in run("continue", STUDY, "--add", wide("m0", "m1", "m2"), code=4).stderr


def test_a_log_joins_only_with_the_same_questions():
    def log(model, question="What is {}+1?"):
        path = Path(model, "samples_sums_2025-01-02T03-04-05.678901.jsonl")
        path.parent.mkdir()
        common = {
            "arguments": {"gen_args_0": {"arg_0": "Q:", "arg_1": {}}},
            "filter": "none",
            "metrics": ["exact_match"],
            "exact_match": 1.0,
        }
        lines = (
            {"doc_id": n, "doc": {"question": question.format(n)}, "target": "1", "resps": [[f"{model} {n}"]]}
            | {"filtered_resps": ["1"], **common}
            for n in range(5)
        )
        path.write_text("\n".join(map(json.dumps, lines)))
        return path

    run("select", log("a"), log("b"), "--grades", "fail,pass", "--study", STUDY)
    assert "not the study's" in refusal("continue", STUDY, "--add", log("c", "What is {}+2?"))
    assert "Added 'd'" in run("continue", STUDY, "--add", log("d"), code=4).stderr
    assert run("estimate", log("e"), "--grades", "fail,pass", "--study", "e.tiebreak").stdout.count(
        "model 'e'"
    )


def test_an_open_page_goes_on_to_the_newcomers_outputs():
    study = grading()
    app = make_app(Session(study), Access("127.0.0.1"), images=None, by="Ann", next_steps=lambda result: [])
    client, before = TestClient(app, base_url="http://127.0.0.1:8437"), len(study.ids)
    seat = {"study": re.search(r'data-study="(\w+)"', client.get("/").text)[1], "seat": "a"}
    assert client.post("/api/deal", json=seat).json()["hand"] == []
    run("continue", STUDY, "--add", graded("new.csv", "m2"), code=4)
    while hand := client.post("/api/deal", json=seat).json()["hand"]:
        answer = {"row": hand[0]["row"], "label": int("right answer" in json.dumps(hand[0]))}
        assert client.post("/api/answer", json=seat | answer).status_code == 200
    assert max(study.labels) >= before
    assert (study.result().certified, study.result().best) == (True, "m2")
