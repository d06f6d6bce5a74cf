"""A user's data frame, with its columns sorted by the roles that the arguments give them."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series

from tiebreak import columns
from tiebreak.api.known import filled, looks_like_truth, without_guesses
from tiebreak.errors import TiebreakError, TiebreakWarning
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
        self.ids = self.take(ids, "ids") if isinstance(ids, str) else ids
        self.known = self._known(known, ids)
        self.shown = shown
        self.shown_names = [shown] if isinstance(shown, str) else []
        if isinstance(shown, list | tuple) and all(isinstance(name, str) for name in shown):
            self.shown_names, self.shown = list(shown), pa.table({})
        if self.shown_names:
            self.shown = {name: self._column(name, "shown") for name in self.shown_names}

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
        if self.names_columns or len(_headings(self._data)) > 1:
            headings = [quoted(name) for name in self.columns]
            raise TiebreakError(
                f"{self._what} has the columns {listed(headings, 30)}. Name one with {argument}=."
            )
        return self._data

    def chosen(self, names: Any, argument: str, *, but: Collection[Any] = ()) -> Any:
        """The data with only these columns or, for None, those that have no role and are not in `but`."""
        if names is None:
            names = self._without_truths(argument, but)
            if names is None:
                return self._data
        names = list(dict.fromkeys(as_list(names, argument)))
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

    def _without_truths(self, argument: str, but: Collection[Any]) -> list[Any] | None:
        """None for all of the data, which is what a call that names no column means."""
        if not self.names_columns:
            for name in filter(looks_like_truth, _headings(self._data)):
                self._doubt(
                    name,
                    f"but is taken for one of the {argument}. To leave it out, list those in {argument}=.",
                )
            return None
        free = [name for name in self.columns if name not in self._roles and name not in but]
        for name in filter(looks_like_truth, free):
            self._doubt(name, f"so it is left out. Use its labels with known=, or list it in {argument}=.")
        return [name for name in free if not looks_like_truth(name)]

    def _doubt(self, name: str, outcome: str) -> None:
        self.warnings.append(
            TiebreakWarning(f"The column {quoted(name)} looks like the true labels, {outcome}")
        )

    def _column(self, name: Any, argument: str) -> Any:
        if not _headings(self._data) and isinstance(name, str):
            raise TiebreakError(
                f"{argument} names the column {quoted(name)}, but {self._what} has no named columns. "
                "Give a data frame, or the values themselves."
            )
        if name not in self.columns:
            found = listed([quoted(name) for name in self.columns], 30)
            raise TiebreakError(f"There is no column {quoted(name)} for {argument}. The columns are {found}.")
        return self.columns[name]

    def _known(self, known: Any, ids: Any) -> Mapping[int, Any] | None:
        if known is None or isinstance(known, Mapping):
            return known
        if isinstance(known, str):
            name, labels = known, filled(self.take(known, "known"), known)
        elif is_pandas_series(known):
            index = pandas_index(self._data)
            if isinstance(ids, str) and known.index.name == ids:
                index = import_module("pandas").Index(columns.column(self.ids, "ids").to_pylist())
            name, labels = known.name, _by_position(known, index)
        else:
            raise TiebreakError(
                "known must be a column's name, a pandas Series, or a dict from a row's position to its "
                f"label; got {type(known).__name__}."
            )
        labels, remark = without_guesses(labels, name, self.columns if _headings(self._data) else {})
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


def _by_position(known: Any, index: Any) -> dict[int, Any]:
    """Without an `index` to match, the Series's own holds positions."""
    labels = filled(known, "known")
    if index is not None and index.equals(known.index):
        return labels
    names = known.index[list(labels)]
    if not names.is_unique or (index is not None and not index.is_unique):
        raise TiebreakError(
            "known is matched to the rows by its index, and an index has repeats. "
            "Put the labels in a column and give its name, or give a dict by position."
        )
    rows = names.tolist() if index is None else index.get_indexer(names).tolist()
    if index is not None and -1 in rows:
        raise TiebreakError(
            f"known has a label for {quoted(plain(names[rows.index(-1)]))}, which the data's index lacks. "
            "Leave it out, or give a dict by position."
        )
    return dict(zip(rows, labels.values(), strict=True))


def _headings(data: Any) -> list[Any]:
    """The names of a table's columns, without reading any. Nothing for other data."""
    if isinstance(data, Sequence) and data and isinstance(data[0], Mapping):
        data = data[0]
    if isinstance(data, np.ndarray):
        return list(data.dtype.names or ())
    return list(
        data if isinstance(data, Mapping) else getattr(data, "column_names", getattr(data, "columns", ()))
    )
