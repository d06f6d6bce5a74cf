"""Guessing which of a file's columns are models, and which of their answers are classes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tiebreak import columns
from tiebreak.data.files.pivot import taken
from tiebreak.data.files.table import Table
from tiebreak.errors import TiebreakError
from tiebreak.labels import key, number
from tiebreak.limits import check_models
from tiebreak.phrases import listed, quoted

_SAMPLE_ROWS = 2_000
_EMPTY = 0
# Words match by intent, so a few will do, as from a prompt that mostly rambles. Numbers match by accident.
_WORDS_SHARED, _NUMBERS_SHARED, _RELATED_NUMBERS_SHARED = 0.1, 0.9, 0.5
_LONE_REPETITION = 0.3
_STANDARD_ERRORS = 3
_ROWS_TO_DOUBT = 200
_MODELS_TO_COMPARE = 5


@dataclass(frozen=True)
class Guess:
    models: list[str]
    unrelated: list[str]
    """Those that may be flags: they neither agree with the others beyond chance nor are named like them."""


class _Sample:
    """Some rows of each column, as codes that are equal where the labels match."""

    def __init__(self, table: Table) -> None:
        size = min(table.rows, _SAMPLE_ROWS)
        rows = np.sort(np.random.default_rng(0).choice(table.rows, size, replace=False))
        self.codes_by_key = {"": _EMPTY}
        self.columns: dict[str, NDArray[Any]] = {}
        for name in table:
            values = table[name]
            if not pa.types.is_nested(values.type):
                found, places = columns.factorize(taken(columns.column(values, name), rows), name)
                codes = np.array([self.code(value) for value in found])[places]
                if codes.any():
                    self.columns[name] = codes

    def code(self, value: Any) -> int:
        return self.codes_by_key.setdefault(key(value), len(self.codes_by_key))

    def beyond_chance(self, names: Sequence[str]) -> NDArray[Any]:
        """For each of these columns and each row, how many more of the others agree than would by chance."""
        codes = np.stack([self.columns[name] for name in names])
        rows = codes.shape[1]
        _, places, counts = np.unique(codes * rows + np.arange(rows), return_inverse=True, return_counts=True)
        own = np.stack([np.bincount(column)[column] for column in codes])
        chance = (np.bincount(codes.ravel())[codes] - own) / rows
        return np.where(codes == _EMPTY, 0, counts[places].reshape(codes.shape) - 1 - chance)

    def related(self, names: Sequence[str]) -> list[bool]:
        excess = self.beyond_chance(names)
        noise = excess.std(axis=1) / np.sqrt(excess.shape[1])
        return (excess.mean(axis=1) > _STANDARD_ERRORS * noise + 1e-9).tolist()

    def repetition(self, name: str) -> float:
        codes = self.columns[name][self.columns[name] != _EMPTY]
        return 1 - len(np.unique(codes)) / len(codes)


def guess_models(table: Table, classes: Sequence[Any] | None) -> Guess:
    """The models among `table`'s columns: those whose values are `classes`, or else each other's."""
    check_models(len(table), table.rows)
    sample = _Sample(table)
    models = [] if classes is not None or not sample.columns else _founder(sample)
    shared = {sample.code(name) for name in classes or ()}
    is_number = ~np.isnan([number(text) for text in sample.codes_by_key])

    def belongs(name: str, vocabulary: NDArray[Any]) -> bool:
        codes = sample.columns[name][sample.columns[name] != _EMPTY]
        matches = vocabulary[codes]
        if matches.mean() < _WORDS_SHARED:
            return False
        if not is_number[codes[matches]].all():
            return True
        numbers = codes[is_number[codes]]
        shared_share = vocabulary[numbers].mean()
        is_counter = len(numbers) >= _ROWS_TO_DOUBT and sample.repetition(name) == 0
        if shared_share >= _NUMBERS_SHARED and not is_counter:
            return True
        related = any(sample.related([name, other])[0] for other in models[:_MODELS_TO_COMPARE])
        return related and shared_share >= _RELATED_NUMBERS_SHARED

    while True:
        vocabulary = np.zeros(len(is_number), dtype=bool)
        vocabulary[list(shared)] = True
        for name in models:
            vocabulary[sample.columns[name]] = True
        joining = [name for name in sample.columns if name not in models and belongs(name, vocabulary)]
        if not joining:
            break
        models += joining

    if not models:
        raise TiebreakError(
            f"Cannot tell which columns of {table.path} are the models: none "
            f"{'share their values' if classes is None else 'holds the classes'}. Name them with --models"
            + (f", from {listed([quoted(name) for name in table], 30)}." if table else ".")
        )
    models = [name for name in table if name in models]
    series = {_series(name) for name, fits in zip(models, sample.related(models), strict=True) if fits}
    doubtful = table.rows >= _ROWS_TO_DOUBT and bool(series)
    return Guess(models, [name for name in models if doubtful and _series(name) not in series])


def _series(name: str) -> str:
    """What prompt_1 and prompt_2 have in common."""
    return re.sub(r"\d+", "#", name)


def _founder(sample: _Sample) -> list[str]:
    """The column most likely to be a model, if any is likely."""
    names = list(sample.columns)
    repetition = np.array([sample.repetition(name) for name in names])
    holders = np.bincount(np.concatenate([np.unique(codes) for codes in sample.columns.values()]))
    holders[_EMPTY] = 1
    sharing = np.array([(holders[codes] - 1).mean() for codes in sample.columns.values()])
    if sharing.max() < _WORDS_SHARED:
        # A lone model repeats its answers, and a text does not.
        lone = [name for name, share in zip(names, repetition, strict=True) if share >= _LONE_REPETITION]
        return lone if len(lone) == 1 else []
    # Agreement beyond chance tells models from flags, and repetition tells them from two copies of a text.
    agreement = np.maximum(sample.beyond_chance(names).mean(axis=1), 0)
    varies = np.array([codes.min() < codes.max() for codes in sample.columns.values()])
    likelihood = (agreement + 0.02 * sharing) * (repetition * varies + 0.01)
    return [names[int(likelihood.argmax())]]
