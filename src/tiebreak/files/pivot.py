"""A long table, with a row for each item and model, seen as one with a row for each item."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tiebreak import columns
from tiebreak.errors import TiebreakError
from tiebreak.files.table import Table, heading_key, is_text
from tiebreak.limits import check_models
from tiebreak.phrases import counted, listed, quoted

_LACKING = -1
_IDS_TO_NAME = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Rearranged(Table):
    """Rows that come from other tables, where a person has to look for them."""

    origin: Callable[[int], tuple[Table, int]]

    def place(self, row: int) -> str:
        table, own = self.origin(row)
        return table.place(own) if table.path == self.path else f"{table.path}, {table.place(own)}"

    def error(self, row: int, message: str) -> TiebreakError:
        table, own = self.origin(row)
        return table.error(own, message)


def taken(values: pa.ChunkedArray, rows: NDArray[Any]) -> pa.ChunkedArray:
    """`values[rows]`, with a null for -1. Arrow's own `take` would first copy all the chunks into one."""
    if rows[0] >= 0 and (np.diff(rows) == 1).all():
        return values.slice(int(rows[0]), len(rows))
    wanted = np.sort(rows[rows >= 0])
    starts = np.cumsum([0, *map(len, values.chunks)])
    cuts = np.searchsorted(wanted, starts)

    def from_chunk(chunk: int) -> pa.Array:
        return values.chunk(chunk).take(wanted[cuts[chunk] : cuts[chunk + 1]] - starts[chunk])

    with ThreadPoolExecutor() as threads:
        parts = list(threads.map(from_chunk, np.flatnonzero(np.diff(cuts)).tolist()))
    found = pa.chunked_array(parts, values.type)
    if np.array_equal(wanted, rows):
        return found
    found = found.cast(pa.large_string()) if is_text(found) else found
    return found.take(pa.array(np.searchsorted(wanted, rows), mask=rows < 0))


class Pivot:
    """Items and models keep the order in which they first appear."""

    def __init__(self, table: Table, id_name: str, model_name: str, *, advice: str) -> None:
        """`advice` says what to do about two rows for one item and model."""
        self.table = table
        self.column = lru_cache(1)(lambda name: columns.column(table[name], f"Column {quoted(name)}"))
        self.ids, items = self._encoded(id_name)
        names, models = self._encoded(model_name)
        check_models(len(names), len(self.ids))
        self.models: list[str] = names.to_pylist()
        self._rows = np.full((len(names), len(self.ids)), _LACKING)
        every = np.arange(table.rows)
        self._rows[models, items] = every
        if (overwritten := self._rows[models, items] != every).any():
            row = int(overwritten.argmax())
            again = table.place(int(self._rows[models[row], items[row]]))
            raise table.error(
                row,
                f"{quoted(self.models[models[row]])} has another output for the id "
                f"{quoted(self.ids[items[row]].as_py())}, at {again}. {advice}",
            )
        self._first = np.unique(items, return_index=True)[1]
        if len(names) > 1:
            self._refuse_strangers(id_name)

    def _refuse_strangers(self, id_name: str) -> None:
        has = self._rows != _LACKING
        shares = (has & (has.sum(axis=0) > 1)).any(axis=1)
        if not shares.all():
            model = int(shares.argmin())
            own, other = (self.ids[int(each.argmax())].as_py() for each in (has[model], ~has[model]))
            raise TiebreakError(
                f"In {self.table.path}, {quoted(self.models[model])} shares no id with another model: it has "
                f"ids such as {quoted(own)}, and others have {quoted(other)}. The column {quoted(id_name)} "
                "must name the item, in the same way for every model."
            )

    def _encoded(self, name: str) -> tuple[pa.Array, NDArray[Any]]:
        texts = self.table.ids(name).cast(pa.large_string()).fill_null("")
        if (row := pc.index(texts, "").as_py()) >= 0:
            raise self.table.error(row, f"the {quoted(name)} is empty. Fill it in, or remove the row.")
        encoded = pc.dictionary_encode(texts).combine_chunks()
        return encoded.dictionary, encoded.indices.to_numpy()

    def model(self, name: str) -> str:
        """The model that `name` means. Names match as those of columns do."""
        alike = [model for model in self.models if heading_key(model) == heading_key(name)]
        if name not in self.models and len(alike) != 1:
            names = listed([quoted(model) for model in self.models], 30)
            raise TiebreakError(f"{self.table.path} has no model {quoted(name)}. Its models are {names}.")
        return name if name in self.models else alike[0]

    def of_model(self, model: str) -> Table:
        """This model's row for each item. It is empty where the model lacks the item."""
        return self._view(self._rows[self.models.index(model)], self.table.names)

    def of_items(self, names: Iterable[str]) -> Table:
        """The first row of each item."""
        return self._view(self._first, list(names))

    def _view(self, rows: NDArray[Any], names: Sequence[str]) -> Table:
        return Rearranged(
            self.table.path,
            names,
            len(rows),
            lambda name: taken(self.column(name), rows),
            notes=list(self.table.notes),
            origin=lambda item: (self.table, int(rows[item])),
        )

    def first_difference(self, name: str) -> int | None:
        """A row of the long table that differs in this column from its item's first row."""
        values = self.column(name)
        if pa.types.is_null(values.type):
            return None
        first = taken(values, self._first)
        for rows in self._rows:
            if (differs := ~_same(taken(values, rows), first) & (rows != _LACKING)).any():
                return int(rows[differs.argmax()])
        return None

    def lacking(self, models: Iterable[str]) -> str:
        """A sentence on the items that these models lack, or nothing."""
        parts = []
        for model in models:
            if len(items := np.flatnonzero(self._rows[self.models.index(model)] == _LACKING)):
                ids = [quoted(name) for name in self.ids.take(items[:_IDS_TO_NAME]).to_pylist()]
                more = f" and {len(items) - len(ids):,} more" if len(items) > len(ids) else ""
                parts.append(f"{quoted(model)} lacks {counted(len(items), 'item')} ({listed(ids)}{more})")
        return f"An item that a model lacks counts as its failed output: {listed(parts)}." if parts else ""


def _same(one: pa.ChunkedArray, other: pa.ChunkedArray) -> NDArray[np.bool_]:
    if pa.types.is_nested(one.type):  # Arrow does not compare these row by row
        return np.array([a == b for a, b in zip(one.to_pylist(), other.to_pylist(), strict=True)])
    empty = pc.and_(pc.is_null(one, nan_is_null=True), pc.is_null(other, nan_is_null=True))
    return pc.or_(pc.equal(one, other).fill_null(False), empty).to_numpy()
