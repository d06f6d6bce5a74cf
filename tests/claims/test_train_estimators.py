"""Users' own estimators see the labels and columns that they would see if fitted directly."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

import tiebreak

POINTS = np.random.default_rng(0).normal(size=(600, 40))
TRUTH = (POINTS[:, 0] > 0).astype(int)
FIRST_IS_ONE = {int(TRUTH.argmax()): 1}


def run(items, estimator, truth=TRUTH, budget=60, **arguments):
    study = tiebreak.train(items, estimator=estimator, seed=0, **arguments)
    return study.run(lambda rows: truth[rows], batch=20, budget=budget)


def test_a_fitted_model_is_not_inverted_by_the_order_of_the_first_labels():
    fitted = LogisticRegression().fit(POINTS[:, :1], TRUTH)
    result = run(POINTS[:, :1], FrozenEstimator(fitted), budget=250, known=FIRST_IS_ONE)
    assert result.certified
    assert (result.model.estimator_.predict(POINTS[:, :1]) == TRUTH).mean() > 0.95


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
@pytest.mark.usefixtures("few_trees")
def test_the_columns_of_probabilities_are_in_sorted_order(estimator):
    model = run(POINTS[:, :2], estimator, known=FIRST_IS_ONE).model
    assert model.classes_.tolist() == [0, 1]
    assert ((model.predict_proba(POINTS[:, :2])[:, 1] > 0.5) == TRUTH).mean() > 0.9


def test_class_weights_go_by_the_users_labels():
    estimator = LogisticRegression(class_weight={"a": 1, "b": 1000}, C=0.01)
    assert run(POINTS[:, :2], estimator, np.array(["b", "a"])[TRUTH]).model_counts["a"] < 100


@pytest.mark.parametrize(
    "estimator", [KNeighborsClassifier(25), make_pipeline(PCA(30), LogisticRegression())]
)
def test_an_estimator_may_need_more_rows_than_the_first_round_has(estimator):
    assert (run(POINTS, estimator).labels == TRUTH).mean() > 0.6


def test_an_object_with_only_fit_and_predict_will_do():
    class Sign:
        def fit(self, items, labels):
            pass

        def predict(self, items):
            return (items[:, 0] > 0).astype(int)

    assert (run(POINTS[:, :1], Sign(), known=FIRST_IS_ONE).labels == TRUTH).all()


def test_a_pipeline_gets_categorical_columns_as_such():
    frame = pd.DataFrame({"side": pd.Categorical(np.array(["left", "right"])[TRUTH])})
    estimator = make_pipeline(HistGradientBoostingClassifier(min_samples_leaf=1, max_iter=5))
    assert (run(frame, estimator).model.predict(frame) == TRUTH).all()


def test_gaps_in_a_sparse_matrix_are_filled_for_a_model_that_needs_it():
    points = POINTS[:, :2].copy()
    points[::3, 1] = np.nan
    assert (run(sparse.csr_matrix(points), LogisticRegression()).labels == TRUTH).mean() > 0.9


@pytest.mark.usefixtures("few_trees")
def test_new_rows_are_read_as_the_studys_were_or_refused():
    days = pd.Timestamp("2020-06-15") + pd.to_timedelta((POINTS[:, 0] * 400).round(), unit="D")
    by_day = run({"day": list(days.strftime("%d/%m/%Y"))}, None).model
    assert by_day.predict({"day": ["2018-01-20", "2023-01-20"]}).tolist() == [0, 1]
    by_size = run({"size": [f"{5 + x:.2f}".replace(".", ",") for x in POINTS[:, 0]]}, None).model
    assert [by_size.predict({"size": [cell]})[0] for cell in ("3,100", "3.1", "7,100")] == [0, 0, 1]
    with pytest.raises(tiebreak.TiebreakError, match=r"'size' should hold numbers.*'hello'"):
        by_size.predict({"size": ["hello"]})


def test_a_reloaded_study_keeps_its_frozen_model(tmp_path):
    fitted, path = LogisticRegression().fit(POINTS, TRUTH), tmp_path / "study.tiebreak"
    run(POINTS, FrozenEstimator(fitted), budget=20, path=path)
    reloaded = tiebreak.load(path).result().model
    np.testing.assert_array_equal(reloaded.predict_proba(POINTS), fitted.predict_proba(POINTS))


def by_pairs():
    return SVC(decision_function_shape="ovo")


@pytest.mark.parametrize("classes", [3, 5])
@pytest.mark.parametrize(
    "make",
    [
        lambda *_: by_pairs(),
        lambda *_: make_pipeline(PCA(), by_pairs()),
        lambda *_: GridSearchCV(SVC(), {"decision_function_shape": ["ovo"]}, cv=2),
        lambda *data: FrozenEstimator(by_pairs().fit(*data)),
        lambda *data: FrozenEstimator(GridSearchCV(by_pairs(), {"C": [1]}, cv=2).fit(*data)),
    ],
)
def test_an_svm_that_scores_pairs_of_classes_predicts_its_classes(make, classes):
    truth = np.arange(600) % classes
    points = POINTS[:, :classes] + 8 * np.eye(classes)[truth]
    estimator = make(points, truth)
    before = repr(estimator)
    assert (run(points, estimator, truth, 40, classes=range(classes)).labels == truth).mean() > 0.98
    assert repr(estimator) == before


def test_scores_that_are_not_one_for_each_class_are_refused():
    class Pairs(SVC):
        def decision_function(self, items):
            return np.zeros((len(items), 6))

    with pytest.raises(tiebreak.TiebreakError, match="6 scores for 4 classes"):
        run(POINTS, Pairs(), np.arange(600) % 4)


@pytest.mark.parametrize(
    "estimator",
    [
        CalibratedClassifierCV(SVC(), cv=KFold(2, shuffle=True)),
        CalibratedClassifierCV(SVC(), cv=ShuffleSplit(2, test_size=0.5)),
        GridSearchCV(make_pipeline(SVC()), {"svc": [ExtraTreeClassifier(max_depth=3)]}, cv=2),
        make_pipeline(TargetEncoder(), LogisticRegression()),
    ],
)
def test_a_reloaded_study_repeats_the_fit_whatever_was_left_unseeded(estimator, tmp_path):
    points, path = POINTS[:, :3].round(), tmp_path / "study.tiebreak"
    first = run(points, estimator, budget=40, path=path).model.predict_proba(points)
    np.testing.assert_array_equal(tiebreak.load(path).result().model.predict_proba(points), first)
