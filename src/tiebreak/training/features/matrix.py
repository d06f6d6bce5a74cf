"""Items as a matrix of numbers. Nothing here sees a label."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, StandardScaler, normalize

from tiebreak.study.cache import Arrays
from tiebreak.training.features import kinds
from tiebreak.training.features.items import Items

# Raise this with any change to the features, so that those in caches are computed again.
REVISION = 1
_ROWS_TO_FIT = 50_000
_CHARACTERS_TO_FIT = 8_000_000
_HUGE = 1e100  # Its square is still finite.
_CHUNK = 50_000
# Past this much text, character n-grams take minutes and gigabytes, so only words are used.
_MOST_CHARACTERS_FOR_NGRAMS = 15_000_000
_LONGEST_TEXT = 20_000
_TOPICS = 100
_TOPIC_WEIGHT = 0.5
# Scripts without spaces give one token per character. Elsewhere a token runs on through combining marks.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_TOKEN = rf"[{_UNSPACED}]|(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])+"


class Features:
    """The first `dense_columns` of a matrix suit trees. The rest, if any, are sparse counts of text."""

    def __init__(self, items: Items, kept: Arrays | None = None) -> None:
        """`kept` is what `stored` gave for the same items."""
        self._layout = layout = items.layout
        sample = items.take(np.arange(0, len(items), len(items) // _ROWS_TO_FIT + 1))
        self._scaler = self._encoder = self._text = None
        if layout.form == "sparse":
            self._scaler = MaxAbsScaler().fit(finite(sample.values))
        elif (values := numbers(sample)).shape[1]:
            filler = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
            self._scaler = make_pipeline(filler, StandardScaler()).fit(values.clip(-_HUGE, _HUGE))
        if layout.of_kind("category"):
            self._encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype=np.float32)
            self._encoder.fit(self._categories(sample))
        if layout.of_kind("text"):
            self._text = _Text(joined_text(items)) if kept is None else _Text.restored(kept)

    def stored(self) -> Arrays:
        """The part that is slow to fit."""
        return {} if self._text is None else self._text.stored()

    def transform(self, items: Items, embeddings: NDArray[Any] | None = None) -> tuple[Any, int]:
        """The matrix, and its number of dense columns."""
        if self._layout.form == "sparse":
            assert self._scaler is not None
            return self._scaler.transform(finite(items.values)).astype(np.float32), 0
        parts = []
        for start in range(0, len(items), _CHUNK):
            rows = np.arange(start, min(start + _CHUNK, len(items)))
            dense, counts = self._blocks(items.take(rows), None if embeddings is None else embeddings[rows])
            parts.append(
                dense if counts is None else sparse.hstack((sparse.csr_matrix(dense), counts), "csr")
            )
        return (np.vstack(parts) if counts is None else sparse.vstack(parts, "csr")), dense.shape[1]

    def _blocks(self, items: Items, embeddings: NDArray[Any] | None) -> tuple[NDArray[np.float32], Any]:
        blocks, counts = [], None
        if self._scaler is not None:
            # Clipping keeps a wild value from swamping a linear model or a distance.
            blocks.append(np.clip(self._scaler.transform(numbers(items).clip(-_HUGE, _HUGE)), -30, 30))
        if self._encoder is not None:
            blocks.append(self._encoder.transform(self._categories(items)))
        if self._text is not None:
            counts, topics = self._text.transform(joined_text(items))
            blocks.append(topics if embeddings is None else embeddings)
        if counts is None and not blocks:
            blocks.append(np.zeros((len(items), 1)))
        return np.hstack(blocks, dtype=np.float32), counts

    def _categories(self, items: Items) -> NDArray[Any]:
        names = self._layout.of_kind("category")
        return np.column_stack([kinds.categories(items.values[name]).to_numpy() for name in names])


def numbers(items: Items) -> NDArray[np.float64]:
    """The columns of numbers and dates, unscaled, with NaN where a value is missing."""
    if not items.is_table:
        return np.where(np.isfinite(items.values), items.values, np.nan)
    found = [
        kinds.numbers(items.values[name], name in items.layout.decimal_commas)
        for name in items.layout.of_kind("number")
    ]
    for name, form in items.layout.date_formats.items():
        days = kinds.seconds(items.values[name], form) / 86_400
        found += [days, days % 365.2425, (np.floor(days) + 3) % 7, days % 1]
    return np.column_stack(found) if found else np.zeros((len(items), 0))


def joined_text(items: Items) -> pa.ChunkedArray:
    cells = [kinds.texts(items.values[name]) for name in items.layout.of_kind("text")]
    joined = pc.binary_join_element_wise(*cells, pa.scalar("\n", pa.large_string()))
    return pc.utf8_slice_codeunits(joined, 0, _LONGEST_TEXT)


def finite(matrix: Any) -> Any:
    values = np.nan_to_num(matrix.data, posinf=0, neginf=0)
    return sparse.csr_matrix((values, matrix.indices, matrix.indptr), shape=matrix.shape)


class _Text:
    """TF-IDF of words, word pairs and character n-grams, and topics that let a label reach related words."""

    def __init__(self, texts: pa.ChunkedArray) -> None:
        characters = pc.sum(pc.utf8_length(texts)).as_py()
        step = max(len(texts) // _ROWS_TO_FIT, characters // _CHARACTERS_TO_FIT) + 1
        sample = texts.take(np.arange(0, len(texts), step)).to_pylist()
        small = characters <= _MOST_CHARACTERS_FOR_NGRAMS
        self._vectorizers, blocks = [], []
        for vectorizer in _vectorizers(len(sample), with_characters=small):
            try:
                blocks.append(vectorizer.fit_transform(sample))
            except ValueError:  # The texts have no terms of this sort.
                continue
            self._vectorizers.append(vectorizer)
        counts = self._join(blocks, len(sample))
        self._topics = None
        if small and min(counts.shape) > 2 * _TOPICS:
            self._topics = TruncatedSVD(_TOPICS, n_iter=2, random_state=0).fit(counts)
        self._fitted_on = (texts, counts) if step == 1 else None

    def stored(self) -> Arrays:
        arrays = {} if self._topics is None else {"topics": self._topics.components_}
        for vectorizer in self._vectorizers:
            terms = json.dumps(vectorizer.get_feature_names_out().tolist()).encode()
            arrays[f"{vectorizer.analyzer}_terms"] = np.frombuffer(terms, np.uint8)
            arrays[f"{vectorizer.analyzer}_idf"] = vectorizer.idf_
        return arrays

    @classmethod
    def restored(cls, kept: Arrays) -> "_Text":
        text = cls.__new__(cls)
        text._vectorizers, text._topics, text._fitted_on = [], None, None
        for vectorizer in _vectorizers(0, with_characters=True):
            if (terms := kept.get(f"{vectorizer.analyzer}_terms")) is not None:
                vectorizer.set_params(vocabulary=json.loads(terms.tobytes()))
                vectorizer.idf_ = kept[f"{vectorizer.analyzer}_idf"]
                text._vectorizers.append(vectorizer)
        if "topics" in kept:
            text._topics = TruncatedSVD(_TOPICS)
            text._topics.components_ = kept["topics"]
        return text

    def transform(self, texts: pa.ChunkedArray) -> tuple[Any, NDArray[Any]]:
        # Counting is the slow part, and the first call is usually for the texts just fitted on.
        fitted_on, self._fitted_on = self._fitted_on, None
        if fitted_on is not None and fitted_on[0].equals(texts):
            counts = fitted_on[1]
        else:
            strings = texts.to_pylist()
            counts = self._join(
                [vectorizer.transform(strings) for vectorizer in self._vectorizers], len(texts)
            )
        if self._topics is None:
            return counts, np.zeros((len(texts), 0))
        return counts, _TOPIC_WEIGHT * normalize(self._topics.transform(counts))

    @staticmethod
    def _join(blocks: list[Any], rows: int) -> Any:
        return normalize(sparse.hstack(blocks, "csr")) if blocks else sparse.csr_matrix((rows, 1), dtype="f4")


def _vectorizers(rows: int, *, with_characters: bool) -> Iterator[Any]:
    common = {"sublinear_tf": True, "max_features": 100_000, "dtype": np.float32}
    yield TfidfVectorizer(token_pattern=_TOKEN, ngram_range=(1, 2), min_df=2 if rows > 200 else 1, **common)
    if with_characters:
        yield TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=3 if rows > 200 else 1, **common)
