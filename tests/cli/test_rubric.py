"""A rubric reaches whoever labels, with no judge."""

import json
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner
from commands import read_csv, refusal, run, write_csv

import tiebreak
from tiebreak.cli.main import main
from tiebreak.study.loop import settings_of

RUBRIC = "=Spam sells something.\n\nAll else is ham."


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rubric.md").write_text(RUBRIC)
    rows = [{"text": f"message {n}", "a": n % 2, "b": n // 2 % 2, "score": n} for n in range(60)]
    write_csv("t.csv", rows)


def start(*words):
    run(words[0], "t.csv", *words[1:], "--rubric", "rubric.md", "--show", "text")
    return tiebreak.load("t.tiebreak")


@pytest.mark.parametrize(
    "words",
    [
        ("select", "--models", "a,b"),
        ("estimate", "--model", "a"),
        ("threshold", "--score", "score"),
        ("train", "--classes", "0,1"),
    ],
)
def test_every_job_keeps_it_and_the_terminal_shows_it(words):
    start(*words)
    Path("rubric.md").unlink()
    assert (
        "All else is ham."
        in CliRunner().invoke(main, ["label", "t.tiebreak", "--terminal"], input="q").output
    )


def test_sheets_have_it_and_still_come_back():
    study = start("select", "--models", "a,b")
    for name in ("s.csv", "s.csv", "s.xlsx", "s.json"):  # an untouched sheet may be written again
        run("ask", "t.tiebreak", "-n", 3, "-o", name)
    lines = read_csv("s.csv")
    assert [line["how to label"] for line in lines] == [f"'{RUBRIC}", "", ""]
    assert {task["data"]["how to label"] for task in json.loads(Path("s.json").read_text())} == {RUBRIC}
    sheet = openpyxl.load_workbook("s.xlsx").active
    assert (sheet["C1"].value, sheet["D2"].value, sheet["D2"].data_type) == ("label", RUBRIC, "s")
    assert str(sheet.data_validations.dataValidation[0].sqref) == "C2:C4"
    write_csv("s.csv", [line | {"label": 1} for line in lines])
    run("tell", "t.tiebreak", "s.csv")
    assert study.labels_used == 3
    assert settings_of(tiebreak.estimate(study, "a")).rubric == RUBRIC


def test_a_new_rubric_gives_a_gate_no_second_chance():
    def gate(rubric):
        table = {"old": [0, 1] * 30, "new": [0, 0, 1] * 20}
        return tiebreak.gate(table, "old", "new", rubric=rubric, path="g.tiebreak")

    first = gate("Say what is true.")
    first.tell(first.ask(), [1])
    again = gate(Path("rubric.md"))
    assert (again.labels_used, settings_of(again).rubric) == (1, RUBRIC)
    run("verify", "g.tiebreak", code=4)


def test_a_missing_file_starts_no_study():
    assert "rubrik.md" in refusal("threshold", "t.csv", "--score", "score", "--rubric", "rubrik.md")
    assert not Path("t.tiebreak").exists()
