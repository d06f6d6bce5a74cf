"""Two tabs, a sheet and an oracle on one study, each through a connection of its own."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from commands import read_csv, write_csv

import tiebreak
from tiebreak.labelling.session import Overtaken, Session
from tiebreak.study import holds
from tiebreak.study.loop import holds_of

ROWS = 3000
RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(2, size=ROWS)
MODELS = {f"m{n}": TRUTH ^ (RANDOM.random(ROWS) < error) for n, error in enumerate([0.1, 0.14, 0.2])}


@pytest.fixture(autouse=True)
def stopped_clock(monkeypatch):
    monkeypatch.setattr(holds, "time", lambda: 0.0)


class Team:
    def __init__(self, folder, seed, epsilon=0.01):
        folder.mkdir(exist_ok=True)
        self.path, self.sheet = folder / "s.tiebreak", folder / "todo.csv"
        self.study = tiebreak.select(MODELS, epsilon, seed=seed, path=self.path)
        self.tabs = {name: Session(tiebreak.load(self.path)) for name in ("Ann", "Bo")}
        self.office = tiebreak.load(self.path)
        self.given = set()

    def check(self):
        rows = [row for hold in holds_of(self.study).values() for row in hold.rows]
        assert len(rows) == len(set(rows))

    def answer(self, name, row):
        with suppress(Overtaken):
            self.tabs[name].answer(name.lower(), row, int(TRUTH[row]), by=name)
        self.given.add((row, name))

    def work(self, name):
        hand = self.tabs[name].deal(name.lower())
        self.check()
        if hand:
            self.answer(name, hand[0])
        return hand

    def send(self):
        return [int(line["id"]) for sheet in self.office.ask_sheet(self.sheet, 8) for line in read_csv(sheet)]

    def bring_back(self, rows):
        if rows:
            write_csv(self.sheet, [{"id": row, "label": TRUTH[row]} for row in rows])
            self.office.tell_sheet(self.sheet, by="Cy")
        self.given.update((row, "Cy") for row in rows)

    def consult(self, meanwhile):
        def oracle(rows):
            meanwhile(rows)
            self.given.update((row, "oracle") for row in rows)
            return TRUTH[rows]

        return tiebreak.load(self.path).run(oracle, batch=4)

    def kept(self):
        study = tiebreak.load(self.path)
        return {(answer.row, answer.by) for answer in (*study.history(), *study.second_opinions())}


def labels_needed(folder, seed, *, bo_is_idle):
    """Everyone works while the oracle thinks, so all four hold rows at once."""
    team = Team(folder, seed)
    idle = team.tabs["Bo"].deal("bo") if bo_is_idle else []

    def meanwhile(asked):
        sent = team.send()
        for _ in range(3):
            hands = [team.work(name) for name in (["Ann"] if bo_is_idle else ["Ann", "Bo"])]
            shown = [*asked, *sent, *(row for hand in hands for row in hand)]
            assert len(shown) == len(set(shown))
        team.bring_back(sent)

    assert team.consult(meanwhile).certified
    used = len(team.given)
    assert used == team.study.labels_used  # so no row was answered twice
    for row in idle:
        team.answer("Bo", row)
    assert team.kept() == team.given
    assert team.study.verify()
    return used


def test_no_row_has_two_holders_no_label_is_lost_and_an_idle_tab_costs_little(tmp_path):
    busy, idle = (
        sum(labels_needed(tmp_path / f"{seed}{is_idle}", seed, bo_is_idle=is_idle) for seed in range(3))
        for is_idle in (False, True)
    )
    assert idle < 1.1 * busy


def test_an_idle_tab_costs_another_tab_little():
    def used(seed, idle):
        session = Session(tiebreak.select(MODELS, 0.01, seed=seed))
        if idle:
            session.deal("idle")
        while hand := session.deal("busy"):
            session.answer("busy", hand[0], int(TRUTH[hand[0]]), by="Ann")
        assert session.study.result().certified
        return session.study.labels_used

    assert all(used(seed, True) < 1.1 * used(seed, False) for seed in range(4))


def test_all_at_once_in_threads(tmp_path):
    team = Team(tmp_path, 0, epsilon=0.05)

    def tab(name):
        while team.work(name):
            pass

    def sheets():
        while rows := team.send():
            team.bring_back(rows)

    with ThreadPoolExecutor(4) as pool:
        running = [pool.submit(tab, name) for name in team.tabs]
        running += [pool.submit(sheets), pool.submit(team.consult, lambda rows: team.check())]
    for each in running:
        each.result()
    assert team.kept() == team.given
    assert team.study.verify()
