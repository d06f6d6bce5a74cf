"""The estimators that `train` uses when it is given none. docs/benchmarks.md has the figures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from tiebreak.training.estimators.classifier import folds

# Boosting grows a tree per class and round, and bins every column, so it is kept for smaller problems.
_MOST_CLASSES_TO_BOOST = 4
_MOST_COLUMNS_TO_BOOST = 500
_ENOUGH_HELD_OUT = 250
_LEAST_WEIGHT = 0.12


def text_estimator() -> Any:
    return LinearSVC(tol=0.05, dual=True, random_state=0)


def _logistic(penalty: float) -> Any:
    model = LogisticRegression(tol=1e-3, max_iter=60)
    # scikit-learn 1.10 deprecates C for its inverse, alpha.
    return model.set_params(**{"alpha": penalty} if "alpha" in model.get_params() else {"C": 1 / penalty})


class Blend(ClassifierMixin, BaseEstimator):
    """Extra trees, boosting and logistic regression, averaged with weights that held-out labels choose.

    The linear model sees every column; the trees see the first `dense_columns`, or all if that is 0.
    Given `weights`, such as another fit's `weights_`, it holds nothing out and is several times quicker.
    """

    def __init__(self, dense_columns: int = 0, weights: Any = None) -> None:
        self.dense_columns, self.weights = dense_columns, weights

    def fit(self, matrix: Any, labels: NDArray[Any]) -> "Blend":
        self.classes_, codes = np.unique(labels, return_inverse=True)
        members = self._members(matrix)
        weights = self._weights(members, matrix, codes) if self.weights is None else self.weights
        # With fewer classes than the other fit had, there may be one member more.
        self.weights_ = weights = np.where(weights < _LEAST_WEIGHT, 0, weights)
        self.members_ = [
            (weight / weights.sum(), member.fit(self._view(member, matrix), codes))
            for weight, member in zip(weights, members, strict=False)
            if weight
        ]
        return self

    def predict_proba(self, matrix: Any) -> Any:
        return sum(
            weight * member.predict_proba(self._view(member, matrix)) for weight, member in self.members_
        )

    def predict(self, matrix: Any) -> NDArray[Any]:
        return self.classes_[self.predict_proba(matrix).argmax(axis=1)]

    def _members(self, matrix: Any) -> list[Any]:
        share = 0.3 if 0 < self.dense_columns <= 100 else "sqrt"
        members = [
            ExtraTreesClassifier(60, max_features=share, random_state=0),
            _logistic(penalty=0.1 if sparse.issparse(matrix) else 1),
        ]
        if len(self.classes_) <= _MOST_CLASSES_TO_BOOST and 0 < self.dense_columns <= _MOST_COLUMNS_TO_BOOST:
            members.append(
                HistGradientBoostingClassifier(
                    max_iter=60,
                    max_depth=4,
                    learning_rate=0.15,
                    min_samples_leaf=5,
                    max_features=0.3,
                    early_stopping=False,
                    random_state=0,
                )
            )
        return members

    def _view(self, member: Any, matrix: Any) -> Any:
        if isinstance(member, LogisticRegression) or not (sparse.issparse(matrix) and self.dense_columns):
            return matrix
        return matrix[:, : self.dense_columns].toarray()

    def _weights(self, members: list[Any], matrix: Any, codes: NDArray[Any]) -> NDArray[np.float64]:
        """The mixture under which held-out labels are likeliest, drawn a little towards an even one."""
        chances = np.zeros((len(members), 0))
        for seen, held in folds(codes):
            held = held[np.isin(codes[held], codes[seen])]
            if chances.shape[1] >= _ENOUGH_HELD_OUT or len(held) == 0 or np.ptp(codes[seen]) == 0:
                continue
            fold_chances = []
            for member in members:
                fitted = clone(member).fit(self._view(member, matrix[seen]), codes[seen])
                shares = fitted.predict_proba(self._view(member, matrix[held]))
                fold_chances.append(
                    shares[np.arange(len(held)), np.searchsorted(fitted.classes_, codes[held])]
                )
            chances = np.hstack((chances, np.array(fold_chances) + 0.01))

        weights = np.full(len(members), 1 / len(members))
        for _ in range(100):
            credit = weights[:, None] * chances
            weights = (credit / credit.sum(axis=0)).sum(axis=1) + 0.5
            weights /= weights.sum()
        return weights
