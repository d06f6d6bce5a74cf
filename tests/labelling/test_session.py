import pytest
from labelled_pools import select_study, truth

import tiebreak
from tiebreak.errors import AnswerError
from tiebreak.labelling.dealer import LATER_ANSWERS
from tiebreak.labelling.session import Overtaken, Session


@pytest.fixture
def session(tmp_path):
    return Session(select_study(tmp_path / "s.tiebreak"))


def undo(session, seat):
    session.undo(seat, session.last_step(seat), by=seat)


def test_undo_withdraws_only_this_seats_answer_and_shows_its_row(session):
    mine, theirs = session.deal("a")[0], session.deal("b")[0]
    session.answer("a", mine, "spam", by="a")
    session.answer("b", theirs, "ham", by="b")
    session.deal("a")
    undo(session, "a")
    assert tiebreak.load(session.study.path).labels == {theirs: "ham"}
    assert mine not in session.deal("b")
    assert session.deal("a")[0] == mine


def test_repeated_requests_count_once(session):
    for row in (1, 2, 2):
        session.answer("a", row, "spam", by="a")
    step = session.last_step("a")
    session.undo("a", step, by="a")
    session.undo("a", step, by="a")
    assert session.study.labels == {1: "spam"}
    assert session.last_step("a").row == 1


def test_after_a_restart_an_answer_is_undone_by_its_step_row_and_name(session):
    step = session.answer("a", 1, "spam", by="Ann").step
    restarted = Session(session.study)
    for wrong, by in ((step, "Bo"), (step._replace(row=2), "Ann")):
        with pytest.raises(Overtaken, match="use the history"):
            restarted.undo("a", wrong, by=by)
    restarted.undo("a", step, by="Ann")
    assert session.study.labels == {}


def test_an_undone_correction_leaves_the_label_to_its_first_giver(session):
    first = session.answer("a", 1, "spam", by="Ann").step
    session.undo("b", session.answer("b", 1, "ham", by="Bo", correct=True).step, by="Bo")
    assert [answer[:3] for answer in session.labelled()] == [(1, "spam", "Ann")]
    _, changes = session.study.verify().record.labellers()
    assert [(change.before, *change.answer[1:3]) for change in changes] == [
        ("spam", "ham", "Bo"),
        ("ham", "spam", "Bo"),
    ]
    session.undo("a", first, by="Ann")
    assert session.study.labels == {}


def test_a_repeated_undo_spares_the_same_label_from_someone_else(session):
    step = session.answer("a", 1, "spam", by="Ann").step
    session.undo("a", step, by="Ann")
    session.answer("b", 1, "spam", by="Bo")
    with pytest.raises(Overtaken, match="changed since by Bo"):
        session.undo("a", step, by="Ann")
    assert session.study.labels == {1: "spam"}


def test_undoing_a_correction_restores_the_label(session):
    session.answer("a", 1, "spam", by="a")
    session.answer("a", 2, "spam", by="a")
    session.answer("a", 1, tiebreak.SKIP, by="a", correct=True)
    assert [(row, label) for row, label, *_ in session.labelled()] == [(1, tiebreak.SKIP), (2, "spam")]
    undo(session, "a")
    assert session.study.labels == {1: "spam", 2: "spam"}


def test_the_first_answer_stands_and_only_its_giver_can_undo_it(session):
    session.answer("a", 1, "spam", by="Ann")
    assert "already labelled by Ann" in session.answer("b", 1, "ham", by="b").notice
    undo(session, "b")
    assert session.study.labels == {1: "spam"} and session.study.second_opinions() == []


def test_undo_spares_a_colleagues_correction(session):
    session.answer("a", 1, "spam", by="a")
    session.answer("b", 1, "ham", by="b", correct=True)
    with pytest.raises(Overtaken, match="changed since"):
        undo(session, "a")
    assert session.study.labels == {1: "ham"}


def test_a_class_is_added_only_on_purpose(session):
    with pytest.raises(AnswerError, match="not one of the classes"):
        session.answer("a", 1, "eggs", by="a")
    session.answer("a", 1, "eggs", by="a", new=True)
    assert session.study.classes == ["ham", "spam", "eggs"]


def test_a_row_that_is_put_off_stays_owed_and_comes_back():
    session, right = Session(select_study(epsilon=0.001, delta=1e-6)), truth()
    session.put_off("a", hard := session.deal("a")[0])
    assert hard not in session.deal("b")
    session.leave("b")
    hand, seen = [], []
    for _ in range(80):
        seen.append((hand := session.deal("a", hand[1:]))[0])
        if hand[0] == hard:
            session.put_off("a", hard)
        else:
            session.answer("a", hand[0], right[hand[0]], by="Ann")
    assert LATER_ANSWERS <= seen.index(hard) <= LATER_ANSWERS + 3 and seen.count(hard) > 3
    assert not session.study.result().certified
    session.answer("a", hard, right[hard], by="Ann")
    assert session.study.result().certified


def test_rows_that_are_put_off_come_back_in_turn_when_no_other_is_left():
    session = Session(select_study(budget=2))
    first, second = session.deal("a")
    for row, following in [(first, second), (second, first), (first, second)]:
        session.put_off("a", row)
        assert session.deal("a") == [following]
