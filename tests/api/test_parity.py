"""Python does what the commands do."""

import json
from pathlib import Path

import pandas as pd
import pytest
from commands import read_csv, run, spam_rows, write_csv

import tiebreak
from tiebreak import TiebreakError

MODELS = ["good", "fair", "poor"]


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv("pool.csv", spam_rows())
    return pd.DataFrame(spam_rows())


def selecting(frame, **options):
    return tiebreak.select(frame, "5%", models=MODELS, ids="id", shown="text", seed=0, **options)


def fill(sheet, frame):
    truth = frame.set_index("id")["truth"]
    write_csv(sheet, [line | {"label": truth[line["id"]]} for line in read_csv(sheet)])


def test_a_plan_is_the_commands(frame):
    cases = [
        (tiebreak.plan(frame, "2%", models=MODELS), ["--epsilon", "2%"]),
        (tiebreak.plan(frame, score="score", fn_cost=3), ["--score", "score", "--fn-cost", 3]),
        *((tiebreak.plan(scores), ["--score", "score"]) for scores in (frame["score"], list(frame["score"]))),
    ]
    for plan, words in cases:
        assert run("plan", "pool.csv", *words).stdout == f"{plan}\n"
        assert run("plan", "pool.csv", *words, "--json").stdout == f"{json.dumps(plan.to_dict())}\n"


def test_sheets_go_out_and_come_back(frame):
    study = selecting(frame)
    first, second = study.ask_sheet("todo.csv", 6, split=2)
    (third,) = study.ask_sheet("more.csv", 3, exclude=[first, second])
    assert len({line["id"] for sheet in (first, second, third) for line in read_csv(sheet)}) == 9
    fill(first, frame)
    with pytest.raises(TiebreakError, match="does not have this label"):
        study.ask_sheet(first)
    assert str(study.tell_sheet(first, by="first")) == "Saved 3 new labels from todo-1.csv."
    assert (study.tell_sheet(first).repeated, study.tell_sheet(second).empty) == (3, 3)
    assert {answer.by for answer in study.history()} == {"first"}
    assert len(study.recall_sheet(second) + study.recall_sheet(third)) == 6
    while study.ask_sheet("todo.csv"):
        fill("todo.csv", frame)
        study.tell_sheet("todo.csv")
    assert study.result().certified


def test_a_report_and_an_export_are_the_commands(frame):
    study = selecting(frame, path="s.tiebreak")
    study.run(lambda rows: frame["truth"][rows], batch=20)
    study.report("python.html")
    assert study.export("python.csv") == study.export()
    run("report", study.path, "-o", "command.html")
    run("export", study.path, "-o", "command.csv")
    for suffix in ("html", "csv"):
        assert Path(f"python.{suffix}").read_bytes() == Path(f"command.{suffix}").read_bytes()


def test_other_files_are_replaced_only_by_force(frame):
    study = selecting(frame)
    for write, name in ((study.report, "mine.html"), (study.export, "mine.csv")):
        Path(name).write_text("precious")
        with pytest.raises(TiebreakError, match="force=True"):
            write(name)
        assert Path(name).read_text() == "precious"
        write(name, force=True)
    assert "kept in memory" in Path("mine.html").read_text(encoding="utf-8")


def test_verify_finds_its_file_from_another_folder(frame, monkeypatch):
    study = selecting(frame, path="s.tiebreak")
    study.run(lambda rows: frame["truth"][rows], batch=20)
    monkeypatch.chdir("..")
    assert study.verify()


def test_slips_are_refused_by_name(frame):
    assert tiebreak.plan(frame, models=MODELS, seed=1) == tiebreak.plan(frame, models=MODELS)
    with pytest.raises(TiebreakError, match="not loss"):
        tiebreak.plan(frame, models=MODELS, loss="hinge")
    with pytest.raises(TiebreakError, match="exclude must be a file's path"):
        selecting(frame).ask_sheet("todo.csv", exclude=[1, 2])
