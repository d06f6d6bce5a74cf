"""Disagreements and notes: when each is open, who settles it, and where it is told."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from commands import read_csv, run
from labelled_pools import naming_study, select_study

import tiebreak
from tiebreak import SKIP
from tiebreak.labelling.session import Overtaken, Session
from tiebreak.report.study import study_page
from tiebreak.study.loop import offer
from tiebreak.study.reviewing import MOST_NOTE_CHARACTERS, review_of, write_note
from tiebreak.study.state import State


@pytest.fixture
def study(tmp_path):
    return select_study(tmp_path / "s.tiebreak")


def states(study):
    return {each.row: each.state for each in study.disagreements()}


def dispute(study, row):
    offer(study, [row, row], ["ham", "spam"], ["Ann", "Bo"])


def test_a_disagreement_is_open_until_its_label_is_upheld_or_changed(study):
    for row in (1, 2, 3, 4):
        dispute(study, row)
    offer(study, [5, 5, 6, 6, 7, 7], ["ham", SKIP, SKIP, "ham", "ham", "ham"], ["Ann", "Bo"] * 3)
    study.uphold([1, 4, 7], by="Cy")
    study.tell([2], ["spam"], by="Ann", replace=True)
    assert states(study) == {1: "upheld", 2: "changed", 3: "open", 4: "upheld", 6: "open"}

    # A new voice, or a new label, is not what was ruled on.
    offer(study, [1, 2], ["spam", "ham"], ["Di", "Di"])
    study.withdraw([3, 4])
    assert states(study) == {1: "open", 2: "open", 6: "open"}
    study.tell([3, 4], ["spam", "ham"], by="Ann")
    assert states(tiebreak.load(study.path)) == {1: "open", 2: "open", 4: "open", 6: "open"}


def test_status_the_export_and_the_report_say_what_is_open_and_what_stands(study, tmp_path):
    for row in (1, 2):
        dispute(study, row)
    study.tell([3], ["ham"], by="Ann")
    study.uphold([2], by="Cy")
    for text, by in [("a slip", "Bo"), ("=1+1", "Bo"), ("gone", "Cy"), ("", "Cy")]:
        write_note(study, 3, text, by)
    said = run("status", study.path).stdout
    assert "1 disagreement is open:\n  '1': 'ham' by Ann stands, against 'spam' by Bo\nTo uphold" in said

    assert (
        "1 disagreement is still open" in run("export", study.path, "-o", file := tmp_path / "a.csv").stdout
    )
    columns = "label", "disagreement", "other_answers", "notes"
    assert [[line[name] for name in columns] for line in read_csv(file)] == [
        ["ham", "open", "spam by Bo", ""],
        ["ham", "upheld", "spam by Bo", ""],
        ["ham", "", "", "Bo: =1+1"],
    ]
    assert "3 told before" in run("tell", study.path, file).stdout
    page = " ".join(re.sub("<[^>]*>", " ", study_page(study.verify())).split())
    assert "2 disagreements, 1 still open" in page
    assert "1 ham by Ann spam by Bo Open 2 ham by Ann spam by Bo Upheld by Cy" in page


def test_the_export_tells_of_a_note_on_a_row_that_has_no_label(study, tmp_path):
    study.tell([1], ["ham"])
    write_note(study, 2, "ask a lawyer", "Bo")
    said = run("export", study.path, "-o", tmp_path / "a.csv").stdout
    assert "'2' is not in the export, but has a note by Bo: ask a lawyer" in said


def test_an_export_of_every_row_has_the_notes_too():
    study = naming_study()
    study.tell([3, 4], ["a", "b"])
    write_note(study, 4, "odd", "Ann")
    assert study.export()["notes"].to_pylist()[3:6] == [None, "Ann: odd", None]


@pytest.mark.parametrize(
    ("meanwhile", "news"),
    [
        (lambda study: study.tell([1], [SKIP], by="Cy", replace=True), "from “ham” to “Can't tell”, by Cy"),
        (lambda study: study.withdraw([1], by="Cy"), "Cy has withdrawn its label"),
        (lambda study: study.uphold([1], by="Cy"), "Cy has upheld “ham”"),
        (lambda study: offer(study, [1], ["spam"], ["Cy"]), "Cy has answered “spam”"),
    ],
)
def test_neither_a_correction_nor_a_ruling_is_taken_from_a_stale_view(study, meanwhile, news):
    dispute(study, 1)
    seen, session = review_of(study).moment, Session(study)
    meanwhile(tiebreak.load(study.path))
    now = review_of(study).moment
    for label in ("spam", "ham"):
        with pytest.raises(Overtaken, match=news):
            session.answer("a", 1, label, by="Di", seen=seen, correct=True)
    assert review_of(study).moment == now
    assert session.answer("a", 1, "spam", by="Di", seen=now, correct=True).step


@pytest.mark.parametrize(
    ("row", "label", "correct", "kind"),
    [
        (2, "ham", False, "label"),
        (1, "spam", True, "label"),
        (1, "ham", True, "ruling"),
        (1, "ham", False, "opinion"),
    ],
)
def test_each_kind_of_answer_is_found_and_undone_after_a_restart(study, row, label, correct, kind):
    def standing():
        return study.labels, study.second_opinions(), states(study)

    dispute(study, 1)
    before, seen = standing(), review_of(study).moment
    first, again = (Session(study).answer("a", row, label, by="Cy", seen=seen, correct=correct) for _ in "12")
    assert first == again and first.step.kind == kind and standing() != before
    with pytest.raises(Overtaken, match="given by Cy"):
        Session(study).undo("b", first.step, by="Di")
    for _ in "12":
        Session(study).undo("a", first.step, by="Cy")
        assert standing() == before


def test_a_label_on_the_disk_is_reported_saved_though_the_write_after_it_fails(study, monkeypatch):
    def full_disk(state):
        raise tiebreak.StudyFileError("The disk is full.")

    monkeypatch.setattr(State, "save", full_disk)
    assert Session(study).answer("a", 1, "ham", by="Ann").step
    assert study.labels == {1: "ham"}


def test_a_note_is_limited_sealed_and_taken_by_an_older_study(tmp_path):
    saved = Path(__file__).parents[1] / "study/saved/1-select.tiebreak"
    study = tiebreak.load(shutil.copy(saved, tmp_path))
    before = study.verify().record_digest
    with pytest.raises(tiebreak.TiebreakError, match="up to 2,000 characters"):
        write_note(study, 0, "x" * (MOST_NOTE_CHARACTERS + 1), "Ann")
    write_note(study, 0, "odd", "Ann")
    assert (verified := study.verify()) and verified.record_digest != before
    with closing(sqlite3.connect(study.path)) as database, database:
        database.execute("UPDATE remarks SET by = 'Bo'")
    with pytest.raises(tiebreak.StudyFileError, match="checksum of its 'remarks'"):
        tiebreak.load(study.path)
