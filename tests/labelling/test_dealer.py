import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from labelled_pools import ROWS, select_study, truth

import tiebreak
from tiebreak.labelling.dealer import Dealer
from tiebreak.study import holds
from tiebreak.study.holds import SECONDS


@pytest.fixture
def dealer(tmp_path):
    return Dealer(select_study(tmp_path / "s.tiebreak"))


@pytest.fixture
def wait(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(holds, "time", lambda: now[0])

    def wait(seconds):
        now[0] += seconds

    return wait


def test_seats_keep_their_rows_and_share_none(dealer):
    first, second = dealer.deal("a"), dealer.deal("b")
    assert len({*first, *second}) == 6
    assert (dealer.deal("a"), dealer.deal("b")) == (first, second)


def test_separate_programs_share_no_row(dealer):
    dealers = [Dealer(tiebreak.load(dealer.study.path)) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        hands = list(pool.map(lambda n: dealers[n % 4].deal(f"seat{n}"), range(16)))
    rows = [row for hand in hands for row in hand]
    assert len(set(rows)) == len(rows) == 48


def test_abandoned_rows_come_back(dealer, wait):
    abandoned = dealer.deal("a")
    wait(SECONDS["seat"] + 1)
    assert dealer.deal("b") == abandoned
    assert not set(dealer.deal("a", keep=abandoned)) & set(abandoned)


def test_rows_wait_for_a_reload_but_not_for_long(dealer, wait):
    held = dealer.deal("a")
    dealer.leave("a", grace=8)
    assert not set(dealer.deal("b")) & set(held)
    wait(9)
    assert dealer.deal("c") == held


def test_leaving_late_does_not_disturb_the_next_holder(dealer, wait):
    held = dealer.deal("a")
    wait(SECONDS["seat"] + 1)
    dealer.deal("b")
    dealer.leave("a", grace=8)
    assert dealer.deal("b") == held


def test_rows_on_show_survive_a_restart(dealer):
    dealer.deal("a")
    held = dealer.deal("b")
    dealer.close()
    assert Dealer(tiebreak.load(dealer.study.path)).deal("b", keep=held) == held


def test_closing_leaves_only_the_study(dealer, tmp_path):
    dealer.deal("a")
    dealer.close()
    assert [file.name for file in tmp_path.iterdir()] == ["s.tiebreak"]


def test_a_budget_is_shared_between_seats():
    dealer = Dealer(select_study(budget=4))
    assert [len(dealer.deal(seat)) for seat in "abc"] == [3, 1, 0]
    assert not dealer.finished


def test_a_finished_study_deals_nothing(dealer):
    dealer.deal("a")
    dealer.study.tell(range(ROWS), truth())
    assert dealer.deal("a") == []
    assert dealer.finished


def answer(dealer, seat):
    row = dealer.deal(seat)[0]
    dealer.study.tell([row], [truth()[row]], by=seat)
    return row


def test_a_tab_that_closes_after_a_restart_gives_its_rows_back(dealer, wait):
    held = dealer.deal("a")
    restarted = Dealer(tiebreak.load(dealer.study.path))
    restarted.leave("a", grace=8)
    wait(9)
    assert restarted.deal("b") == held


@pytest.mark.skipif(os.name != "posix", reason="elsewhere they lapse with time")
def test_the_rows_of_a_program_that_was_killed_are_free_at_once(dealer):
    program = (
        "import os, sys, tiebreak; from tiebreak.labelling.dealer import Dealer\n"
        "print(Dealer(tiebreak.load(sys.argv[1])).deal('a'), flush=True); os._exit(1)"
    )
    held = subprocess.run([sys.executable, "-c", program, dealer.study.path], capture_output=True).stdout
    assert dealer.deal("b") == json.loads(held)


def test_a_slow_seat_keeps_its_rows_and_the_others_stop_once_they_have_given_enough():
    alone = Dealer(select_study(epsilon=0.001, delta=1e-6))
    while alone.deal("busy"):
        answer(alone, "busy")
    dealer = Dealer(select_study(epsilon=0.001, delta=1e-6))
    held = dealer.deal("slow")
    while dealer.deal("busy"):
        assert answer(dealer, "busy") not in held
    assert dealer.deal("slow") == held and not dealer.finished
    assert 10 < dealer.study.labels_used < 1.5 * alone.study.labels_used
    dealer.release("slow")
    assert dealer.deal("busy") == held


def test_the_last_rows_go_to_a_waiting_seat_only_when_their_hold_ends(wait):
    dealer = Dealer(select_study(budget=3))
    held = dealer.deal("a")
    wait(SECONDS["seat"] - 1)
    assert dealer.deal("b") == []
    wait(2)
    assert dealer.deal("b") == held


def test_an_audit_that_waits_for_a_held_row_stops_the_others_too():
    labels = [row % 2 for row in range(1000)]
    dealer = Dealer(study := tiebreak.train([[label] for label in labels], 0.05, seed=0))
    held = []
    while hand := dealer.deal("busy"):
        study.tell(hand, [labels[row] for row in hand])
        if not held and study.result().audits:
            held = dealer.deal("slow")
    assert {*held} & {*study.waiting_on()} and study.labels_used < 300


def test_holding_writes_nothing_to_the_study(dealer):
    other = tiebreak.load(dealer.study.path)
    before = dealer.study.path.read_bytes(), other._state.store.outside_changes()
    dealer.deal("a")
    dealer.deal("a")
    dealer.study.ask_sheet(dealer.study.path.with_name("todo.csv"))
    assert (dealer.study.path.read_bytes(), other._state.store.outside_changes()) == before


@pytest.mark.parametrize("content", [b"", b"\0\0\xff", b"[[0, 200], [", b"{}", b"[[0, 200], [[1, {}]]]"])
def test_a_damaged_record_holds_nothing(dealer, tmp_path, content):
    held = dealer.deal("a")
    (tmp_path / "s.tiebreak-holds").write_bytes(content)
    assert dealer.deal("b") == held


def test_a_new_study_does_not_inherit_the_holds_of_a_deleted_one(dealer):
    held = dealer.deal("a")
    dealer.study.path.unlink()
    assert Dealer(select_study(dealer.study.path)).deal("b") == held
