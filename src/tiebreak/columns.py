"""Users' in-memory data as Arrow columns. The originals are never modified."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, overload

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tiebreak.cell_types import everyday, is_text, single_values
from tiebreak.errors import AnswerError, IdError, TiebreakError
from tiebreak.labels import Name, number, plain
from tiebreak.phrases import quoted

_SMALL_CODES = 1_000
# NumPy copies indices to 64 bits before it uses them. A block at a time, the copy stays in the cache.
_ROWS_PER_BLOCK = 1 << 16


def named_columns(table: Any, what: str) -> Mapping[Any, Any]:
    """A data frame, a mapping, a list of records or an array of rows, as columns by name."""
    if isinstance(table, Mapping):
        return table
    if isinstance(table, pa.RecordBatch):
        table = pa.table(table)
    try:
        frame = nw.from_native(table, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise TiebreakError(f"Two columns of {what} have the same name. Rename one.") from None
    if isinstance(frame, nw.DataFrame):
        return {series.name: series.to_native() for series in frame.iter_columns()}
    if isinstance(table, Sequence) and table and all(isinstance(row, Mapping) for row in table):
        names = dict.fromkeys(name for row in table for name in row)
        return {name: [row.get(name) for row in table] for name in names}
    if isinstance(table, np.ndarray) and table.dtype.names:
        return {name: table[name] for name in table.dtype.names}
    array = table
    if not np.ma.isMaskedArray(table):
        array = np.asarray(table) if hasattr(table, "__array__") else np.array(table, dtype=object)
    if array.size == 0:
        raise TiebreakError(f"There is nothing in {what}. Give at least one row and one column.")
    if array.ndim != 2:
        raise TiebreakError(
            f"{what} must be a data frame, a dict of columns, or rows of equal length; "
            f"got {type(table).__name__} of shape {array.shape}."
        )
    return {position: array[:, position] for position in range(array.shape[1])}


def column(values: Any, what: str) -> pa.ChunkedArray:
    """One column. Missing values become nulls, and a mix of types becomes text."""
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        shape = getattr(values, "shape", None)
        if shape is not None and len(shape) == 2 and shape[1] == 1:
            return column(next(iter(named_columns(values, what).values())), what)
        if isinstance(values, str | bytes | Mapping | set) or not hasattr(values, "__len__"):
            raise TiebreakError(f"{what} must hold one value per row; got {type(values).__name__}.")
        if shape is not None and len(shape) != 1:
            raise TiebreakError(f"{what} must hold one value per row; got shape {tuple(shape)}.")
        values = _to_arrow(values)
    if pa.types.is_dictionary(values.type):
        values = pa.chunked_array(values if isinstance(values, pa.ChunkedArray) else [values])
        values = pa.chunked_array([chunk.dictionary_decode() for chunk in values.chunks])
    if pa.types.is_string_view(values.type):
        values = values.cast(pa.large_string())
    if pa.types.is_float16(values.type):
        values = values.cast(pa.float32())
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def _to_arrow(values: Any) -> pa.Array | pa.ChunkedArray:
    try:
        # polars would hand over the addresses of a column of objects.
        if hasattr(values, "to_arrow") and str(values.dtype) != "Object":
            return values.to_arrow()
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):
        return pa.array([None if (name := plain(v)) is None else str(name) for v in values], pa.string())


def table(data: Any, what: str) -> pa.Table:
    """`data` as an Arrow table, with its columns' names as text."""
    columns = {
        str(name): column(values, f"Column {name!r}") for name, values in named_columns(data, what).items()
    }
    if len({len(values) for values in columns.values()}) > 1:
        raise TiebreakError(f"The columns of {what} differ in length. Each needs one value per row.")
    return pa.table(columns)


def factorize(values: pa.ChunkedArray, what: str) -> tuple[list[Name | None], NDArray[Any]]:
    """A column's distinct values, and for each row the position of its own among them, in few bytes."""
    values = single_values(everyday(values))
    if pa.types.is_nested(values.type):
        raise TiebreakError(f"{what} holds lists or records. Give one plain value per row.")
    if pa.types.is_null(values.type):
        return [None], np.zeros(len(values), dtype=np.uint8)
    if pa.types.is_integer(values.type) and len(values) and not values.null_count:
        array = values.to_numpy()
        if array.min() >= 0 and array.max() < _SMALL_CODES:  # counting these is faster than hashing them
            present = tally(array) > 0
            places = (present.cumsum() - 1).astype(np.min_scalar_type(present.sum()))
            return [*np.flatnonzero(present).tolist()], looked_up(places, array)
    encoded = pc.dictionary_encode(values, null_encoding="encode").combine_chunks()
    found = encoded.dictionary
    found = found.to_numpy(zero_copy_only=False) if pa.types.is_floating(found.type) else found.to_pylist()
    places = encoded.indices.to_numpy().astype(np.min_scalar_type(len(found)))
    return [plain(value) for value in found], places


def tally(places: NDArray[Any]) -> NDArray[np.int64]:
    """`np.bincount`, for long arrays of narrow integers."""
    counts = np.zeros(int(places.max()) + 1, dtype=np.int64)
    if len(counts) <= 16:  # a pass for each is then several times faster
        return np.array([np.count_nonzero(places == place) for place in range(len(counts))], dtype=np.int64)
    step = max(_ROWS_PER_BLOCK, len(counts))
    for start in range(0, len(places), step):
        counts += np.bincount(places[start : start + step].astype(np.intp), minlength=len(counts))
    return counts


def looked_up(entries: NDArray[Any], places: NDArray[Any]) -> NDArray[Any]:
    """`entries[places]`, for long arrays of narrow integers."""
    found = np.empty(len(places), dtype=entries.dtype)
    for start in range(0, len(places), _ROWS_PER_BLOCK):
        block = slice(start, start + _ROWS_PER_BLOCK)
        found[block] = entries.take(places[block].astype(np.intp))
    return found


def doubles(values: Any) -> Any:
    """A decimal goes by way of its text, since Arrow would make 0.35 into 0.35000000000000003."""
    exact = values.cast(pa.string()) if pa.types.is_decimal(values.type) else values
    return exact.cast(pa.float64(), safe=False)


def numbers(values: pa.ChunkedArray, what: str, ids: Any) -> NDArray[np.float64]:
    """A copy of a column as floats. One that is missing, NaN or +inf is refused, with its row named."""
    array = np.empty(len(values))
    start = 0
    for chunk in values.chunks:
        try:
            if pa.types.is_temporal(chunk.type):
                raise pa.ArrowInvalid
            part = doubles(chunk).to_numpy(zero_copy_only=False)
        except pa.ArrowException:
            part = [number(value) for value in chunk.to_pylist()]
        array[start : start + len(chunk)] = part
        start += len(chunk)
    if pa.types.is_integer(values.type) and (huge := np.abs(array) > 2**53).any():
        raise TiebreakError(
            f"Row {huge.argmax()}: {what} is too large a whole number to compare exactly. "
            "Subtract a constant from the column, or give ranks."
        )
    if not (usable := array < np.inf).all():
        row = int(usable.argmin())
        found = plain(values[row])
        fault = "is missing or NaN" if found is None else f"is {quoted(found)}, not a finite number"
        names = Ids(len(values), None if ids is None else id_column(ids, len(values)))
        raise TiebreakError(f"{names.describe(row)}: {what} {fault}. Fill it in, or remove the row.")
    return array


def id_column(ids: Any, rows: int) -> pa.ChunkedArray:
    """Checked ids. Whole numbers stay numbers in memory, where they take less room than their text."""
    values = column(ids, "ids")
    if len(values) != rows:
        raise TiebreakError(f"There are {len(values):,} ids for {rows:,} rows. Give one id per row.")
    if pa.types.is_nested(values.type):
        raise TiebreakError("ids holds lists or records. Give one plain value per row.")
    empty = pc.is_null(values, nan_is_null=True)
    if not pa.types.is_integer(values.type):
        values = _as_text(values)
        empty = pc.or_kleene(empty, pc.equal(pc.utf8_trim_whitespace(values), ""))
    if (row := pc.index(empty, True).as_py()) >= 0:
        raise IdError(f"The id of row {row} is empty. Give every row an id of its own.")
    if (repeated := _first_repeat(values)) is not None:
        first, second = np.flatnonzero(pc.equal(values, pa.scalar(repeated, values.type)).to_numpy())[:2]
        raise IdError(
            f"The id {quoted(str(repeated))} is used twice, by rows {first} and {second}. "
            "Give every row an id of its own."
        )
    pa.default_memory_pool().release_unused()  # the sort's copy, which NumPy could not reuse
    return values


def _as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if is_text(values) or pa.types.is_floating(values.type):
        return values.cast(pa.large_string())
    texts = [None if value is None else str(plain(value)) for value in everyday(values).to_pylist()]
    return pa.chunked_array([texts], pa.large_string())


def _first_repeat(values: pa.ChunkedArray) -> Name | None:
    # Sorting needs a fraction of the memory that a hash table would.
    pieces: Iterable[pa.Array]
    if pa.types.is_integer(values.type):
        pieces = [pa.array(np.sort(values.to_numpy()))]
    else:
        texts = values.combine_chunks()
        order, starts = pc.sort_indices(texts), range(0, len(texts), _ROWS_PER_BLOCK)
        pieces = (texts.take(order[start : start + _ROWS_PER_BLOCK + 1]) for start in starts)
    for ordered in pieces:
        if (place := pc.index(pc.equal(ordered[1:], ordered[:-1]), True).as_py()) >= 0:
            return ordered[place].as_py()
    return None


class Ids(Sequence[str]):
    """Each row's id, as text. Rows that were given none go by their position."""

    def __init__(self, rows: int, values: pa.ChunkedArray | None) -> None:
        self._rows = range(rows)
        self._values = values

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: slice | Sequence[int]) -> list[str]: ...
    def __getitem__(self, rows: Any) -> str | list[str]:
        if isinstance(rows, slice):
            return list(map(self.text, self._rows[rows]))
        if isinstance(rows, int | np.integer) or not np.ndim(rows):
            return self.text(self._rows[rows])
        return [self[row] for row in rows]

    def text(self, row: int) -> str:
        return str(row if self._values is None else self._values[row].as_py())

    def __iter__(self) -> Iterator[str]:
        return (text for chunk in self.column().chunks for text in chunk.to_pylist())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"Ids({self[:5]}, {len(self):,} in all)"

    def describe(self, row: int) -> str:
        """The words that name a row at the start of a message."""
        return f"Row {row}" if self._values is None else f"Row {row} (id {quoted(self[row])})"

    def refusal(
        self, row: int, index: int, fault: str, advice: str = "", kind: type[AnswerError] = AnswerError
    ) -> AnswerError:
        return kind(fault, index, advice=advice, row_name=self.describe(row), row_id=self[row])

    def column(self) -> pa.ChunkedArray:
        values = pa.chunked_array([np.arange(len(self))]) if self._values is None else self._values
        return values.cast(pa.large_string())
