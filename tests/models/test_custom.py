import pytest
import sklearn.base
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from skops import io

from tiebreak import StudyFileError, TiebreakWarning
from tiebreak.training.estimators import custom


def doubled(values):
    return 2 * values


def test_a_search_is_kept_with_its_settings():
    search = GridSearchCV(LogisticRegression(max_iter=7), {"C": [1, 10]})
    assert repr(custom.restore(custom.dump(search), repr(search))) == repr(search)


@pytest.mark.parametrize("function", [doubled, lambda values: values])
def test_users_code_is_never_kept(function):
    assert custom.dump(make_pipeline(FunctionTransformer(function), LogisticRegression())) is None


def test_a_file_that_names_other_code_is_refused():
    with pytest.raises(StudyFileError, match="cannot be restored safely"):
        custom.restore(io.dumps(FunctionTransformer(doubled)), "")


def test_a_restored_pipeline_opens_no_files(tmp_path):
    pipeline = make_pipeline(CountVectorizer(input="filename"), LogisticRegression(), memory=str(tmp_path))
    restored = custom.restore(custom.dump(pipeline), repr(pipeline))
    assert (restored.memory, restored[0].input) == (None, "content")


def saved_by_another_release(estimator, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sklearn.base, "__version__", "1.0.0")
        return custom.dump(estimator)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shortened", ["", "..."])
def test_another_releases_estimator_is_rebuilt_from_what_its_user_chose(monkeypatch, shortened):
    scaler, model = StandardScaler().set_output(transform="pandas"), LogisticRegression(max_iter=7)
    search = GridSearchCV(make_pipeline(scaler, model), {"standardscaler__with_mean": [True, False]}, cv=2)
    description = repr(search)
    # That release lacked one parameter, had two that are gone, and had a default that is now refused.
    del model.tol
    vars(model).update(multi_class="deprecated", workers=None, warm_start=None)
    restored = custom.restore(saved_by_another_release(search, monkeypatch), description + shortened)
    assert repr(restored) == description
    restored.fit([[0], [1], [10], [11]], [0, 0, 1, 1])
    assert restored.predict([[-5], [20]]).tolist() == [0, 1]
    assert restored.best_estimator_[0].transform([[0]]).columns.tolist() == ["x0"]


def test_a_chosen_parameter_that_is_gone_is_named(monkeypatch):
    model = LogisticRegression(max_iter=7)
    model.shrink = "l1"
    content = saved_by_another_release(model, monkeypatch)
    with pytest.warns(TiebreakWarning, match="does not take shrink='l1' for LogisticRegression"):
        assert custom.restore(content, "LogisticRegression(max_iter=7, shrink='l1')").max_iter == 7


def test_another_releases_frozen_model_keeps_what_it_learned(monkeypatch):
    model = LogisticRegression().fit([[0], [1]], ["no", "yes"])
    del model.tol
    content = saved_by_another_release(FrozenEstimator(model), monkeypatch)
    assert custom.prepared(custom.restore(content, "")).predict([[-5], [5]]).tolist() == ["no", "yes"]
