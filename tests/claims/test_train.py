import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import tiebreak
from tiebreak import SKIP, TiebreakError

FAST = LogisticRegression()


def points(rows=1_500, noise=0.0, seed=0):
    random = np.random.default_rng(seed)
    items = random.normal(size=(rows, 4))
    return items, (items[:, 0] + items[:, 1] + noise * random.normal(size=rows) > 0).astype(int)


def sentences(rows, vocabularies, space=" "):
    random = np.random.default_rng(0)
    truth = random.integers(len(vocabularies), size=rows)
    return [space.join(random.choice(list(vocabularies[code]), 6)) for code in truth], truth


def finish(study, truth, batch=25):
    result = study.run(lambda rows: [truth[row] for row in rows], batch=batch)
    assert result.certified
    assert np.mean(result.labels != np.asarray(truth)) <= result.error_bound <= result.max_error
    return result


def test_a_messy_table_needs_no_set_up():
    items, truth = points(1_200)
    frame = pd.DataFrame(
        {
            "id": np.arange(1_200),
            "size": np.where(items[:, 2] > 1.5, np.nan, items[:, 2]),
            "day": pd.Timestamp("2020-06-01") + pd.to_timedelta((items[:, 0] * 200).round(), "D"),
            "weight": items[:, 1],
            "colour": np.where(items[:, 3] > 0, "red", None),
            "note": [f"the note on row number {row}" if row % 3 else "" for row in range(1_200)],
            "constant": 7,
            "empty": None,
        }
    )
    names = np.array(["ham", "spam"])[truth]
    result = finish(tiebreak.train(frame, 0.1, seed=0), names, batch=50)
    assert result.labels_used < 400
    assert result.model.columns == ["size", "day", "weight", "colour", "note"]
    assert (result.model.predict(frame)[~result.human] == result.labels[~result.human]).all()
    assert sum(result.human_counts.values()) == result.labels_used == result.human.sum()
    assert sum(result.model_counts.values()) == 1_200 - result.labels_used
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["audits"][-1]["status"] == "passed"
    assert result.to_table().column_names[-3:] == ["label", "source", "confidence"]


@pytest.mark.parametrize(
    ("vocabularies", "space"),
    [(["猫犬鳥魚馬牛", "赤青緑白黒紫"], ""), ([["кот", "пёс", "конь"], ["किताब", "पानी", "नदी"]], " ")],
)
def test_non_latin_and_empty_texts(vocabularies, space):
    texts, truth = sentences(800, vocabularies, space)
    for row in range(0, 800, 20):
        texts[row], truth[row] = ("", None)[row % 40 == 0], 0
    result = finish(tiebreak.train(texts, seed=0), truth)
    assert result.labels_used < 250
    assert result.model.predict([space.join(vocabularies[1])]).tolist() == [1]


def test_items_with_nothing_to_learn_from_are_labelled_by_hand():
    assert finish(tiebreak.train([""] * 100, seed=0), np.arange(100) % 2).labels_used >= 85


def test_the_first_fifty_answers_all_of_one_class():
    items, truth = points()
    study = tiebreak.train(items, estimator=FAST, seed=0)
    study.tell(np.flatnonzero(truth == 0)[:50], [0] * 50)
    assert finish(study, truth).labels_used < 400


@pytest.mark.parametrize(("max_error", "warned"), [(0.004, False), (0.05, True)])
def test_a_class_of_one_percent_is_found_or_warned_of(max_error, warned):
    items, _ = points(4_000)
    truth = (items[:, 0] > np.quantile(items[:, 0], 0.99)).astype(int)
    result = finish(tiebreak.train(items, max_error, estimator=FAST, classes=[0, 1], seed=0), truth, 50)
    assert sum("missed" in warning for warning in result.warnings) == warned
    assert result.labels_used < 2_000


def test_thousands_of_identical_rows_are_not_asked_for_twice_in_training():
    items, truth = points(500)
    items, truth = np.vstack((items, np.zeros((3_000, 4)))), np.append(truth, [1] * 3_000)
    study = tiebreak.train(items, 0.01, estimator=FAST, seed=0)
    for _ in range(2):
        rows = study.ask(20)
        assert sum(row >= 500 for row in rows) <= 1
        study.tell(rows, truth[rows])
    assert finish(study, truth).labels_used < 900


def test_pure_noise_ends_with_nearly_everything_labelled():
    items, _ = points(800)
    truth = np.random.default_rng(1).integers(2, size=800)
    assert finish(tiebreak.train(items, estimator=FAST, seed=0), truth).labels_used > 680


def test_a_class_may_appear_midway_and_so_may_cant_tell():
    items, truth = points()
    names = np.array(["no", "yes"], dtype=object)[truth]
    names[items[:, 2] > 1.3], names[items[:, 3] > 2] = "other", SKIP
    study = tiebreak.train(items, 0.1, estimator=FAST, classes=["no", "yes"], seed=0)
    early = np.flatnonzero((items[:, 2] < 1) & (items[:, 3] < 1))[:25]
    study.tell(early, names[early])
    study.tell([], [], new_classes=["other"])
    result = finish(study, names)
    assert result.model_counts["other"] > 50
    assert result.human_counts["?"] == result.cant_tell > 0


@pytest.mark.usefixtures("few_trees")
def test_a_study_closed_in_the_middle_of_an_audit_resumes_alike(tmp_path):
    items, truth = points(noise=0.1)
    study = tiebreak.train(items, 0.08, seed=2, path=tmp_path / "a.tiebreak")
    while not (audits := study.result().audits) or audits[-1]["read"] == 0:
        study.tell(rows := study.ask(10), truth[rows])
    assert audits[-1]["status"] == "open"
    (tmp_path / "b.tiebreak").write_bytes(study.path.read_bytes())
    resumed = tiebreak.load(tmp_path / "b.tiebreak")
    while rows := study.ask(10):
        assert resumed.ask(10) == rows
        for each in (study, resumed):
            each.tell(rows, truth[rows])
    first, second = study.result(), tiebreak.load(resumed.path).result()
    assert first.certified
    assert first.to_table().equals(second.to_table())
    assert (second.model.predict(items)[~first.human] == first.labels[~first.human]).all()


def test_a_correction_rereads_the_audit_and_keeps_its_predictions():
    items, truth = points()
    study = tiebreak.train(items, estimator=FAST, seed=0)
    before = finish(study, truth)
    row = study.history()[before.audits[-1]["labels_before"]].row
    study.tell([row], [1 - truth[row]], replace=True)
    after = study.result()
    assert after.error_bound > before.error_bound
    assert np.flatnonzero(after.labels != before.labels).tolist() == [row]


def test_a_budget_gives_uncertified_labels_from_every_answer_and_the_study_goes_on():
    items, truth = points()
    study = tiebreak.train(items, estimator=FAST, seed=0)
    assert set(study.result().labels) == {None}
    result = study.run(truth.__getitem__, budget=15)
    assert (result.status, result.certified, result.labels_used) == ("budget", False, 15)
    assert np.mean(result.labels == truth) > 0.8
    loose = finish(study, truth)
    study.retarget(0.01)
    assert finish(study, truth).labels_used > loose.labels_used


def test_known_labels_that_leave_few_rows_certify_by_arithmetic():
    items, truth = points(200)
    study = tiebreak.train(items, estimator=FAST, known=dict(enumerate(truth[:195])))
    result = finish(study, truth)
    assert (result.labels_used, result.audits, result.error_bound) == (0, (), 0.025)
    study.tell([199], truth[199:])
    assert (study.result().labels[:199] == result.labels[:199]).all()


class Watchful(LogisticRegression):
    def fit(self, inputs, labels):
        assert sparse.issparse(inputs)
        return super().fit(inputs, labels)


class Broken(LogisticRegression):
    def fit(self, inputs, labels):
        raise RuntimeError("boom")


def test_sparse_stays_sparse_and_foreign_code_must_be_passed_again(tmp_path):
    items, truth = points()
    path = tmp_path / "own.tiebreak"
    study = tiebreak.train(sparse.coo_matrix(items), estimator=Watchful(), seed=0, path=path)
    study.run(truth.__getitem__, batch=10, budget=20)
    with pytest.raises(TiebreakError, match=r"load\(path, estimator=.*Watchful"):
        tiebreak.load(path).run(truth.__getitem__, batch=10)
    finish(tiebreak.load(path, estimator=Watchful()), truth)
    assert tiebreak.load(path).result().certified


def test_a_failing_estimator_raises_and_loses_no_label():
    items, truth = points()
    study = tiebreak.train(items, estimator=Broken(), seed=0)
    with pytest.raises(RuntimeError, match="boom"):
        study.run(truth.__getitem__, batch=20)
    assert study.labels_used == 20


def test_a_pipeline_gets_the_raw_items_and_survives_a_reload(tmp_path):
    texts, truth = sentences(600, [["good", "fine", "great"], ["bad", "poor", "awful"]])
    frame = pd.DataFrame({"review": texts, "shop": np.arange(600) % 3})
    steps = make_column_transformer(
        (TfidfVectorizer(), "review"), (OneHotEncoder(handle_unknown="ignore"), ["shop"])
    )
    tiebreak.train(frame, estimator=make_pipeline(steps, LinearSVC()), seed=0, path=tmp_path / "p.tiebreak")
    model = finish(tiebreak.load(tmp_path / "p.tiebreak"), truth).model
    assert pickle.loads(pickle.dumps(model)).predict(frame[:5]).tolist() == truth[:5].tolist()


def test_an_estimator_for_counts_gets_no_negative_features():
    texts, truth = sentences(400, [[f"{start}{n}" for n in range(40)] for start in ("up", "down")])
    finish(tiebreak.train(pa.array(texts), 0.1, estimator=MultinomialNB(), seed=0), truth)


def test_nan_reaches_an_estimator_that_takes_it():
    items, truth = points(600)
    items[:, :2], items[truth == 1, 3] = 0, np.nan
    estimator = HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=2)
    assert (finish(tiebreak.train(items, estimator=estimator, seed=0), truth).labels == truth).all()


@pytest.mark.parametrize(
    "estimator", [CalibratedClassifierCV(LinearSVC()), OutputCodeClassifier(LinearSVC(), code_size=4)]
)
def test_estimators_that_cross_validate_or_give_no_scores(estimator):
    items, _ = points(500)
    frame = pl.DataFrame({"x": items[:, 0], "kind": np.where(items[:, 1] > 0, "a", "b")})
    finish(tiebreak.train(frame, 0.1, estimator=estimator, seed=0), items[:, 0] > 1)


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        ([], {}, "no rows"),
        ("one text", {}, "list of texts"),
        (["a", "b"], {"max_error": 5}, "max_error"),
        (["a", "b"], {"estimator": LinearRegression()}, "classifier"),
        ({"a": [[1], [2]]}, {}, "lists"),
        ({"a": [1, 2]}, {"text": "b"}, "no column 'b'"),
        ({"a": [1, 2]}, {"embed": "model"}, "no column of free text"),
        (np.broadcast_to(0.0, (6_000_000, 1)), {}, "limit"),
    ],
)
def test_bad_input_is_refused(items, options, message):
    with pytest.raises(TiebreakError, match=message):
        tiebreak.train(items, **options)
