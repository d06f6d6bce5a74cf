"""A user's own estimator: checking it, and keeping it in a study file without pickle."""

import copy
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_regressor
from sklearn.ensemble import BaggingClassifier
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import InputTags, get_tags

from tiebreak.errors import StudyFileError, TiebreakError
from tiebreak.training.estimators.upgrades import rebuilt

_SHAPE = "decision_function_shape"


def checked(estimator: Any) -> Any:
    """An unfitted copy, so that nothing done here reaches the user's object."""
    usable = not isinstance(estimator, type) and hasattr(estimator, "fit") and hasattr(estimator, "predict")
    if not usable or (isinstance(estimator, BaseEstimator) and is_regressor(estimator)):
        raise TiebreakError(
            "estimator must be a scikit-learn classifier or pipeline, such as LogisticRegression(); "
            f"got {estimator!r}."
        )
    return clone(estimator, safe=False)


def prepared(estimator: Any) -> Any:
    """A copy whose fits can be repeated, and which says how sure it is."""
    estimator = _scoring_classes(clone(estimator, safe=False))
    for part in _parts(estimator):
        if _own_parameters(part).get("random_state", 0) is None:
            part.set_params(random_state=0)
        elif hasattr(part, "get_n_splits") and getattr(part, "random_state", 0) is None:
            part.random_state = 0
        elif _shuffles_unseeded(part):
            part.set_params(cv=StratifiedKFold(part.cv, shuffle=True, random_state=0))
    if hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function"):
        return estimator
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return estimator.set_params(**{name: prepared(last)})
    member = estimator if isinstance(estimator, BaseEstimator) else _Adapted(estimator)
    return BaggingClassifier(member, n_estimators=9, random_state=0)


def _shuffles_unseeded(part: Any) -> bool:
    """From scikit-learn 1.9 on, a target encoder takes its seed through a splitter."""
    if not isinstance(part, TargetEncoder) or not isinstance(part.cv, int):
        return False
    return getattr(part, "random_state", "deprecated") == "deprecated" and bool(
        getattr(part, "shuffle", True)
    )


def _scoring_classes(estimator: Any) -> Any:
    """An SVM can be set to score each pair of classes. It learns the same when it scores each class."""
    if any(getattr(part, _SHAPE, None) == "ovo" for part in _parts(estimator, fitted=True)):
        estimator = copy.deepcopy(estimator)  # A clone shares a frozen model with the user.
    for part in _parts(estimator, fitted=True):
        if isinstance(part, dict):
            part.update({name: ["ovr"] for name in part if _is(str(name), _SHAPE)})
        elif _own_parameters(part).get(_SHAPE) == "ovo":
            part.set_params(**{_SHAPE: "ovr"})
    return estimator


def _parts(value: Any, fitted: bool = False) -> Iterator[Any]:
    """It and all that it is made of, a search's candidates too. With `fitted`, also what is frozen."""
    if isinstance(value, FrozenEstimator) and not fitted:
        return
    yield value
    inner = value if isinstance(value, dict) else _own_parameters(value)
    if fitted and "best_estimator_" in getattr(value, "__dict__", ()):
        inner = {"best": value.best_estimator_}
    for each in value if isinstance(value, list | tuple) else inner.values():
        yield from _parts(each, fitted)


class _Adapted(ClassifierMixin, BaseEstimator):
    """An object that has only `fit` and `predict`, as scikit-learn expects an estimator to be."""

    def __init__(self, plain: Any) -> None:
        self.plain = plain

    def __sklearn_tags__(self) -> Any:
        return replace(super().__sklearn_tags__(), input_tags=input_tags(self.plain))

    def fit(self, inputs: Any, targets: Any) -> "_Adapted":
        self.fitted_ = clone(self.plain, safe=False)
        self.fitted_.fit(inputs, targets)
        return self

    def predict(self, inputs: Any) -> Any:
        return self.fitted_.predict(inputs)


def takes_raw_items(estimator: Any) -> bool:
    """A pipeline brings its own features, also from inside a search."""
    return any(isinstance(part, Pipeline) for part in (estimator, *_parameters(estimator).values()))


def input_tags(estimator: Any) -> InputTags:
    """What it can be fed. One that does not say is given the data as it is."""
    if isinstance(estimator, BaseEstimator):
        return get_tags(estimator).input_tags
    return InputTags(allow_nan=True, sparse=True)


def dump(estimator: Any) -> bytes | None:
    """The unfitted estimator as bytes, or None if restoring it would mean running the user's code."""
    from skops import io

    try:
        content = io.dumps(estimator)
        io.loads(content, trusted=_TRUSTED)
    except Exception:  # skops has no common base for what it cannot write or will not read.
        return None
    return content


def restore(content: bytes, description: str) -> Any:
    """`description` is the repr that the estimator had when it was dumped."""
    from skops import io

    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            estimator = io.loads(content, trusted=_TRUSTED)
        if any(warning.category is InconsistentVersionWarning for warning in caught):
            estimator = rebuilt(estimator, description)
        # A pipeline's cache is a folder of pickles, and a vectorizer can be set to open its texts as files.
        unsafe = {"memory": None, "input": "content"}
        names = [name for name in _parameters(estimator) if any(_is(name, last) for last in unsafe)]
        estimator.set_params(**{name: unsafe[name.rpartition("__")[2]] for name in names})
        return estimator  # A frozen estimator's set_params returns None.
    except Exception as error:
        raise StudyFileError(
            f"The study's estimator cannot be restored safely ({error}). "
            "Pass it yourself: tiebreak.load(path, estimator=...)."
        ) from None


# Besides scikit-learn's estimators and NumPy's arrays, which skops trusts by itself.
_TRUSTED = [
    "numpy.dtype",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.feature_selection._univariate_selection.chi2",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.RepeatedKFold",
    "sklearn.model_selection._split.RepeatedStratifiedKFold",
    "sklearn.model_selection._split.ShuffleSplit",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.model_selection._split.StratifiedShuffleSplit",
]


def _parameters(estimator: Any) -> dict[str, Any]:
    return estimator.get_params() if hasattr(estimator, "get_params") else {}


def _own_parameters(value: Any) -> dict[str, Any]:
    if isinstance(value, BaseEstimator):
        return value.get_params(deep=False)
    return {} if isinstance(value, type) else _parameters(value)


def _is(name: str, last: str) -> bool:
    return name.rpartition("__")[2] == last
