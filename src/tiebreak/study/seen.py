"""Carrying from one study to the next which rows have been read, so that a model may be tuned on them.

A row is known again by its most telling text, since ids are often mere positions. Only a digest is kept.
"""

import hashlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.arrays import Mask, Rows
from tiebreak.cell_types import is_text
from tiebreak.study.settings import Data
from tiebreak.study.units import Units

_SAMPLE_ROWS = 2_000
_FIELDS = pa.schema({"id": pa.large_string(), "column": pa.large_string(), "digest": pa.int64()})


def marks(data: Data, units: Units, items: Rows) -> pa.Table:
    """Of these items, and of those that the study had from earlier ones."""
    name = telling_column(data["shown"]) if "shown" in data else ""
    digests = _digests(data["shown"][name].take(items)) if name else np.zeros(len(items), dtype=np.int64)
    own = pa.table([units.item_ids.column().take(items), [name] * len(items), digests], schema=_FIELDS)
    return joined([own, *([data["seen"]] if "seen" in data else [])])


def joined(tables: list[pa.Table]) -> pa.Table:
    distinct = pa.concat_tables([_FIELDS.empty_table(), *tables]).group_by(_FIELDS.names).aggregate([])
    return distinct.select(_FIELDS.names).sort_by([(name, "ascending") for name in _FIELDS.names])


def marked(data: Data, units: Units, seen: pa.Table, *, is_whole: bool) -> Rows:
    """The items that these marks stand for. In a whole table, a text that occurs once may have another id."""
    ids, shown = units.item_ids.column(), data.get("shown")
    found = np.zeros(len(ids), dtype=bool)
    for name in seen["column"].unique().to_pylist():
        own = seen.filter(pc.equal(seen["column"], name))
        same: Mask = pc.is_in(ids, own["id"].combine_chunks()).to_numpy(zero_copy_only=False)
        if shown is not None and name in shown.column_names and is_text(shown[name]):
            digests, places, counts = np.unique(
                _digests(shown[name]), return_inverse=True, return_counts=True
            )
            same = np.isin(digests, own["digest"].to_numpy())[places] & (
                same | (counts[places] == 1) & is_whole
            )
        found |= same
    return np.flatnonzero(found)


def telling_column(shown: pa.Table) -> str:
    """The one with the most text, among those that tell most rows apart. Empty if there is none."""
    first = shown.slice(0, _SAMPLE_ROWS)
    texts = {
        name: set(first[name].drop_null().to_pylist()) for name in first.column_names if is_text(first[name])
    }
    telling = [name for name, distinct in texts.items() if 2 * len(distinct) > len(first)]
    return max(telling, key=lambda name: sum(map(len, texts[name])), default="")


def _digests(texts: pa.ChunkedArray) -> Rows:
    """The same however a file has spaced the words."""
    found = (" ".join((text or "").split()).encode() for chunk in texts.chunks for text in chunk.to_pylist())
    return np.frombuffer(b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in found), "<i8")
