"""Carrying from one study to the next which rows have been read, so that a model may be tuned on them.

A row is known again by any text that tells it from others, since ids are often mere positions. Only digests
are kept.
"""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.arrays import Mask, Rows
from tiebreak.cell_types import is_text
from tiebreak.study.settings import Data
from tiebreak.study.units import Units

_SAMPLE_ROWS, _LONG_TEXT = 2_000, 20
_FIELDS = pa.schema({"id": pa.large_string(), "column": pa.large_string(), "digest": pa.int64()})


def marks(data: Data, units: Units, items: Rows) -> pa.Table:
    """Of these items, and of those that the study had from earlier ones."""
    ids = units.item_ids.column().take(items)
    digests = {name: _digests(data["shown"][name].take(items)) for name in _telling_columns(data)}
    own = (
        pa.table([ids, [name] * len(items), each], schema=_FIELDS)
        for name, each in (digests or {"": np.zeros(len(items), dtype=np.int64)}).items()
    )
    return joined([*own, *([data["seen"]] if "seen" in data else [])])


def joined(tables: list[pa.Table]) -> pa.Table:
    distinct = pa.concat_tables([_FIELDS.empty_table(), *tables]).group_by(_FIELDS.names).aggregate([])
    return distinct.select(_FIELDS.names).sort_by([(name, "ascending") for name in _FIELDS.names])


def marked(data: Data, units: Units, seen: pa.Table, *, is_whole: bool) -> Rows:
    """The items that these marks stand for.

    A text may have moved to another id if it occurs only once or, where that cannot be counted, is long.
    """
    ids, shown = units.item_ids.column(), data.get("shown")
    found = np.zeros(len(ids), dtype=bool)
    for name in seen["column"].unique().to_pylist():
        own = seen.filter(pc.equal(seen["column"], name))
        same: Mask = pc.is_in(ids, own["id"].combine_chunks()).to_numpy(zero_copy_only=False)
        if shown is not None and name in shown.column_names and is_text(shown[name]):
            digests, places, counts = np.unique(
                _digests(shown[name]), return_inverse=True, return_counts=True
            )
            lengths = pc.utf8_length(shown[name]).fill_null(0).to_numpy()
            may_move = counts[places] == 1 if is_whole else lengths >= _LONG_TEXT
            same = np.isin(digests, own["digest"].to_numpy())[places] & (same | may_move)
        found |= same
    return np.flatnonzero(found)


def has_any(data: Data, rows: Sequence[Mapping[str, Any]]) -> bool:
    """Whether the table has a telling text of any of these rows."""
    for name in _telling_columns(data) if rows else ():
        texts = pa.chunked_array([[str(row[name]) for row in rows if row.get(name)]], pa.large_string())
        if np.isin(_digests(texts), _digests(data["shown"][name])).any():
            return True
    return False


def _telling_columns(data: Data) -> list[str]:
    """The shown texts that tell most rows apart."""
    first = data["shown"].slice(0, _SAMPLE_ROWS) if "shown" in data else pa.table({})
    texts = (name for name in first.column_names if is_text(first[name]))
    return [name for name in texts if 2 * pc.count_distinct(first[name]).as_py() > len(first)]


def _digests(texts: pa.ChunkedArray) -> Rows:
    """The same however a file has spaced the words."""
    found = (" ".join((text or "").split()).encode() for chunk in texts.chunks for text in chunk.to_pylist())
    return np.frombuffer(b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in found), "<i8")
