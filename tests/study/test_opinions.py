"""Second answers for a row: kept for good, never in force, and counted only between two labellers."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from labelled_pools import finish, select_study, truth

import tiebreak
from tiebreak import SKIP, StudyFileError
from tiebreak.labelling.session import Session
from tiebreak.report.study import study_page
from tiebreak.study.loop import offer, restore


@pytest.fixture
def study(tmp_path):
    return select_study(tmp_path / "s.tiebreak")


def opinions(study):
    return [opinion[:3] for opinion in tiebreak.load(study.path).second_opinions()]


def agreement(study):
    rows, disputes = study.verify().record.agreement()
    return rows, sorted(disputes)


def test_only_another_name_makes_the_same_label_a_second_opinion(study):
    for by in ("Ann", "Ann", None, "Bo", "Bo"):
        study.tell([1], ["spam"], by=by)
    assert opinions(study) == [(1, "spam", "Bo")]
    assert [answer[:3] for answer in study.history()] == [(1, "spam", "Ann")]
    assert agreement(study) == (1, [])


def test_a_late_answer_from_a_seat_is_kept_whether_or_not_it_agrees(study):
    session = Session(study)
    session.answer("a", 1, "spam", by="Ann")
    session.answer("c", 1, "spam", by="Cy")
    assert "kept as a second opinion" in session.answer("b", 1, "ham", by="Bo").notice
    session.answer("b", 1, "ham", by="Bo")
    assert study.labels == {1: "spam"}
    assert opinions(study) == [(1, "spam", "Cy"), (1, "ham", "Bo")]
    assert agreement(study) == (1, [1])


def test_a_late_answer_is_kept_though_its_labeller_once_undid_the_same(study):
    study.tell([1], ["spam"], by="Ann")
    study.withdraw([1], by="Ann")
    study.tell([1], ["ham"], by="Bo")
    offer(study, [1], ["spam"], ["Ann"])
    assert opinions(study) == [(1, "spam", "Ann")]
    assert agreement(study) == (1, [1])


def test_the_report_gives_no_time_for_the_undo_of_a_correction(study):
    study.tell([1], ["spam"], by="Ann")
    study.tell([1], ["ham"], by="Bo", replace=True)
    restore(study, study.history()[0])
    changes = (
        study_page(study.verify()).partition("2 corrections and withdrawals")[2].partition("</table>")[0]
    )
    assert changes.count(study.history()[1].at[:10]) == changes.count("later, by Undo") == 1


def test_an_oracle_that_is_overtaken_goes_on(study):
    def oracle(rows):
        if not study.labels:
            study.tell(rows[0], SKIP, by="Ann")
        return [truth()[row] for row in rows]

    assert study.run(oracle, batch=3).certified
    first = study.history()[0].row
    assert study.labels[first] is SKIP
    assert opinions(study) == [(first, truth()[first], "oracle")]


def test_agreement_counts_only_two_labellers_labels(tmp_path):
    study = select_study(tmp_path / "s.tiebreak", known={0: "ham"})
    study.tell(range(1, 8), ["spam"] * 6 + [SKIP], by="Ann")
    offer(study, [0, 1, 7], ["spam", SKIP, "ham"], ["Bo"] * 3)
    offer(study, [2], ["ham"], ["Ann"])
    study.tell([3], ["ham"], by="Bo", replace=True)
    restore(study, next(answer for answer in study.history() if answer.row == 3))
    study.withdraw([4], by="Ann")
    study.tell([4], ["ham"], by="Bo")
    assert agreement(study) == (0, [])
    study.tell([5], ["ham"], by="Ann", replace=True)
    study.tell([5, 6], ["ham", "ham"], by="Bo", replace=True)
    assert agreement(study) == (2, [6])


def test_a_class_that_only_a_second_opinion_made_stays_out_of_the_result():
    study = tiebreak.train([f"message {row}" for row in range(200)], 0.2, seed=0)
    offer(study, [0, 0], ["ham", "hma"], ["Ann", "Bo"])
    assert study.result().human_counts == {"ham": 1}


def test_a_correction_that_is_corrected_back_is_still_a_disagreement(study):
    study.tell([1], ["spam"], by="Ann")
    study.tell([1], ["ham"], by="Bo", replace=True)
    restore(study, study.history()[0]._replace(at="2999-01-01T00:00:00+00:00"))
    assert agreement(study) == (1, [1])


def test_giving_in_is_not_agreeing(study):
    study.tell([1], ["spam"], by="Ann")
    offer(study, [1], ["ham"], ["Bo"])
    study.tell([1], ["ham"], by="Ann", replace=True)
    assert agreement(study) == (1, [1])


def test_a_clash_leaves_the_certificate_and_joins_the_digest(study):
    result, before = finish(study), study.verify().record_digest
    row = study.history()[0].row
    offer(study, [row], [truth()[row - 1]], ["Bo"])
    verified = study.verify()
    assert verified.claimed == result == study.result()
    assert verified.record_digest != before


@pytest.mark.parametrize(
    "statement", ["UPDATE opinions SET by = 'Cy'", "DELETE FROM opinions", "DROP TABLE opinions"]
)
def test_a_changed_or_lost_opinion_is_refused(study, statement):
    offer(study, [1, 1], ["spam", "ham"], ["Ann", "Bo"])
    with closing(sqlite3.connect(study.path)) as database, database:
        database.execute(statement)
    with pytest.raises(StudyFileError, match="checksum of its 'opinions'"):
        tiebreak.load(study.path)
    with pytest.raises(tiebreak.VerificationError, match="opinions"):
        study.verify()


def test_a_study_in_format_1_keeps_opinions_and_its_certificate(tmp_path):
    study = tiebreak.load(shutil.copy(Path(__file__).with_name("saved") / "1-select.tiebreak", tmp_path))
    row, label = next(iter(study.labels.items()))
    study.tell([row], [label], by="Someone else")
    assert opinions(study) == [(row, label, "Someone else")]
    assert study.verify()
