"""Sheets that hold their rows, and labellers who disagree."""

import os
import re
import shutil
from datetime import datetime
from pathlib import Path

import pytest
from commands import read_csv, refusal, result_of, run, write_csv

import tiebreak
from tiebreak.labelling.dealer import Dealer
from tiebreak.labelling.session import Session
from tiebreak.study import holds

STUDY = "pool.tiebreak"


def ask(name, count=5, *words):
    run("ask", STUDY, "-n", count, "-o", name, *words)
    return ids(name)


def ids(name):
    return [line["id"] for line in read_csv(name)] if Path(name).exists() else []


def fill(name, truth, part=slice(None)):
    write_csv(name, [{"id": row, "label": truth[row]} for row in ids(name)[part]])
    return run("tell", STUDY, name).stdout


def sheet(name, *labels):
    write_csv(name, [{"id": f"{row:04}", "label": label} for row, label in enumerate(labels)])
    return name


def agreement():
    rows, disputes = tiebreak.load(STUDY).verify().record.agreement()
    return rows, sorted(disputes)


def test_a_sheet_and_a_tab_pass_over_each_others_rows(truth):
    session = Session(tiebreak.load(STUDY))
    first = session.deal("a")
    sent = set(map(int, ask("todo.csv", 10)))
    assert not sent & set(first)
    for _ in range(12):
        row = session.deal("a")[0]
        assert row not in sent
        session.answer("a", row, truth[f"{row:04}"], by="Ann")
    said = run("status", STUDY).stdout
    assert "  todo.csv: 10 rows (" in said
    assert "  Ann, in a tab or terminal: 2 rows (" in said
    assert result_of("status", STUDY) == session.study.result().to_dict()


def test_a_sheet_written_again_gets_its_own_rows(truth):
    first, second = ask("a.csv"), ask("b.csv")
    assert not set(first) & set(second)
    fill("a.csv", truth, slice(2))
    run("ask", STUDY, "--recall", "a.csv")
    assert ask("./b.csv", 6)[:5] == second
    assert ask("b.csv", 3) == second[:3]
    assert not set(ask("b.csv", 3, "--exclude", "b.csv")) & set(second[:3])


def test_a_sheet_keeps_its_rows_when_its_folder_is_copied_with_the_study(
    truth, tmp_path_factory, monkeypatch
):
    first = ask("a.csv")
    monkeypatch.chdir(shutil.copytree(".", tmp_path_factory.mktemp("elsewhere") / "copy"))
    assert "\n  a.csv: 5 rows" in run("status", STUDY).stdout
    assert ask("a.csv") == first


def test_split_sheets_written_again_keep_their_own_rows(truth):
    ask("todo.csv", 6, "--split", 2)
    out = ids("todo-2.csv")
    fill("todo-1.csv", truth)
    ask("todo.csv", 6, "--split", 2)
    assert ids("todo-2.csv") == out
    assert len({*out, *ids("todo-1.csv")}) == 6


def test_a_sheet_that_was_called_back_can_still_be_told(truth):
    first = ask("a.csv")
    assert "a.csv." in refusal("ask", STUDY, "--recall", "a.csv", "--recall", "b.csv")
    assert "Called back 5 rows" in run("ask", STUDY, "--recall", "a.csv").stdout
    assert ask("b.csv") == first
    assert "Saved 5 new labels" in fill("a.csv", truth)
    assert "5 told before" in fill("b.csv", truth)
    assert not Path(f"{STUDY}-holds").exists()


def test_a_sheet_holds_its_rows_for_days_but_not_for_ever(truth, monkeypatch):
    def on_day(day, name):
        monkeypatch.setattr(holds, "time", lambda: day * 86400)
        return ask(name)

    first = on_day(0, "a.csv")
    assert not set(on_day(13, "b.csv")) & set(first)
    assert on_day(15, "c.csv") == first


def test_printing_rows_holds_nothing_and_says_who_has_them(truth):
    ask("a.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "a.csv: 5 rows" in run("ask", STUDY, "-n", 8).stderr
    tiebreak.load(STUDY).ask(8)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_printed_rows_are_not_those_that_a_tab_shows(truth):
    dealer = Dealer(tiebreak.load(STUDY))
    shown = dealer.study.ids[dealer.deal("tab")]
    printed = [line.split(",")[0] for line in run("ask", STUDY, "-n", 8).stdout.splitlines()[1:]]
    assert len(printed) == 8 and set(printed).isdisjoint(shown)
    assert dealer.study.ids[dealer.deal("tab")] == shown


def test_status_names_no_row_that_was_never_handed_out(truth):
    study = tiebreak.load(STUDY)
    first, *rest = study.ask(8)
    study.tell(rest, [truth[study.ids[row]] for row in rest])
    assert first in study.waiting_on()
    assert study.ids[first] not in run("status", STUDY).stdout
    ask("a.csv", 1)
    assert f"answered:\n  a.csv: 1 row ('{study.ids[first]}')" in run("status", STUDY).stdout


@pytest.mark.parametrize("budget", [None, 12])
@pytest.mark.parametrize("part", [slice(None), slice(4)])
def test_a_script_that_writes_one_sheet_again_and_again_reaches_its_end(truth, part, budget):
    study = tiebreak.load(STUDY)
    study.retarget(budget=budget)
    while study.ask_sheet("todo.csv", 8):
        fill("todo.csv", truth, part)
    result = study.result()
    assert (result.status, result.labels_used) == ("budget", 12) if budget else result.certified


def test_a_study_that_must_wait_says_for_whom_and_until_when_and_each_can_be_released(truth, monkeypatch):
    monkeypatch.setattr(holds, "time", datetime(2030, 3, 1, 9).timestamp)
    run("continue", STUDY, "--budget", 8, code=4)
    first, dealer = ask("a.csv"), Dealer(tiebreak.load(STUDY))
    dealer.names["seat"] = "Ann"
    shown = dealer.study.ids[dealer.deal("seat")]
    refused, said = refusal("ask", STUDY, "-o", "b.csv"), run("status", STUDY).stdout
    assert re.search(
        "a.csv holds 5 rows until 2030-03-15 .* Ann holds 3 rows until 2030-03-01 09:10", refused
    )
    assert re.search(r"a.csv: 5 rows .*, until 2030-03-15.*\n.*Ann.*09:10\nThe study must wait", said)
    assert "--recall a.csv" in said and not Path("b.csv").exists()
    assert "Called back 3 rows from Ann" in run("ask", STUDY, "--recall", "Ann").stdout
    assert ask("b.csv") == shown

    # The rows of a sheet that was called back are answered by someone else, and then it turns up.
    run("ask", STUDY, "--recall", "a.csv")
    dealer.study.tell(list(map(int, first[:2])), ["ham", "ham"], by="Ann")
    write_csv("a.csv", [{"id": row, "label": "spam"} for row in first])
    said = run("tell", STUDY, "a.csv", "--by", "Bo").stdout
    assert "Saved 3 new labels" in said and "Found 2 clashes" in said
    assert [answer.label for answer in dealer.study.second_opinions()] == ["spam", "spam"]


def test_a_refused_sheet_and_a_failed_oracle_hold_nothing(truth):
    refusal("ask", STUDY, "-o", "pool.csv")
    refusal("ask", STUDY, "-o", "nowhere/todo.csv")
    refusal("continue", STUDY, "--oracle", "exit 1")
    assert not Path(f"{STUDY}-holds").exists()


def test_a_study_that_is_only_readable_gives_sheets_and_status(truth, monkeypatch):
    first, record = ask("a.csv"), Path(f"{STUDY}-holds").read_bytes()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # root may write to any file
    assert len({*first, *ask("b.csv")}) == 10
    assert "a.csv: 5 rows" in run("status", STUDY).stdout
    assert Path(f"{STUDY}-holds").read_bytes() == record


def test_clashes_are_offered_listed_kept_and_reported(truth):
    run("tell", STUDY, sheet("ann.csv", "ham", "ham", "ham"), "--by", "Ann")
    sheet("bo.csv", "ham", "spam", "ham", "spam")
    assert "--keep-clashes" in refusal("tell", STUDY, "bo.csv", "--by", "Bo")
    assert tiebreak.load(STUDY).second_opinions() == []
    said = run("tell", STUDY, "bo.csv", "--by", "Bo", "--keep-clashes").stdout
    assert "Saved 1 new label from bo.csv; 2 told before." in said
    assert "  line 3, id '0001': 'spam' by Bo, against 'ham' by Ann" in said
    assert tiebreak.load(STUDY).labels == {0: "ham", 1: "ham", 2: "ham", 3: "spam"}
    run("report", STUDY, "-o", "report.html")
    assert "agreed on 2 of the 3 rows" in " ".join(Path("report.html").read_text("utf-8").split())
    ask("bo.csv")  # It has nothing that the study lacks.


def test_someone_who_gave_only_second_opinions_is_among_the_reports_labellers(truth):
    run("tell", STUDY, sheet("ann.csv", "ham", "ham"), "--by", "Ann")
    run("tell", STUDY, sheet("bo.csv", "ham", "spam"), "--by", "Bo", "--keep-clashes")
    run("report", STUDY, "-o", "report.html")
    page = " ".join(re.sub("<[^>]*>", " ", Path("report.html").read_text("utf-8")).split())
    assert re.search("Second opinions .* Ann 2 0 0 0 0 .* Bo 0 0 0 0 2 ", page)


def test_a_typo_is_refused_even_where_clashes_are_kept(truth):
    run("tell", STUDY, sheet("ann.csv", "ham"), "--by", "Ann")
    message = refusal("tell", STUDY, sheet("bo.csv", "spam", "hma"), "--keep-clashes")
    assert "line 3" in message
    assert "--keep-clashes" not in message
    assert tiebreak.load(STUDY).second_opinions() == []


def test_two_lines_of_one_sheet_are_two_opinions(truth):
    lines = [("1", "ham", "Ann"), ("1", "spam", "Bo"), ("2", "ham", "Ann"), ("2", "ham", "Bo")]
    write_csv("both.csv", [dict(zip(("id", "label", "by"), line, strict=True)) for line in lines])
    assert "--keep-clashes" in refusal("tell", STUDY, "both.csv")
    for _ in range(2):
        assert len(tiebreak.load(STUDY).tell_sheet("both.csv", keep_clashes=True).clashes) == 1
        assert tiebreak.load(STUDY).labels == {1: "ham", 2: "ham"}
        assert agreement() == (2, [1])


def test_telling_the_same_answers_again_is_no_second_opinion(truth):
    run("tell", STUDY, sheet("a.csv", "ham", "spam"), "--by", "Ann")
    run("tell", STUDY, "a.csv", "--by", "Bo")
    run("tell", STUDY, shutil.copy("a.csv", "moved.csv"))
    run("tell", STUDY, sheet("a.csv", "ham", "spam", "ham"))
    run("tell", STUDY, sheet("a.csv", "ham", "spam", "spam"), "--replace")
    run("export", STUDY, "-o", "labels.csv")
    run("tell", STUDY, "labels.csv", "--by", "Cy")
    run("tell", STUDY, "labels.csv")
    assert tiebreak.load(STUDY).second_opinions() == []
    assert agreement() == (0, [])


def test_another_labellers_copy_counts_though_it_has_the_same_name(truth):
    run("tell", STUDY, sheet("a.csv", "ham", "spam"), "--by", "Ann")
    run("tell", STUDY, sheet("a.csv", "ham", "ham"), "--by", "Bo", "--keep-clashes")
    assert agreement() == (2, [1])
