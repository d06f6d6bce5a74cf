"""Files of earlier formats: migrated in memory on opening, and on disk with their first change."""

import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
from commands import exit_for, refusal, run
from labellers import die_while_telling
from saved_studies import alter, fact, sql

import tiebreak
from tiebreak.study.loop import claim_of
from tiebreak.study.state import State
from tiebreak.study.store import FORMAT_VERSION

SAVED = Path(__file__).with_name("saved")
UNFINISHED = ["1-select-at-budget", "2-select-at-budget", "1-train-mid-audit"]
FINISHED = [
    "1-select",
    "1-threshold-calibrated",
    "2-grades-guess",
    "2-gate-failed-population",
    "2-estimate-grades-population",
]


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name: Path(shutil.copy(SAVED / f"{name}.tiebreak", tmp_path))


def version(path):
    return sql(path, "PRAGMA user_version")[0][0]


def spare_row(study):
    return min(set(range(len(study.ids))) - set(study.labels))


def truth_of(name):
    truth = json.loads((SAVED / f"{name}.json").read_text())["truth"]
    return lambda rows: [truth[row % len(truth)] for row in rows]


@pytest.mark.parametrize("name", UNFINISHED + FINISHED)
def test_looking_writes_nothing(name, copy):
    before = (path := copy(name)).read_bytes()
    result = tiebreak.load(path).result()
    run("status", path)
    run("report", path, "-o", "page.html")
    run("verify", path, code=exit_for(result.status))
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", FINISHED)
def test_a_verdict_stands_as_issued_when_a_change_migrates_its_file(name, copy):
    study = tiebreak.load(path := copy(name))
    before, other = study.verify(), tiebreak.load(path)
    study.retarget(budget=10**6)
    assert version(path) == FORMAT_VERSION
    for after in (tiebreak.load(path).verify(), other.verify()):
        assert (str(after), after.result.to_dict()) == (str(before), before.result.to_dict())
    other.tell([row := spare_row(other)], truth_of(name)([row]))
    assert tiebreak.load(path).verify().result.status == before.result.status


@pytest.mark.parametrize("name", ["1-select", "2-grades-guess", "1-threshold-calibrated"])
def test_after_a_new_target_it_goes_on_under_todays_test_on_its_old_order(name, copy):
    study, other = tiebreak.load(path := copy(name)), tiebreak.load(path)
    key, result = claim_of(study).key, study.result()
    assert result.certified and "earlier release" not in str(result)
    study.retarget(0.7 * result.gap_bound)
    for each in (study, other, tiebreak.load(path)):
        assert str(each.result()).count("earlier release") == 1
        assert (claim_of(each).key, claim_of(each).issued) == (key, False)
    assert study.run(truth_of(name), 50, budget=10**6).certified and study.verify()


def test_a_first_gate_that_goes_on_no_longer_wins_where_the_baseline_has_no_answer(tmp_path):
    path, outputs = tmp_path / "gate.tiebreak", {"old": ["a", None] * 100, "new": ["a"] * 200}
    tiebreak.gate(outputs, "old", "new", classes=["a", "b"], seed=0, path=path)
    options = fact(path, "settings")["options"]
    alter(path, "settings", options={**options, "unanswered": 0, "test": "gate-1"})
    sql(path, "DELETE FROM blobs WHERE name = 'unanswered'")
    sql(path, "PRAGMA user_version = 2")
    result = tiebreak.load(path).run(lambda rows: ["b" if row % 4 == 1 else "a" for row in rows], 10)
    assert not result.certified and "has no answer" in str(result)


@pytest.mark.parametrize("name", ["1-select", "2-select-favourite"])
def test_a_kill_during_the_migration_loses_nothing(name, copy, processes):
    study = tiebreak.load(copy(name))
    history, verified, row, versions = study.history(), study.verify(), spare_row(study), set()
    for statements in (6, 10, 14, 18, 22, 10**6):
        path = copy(name)
        ended = processes.Process(target=die_while_telling, args=(path, row, statements))
        ended.start()
        ended.join()
        after = tiebreak.load(path)
        migrated = version(path) == FORMAT_VERSION
        assert after.history()[: len(history)] == history and len(after.history()) == len(history) + migrated
        assert after.verify().claimed.to_dict() == verified.claimed.to_dict()
        versions.add((ended.exitcode, migrated))
    assert versions >= {(9, False), (0, True)}


def test_a_refused_or_repeated_label_does_not_migrate_it(copy):
    before = (path := copy("1-select")).read_bytes()
    study = tiebreak.load(path)
    with pytest.raises(tiebreak.TiebreakError):
        study.tell([spare_row(study)], ["no such class"])
    study.tell(*next(iter(study.labels.items())))
    assert path.read_bytes() == before


def test_an_interrupted_correction_leaves_the_verdict_standing(copy, monkeypatch):
    study = tiebreak.load(copy("2-select-favourite"))
    before = study.result()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(State, "_note", Mock(side_effect=KeyboardInterrupt))
        study.withdraw([study.history()[-1].row])
    assert study.result() == before


def test_a_certificate_that_an_earlier_release_issues_meanwhile_is_kept(copy):
    certificate = fact(path := copy("2-select-favourite"), "claim")
    sql(path, "UPDATE facts SET json = 'null' WHERE name = 'claim'")
    study = tiebreak.load(path)
    alter(path, "claim", **certificate)
    study.tell([row := spare_row(study)], truth_of("2-select-favourite")([row]))
    assert version(path) == FORMAT_VERSION
    assert tiebreak.load(path).verify().claimed.gap_bound == certificate["gap_bound"]


def test_an_unknown_test_is_refused_by_name_and_a_missing_one_is_damage(copy):
    options = fact(path := copy("2-select-favourite"), "settings")["options"]
    alter(path, "settings", options=options | {"test": "oracle-9"})
    assert all("'oracle-9'" in refusal(command, path) for command in ("verify", "status", "report"))
    alter(path, "settings", options={name: value for name, value in options.items() if name != "test"})
    assert "does not name its test" in refusal("status", path)


def test_a_first_certificate_by_cal_lapses_when_a_later_label_shows_noise(copy):
    study = tiebreak.load(path := copy("1-cal-population"))
    assert study.verify()
    rows = sorted(set(range(0, len(study.ids), 80)) - set(study.labels))
    study.tell(
        rows, [study.classes[label == study.classes[0]] for label in truth_of("1-cal-population")(rows)]
    )
    assert "no certificate to check" in run("verify", path, code=4).stdout
