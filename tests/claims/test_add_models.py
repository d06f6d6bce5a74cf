import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from graded import graded_outputs, grader
from pools import noisy_models
from saved_studies import sql

import tiebreak
from tiebreak import SKIP, TiebreakError, TiebreakWarning

PREDICTIONS, TRUTH = noisy_models(rows=6000, errors=(0.2, 0.25, 0.3, 0.4, 0.1))
FRAME = pd.DataFrame(PREDICTIONS, columns=list("abcde"))


def finished(path=None, **options):
    study = tiebreak.select(FRAME[["a", "b", "c"]], 0.02, seed=0, path=path, **options)
    assert study.run(TRUTH.take, 50).best == "a"
    return study


@pytest.mark.parametrize(
    "options",
    [{}, {"scope": "population"}, {"guess": TRUTH}, {"loss": "squared", "loss_range": (0, 2)}],
    ids=str,
)
@pytest.mark.usefixtures("coarse_grids")
def test_newcomers_compete_and_every_label_stays(options, tmp_path):
    study = finished(tmp_path / "s", **options)
    other, labels = tiebreak.load(study.path), study.labels
    for name, best in (("d", "a"), ("e", "e")):
        study.add_models(FRAME[[name]])
        assert not study.result().certified
        assert (other.ask(7), other.result()) == (study.ask(7), study.result())
        result = other.run(TRUTH.take, 50)
        assert (result.certified, result.best) == (True, best)
        assert study.verify().result == result
    assert labels.items() <= study.labels.items()
    assert "best of 5 models" in result.statement
    assert "claim 3 of this study" in str(result)
    assert "at most 15%" in str(result)
    study.report(tmp_path / "report.html")


def test_outputs_that_were_graded_before_are_not_asked_for_again(tmp_path):
    outputs, grades = graded_outputs(rates=(0.5, 0.6, 0.85))
    first = {name: outputs[name] for name in ("m0", "m1")}
    study = tiebreak.select(first, 0.05, grades=[0, 1], guess=grades, seed=0, path=tmp_path / "s")
    study.run(grader(study), 5)
    ids, labels = list(study.ids), study.labels
    study.add_models({"m2": outputs["m2"], "copy": outputs["m1"]}, guess=grades | {"copy": grades["m1"]})
    assert (study.ids[: len(ids)], study.labels) == (ids, labels)
    assert sorted(study.ids) == sorted(tiebreak.select(outputs, grades=[0, 1]).ids)
    study.tell(study.ask(), [SKIP])
    assert study.run(grader(study), 5).best == "m2"
    assert tiebreak.load(study.path).verify()


def test_rows_are_matched_by_id_and_the_studys_own_columns_may_come_along():
    frame = FRAME.assign(id=[f"r{row}" for row in range(6000)])
    by_id, by_position = finished(ids=frame["id"]), finished(ids=frame["id"])
    with pytest.warns(TiebreakWarning, match="already has 'a', 'b', 'c'"):
        by_id.add_models(frame.sample(frac=1, random_state=0))
    by_position.add_models(FRAME, models=["d", "e"])
    assert by_id.run(TRUTH.take, 20) == by_position.run(TRUTH.take, 20)


def test_a_repeated_model_and_skipped_rows_are_no_obstacle():
    study = tiebreak.select(FRAME[["a", "b"]].assign(twin=FRAME["a"]), 0.02, seed=0)
    study.tell(study.ask(), [SKIP])
    study.run(TRUTH.take, 10)
    study.add_models(FRAME[["d"]])
    result = study.run(TRUTH.take, 10)
    assert (result.certified, result.best, result.twins) == (True, "a", ("twin",))
    assert result.worst_gap_bound >= result.gap_bound


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (FRAME[["a"]], "give it a new name"),
        (FRAME[["d"]][:10], "has 10 rows"),
        ({"id": [0, 1], "d": [0, 0]}, "lacks 5,998 rows"),
        ({"d": ["text"] * 6000}, "No prediction of 'd'"),
    ],
)
def test_a_bad_table_changes_nothing(table, cause, tmp_path):
    study = finished(tmp_path / "s")
    before = study.path.read_bytes()
    with pytest.raises(TiebreakError, match=cause):
        study.add_models(table)
    assert study.path.read_bytes() == before
    assert study.result().certified


def test_labels_from_before_can_be_corrected_but_not_withdrawn():
    study = finished()
    row = next(iter(study.labels))
    study.add_models(FRAME[["d"]])
    study.tell(row, (TRUTH[row] + 1) % 3, replace=True)
    with pytest.raises(TiebreakError, match="not withdrawn"):
        study.withdraw(row)


def test_what_cannot_be_done_is_refused():
    with pytest.raises(TiebreakError, match="cannot take more models"):
        tiebreak.threshold([0.1, 0.9]).add_models({"d": [0, 1]})
    study = tiebreak.select(FRAME[["a", "b"]], scope="population", known=dict(enumerate(TRUTH)))
    with pytest.raises(TiebreakError, match="never reached"):
        study.add_models(FRAME[["d"]])


def test_a_released_study_takes_more_models(tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "study/saved/1-select-steep-votes.tiebreak", tmp_path)
    study, other = tiebreak.load(path), tiebreak.load(path)
    history, rows = study.history(), len(study.ids)
    study.add_models({"new": np.resize(study.classes, rows)})
    other.tell(other.ask(), [SKIP])
    assert sql(path, "PRAGMA user_version") == [(3,)]
    assert tiebreak.load(path).history()[:-1] == history
    assert "earlier release" in str(study.verify())


@pytest.mark.parametrize("scope", ["pool", "population"])
def test_the_reports_bars_are_not_fooled_by_a_newcomer_patched_on_the_labels(scope):
    study = finished(scope=scope, method="random")
    study.retarget(0.001)
    study.tell(rows := study.ask(600), TRUTH[rows])
    patched = FRAME["d"].to_numpy().copy()
    patched[list(study.labels)] = TRUTH[list(study.labels)]
    study.add_models({"patched": patched})
    result = study.verify().result
    bars = result.standings[1:]
    errors = (FRAME.assign(patched=patched).T != TRUTH).mean(axis=1)
    assert len(bars) == 3
    for bar in bars:
        assert bar["low"] <= errors[bar["model"]] - errors[result.best] <= bar["high"]
        assert bar["behind"] is None or "patched" not in (bar["model"], result.best)


def test_a_table_of_other_items_under_the_same_ids_is_refused():
    table = {"id": ["x", "y", "z"], "text": ["one", "two  2", "three"], "a": [0, 1, 0], "b": [1, 1, 0]}
    study = tiebreak.select(table, models=["a", "b"], ids="id", shown=["text"])
    with pytest.raises(TiebreakError, match="'four' for the id 'z', which is not the study's"):
        study.add_models({"id": ["z", "y", "x"], "text": ["four", "two 2", "one"], "c": [0, 0, 0]})
    study.add_models({"id": ["z", "y", "x"], "text": [None, "two 2 ", "one"], "c": [0, 0, 0]})
    assert "3 models" in str(study.result())
