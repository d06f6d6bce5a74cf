"""A user's data frame, with its columns sorted by the roles that the arguments give them."""

from collections.abc import Collection, Hashable, Mapping, Sequence, Sized
from functools import cached_property
from importlib import import_module
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa
from narwhals.dependencies import is_pandas_dataframe, is_pandas_index, is_pandas_series

from tiebreak import columns
from tiebreak.errors import TiebreakError, TiebreakWarning
from tiebreak.inputs.known import filled, looks_like_truth, with_earlier, without_guesses
from tiebreak.labels import plain
from tiebreak.phrases import listed, quoted
from tiebreak.study.answers import as_list
from tiebreak.study.creation import Common


class Roles:
    """`ids`, `shown` and `known` may each be values, or name columns of `data`. Here they become values."""

    def __init__(self, data: Any, what: str, *, ids: Any, shown: Any, known: Any) -> None:
        self._data, self._what = data, what
        self._roles: dict[Any, str] = {}
        self.warnings: list[TiebreakWarning] = []
        self.ids = self.take(ids, "ids") if isinstance(ids, str) else self.by_position(ids, "ids")
        self._id_name = ids if isinstance(ids, str) else getattr(ids, "name", None)
        self.known = self._known(with_earlier(known))
        self.shown_names: list[str] = []
        is_flat = isinstance(shown, str | list | tuple) or is_pandas_index(shown)
        if self._is_one_column(shown):
            name = getattr(shown, "name", None)
            self.shown = {
                name if name and isinstance(name, str) else "text": self.by_position(shown, "shown")
            }
        elif is_flat and all(isinstance(name, str) for name in as_list(shown, "shown")):
            self.shown_names = as_list(shown, "shown")
            self.shown = {name: self._column(name, "shown") for name in self.shown_names} or pa.table({})
        else:
            self.shown = self.by_position(shown, "shown")

    def _is_one_column(self, shown: Any) -> bool:
        """A Series, or a list with a text for each row of a table and not its columns' names."""
        if not isinstance(shown, list | tuple):
            return isinstance(nw.from_native(shown, series_only=True, pass_through=True), nw.Series)
        names = headings(self._data)
        if not (names and shown) or not all(isinstance(text, str) for text in shown):
            return False
        first = self.columns[names[0]]
        return set(names).isdisjoint(shown) and isinstance(first, Sized) and len(first) == len(shown)

    @cached_property
    def columns(self) -> Mapping[Any, Any]:
        return columns.named_columns(self._data, self._what)

    @property
    def names_columns(self) -> bool:
        return bool(self._roles or self.shown_names)

    def common(self, *, delta: Any, seed: Any, path: Any, budget: Any) -> Common:
        return Common(
            delta=delta, seed=seed, path=path, budget=budget, ids=self.ids, known=self.known, shown=self.shown
        )

    def take(self, name: Any, argument: str) -> Any:
        """The column that an argument names. It can then have no other role."""
        values = self._column(name, argument)
        if (role := self._roles.setdefault(name, argument)) != argument:
            raise TiebreakError(f"The column {quoted(name)} cannot serve as both {role} and {argument}.")
        return values

    def single(self, name: Any, argument: str) -> Any:
        """The column of this name or, for None, the data itself, which should be one column."""
        if name is not None:
            return self.take(name, argument)
        if self.names_columns or len(headings(self._data)) > 1:
            names = [quoted(name) for name in self.columns]
            raise TiebreakError(
                f"{self._what} has the columns {listed(names, 30)}. Name one with {argument}=."
            )
        return self._data

    def chosen(
        self, names: Any, argument: str, *, but: Collection[Any] = (), also: Sequence[Any] = ()
    ) -> Any:
        """The data with only these columns or, for None, those that have no role and are not in `but`.

        Those in `also` are taken either way.
        """
        if names is None:
            names = self._without_truths(argument, but, also)
            if names is None:
                return self._data
        names = list(
            dict.fromkeys(_check_name(name, argument) for name in [*as_list(names, argument), *also])
        )
        for name in names:
            if name in self._roles or name not in self.columns:
                self.take(name, argument)
        if names == list(self.columns):
            return self._data
        # The same kind of table, since a user's pipeline expects it.
        if isinstance(frame := nw.from_native(self._data, eager_only=True, pass_through=True), nw.DataFrame):
            return frame[:, [frame.columns.index(name) for name in names]].to_native() if names else {}
        if isinstance(self._data, Sequence) and isinstance(self._data[0], Mapping):
            return [{name: row.get(name) for name in names} for row in self._data]
        return {name: self.columns[name] for name in names}

    def _without_truths(self, argument: str, but: Collection[Any], also: Sequence[Any]) -> list[Any] | None:
        """None for all of the data, which is what a call that names no column means."""
        if not self.names_columns:
            for name in filter(looks_like_truth, [name for name in headings(self._data) if name not in also]):
                self._doubt(
                    name,
                    f"but is taken for one of the {argument}. To leave it out, list those in {argument}=.",
                )
            return None
        free = [name for name in self.columns if name not in self._roles and name not in [*but, *also]]
        for name in filter(looks_like_truth, free):
            self._doubt(name, f"so it is left out. Use its labels with known=, or list it in {argument}=.")
        return [name for name in free if not looks_like_truth(name)]

    def _doubt(self, name: str, outcome: str) -> None:
        self.warnings.append(
            TiebreakWarning(f"The column {quoted(name)} looks like the true labels, {outcome}")
        )

    def _column(self, name: Any, argument: str) -> Any:
        _check_name(name, argument)
        if not headings(self._data) and isinstance(name, str):
            raise TiebreakError(
                f"{argument} names the column {quoted(name)}, but {self._what} has no named columns. "
                "Give a data frame, or the values themselves."
            )
        if name not in self.columns:
            found = listed([quoted(name) for name in self.columns], 30)
            raise TiebreakError(f"There is no column {quoted(name)} for {argument}. The columns are {found}.")
        return self.columns[name]

    def by_position(self, values: Any, argument: str) -> Any:
        own, index = pandas_index(values), pandas_index(self._data)
        if own is not None and index is not None and not own.equals(index) and set(own) == set(index):
            text = f"{argument} is matched to the rows by position, but its index is in another order."
            self.warnings.append(
                TiebreakWarning(f"{text} Put it in the data's order, with .loc[data.index].")
            )
        return values

    def in_order(self, known: Any) -> Any:
        """A column of known labels in the rows' order. A pandas Series goes by its index."""
        if not is_pandas_series(known):
            return known
        index = self._index_for(known)
        labels = _by_index(known, index)
        return [labels.get(row) for row in range(len(known if index is None else index))]

    def _index_for(self, known: Any) -> Any:
        if self._id_name is not None and known.index.name == self._id_name:
            return import_module("pandas").Index(columns.column(self.ids, "ids").to_pylist())
        return pandas_index(self._data)

    def _known(self, known: Any) -> Mapping[int, Any] | None:
        if known is None or isinstance(known, Mapping):
            return known
        table = self.columns if headings(self._data) else {}
        if isinstance(known, str):
            name, labels = known, filled(self.take(known, "known"), known)
        elif is_pandas_series(known):
            index = self._index_for(known)
            name, labels = known.name, _by_index(known, index)
            rows = len(known if index is None else index)
            if name == "label" and len(labels) == rows and "source" not in table:
                raise TiebreakError(
                    "known labels every row and is called 'label', as in an export, where most labels are a "
                    "model's guesses. Give only the rows whose source is 'human', or rename it if all are."
                )
        else:
            raise TiebreakError(
                "known must be a column's name, a pandas Series, or a dict from a row's position to its "
                f"label; got {type(known).__module__.partition('.')[0]}'s {type(known).__name__}."
            )
        labels, remark = without_guesses(labels, name, table)
        self.warnings += [TiebreakWarning(remark)] if remark else []
        return labels


def pandas_index(data: Any) -> Any:
    """The index of a frame or a Series, or the one that a dict's Series share. Otherwise None."""
    if is_pandas_series(data) or is_pandas_dataframe(data):
        return data.index
    indexes = (
        [values.index for values in data.values() if is_pandas_series(values)] if type(data) is dict else []
    )
    return indexes[0] if indexes and all(map(indexes[0].equals, indexes)) else None


def _by_index(known: Any, index: Any) -> dict[int, Any]:
    """A Series's labels by position, for data with this index."""
    labels = filled(known, "known")
    if known.index.equals(import_module("pandas").RangeIndex(len(known)) if index is None else index):
        return labels
    names = known.index[list(labels)]
    if index is None:
        raise TiebreakError(
            "known is matched to the rows by its index, and the data has no one index to match. If it is in "
            "the rows' order, give known.reset_index(drop=True). If its index holds positions, give a dict."
        )
    if not (names.is_unique and index.is_unique):
        raise TiebreakError(
            "known is matched to the rows by its index, and an index has repeats. "
            "Put the labels in a column and give its name, or give a dict by position."
        )
    if -1 in (rows := index.get_indexer(names).tolist()):
        raise TiebreakError(
            f"known has a label for {quoted(plain(names[rows.index(-1)]))}, which the data's index lacks. "
            "Leave it out, or give a dict by position."
        )
    return dict(zip(rows, labels.values(), strict=True))


def _check_name(name: Any, argument: str) -> Any:
    if not isinstance(name, Hashable) or hasattr(name, "to_arrow"):
        raise TiebreakError(f"{argument} must name columns; got {type(name).__name__} in place of a name.")
    return name


def headings(data: Any) -> list[Any]:
    """The names of a table's columns, without reading any. Nothing for other data."""
    if isinstance(data, Sequence) and data and isinstance(data[0], Mapping):
        data = data[0]
    if is_pandas_series(data):
        return []
    if isinstance(data, np.ndarray):
        return list(data.dtype.names or ())
    return list(
        data if isinstance(data, Mapping) else getattr(data, "column_names", getattr(data, "columns", ()))
    )
