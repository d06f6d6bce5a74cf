"""Two tabs, a sheet and an oracle on one study, each through a connection of its own."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from commands import read_csv, run, write_csv

import tiebreak
from tiebreak.labelling.session import Session
from tiebreak.study import holds
from tiebreak.study.handing import holds_of

ROWS = 3000
RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(2, size=ROWS)
MODELS = {f"m{n}": TRUTH ^ (RANDOM.random(ROWS) < error) for n, error in enumerate([0.1, 0.14, 0.2])}


@pytest.fixture(autouse=True)
def stopped_clock(monkeypatch):
    monkeypatch.setattr(holds, "time", lambda: 0.0)


class Team:
    def __init__(self, folder, seed, epsilon=0.01, **more):
        folder.mkdir(exist_ok=True)
        self.path, self.sheet = folder / "s.tiebreak", folder / "todo.csv"
        self.study = tiebreak.select(MODELS, epsilon, seed=seed, path=self.path, **more)
        self.tabs = {name: Session(tiebreak.load(self.path)) for name in ("Ann", "Bo")}
        self.office = tiebreak.load(self.path)
        self.given = set()

    def check(self):
        rows = [row for hold in holds_of(self.study).values() for row in hold.rows]
        assert len(rows) == len(set(rows))

    def answer(self, name, row):
        self.tabs[name].answer(name.lower(), row, int(TRUTH[row]), by=name)
        self.given.add((row, name))

    def work(self, name):
        hand = self.tabs[name].deal(name.lower())
        self.check()
        if hand:
            self.answer(name, hand[0])
        return hand

    def send(self, count=8):
        try:
            sheets = self.office.ask_sheet(self.sheet, count)
        except tiebreak.TiebreakError as error:
            assert "must wait" in str(error)
            return []
        return [int(line["id"]) for sheet in sheets for line in read_csv(sheet)]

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


def test_two_labellers_and_a_sheet_finish_a_long_study_with_no_row_dealt_twice(tmp_path):
    """The first sheet is back after 70 answers at the tabs, and the second only once they have to wait."""
    team, holders = Team(tmp_path, 0, epsilon=0.001, delta=1e-4), {}

    def dealt(name, rows):
        assert all(holders.setdefault(row, name) == name for row in rows)
        return rows

    def work():
        return [row for name in team.tabs for row in dealt(name, team.work(name))]

    sent = dealt("first sheet", team.send(20))
    assert len(sent) == 20 and all(work() for _ in range(35))
    team.bring_back(sent)
    sent = dealt("second sheet", team.send(20))
    while work():
        pass
    assert "The study must wait" in run("status", team.path).stdout
    team.bring_back(sent)
    while work():
        pass
    assert 300 <= team.study.labels_used == len(team.given) < 450
    assert team.kept() == team.given and team.study.verify()


def test_an_oracle_takes_no_row_from_a_tab_or_a_sheet(tmp_path):
    team = Team(tmp_path, 0, epsilon=0.03)
    idle = team.tabs["Bo"].deal("bo")

    def meanwhile(asked):
        sent = team.send()
        shown = [*asked, *sent, *idle, *team.work("Ann")]
        assert len(shown) == len(set(shown))
        team.bring_back(sent)

    assert "must wait for the rows that are out" in team.consult(meanwhile).warnings[-1]
    for row in idle:
        team.answer("Bo", row)
    team.tabs["Ann"].close()
    assert team.consult(lambda asked: None).certified
    assert len(team.given) == team.study.labels_used and team.kept() == team.given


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
    for session in team.tabs.values():
        session.close()
    team.consult(lambda rows: None)
    assert team.kept() == team.given
    assert team.study.verify()


def test_an_oracle_says_that_a_sheet_holds_the_rest_of_its_own_budget(tmp_path):
    study = tiebreak.select(MODELS, 0.01, seed=0)
    study.ask_sheet(tmp_path / "bo.csv", 5)
    result = study.run(lambda rows: TRUTH[rows], budget=12)
    assert (result.status, result.labels_used) == ("running", 7)
    assert "The sheet bo.csv holds 5 rows" in result.warnings[-1]


@pytest.mark.parametrize("names", [("Bo", "Cy"), ("Cy", "Bo")])
def test_a_released_sheet_and_the_one_that_got_its_rows_are_both_taken(tmp_path, names):
    study = tiebreak.select(MODELS, 0.01, seed=0, path=tmp_path / "s.tiebreak")
    rows = study.recall_sheet(study.ask_sheet(tmp_path / "Bo.csv", 3)[0])
    study.ask_sheet(tmp_path / "Cy.csv", 3)
    for label, name in enumerate(names):
        (sheet := tmp_path / f"{name}.csv").write_text(
            "id,label\n" + "".join(f"{row},{label}\n" for row in rows)
        )
        study.tell_sheet(sheet, by=name)
    assert [each.state for each in study.disagreements()] == ["open"] * 3
    assert not (tmp_path / "s.tiebreak-holds").exists()


def test_a_sheet_that_an_earlier_release_wrote_still_holds_its_rows(tmp_path):
    study = tiebreak.select(MODELS, 0.01, seed=0, path=tmp_path / "s.tiebreak")
    rows = study.ask(3)
    hold = {
        "kind": "sheet",
        "name": "bo.csv",
        "rows": rows,
        "until": 9,
        "line": 0,
        "dealt": 3,
        "program": None,
    }
    (tmp_path / "s.tiebreak-holds").write_text(json.dumps([[0, ROWS], [["bo.csv", hold]]]))
    assert [each.rows for each in holds_of(study).values()] == [rows]
