"""Accidents to a study file, after which nobody mends its checksums."""

import shutil
import signal
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest
from commands import refusal, run
from saved_studies import finished

import tiebreak
from tiebreak import StudyFileError
from tiebreak.study import connection

FORMAT_1 = Path(__file__).with_name("saved") / "1-select.tiebreak"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return finished("select", tmp_path_factory.mktemp("original") / "study.tiebreak")[0].path


@pytest.fixture
def path(original, tmp_path):
    return Path(shutil.copy(original, tmp_path))


def damage(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        assert database.execute(statement).rowcount


@pytest.mark.parametrize("lost", [1, 15, 4095, 4096, 4097])
@pytest.mark.parametrize("version", [1, 2])
def test_a_study_that_was_cut_short_is_refused(path, version, lost):
    path.write_bytes((FORMAT_1 if version == 1 else path).read_bytes()[:-lost])
    assert all("damaged" in refusal(command, path) for command in ("verify", "export", "status"))


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE answers SET label = CAST(label = '0' AS TEXT) WHERE number = 9",
        "UPDATE answers SET row = row + 1 WHERE number = 9",
        "UPDATE answers SET by = x'00' WHERE number = 9",
        "UPDATE answers SET at = char(0) WHERE number = 9",
        "UPDATE answers SET number = 0 WHERE number = 9",
        "DELETE FROM answers WHERE number = (SELECT max(number) FROM answers)",
        "DELETE FROM answers",
        "UPDATE facts SET json = replace(json, '0.05', '0.06') WHERE name = 'settings'",
        "DELETE FROM facts WHERE name = 'claim'",
        "DELETE FROM blobs WHERE shelf = 'notes'",
        "UPDATE blobs SET format = 'npx'",
        "DELETE FROM seals",
    ],
)
def test_a_changed_or_lost_entry_is_refused_on_opening(path, statement):
    damage(path, statement)
    with pytest.raises(StudyFileError, match="damaged: the checksum"):
        tiebreak.load(path)
    assert "damaged" in run("verify", path, code=1).stdout


def test_a_damaged_schema_is_refused(path):
    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE facts", b"CREATE \xd4ABLE facts"))
    assert "damaged" in refusal("status", path)


def test_a_later_label_does_not_hide_damage(path):
    study = tiebreak.load(path)
    damage(path, "UPDATE answers SET by = 'x' WHERE number = 9")
    study.tell(max(set(range(400)) - set(study.labels)), 0)
    with pytest.raises(StudyFileError, match="checksum of its 'answers'"):
        tiebreak.load(path)


def test_a_study_of_format_1_is_sealed_from_its_first_change(path):
    shutil.copy(FORMAT_1, path)
    study = tiebreak.load(path)
    study.withdraw(study.history()[-1].row)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE answers SET by = 'someone else' WHERE number = 1")
    with pytest.raises(StudyFileError, match="checksum of its 'answers'"):
        tiebreak.load(path)


@pytest.mark.parametrize("lock", ["BEGIN EXCLUSIVE", "BEGIN IMMEDIATE", "BEGIN"])
def test_ctrl_c_ends_the_wait_for_a_lock_and_changes_nothing(path, lock, request):
    """Python sees a signal only between SQLite's own waits, so those must be short."""
    # Spark sets a handler of its own, and a run in the background has none.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    study = tiebreak.load(path)
    before = study.history()
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute(lock)
        other.execute("SELECT * FROM facts").fetchall()
        assert study._state.store._value("PRAGMA busy_timeout") <= 200
        threading.Timer(0.25, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            study.withdraw(before[-1].row)
    assert study.history() == tiebreak.load(path).history() == before


def test_a_lock_is_waited_for_up_to_a_limit(path, monkeypatch):
    with closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with (
            monkeypatch.context() as patch,
            pytest.raises(StudyFileError, match="Wait for the other program"),
        ):
            patch.setattr(connection, "_LOCK_WAIT_SECONDS", 0)
            tiebreak.load(path)
        threading.Timer(0.3, other.rollback).start()
        assert tiebreak.load(path).result().certified
