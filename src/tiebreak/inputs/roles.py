"""The role of each column of a file, a data frame or a table in an engine. No column has two."""

from collections.abc import Collection, Hashable, Mapping, Sequence, Sized
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple

import narwhals as nw
import pyarrow as pa
from narwhals.dependencies import is_pandas_index, is_pandas_series

from tiebreak import columns
from tiebreak.errors import TiebreakError, TiebreakWarning
from tiebreak.inputs.frames import by_index, headings, pandas_index
from tiebreak.inputs.known import filled, looks_like_truth, with_earlier, without_guesses
from tiebreak.phrases import listed, quoted
from tiebreak.study.answers import as_list
from tiebreak.study.creation import Common, LateKnown


class Roles:
    """`ids`, `shown` and `known` may each be values, or name columns of `data`. Here they become values.

    `taken` has the role of each column that has one.
    """

    def __init__(
        self, data: Any, what: str, *, ids: Any = None, shown: Any = None, known: Any = None
    ) -> None:
        self._data, self._what = data, what
        self.taken: dict[Any, str] = {}
        self.warnings: list[TiebreakWarning] = []
        self.ids = self.values(ids, "ids")
        self._id_name = ids if isinstance(ids, str) else getattr(ids, "name", None)
        self.known: Any = self._known(with_earlier(known))
        self.shown_names: list[str] = []
        is_flat = isinstance(shown, str | list | tuple) or is_pandas_index(shown)
        if self._is_one_column(shown):
            name = getattr(shown, "name", None)
            self.shown = {
                name if name and isinstance(name, str) else "text": self.by_position(shown, "shown")
            }
        elif is_flat and all(isinstance(name, str) for name in as_list(shown, "shown")):
            self.shown_names = as_list(shown, "shown")
            self.shown = {name: self.column(name, "shown") for name in self.shown_names} or pa.table({})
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
        return bool(self.taken or self.shown_names)

    def common(self, **others: Any) -> Common:
        return Common(ids=self.ids, known=self.known, shown=self.shown, **others)

    @property
    def free(self) -> list[Any]:
        """The columns that have no role yet."""
        return [name for name in self.columns if name not in self.taken]

    @property
    def has_headings(self) -> bool:
        return bool(headings(self._data))

    def unnamed(self, but: Collection[Any]) -> list[Any]:
        """The free columns, if they have names, without these."""
        return [name for name in headings(self._data) if name not in self.taken and name not in but]

    def assign(self, name: Any, role: str) -> None:
        if (had := self.taken.setdefault(name, role)) != role:
            raise TiebreakError(
                f"The column {quoted(name)} cannot serve as both {had} and {role}. Change one."
            )

    def take(self, name: Any, argument: str) -> Any:
        """The column that an argument names. It can then have no other role."""
        values = self.column(name, argument)
        self.assign(name, argument)
        return values

    def values(self, given: Any, argument: str) -> Any:
        """For an argument that either names a column or has a value for each row."""
        return self.take(given, argument) if isinstance(given, str) else self.by_position(given, argument)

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
            if name in self.taken or name not in self.columns:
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
        free = [name for name in self.free if name not in [*but, *also]]
        for name in filter(looks_like_truth, free):
            self._doubt(name, f"so it is left out. Use its labels with known=, or list it in {argument}=.")
        return [name for name in free if not looks_like_truth(name)]

    def _doubt(self, name: str, outcome: str) -> None:
        self.warnings.append(
            TiebreakWarning(f"The column {quoted(name)} looks like the true labels, {outcome}")
        )

    def column(self, name: Any, argument: str) -> Any:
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
        labels = by_index(known, index)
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
            name, labels = known.name, by_index(known, index)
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


class Preview(NamedTuple):
    """The first rows of a table that stays in an engine."""

    rows: pa.Table
    name: str


class _RolesByName(Roles):
    """An engine's rows are not at hand, so every argument names a column, and stays a name."""

    def __init__(self, table: Preview, *, ids: Any, shown: Any, known: Any) -> None:
        if not isinstance(ids, str):
            raise TiebreakError(
                f"Name the column of {table.name} that has an id for each row, with --id (in Python, ids=)."
            )
        if not isinstance(known := with_earlier(known), str | LateKnown | None):
            raise TiebreakError(
                f"The rows of {table.name} have no positions, so known must be a column's name, an earlier "
                "study, or the Path of an export."
            )
        shown = [] if shown is None else [_column_name(name, "shown") for name in as_list(shown, "shown")]
        super().__init__(table.rows, table.name, ids=ids, shown=shown)
        self.known = self.single(known, "known") if isinstance(known, str) else known

    def values(self, given: Any, argument: str) -> Any:
        return None if given is None else self.single(given, argument)

    def single(self, name: Any, argument: str) -> Any:
        self.take(_column_name(name, argument), argument)
        return name


def roles_of(table: Any, what: str, **named: Any) -> Roles:
    """`named` has `ids`, `shown` and `known`."""
    return _RolesByName(table, **named) if isinstance(table, Preview) else Roles(table, what, **named)


def _column_name(name: Any, argument: str) -> str:
    if not isinstance(name, str):
        raise TiebreakError(
            f"For a table in a database, {argument} must be a column's name; got {type(name).__name__}."
        )
    return name


def _check_name(name: Any, argument: str) -> Any:
    if not isinstance(name, Hashable) or hasattr(name, "to_arrow"):
        raise TiebreakError(f"{argument} must name columns; got {type(name).__name__} in place of a name.")
    return name
