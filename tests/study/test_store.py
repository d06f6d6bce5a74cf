import random
import sqlite3
import time
from contextlib import closing
from unittest import mock

import pytest
from labellers import tell_every, tell_forever
from pools import noisy_models
from saved_studies import sql

import tiebreak
from tiebreak import StudyFileError
from tiebreak.study.state import State
from tiebreak.study.store import Answer

PREDICTIONS, TRUTH = noisy_models(rows=20_000, errors=(0.2, 0.2))


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "a #1?.tiebreak"
    tiebreak.select(PREDICTIONS, 0.001, seed=1, path=path)
    return path


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


def test_the_file_alone_is_enough_to_resume(tmp_path):
    study = tiebreak.select(
        {"a": ["x", "y"], "b": ["y", "y"]}, ids=["007", "7"], shown={"text": ["p", "q"]}, path=tmp_path / "s"
    )
    study.tell([0], ["X"], by="day shift")
    assert [file.name for file in tmp_path.iterdir()] == ["s"]
    copy = tiebreak.load((tmp_path / "s").rename(tmp_path / "moved"))
    assert (copy.ids, copy.shown([1]), copy.result().best) == (["007", "7"], [{"text": "q"}], "a")
    assert copy.history() == study.history()
    assert copy.history()[0].at.endswith("+00:00")


def test_a_study_is_never_overwritten_and_a_refused_one_leaves_no_file(path):
    before = path.read_bytes()
    with pytest.raises(StudyFileError, match="never overwritten"):
        tiebreak.select(PREDICTIONS, path=path)
    with pytest.raises(tiebreak.TiebreakError):
        tiebreak.select(PREDICTIONS, path=path.with_name("new"), known={0: "typo"})
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda path: execute(path, "PRAGMA user_version = 4"), "newer release"),
        (lambda path: execute(path, "PRAGMA application_id = 1"), "not a Tiebreak study"),
        (lambda path: path.write_text("id,label\n" * 100), "not a Tiebreak study"),
        (lambda path: path.write_text(""), "not a Tiebreak study"),
        (lambda path: path.unlink(), "no study file"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: execute(path, "DROP TABLE answers"), "damaged"),
        (lambda path: sql(path, "UPDATE facts SET json = '{' WHERE name = 'settings'"), "damaged"),
        (lambda path: execute(path, "UPDATE parts SET zstd = x'00' WHERE name = 'predictions'"), "damaged"),
        (lambda path: sql(path, "INSERT INTO answers VALUES (1, 0, 'label', '9', '', '')"), "damaged"),
    ],
)
def test_each_kind_of_unusable_file_gets_its_own_message(path, change, message):
    change(path)
    with pytest.raises(StudyFileError, match=message):
        tiebreak.load(path).ask()


def test_two_open_copies_see_each_others_changes(path):
    first, second = tiebreak.load(path), tiebreak.load(path)
    rows = first.ask(5)
    second.tell(rows, TRUTH[rows])
    with pytest.raises(tiebreak.TiebreakError, match="already has"):
        first.tell(rows, (TRUTH[rows] + 1) % 3)
    first.withdraw(rows[0])
    first.retarget(0.5)
    assert second.result() == first.result()
    assert (second.labels_used, second.result().certified) == (4, True)


def test_a_full_disk_gives_a_clear_error_and_changes_nothing(path):
    study = tiebreak.load(path)
    study.tell([0], TRUTH[:1])
    study._state.store._db.execute("PRAGMA max_page_count = 1")
    with pytest.raises(StudyFileError, match="Free some disk space"):
        study.tell(range(1, 5000), TRUTH[1:5000])
    assert study.labels == tiebreak.load(path).labels == {0: TRUTH[0]}
    study._state.store._db.execute("PRAGMA max_page_count = 100000")
    study.tell(range(1, 5000), TRUTH[1:5000])
    assert tiebreak.load(path).labels_used == 5000


def test_killing_the_process_loses_no_acknowledged_label(path, processes):
    delays, acknowledged = random.Random(0), set()
    for _ in range(30):
        receiver, sender = processes.Pipe(duplex=False)
        labeller = processes.Process(target=tell_forever, args=(path, sender))
        labeller.start()
        sender.close()
        acknowledged.update(receiver.recv())
        time.sleep(delays.uniform(0, 0.01))
        labeller.kill()
        labeller.join()
        with pytest.raises(EOFError):
            while True:
                acknowledged.update(receiver.recv())
        assert acknowledged <= tiebreak.load(path).labels.keys()
    assert tiebreak.load(path).result().labels_used % 3 == 0


def test_two_processes_telling_at_once_lose_nothing(path, processes):
    labellers = [processes.Process(target=tell_every, args=(path, range(start, 300, 2))) for start in (0, 1)]
    for labeller in labellers:
        labeller.start()
    for labeller in labellers:
        labeller.join()
    assert sorted(answer.row for answer in tiebreak.load(path).history()) == list(range(300))


def test_a_transaction_left_open_by_an_interrupt_does_not_swallow_later_labels(path):
    study = tiebreak.load(path)
    interrupted = study._state.changing()
    interrupted.__enter__()
    study._state.record([Answer(1, 0, "", "")])
    study.tell([0], TRUTH[:1])
    assert study.labels == tiebreak.load(path).labels == {0: TRUTH[0]}


def test_an_interrupt_while_reading_anothers_labels_loses_none(path, monkeypatch):
    study = tiebreak.load(path)
    tiebreak.load(path).tell(range(100), TRUTH[:100])

    def note_partly(state, answers):
        state.history += answers
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(State, "_note", note_partly)
        study.ask()
    assert study.labels_used == 100


def test_a_commit_waits_for_the_disk(tmp_path):
    store = tiebreak.select([[0, 1], [1, 0]], path=tmp_path / "study.tiebreak")._state.store
    statements = []
    with mock.patch("tiebreak.study.connection._Patient.execute", lambda _, sql: statements.append(sql)):
        type(store)(store.path)
    assert "PRAGMA synchronous = EXTRA" in statements
