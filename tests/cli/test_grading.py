"""Outputs on their way to a grader and back."""

import json
import re
import shlex
import sys
from itertools import groupby
from pathlib import Path

import pytest
from click.testing import CliRunner
from commands import read_csv, refusal, run, write_csv
from graded import graded_outputs, graded_study, grader

import tiebreak
from tiebreak.cli.main import main
from tiebreak.labelling.session import Session
from tiebreak.study.store import Store

OUTPUTS, _ = graded_outputs()
A_MODEL = re.compile(r"\bm[012]\b")


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ids = [["{:03}", "=a#{}", " Q{} "][item % 3].format(item) for item in range(400)]
    return graded_study("s.tiebreak", ids=ids)[0]


def grade(line):
    return int(line["output"].startswith("right"))


def item(name):
    return name.rpartition("#")[0]


def test_an_items_outputs_go_to_one_seat_one_after_another():
    outputs, _ = graded_outputs(rates=[0.6] * 7, wordings=10**6)
    study = tiebreak.select(outputs, 0.01, grades=[0, 1], seed=0)
    session, seen = Session(study), {"a": [], "b": []}
    for seat in "abb" * 14:
        row = session.deal(seat)[0]
        seen[seat].append(item(study.ids[row]))
        session.answer(seat, row, 1, by=seat)
    assert not set(seen["a"]) & set(seen["b"])
    assert [len(list(group)) for _, group in groupby(seen["a"] + seen["b"])] == [7] * 6


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_a_sheet_of_any_format_is_matched_by_its_ids(study, suffix):
    run("ask", study.path, "-n", 30, "-o", f"todo.{suffix}")
    run("ask", study.path, "-n", 30, "-o", "next.csv", "--exclude", f"todo.{suffix}")
    assert [line["output"] for line in read_csv("next.csv")] == [
        shown["output"] for shown in study.shown(study.ask(60)[30:])
    ]


def test_sheets_are_blind_keep_items_whole_and_fit_another_study_of_the_same_outputs(study):
    said = run("ask", study.path, "-n", 40, "-o", "todo.csv", "--split", 2).stdout
    assert "outputs to todo-1.csv" in said and "from worst to best" in said
    first, second = read_csv("todo-1.csv"), read_csv("todo-2.csv")
    assert list(first[0]) == ["id", "question", "output", "label"]
    assert not A_MODEL.search(str(first + second))
    assert not {item(line["id"]) for line in first} & {item(line["id"]) for line in second}

    write_csv("done.csv", [line | {"label": grade(line)} for line in first + second])
    ids = list(study._state.claim.units.item_ids)
    other = tiebreak.select(dict(zip("zyx", reversed(OUTPUTS.values()), strict=True)), grades=[0, 1], ids=ids)
    for each in (study, other):
        assert "Saved 40 new grades" in str(each.tell_sheet("done.csv"))
        assert list(each.labels.values()) == grader(each)(list(each.labels))

    write_csv("bad.csv", [first[0] | {"id": item(first[0]["id"]) + "#0123456789", "label": 1}])
    assert "no output with the id" in refusal("tell", study.path, "bad.csv")
    write_csv("bad.csv", [first[0] | {"label": "good"}])
    assert "not one of the grades" in refusal("tell", study.path, "bad.csv")


def test_label_studio_grades_outputs(study):
    run("ask", study.path, "-n", 12, "-o", "tasks.json")
    tasks = json.loads(Path("tasks.json").read_text())
    assert not A_MODEL.search(str(tasks))
    for task in tasks:
        result = {"from_name": "grade", "type": "choices", "value": {"choices": [str(grade(task["data"]))]}}
        task["annotations"] = [{"completed_by": 1, "result": [result]}]
    Path("export.json").write_text(json.dumps(tasks))
    run("tell", study.path, "export.json")
    assert list(study.labels.values()) == [grade(task["data"]) for task in tasks]


def test_an_oracle_sees_no_model_and_an_export_names_them_only_at_the_end(study):
    Path("judge.py").write_text(
        "import json, sys\n"
        "for line in map(json.loads, sys.stdin):\n"
        "    assert list(line) == ['id', 'question', 'output']\n"
        "    print(json.dumps({'id': line['id'], 'label': int(line['output'].startswith('right'))}))\n"
    )
    (skipped,) = study.ask(1)
    study.tell(skipped, tiebreak.SKIP)
    assert "until the study has ended" in run("export", study.path, "-o", "all.csv").stdout
    assert not A_MODEL.search(Path("all.csv").read_text())

    oracle = f"{shlex.quote(sys.executable)} judge.py"
    assert "Certified" in run("continue", study.path, "--oracle", oracle, "--batch", 100).stdout
    run("export", study.path, "-o", "all.csv")
    for line in study.export().to_pylist():
        writers = [name for name, texts in OUTPUTS.items() if line["output"] in texts]
        assert line["models"] == (None if item(line["id"]) == item(study.ids[skipped]) else writers)
    assert study.tell_sheet("all.csv").repeated == study.labels_used

    study.report("report.html")
    prose = re.sub(r"<style.*?</style>|<[^>]*>", " ", Path("report.html").read_text(), flags=re.DOTALL)
    assert "The verdict is about these items alone" in prose
    assert not re.findall(r"\b(?:rows?|label\w*)\b", prose, re.IGNORECASE)


def test_the_terminal_keeps_code_and_states_the_range(tmp_path):
    outputs = {"m0": ["if x:\n\ty()\n\nz"], "m1": ["if x:\n\ty()\n\nw"], "m2": ["if x:\n\ty()\n\nv"]}
    study = tiebreak.select(outputs, grade_range=(-25, 0), path=tmp_path / "s.tiebreak")
    said = CliRunner().invoke(main, ["label", str(study.path), "--terminal"], input="-5\n").output
    assert "  output\n    if x:\n        y()\n\n" in said
    assert "Grades run from -25 (worst) to 0 (best)." in said
    assert "Saved output 0#" in said and "1 grade so far" in said
    assert not A_MODEL.search(said)
    assert list(study.labels.values()) == [-5]


def test_later_commands_read_only_the_texts_that_they_need(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tiebreak.scales.outputs._BYTES_PER_BLOCK", 200)
    study, read, get = graded_study("s.tiebreak")[0], set(), Store.get
    monkeypatch.setattr(Store, "get", lambda store, shelf, name: read.add(name) or get(store, shelf, name))

    def blocks():
        return sum(name.startswith("outputs") for name in read)

    run("status", study.path)
    assert blocks() == 0
    run("ask", study.path, "-n", 6, "-o", "todo.csv")
    write_csv("todo.csv", [line | {"label": grade(line)} for line in read_csv("todo.csv")])
    run("tell", study.path, "todo.csv")
    assert blocks() <= 7
    assert list(study.labels.values()) == grader(study)(list(study.labels))
    tiebreak.load(study.path).verify()
    assert blocks() > 100
