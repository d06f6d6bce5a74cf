import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from labelled_pools import finish, select_study

import tiebreak
from tiebreak.labelling import leases
from tiebreak.labelling.dealer import Dealer


@pytest.fixture
def dealer(tmp_path):
    return Dealer(select_study(tmp_path / "s.tiebreak"))


@pytest.fixture
def wait(monkeypatch):
    def wait(seconds):
        later = time.time() + seconds
        monkeypatch.setattr(leases.time, "time", lambda: later)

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
    assert len(set(rows)) == len(rows) > 3


def test_abandoned_rows_come_back(dealer, wait):
    abandoned = dealer.deal("a")
    wait(leases.LEASE_SECONDS + 1)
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
    wait(leases.LEASE_SECONDS + 1)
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
    finish(dealer.study)
    assert dealer.deal("a") == []
    assert dealer.finished
