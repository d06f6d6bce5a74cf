"""The rows to be labelled, in whichever form they came, and as a study keeps them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa
from scipy import sparse

from tiebreak import columns
from tiebreak.errors import TiebreakError
from tiebreak.labels import Name, plain
from tiebreak.phrases import counted, listed, quoted
from tiebreak.training.features import kinds

TEXT = "text"
_SPARSE_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Layout:
    """What is needed, besides the values, to read items and to hand them back. All plain JSON."""

    form: str
    """One of array, sparse, texts, records and rows, or the library of a data frame."""
    width: int
    names: list[Name] = field(default_factory=list)
    kinds: dict[str, str] = field(default_factory=dict)
    date_formats: dict[str, str] = field(default_factory=dict)
    decimal_commas: list[str] = field(default_factory=list)
    categories: dict[str, Any] = field(default_factory=dict)
    """For each categorical column of a pandas frame, its categories and whether they are ordered."""

    @property
    def used(self) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind != "unused"]

    @property
    def has_features(self) -> bool:
        return bool(self.used if self.kinds else self.width)

    def of_kind(self, kind: str) -> list[str]:
        return [name for name, its_kind in self.kinds.items() if its_kind == kind]


@dataclass(frozen=True)
class Items:
    values: Any
    """A NumPy array of numbers, a CSR matrix or an Arrow table."""
    layout: Layout

    def __len__(self) -> int:
        return self.values.shape[0]

    def take(self, rows: Any) -> "Items":
        return replace(self, values=self.values.take(rows) if self.is_table else self.values[rows])

    @property
    def is_table(self) -> bool:
        return isinstance(self.values, pa.Table)

    def raw(self) -> Any:
        """In the form that the user gave, which is the one that their pipeline expects."""
        form, values = self.layout.form, self.values
        if not self.is_table:
            return values
        if form == "texts":
            return kinds.texts(values[TEXT]).to_pylist()
        if form == "records":
            return values.to_pylist()
        if form == "rows":
            return np.array([cells.to_pylist() for cells in values.columns], dtype=object).T
        if form == "pandas":
            frame = values.to_pandas()
            for name, (categories, ordered) in self.layout.categories.items():
                frame[name] = frame[name].astype("category").cat.set_categories(categories, ordered)
            return frame.set_axis(self.layout.names, axis=1)
        return nw.from_native(values).to_polars() if form == "polars" else values

    def stored(self) -> dict[str, Any]:
        if self.layout.form == "sparse":
            return {f"items_{part}": getattr(self.values, part) for part in _SPARSE_PARTS}
        return {"items": self.values}

    @classmethod
    def restored(cls, data: Mapping[str, Any], layout: Layout) -> "Items":
        if layout.form != "sparse":
            return cls(data["items"], layout)
        parts = tuple(data[f"items_{part}"] for part in _SPARSE_PARTS)
        matrix = sparse.csr_matrix(parts, shape=(len(parts[2]) - 1, layout.width))
        matrix.check_format()
        return cls(matrix, layout)


def read_items(given: Any, text: Sequence[Any] = ()) -> Items:
    """A copy of a user's items. The columns in `text` are read as text, and one called id is not used."""
    values, form, names = _convert(given)
    if not isinstance(values, pa.Table):
        if text:
            raise TiebreakError("text names columns of a table, and the items are all numbers. Leave it out.")
        return Items(values, Layout(form, values.shape[1]))
    forced = [TEXT] if form == "texts" else [str(name) for name in text]
    _require(values, forced)
    described = {
        name: ("unused", "") if name.strip().casefold() == "id" else kinds.describe(name, values[name])
        for name in values.column_names
        if name not in forced
    }
    its_kinds = {name: described[name][0] if name in described else "text" for name in values.column_names}
    formats = {name: date_format for name, (kind, date_format) in described.items() if kind == "date"}
    commas = [
        name
        for name, kind in its_kinds.items()
        if kind == "number" and kinds.has_decimal_mark(values[name], ",")
    ]
    categories = _pandas_categories(given) if form == "pandas" else {}
    return Items(values, Layout(form, values.num_columns, names, its_kinds, formats, commas, categories))


def _pandas_categories(frame: Any) -> dict[str, Any]:
    return {
        str(name): [dtype.categories.tolist(), bool(dtype.ordered)]
        for name, dtype in frame.dtypes.items()
        if dtype.name == "category" and all(isinstance(each, Name) for each in dtype.categories.tolist())
    }


def read_like(given: Any, layout: Layout, *, checked: bool = False) -> Items:
    """New items, checked against the study's and arranged as those are. `checked` vouches for the cells."""
    values, form, _ = _convert(given)
    if not layout.kinds:
        if isinstance(values, pa.Table):
            values = np.column_stack([kinds.numbers(cells) for cells in values.columns])
        _check_width(values.shape[1], layout)
        if layout.form == "sparse":
            return Items(sparse.csr_matrix(values), layout)
        return Items(values.toarray() if sparse.issparse(values) else values, layout)

    needed = layout.used
    if form in ("array", "sparse", "rows"):
        _check_width(values.shape[1], layout)
        table = columns.table(values.toarray() if form == "sparse" else values, "the items")
        values = table.rename_columns(list(layout.kinds))
    elif len(needed) == values.num_columns == 1 and "texts" in (form, layout.form):
        values = values.rename_columns(needed)
    _require(values, needed)
    for name in () if checked else (*layout.of_kind("number"), *layout.date_formats):
        kinds.check_readable(name, [values[name]], layout.date_formats.get(name))
    found = {
        name: values[name] if name in values.column_names else pa.nulls(len(values)) for name in layout.kinds
    }
    return Items(pa.table(found), layout)


def _convert(given: Any) -> tuple[Any, str, list[Any]]:
    if sparse.issparse(given):
        matrix = sparse.csr_matrix(given, copy=True)
        return matrix if matrix.dtype.kind == "f" else matrix.astype(np.float64), "sparse", []
    if isinstance(given, str | bytes) or not hasattr(given, "__len__"):
        raise TiebreakError(
            "The items must be a data frame, an array, a sparse matrix or a list of texts; "
            f"got {type(given).__name__}."
        )
    frame = nw.from_native(given, eager_only=True, pass_through=True) if _unique_names(given) else None
    if isinstance(frame, nw.DataFrame) or isinstance(given, Mapping) or frame is None:
        names = [plain(name) for name in columns.named_columns(given, "the items")]
        form = str(frame.implementation) if isinstance(frame, nw.DataFrame) else "pyarrow"
        return columns.table(given, "the items"), form, names
    first: Any = next(iter(given), None)
    if isinstance(first, Mapping):
        return columns.table(given, "the items"), "records", []
    if isinstance(first, pa.Scalar) or np.ndim(first) == 0:
        cells = columns.column(given, "The items")
        if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
            return cells.to_numpy()[:, None].copy(), "array", []
        return pa.table({TEXT: cells}), "texts", []
    try:
        array = np.array(given)
    except ValueError:
        array = np.array(None)
    if array.ndim == 2 and array.dtype.kind in "biuf":
        return array, "array", []
    return columns.table(given, "the items"), "rows", []


def _unique_names(given: Any) -> bool:
    names = getattr(given, "column_names", getattr(given, "columns", ()))
    return len(set(names)) == len(names)


def _require(table: pa.Table, names: Sequence[str]) -> None:
    if missing := [quoted(name) for name in names if name not in table.column_names]:
        found = listed([quoted(name) for name in table.column_names], 30)
        raise TiebreakError(f"The items have no column {listed(missing)}. Their columns are {found}.")


def _check_width(width: int, layout: Layout) -> None:
    if width != layout.width:
        raise TiebreakError(
            f"These items have {counted(width, 'column')}, and the study's have {layout.width:,}. "
            "Give the same columns in the same order."
        )
