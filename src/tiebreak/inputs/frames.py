"""The headings and the index of a user's data in memory."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series

from tiebreak.errors import TiebreakError
from tiebreak.inputs.known import filled
from tiebreak.labels import plain
from tiebreak.phrases import quoted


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


def pandas_index(data: Any) -> Any:
    """The index of a frame or a Series, or the one that a dict's Series share. Otherwise None."""
    if is_pandas_series(data) or is_pandas_dataframe(data):
        return data.index
    indexes = (
        [values.index for values in data.values() if is_pandas_series(values)] if type(data) is dict else []
    )
    return indexes[0] if indexes and all(map(indexes[0].equals, indexes)) else None


def by_index(known: Any, index: Any) -> dict[int, Any]:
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
