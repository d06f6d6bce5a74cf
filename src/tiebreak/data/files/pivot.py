"""A long table, with a row for each item and model, seen as one with a row for each item."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tiebreak import columns
from tiebreak.cell_types import is_text
from tiebreak.data.files.table import Rearranged, Table, heading_key
from tiebreak.errors import TiebreakError
from tiebreak.limits import check_models
from tiebreak.phrases import counted, listed, quoted

_LACKING = -1
IDS_TO_NAME = 5
_EMPTIEST = 4
_CELLS_AT_ONCE = 10_000


def taken(values: pa.ChunkedArray, rows: NDArray[Any]) -> pa.ChunkedArray:
    """`values[rows]`, with a null for -1. Arrow's own `take` would first copy all the chunks into one."""
    if rows[0] >= 0 and (np.diff(rows) == 1).all():
        return values.slice(int(rows[0]), len(rows))
    wanted = np.sort(rows[rows >= 0])
    starts = np.cumsum([0, *map(len, values.chunks)])
    cuts = np.searchsorted(wanted, starts)

    def from_chunk(chunk: int) -> pa.Array:
        return values.chunk(chunk).take(wanted[cuts[chunk] : cuts[chunk + 1]] - starts[chunk])

    chunks = np.flatnonzero(np.diff(cuts)).tolist()
    with ThreadPoolExecutor() as threads:
        parts = list((threads.map if chunks[1:] else map)(from_chunk, chunks))
    found = pa.chunked_array(parts, values.type)
    if np.array_equal(wanted, rows):
        return found
    found = found.cast(pa.large_string()) if is_text(found) else found
    return found.take(pa.array(np.searchsorted(wanted, rows), mask=rows < 0))


class Agreement(NamedTuple):
    """How the rows of each item agree in one column. Stray space and empty cells are no clash."""

    clash: tuple[int, int] | None = None
    """Two rows of one item with different values."""
    gap: int | None = None
    """An output's row that is empty where its item has a value."""
    rows: NDArray[Any] | None = None
    """The row that gives each item its value, unless that is always its first."""


class Pivot:
    """Items and models keep the order in which they first appear."""

    def __init__(
        self, table: Table, id_name: str, model_name: str, *, advice: str, questions: Sequence[int] = ()
    ) -> None:
        """`advice` says what to do about two rows for one item and model.

        The table may end in files of questions, with no outputs. `questions` counts the rows of each.
        """
        self.table = table
        self.column = lru_cache(1)(lambda name: columns.column(table[name], f"Column {quoted(name)}"))
        self._agreements: dict[str, Agreement] = {}
        count = table.rows - sum(questions)
        ids, self._items = self._encoded(id_name, table.rows)
        items = self._items[:count]
        self.ids = ids[: items.max() + 1]  # a question that no model has is no item
        names, models = self._encoded(model_name, count)
        # A table that is mostly filled fits in memory as it is, and only some of its models may be wanted.
        if len(names) * len(self.ids) > _EMPTIEST * count:
            check_models(len(names), len(self.ids))
        self.models: list[str] = names.to_pylist()
        sources = (
            np.append(models, np.repeat(np.arange(len(questions)) + len(names), questions))
            if questions
            else models
        )
        rows = np.full((len(names) + len(questions), len(ids)), _LACKING)
        every = np.arange(table.rows)
        rows[sources, self._items] = every
        if (overwritten := rows[sources, self._items] != every).any():
            row = int(overwritten.argmax())
            again = table.place(int(rows[sources[row], self._items[row]]))
            where = f"the id {quoted(ids[self._items[row]].as_py())}, at {again}"
            if row >= count:
                raise table.error(row, f"there is another question for {where}. Keep one.")
            raise table.error(
                row, f"{quoted(self.models[models[row]])} has another output for {where}. {advice}"
            )
        self._sources = rows[:, : len(self.ids)]
        self._rows = self._sources[: len(names)]
        self._first = np.unique(items, return_index=True)[1]
        if len(names) > 1:
            self._refuse_second_spellings()
            self._refuse_strangers(id_name)

    def _refuse_second_spellings(self) -> None:
        """Names that match as columns' do, and never meet on an item, are one model typed in two ways."""
        first: dict[Any, int] = {}
        for model, name in enumerate(self.models):
            other = first.setdefault(heading_key(name), model)
            own, others = self._rows[model], self._rows[other]
            if other != model and not ((own != _LACKING) & (others != _LACKING)).any():
                raise self.table.error(
                    int(own[own != _LACKING].min()),
                    f"the model {quoted(name)} is spelt {quoted(self.models[other])} at "
                    f"{self.table.place(int(others[others != _LACKING].min()))}. Spell it one way.",
                )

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

    def _encoded(self, name: str, count: int) -> tuple[pa.Array, NDArray[Any]]:
        texts = self.table.ids(name)[:count].cast(pa.large_string()).fill_null("")
        if (row := pc.index(texts, "").as_py()) >= 0:
            raise self.table.error(row, f"the {quoted(name)} is empty. Fill it in, or remove the row.")
        encoded = pc.dictionary_encode(texts).combine_chunks()
        return encoded.dictionary, encoded.indices.to_numpy()

    def model(self, name: str) -> str:
        """The model that `name` means. Names match as those of columns do."""
        alike = [model for model in self.models if heading_key(model) == heading_key(name)]
        if name not in self.models and alike[1:]:
            either = " or ".join(map(quoted, alike))
            raise TiebreakError(f"In {self.table.path}, {quoted(name)} could be {either}. Spell it exactly.")
        if name not in self.models and not alike:
            names = listed([quoted(model) for model in self.models], 30)
            raise TiebreakError(f"{self.table.path} has no model {quoted(name)}. Its models are {names}.")
        return name if name in self.models else alike[0]

    def id_at(self, row: int) -> str:
        return self.ids[self._items[row]].as_py()

    def of_model(self, model: str) -> Table:
        """This model's row for each item. It is empty where the model lacks the item."""
        rows = self._rows[self.models.index(model)]
        return self._view(rows, self.table.names, lambda name: taken(self.column(name), rows))

    def of_items(self, names: Iterable[str]) -> Table:
        """Each item's first value that is not empty."""

        def fetch(name: str) -> pa.ChunkedArray:
            rows = self.agreement(name).rows
            return taken(self.column(name), self._first if rows is None else rows)

        return self._view(self._first, list(names), fetch)

    def _view(
        self, rows: NDArray[Any], names: Sequence[str], fetch: Callable[[str], pa.ChunkedArray]
    ) -> Table:
        return Rearranged(
            self.table.path,
            names,
            len(rows),
            fetch,
            notes=list(self.table.notes),
            origin=lambda item: (self.table, int(rows[item])),
        )

    def first_difference(self, name: str) -> int | None:
        """A row of the long table that does not repeat its item's value in this column."""
        found = self.agreement(name)
        return found.clash[0] if found.clash else found.gap

    def agreement(self, name: str) -> Agreement:
        if name not in self._agreements:
            self._agreements[name] = self._compare(self.column(name))
        return self._agreements[name]

    def _compare(self, values: pa.ChunkedArray) -> Agreement:
        filled = np.append(is_filled(values), False)  # the last stands for a lacking row
        if not filled.any():
            return Agreement()
        giving, gap = self._first, None
        if not filled[giving].all():
            for rows in self._sources:
                giving = np.where(filled[rows] & ~filled[giving], rows, giving)
        for rows in self._rows:
            if gap is None and (empty := filled[giving] & ~filled[rows] & (rows != _LACKING)).any():
                gap = int(rows[empty.argmax()])
        given, own = taken(values, giving), None if giving is self._first else giving
        for rows in self._sources:
            if len(items := np.flatnonzero(filled[rows] & (rows != giving))):
                clash = first_clash(taken(values, rows[items]), taken(given, items))
                if clash is not None:
                    return Agreement((int(rows[items[clash]]), int(giving[items[clash]])), gap, own)
        return Agreement(None, gap, own)

    def lacking(self, models: Iterable[str]) -> str:
        """A sentence on the items that these models lack, or nothing."""
        found = []
        for model in models:
            if len(items := np.flatnonzero(self._rows[self.models.index(model)] == _LACKING)):
                found.append((model, len(items), self.ids.take(items[:IDS_TO_NAME]).to_pylist()))
        return lacking_sentence(found)


def lacking_sentence(found: Iterable[tuple[str, int, Sequence[Any]]]) -> str:
    """Given each model that lacks items, their number, and the first of their ids."""
    parts = []
    for model, count, ids in found:
        more = f" and {count - len(ids):,} more" if count > len(ids) else ""
        parts.append(
            f"{quoted(model)} lacks {counted(count, 'item')} ({listed(list(map(quoted, ids)))}{more})"
        )
    return f"An item that a model lacks counts as its failed output: {listed(parts)}." if parts else ""


def is_filled(values: pa.ChunkedArray) -> NDArray[np.bool_]:
    if is_text(values):
        return ~pc.or_(pc.utf8_is_space(values), pc.equal(values, "")).fill_null(True).to_numpy()
    return ~pc.is_null(values, nan_is_null=True).to_numpy()


def first_clash(one: pa.ChunkedArray, other: pa.ChunkedArray) -> int | None:
    """A row on which two filled columns differ by more than space."""
    if pa.types.is_nested(one.type):  # Arrow does not compare these row by row
        pairs = zip(one.to_pylist(), other.to_pylist(), strict=True)
        return next((row for row, (a, b) in enumerate(pairs) if a != b), None)
    unequal = np.flatnonzero(pc.not_equal(one, other).to_numpy())
    # In parts, since a column of the outputs shows itself at once.
    for start in range(0, len(unequal), _CELLS_AT_ONCE):
        rows = unequal[start : start + _CELLS_AT_ONCE]
        if is_text(one):
            rows = rows[
                pc.not_equal(*(_evenly_spaced(taken(each, rows)) for each in (one, other))).to_numpy()
            ]
        if len(rows):
            return int(rows[0])
    return None


def _evenly_spaced(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(texts))
    return pc.binary_join(words, pa.scalar(" ", texts.type))
