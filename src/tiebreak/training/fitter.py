"""Fitting estimators to a study's items, whose features are computed once."""

import json
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.impute import SimpleImputer
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils import InputTags

from tiebreak.arrays import Codes, Rows
from tiebreak.labels import Classes
from tiebreak.study.cache import Arrays, Cache
from tiebreak.training.estimators import classifier, custom
from tiebreak.training.estimators.classifier import Classifier
from tiebreak.training.estimators.defaults import Blend, text_estimator
from tiebreak.training.estimators.guesses import Guesses
from tiebreak.training.features.embeddings import embed
from tiebreak.training.features.items import Items, Layout, read_like
from tiebreak.training.features.matrix import REVISION, Features, finite, joined_text, numbers

_MOST_TO_VARY = 100
_CONFIRMED = 0.9
# Fewer values than this take well under a second to compute.
_FEWEST_TO_KEEP = 250_000


class Feeder:
    """Turns items into what an estimator is fed.

    A pipeline gets them as they came. Any other estimator of the user's gets numbers as they came, and
    the automatic features for everything else.
    """

    def __init__(self, items: Items, features: Features, estimator: Any, embedder: str | None) -> None:
        self.layout: Layout = items.layout
        self._features, self._embedder = features, embedder
        self._raw = estimator is not None and custom.takes_raw_items(estimator)
        self._takes = InputTags(sparse=True) if estimator is None else custom.input_tags(estimator)
        kinds = set(self.layout.kinds.values()) - {"unused"}
        self._plain = estimator is not None and (not items.is_table or kinds == {"number"})
        self._filler = None
        if self._plain and not (self._raw or self._takes.allow_nan) and self.layout.form != "sparse":
            self._filler = SimpleImputer(keep_empty_features=True).fit(numbers(items))

    def inputs(self, items: Items, automatic: Callable[[], tuple[Any, int]]) -> Any:
        if self._raw:
            return items
        if self._plain and self.layout.form == "sparse":
            return items.values if self._takes.allow_nan else finite(items.values)
        if self._plain:
            return numbers(items) if self._filler is None else self._filler.transform(numbers(items))
        matrix, dense_columns = automatic()
        if sparse.issparse(matrix) and not self._takes.sparse:
            matrix = matrix[:, : dense_columns if dense_columns > 1 else 2_000].toarray()
        if self._takes.positive_only:
            matrix = matrix.maximum(0) if sparse.issparse(matrix) else np.maximum(matrix, 0)
        if self._takes.allow_nan and not sparse.issparse(matrix):
            missing = np.isnan(numbers(items))
            matrix = matrix.copy()
            matrix[:, : missing.shape[1]][missing] = np.nan
        return matrix

    def read(self, given: Any, *, checked: bool = False) -> Any:
        """The inputs for new items, in any form that a study takes."""
        items = read_like(given, self.layout, checked=checked)
        if len(items) == 0:
            return np.zeros((0, 0))

        def automatic() -> tuple[Any, int]:
            vectors = embed(joined_text(items).to_pylist(), self._embedder) if self._embedder else None
            return self._features.transform(items, vectors)

        return self.inputs(items, automatic)


class Fitter:
    """Fits classifiers to some of the items, and applies them to all."""

    def __init__(
        self,
        items: Items,
        estimator: Any,
        embedder: str | None,
        embeddings: Any,
        cache: Cache | None,
        guesses: Guesses | None,
    ) -> None:
        self._items, self._guesses = items, guesses
        self._given = None if estimator is None else custom.prepared(estimator)
        # An array or matrix is scaled about as quickly as a copy of it is read.
        features, self._automatic = _featured(items, embeddings, cache if items.is_table else None)
        self.feeder = Feeder(items, features, self._given, embedder)

    def fit(self, rows: Rows, codes: NDArray[np.int32], classes: Classes) -> Classifier:
        """The same labels give the same classifier, so a study keeps the labels and not the fit."""
        names = None if self._given is None else classes
        return classifier.fit(self._estimator, classifier.take(self._inputs, rows), codes, names)

    def guess(
        self, rows: Rows, codes: NDArray[np.int32], classes: Classes
    ) -> tuple[NDArray[np.int32], NDArray[Any]]:
        model = self.fit(rows, codes, classes)
        if self._guesses is None:
            predicted, margins = model.guess(self._inputs)
        else:
            refit = self._fit_like(model, classes)
            predicted, margins = self._guesses.decide(model, refit, self._inputs, rows, codes, classes)
        if (twins := self._twins) is not None:
            # Labelled copies of a row say more about it than the model's margin does.
            agree = predicted[rows] == codes
            right, wrong = (
                np.bincount(twins[rows[which]], minlength=len(twins)) for which in (agree, ~agree)
            )
            confirmed, refuted = ((right > 0) & (wrong == 0))[twins], (wrong > right)[twins]
            margins = np.where(refuted, 0, np.where(confirmed, np.maximum(margins, _CONFIRMED), margins))
        return predicted, margins

    def varied(self, ranked: Rows, count: int, *, among: int) -> Rows:
        # A row waits behind all the rows that have fewer copies ahead of them.
        twins, copies = self._twins, np.zeros(len(ranked), dtype=np.int64)
        if twins is not None:
            groups = twins[ranked]
            order = np.argsort(groups, kind="stable")
            copies[order] = np.arange(len(ranked)) - np.searchsorted(groups[order], groups[order])
            ranked = ranked[np.argsort(copies, kind="stable")]
        among = min(among, int(np.sum(copies == 0)))
        if count > _MOST_TO_VARY or count >= among:
            return ranked
        matrix, dense_columns = self._automatic
        points = matrix[ranked[:among]]
        if sparse.issparse(points) and dense_columns > 1:
            points = points[:, :dense_columns].toarray()
        with warnings.catch_warnings(action="ignore"):
            centres = KMeans(count, n_init=1, max_iter=10, random_state=0).fit(points).cluster_centers_
        chosen = np.unique(pairwise_distances_argmin(centres, points))
        return np.concatenate((ranked[chosen], np.delete(ranked, chosen)))

    def _fit_like(self, model: Classifier, classes: Classes) -> Callable[[Rows, Codes], Classifier]:
        """Fits to other labels, without choosing a blend's weights again."""
        if not isinstance(model.estimator, Blend):
            return lambda rows, codes: self.fit(rows, codes, classes)
        blend = Blend(model.estimator.dense_columns, model.estimator.weights_)
        return lambda rows, codes: classifier.fit(blend, classifier.take(self._inputs, rows), codes)

    @cached_property
    def _inputs(self) -> Any:
        return self.feeder.inputs(self._items, lambda: self._automatic)

    @cached_property
    def _estimator(self) -> Any:
        if self._given is not None:
            return self._given
        only_text = set(self._items.layout.kinds.values()) - {"unused"} == {"text"}
        return text_estimator() if only_text else Blend(self._automatic[1])

    @cached_property
    def _twins(self) -> NDArray[Any] | None:
        """A number per row that rows with the same features and guess share, or None if no two do."""
        matrix = self._automatic[0]
        direction = np.random.default_rng(0).standard_normal(matrix.shape[1])
        # einsum adds up each row in the same order, which a matrix product need not.
        prints = matrix @ direction if sparse.issparse(matrix) else np.einsum("ij,j->i", matrix, direction)
        distinct, groups = np.unique(prints, return_inverse=True)
        if self._guesses is not None:
            distinct, groups = np.unique(groups * len(groups) + self._guesses.places, return_inverse=True)
        return groups if len(distinct) < len(groups) else None


def _featured(items: Items, embeddings: Any, cache: Cache | None) -> tuple[Features, tuple[Any, int]]:
    """The fitted features, and what they make of the items. Both are the same to the bit from a cache."""
    recipe = json.dumps([REVISION, sklearn.__version__, asdict(items.layout)])
    if cache is not None and (kept := cache.read(recipe)) is not None:
        with suppress(KeyError, TypeError, ValueError):
            return Features(items, kept), (_restored_matrix(kept), int(kept["dense_columns"]))
    features = Features(items)
    matrix, dense_columns = features.transform(items, embeddings)
    if cache is not None and matrix.size >= _FEWEST_TO_KEEP:
        width = np.array(dense_columns)
        cache.write(recipe, {**features.stored(), **_stored_matrix(matrix), "dense_columns": width})
    return features, (matrix, dense_columns)


def _stored_matrix(matrix: Any) -> Arrays:
    if not sparse.issparse(matrix):
        return {"matrix": matrix}
    return {part: np.asarray(getattr(matrix, part)) for part in ("data", "indices", "indptr", "shape")}


def _restored_matrix(kept: Arrays) -> Any:
    if "matrix" in kept:
        return kept["matrix"]
    matrix = sparse.csr_matrix((kept["data"], kept["indices"], kept["indptr"]), shape=tuple(kept["shape"]))
    matrix.check_format()
    return matrix
