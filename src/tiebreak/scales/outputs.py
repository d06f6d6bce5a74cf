"""The distinct outputs of each item, numbered and named so that nothing gives their models away."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tiebreak.columns import Ids
from tiebreak.data.conversations import readable
from tiebreak.errors import TiebreakError
from tiebreak.labels import Name
from tiebreak.phrases import quoted
from tiebreak.scales.predictions import checked_columns
from tiebreak.stats.fingerprints import fingerprint
from tiebreak.stats.shuffle import random_words
from tiebreak.study.settings import Data
from tiebreak.study.units import Units, Words

# A block has a column for each model, and tiny columns are slow, so it grows with many models.
_BYTES_PER_BLOCK, _MODELS_PER_BLOCK = 1 << 20, 64
_BYTES_AT_ONCE = 1 << 26


def output_texts(models: Mapping[Any, Any]) -> list[pa.ChunkedArray]:
    return [_as_text(name, values) for name, values in checked_columns(models)]


def refuse_nested(name: Any, values: pa.ChunkedArray) -> None:
    if pa.types.is_nested(values.type):
        raise TiebreakError(f"Model {quoted(name)} holds lists or records. Give one text for each item.")


def _as_text(name: Any, values: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(values.type):
        texts = [readable(cell or None) for cell in values.to_pylist()]
        if all(isinstance(text, str | None) for text in texts):
            values = pa.chunked_array([texts], pa.large_string())
    refuse_nested(name, values)
    values = values.cast(pa.large_string())
    return values.fill_null("") if values.null_count else values


def texts_fingerprint(texts: Sequence[pa.ChunkedArray]) -> str:
    def one(values: pa.ChunkedArray) -> str:
        content = hashlib.sha256()
        for chunk in filter(len, values.chunks):
            _, offsets, data = chunk.buffers()
            start, stop = np.frombuffer(offsets, np.int64)[[chunk.offset, chunk.offset + len(chunk)]]
            content.update(memoryview(data or b"")[start:stop])
        return fingerprint(content.hexdigest(), pc.binary_length(values).to_numpy())

    with ThreadPoolExecutor() as threads:
        return fingerprint(list(threads.map(one, texts)))


def numbered(texts: Sequence[pa.ChunkedArray], key: str) -> NDArray[np.int32]:
    """Models by items: each output's number, or -1 if it is empty. Equal outputs of an item share one."""
    models, items = len(texts), len(texts[0])
    first = _first_writers(texts)
    empty = np.array([pc.or_(pc.utf8_is_space(own), pc.equal(own, "")).to_numpy() for own in texts])
    distinct = (first == np.arange(models)[:, None]) & ~empty
    # An item's outputs are numbered in a random order.
    words = np.where(
        distinct, random_words(key, models * items).reshape(models, items) >> np.uint64(1), 2**63
    )
    counts = distinct.sum(axis=0)
    numbers = counts.cumsum() - counts + words.argsort(axis=0).argsort(axis=0)
    return np.where(empty, -1, np.take_along_axis(numbers, first, axis=0)).astype(np.int32)


def keeping(old: NDArray[Any], fresh: NDArray[np.int32]) -> NDArray[np.int32]:
    """`fresh` with the `old` numbers of its first models and items. The other outputs come after those."""
    renumbered = np.full(fresh.max() + 2, -1, dtype=np.int32)
    renumbered[fresh[: old.shape[0], : old.shape[1]]] = old
    new = np.flatnonzero(renumbered[:-1] < 0)
    renumbered[new] = old.max(initial=-1) + 1 + np.arange(len(new))
    return renumbered[fresh]


def _first_writers(texts: Sequence[pa.ChunkedArray]) -> NDArray[np.intp]:
    """Models by items: the first model with the same output. Only texts of equal length are hashed."""
    lengths = np.array([pc.binary_length(own).to_numpy() for own in texts])
    first = _first_equal(lengths)
    doubtful = first != np.arange(len(texts))[:, None]
    doubtful[first[doubtful], doubtful.nonzero()[1]] = True
    codes = np.repeat(-1 - np.arange(len(texts))[:, None], lengths.shape[1], axis=1)
    pieces = (lengths * doubtful).sum(axis=0).cumsum() // _BYTES_AT_ONCE
    for start, stop in pairwise([0, *(np.flatnonzero(np.diff(pieces)) + 1).tolist(), len(pieces)]):
        wanted = doubtful[:, start:stop]
        parts = (own[start:stop].filter(mask) for own, mask in zip(texts, wanted, strict=True))
        cells = pa.chunked_array([chunk for part in parts for chunk in part.chunks], pa.large_string())
        codes[:, start:stop][wanted] = pc.dictionary_encode(cells).combine_chunks().indices.to_numpy()
    return _first_equal(codes)


def _first_equal(values: NDArray[Any]) -> NDArray[np.intp]:
    """For each cell, the first row that has its value in its column."""
    order = values.argsort(axis=0, kind="stable")
    ordered = np.take_along_axis(values, order, axis=0)
    is_new = np.diff(ordered, axis=0, prepend=ordered[:1]) != 0
    starts = np.maximum.accumulate(is_new * np.arange(len(values))[:, None])
    first = np.empty_like(order)
    np.put_along_axis(first, order, np.take_along_axis(order, starts, axis=0), axis=0)
    return first


def stored_texts(texts: Sequence[pa.ChunkedArray], size: int | None = None) -> dict[str, pa.Table]:
    """In blocks of `size` items, so that showing one output does not read them all."""
    table = pa.table({str(model): values for model, values in enumerate(texts)})
    total = sum(pc.sum(pc.binary_length(own)).as_py() + 8 * len(own) for own in texts)  # with the offsets
    size = size or _BYTES_PER_BLOCK * (len(texts) // _MODELS_PER_BLOCK + 1) * len(table) // total + 1
    starts = range(0, len(table), size)
    return {f"outputs {block}": table.slice(start, size) for block, start in enumerate(starts)}


class Outputs(Units):
    words = Words(
        "output", "item", "grade", "graded", "grading", "grader", "grade", "grades", ("worst", "best")
    )
    own_column = "output"
    caveat = "Only the outputs that the proof needed were graded, so a mean of their grades misleads."

    def __init__(self, data: Data, count: int, models: Sequence[Name]) -> None:
        super().__init__(data, count)
        self._numbers = numbers = data["predictions"]
        self._models, self.most_per_item = models, len(models)
        self.of_items = Units(data, numbers.shape[1])
        self._cells = np.empty(count + 1, dtype=np.int64)
        self._cells[numbers.ravel()] = np.arange(numbers.size)

    @cached_property
    def ids(self) -> Ids:
        return NamedIds(self, self.name)

    @cached_property
    def items_per_block(self) -> int:
        return len(self._data["outputs 0"])

    def item(self, row: int) -> int:
        return int(self._cells[row]) % self.of_items.count

    def of_item(self, item: int) -> Sequence[int]:
        return sorted(set(self._numbers[:, item].tolist()) - {-1})

    @property
    def item_ids(self) -> Ids:
        return self.of_items.ids

    def item_id(self, unit_id: str) -> str:
        return item_of(unit_id)

    def withheld(self, rows: Sequence[int]) -> dict[str, list[Any]]:
        writers = (np.flatnonzero(self._numbers[:, self.item(row)] == row).tolist() for row in rows)
        return {"models": [[str(self._models[model]) for model in each] for each in writers]}

    def name(self, row: int) -> str:
        return output_id(self.item_ids[self.item(row)], self.text(row))

    def text(self, row: int) -> str:
        model, item = divmod(int(self._cells[row]), self.of_items.count)
        block, place = divmod(item, self.items_per_block)
        return self._data[f"outputs {block}"].column(model)[place].as_py()

    def texts(self) -> list[pa.ChunkedArray]:
        """Each model's outputs."""
        blocks = range(-(-self.of_items.count // self.items_per_block))
        return pa.concat_tables([self._data[f"outputs {block}"] for block in blocks]).columns

    def shown(self, rows: Sequence[int]) -> list[dict[str, Any]]:
        items = self.of_items.shown([self.item(row) for row in rows])
        return [
            {"output (shown)" if name == "output" else name: value for name, value in item.items()}
            | {"output": self.text(row)}
            for item, row in zip(items, rows, strict=True)
        ]


def output_id(item_id: str, text: str) -> str:
    """The same in every study that has this output for this item, whichever model wrote it."""
    return f"{item_id}#{hashlib.blake2b(text.encode(), digest_size=5).hexdigest()}"


def item_of(output: str) -> str:
    """The id of an output's item, given its own."""
    return output.rpartition("#")[0]


class NamedIds(Ids):
    """Each is worked out when it is wanted."""

    def __init__(self, units: Units, name: Callable[[int], str]) -> None:
        super().__init__(units.count, None)
        self._noun, self._name = units.words.unit.capitalize(), name

    def text(self, row: int) -> str:
        return self._name(row)

    def describe(self, row: int) -> str:
        # A high number would give away a model that was added later.
        return f"{self._noun} {quoted(self[row])}"

    @cached_property
    def _all(self) -> pa.ChunkedArray:
        return pa.chunked_array([[self.text(row) for row in range(len(self))]], pa.large_string())

    def column(self) -> pa.ChunkedArray:
        return self._all
