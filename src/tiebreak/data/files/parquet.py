"""Reading Parquet, one column at a time, whole or in chunks."""

import json
import struct
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tiebreak.cell_types import everyday, is_text, period_texts, single_values, uuid_texts
from tiebreak.data.files.shelf import CellShelf, Chunked, batch_rows, joined
from tiebreak.data.files.table import Table, explained, heading_key
from tiebreak.limits import check_rows
from tiebreak.phrases import quoted

_UNNAMED_INDEX = "__index_level_"
_THREADS = 4
_BUFFER_BYTES = 1 << 16


def read_parquet(path: Path, shelf: CellShelf, *, wants_ids: bool) -> Table:
    """With `wants_ids`, a pandas index stands in for a missing column `id`."""
    with pq.ParquetFile(path) as file:
        schema, metadata, rows = file.schema_arrow, file.metadata, file.metadata.num_rows
        logical = {column.path: str(column.logical_type).upper() for column in file.schema}
    named = [name for name in schema.names if not name.startswith(_UNNAMED_INDEX)]
    names = [name.strip() for name in named]
    sources: dict[str, str | range] = dict(zip(names, named, strict=True))
    handles: WeakValueDictionary[Path, pa.NativeFile] = WeakValueDictionary()

    def read_group(source: str, group: int) -> pa.Table:
        with pq.ParquetFile(path, metadata=metadata) as own:  # threads may not share a reader
            return own.read_row_group(group, [source], use_threads=False)

    def readable(source: str, values: pa.ChunkedArray) -> pa.ChunkedArray:
        return _readable(values, schema.field(source), logical.get(source))

    def read(source: str | range) -> pa.ChunkedArray:
        if isinstance(source, range):
            check_rows(rows or 1)
            return _numbers(source)
        with explained(path):
            # Arrow's allocator would otherwise sit on the memory of the columns before this one.
            pa.default_memory_pool().release_unused()
            with ThreadPoolExecutor(_THREADS) as threads:
                parts = list(threads.map(partial(read_group, source), range(metadata.num_row_groups)))
            values = pa.concat_tables(parts or [schema.empty_table()])[source]
            return readable(source, values)

    def stored(source: str) -> Iterator[pa.ChunkedArray]:
        options = {"metadata": metadata, "buffer_size": _BUFFER_BYTES, "pre_buffer": False}
        # The columns being read share a handle, since a wide file has more than a process may open.
        handle = handles.setdefault(path, pa.OSFile(str(path)))
        own = pq.ParquetFile(handle, **options)
        for group in range(metadata.num_row_groups):
            for batch in own.iter_batches(batch_rows(len(names)), [group], [source], use_threads=False):
                yield pa.chunked_array([batch[source]])

    @cache
    def deciding(source: str) -> pa.ChunkedArray:
        """The chunks that change the column's type, as one date past the year 9999 makes it all text."""
        found = schema.empty_table()[source]
        if not pa.types.is_temporal(found.type) and (pa.types.is_primitive(found.type) or is_text(found)):
            return found
        kind = readable(source, found).type
        for part in stored(source):
            if (wider := readable(source, joined([found, part])).type) != kind:
                found, kind = joined([found, part]), wider
        return found

    def chunks(name: str) -> Iterator[pa.ChunkedArray]:
        source, size = sources[name], batch_rows(len(names))
        if isinstance(source, range):
            yield from (_numbers(source[start : start + size]) for start in range(0, rows, size))
            return
        with explained(path):
            lead = deciding(source)
            yield from (readable(source, joined([lead, part]))[len(lead) :] for part in stored(source))

    levels = _index_levels(schema, rows)
    for name, source in levels:
        if name and name not in sources and isinstance(source, range):
            names.insert(0, name)
            sources[name] = source
    index, notes = None, []
    if wants_ids and len(levels) == 1 and "id" not in map(heading_key, names):
        name, source = levels[0]
        # Every frame has an index, and one that only counts from 0 says nothing.
        if (name or source != range(rows)) and (isinstance(source, range) or _are_ids(read(source))):
            index = name or "id"
            if index not in sources:
                names.insert(0, index)
                sources[index] = source
            notes.append(f"Took the pandas index for the ids, as the column {quoted(index)}.")
    fetch = Chunked(chunks) if shelf.on_disk else lambda name: read(sources[name])
    return Table(path, names, rows, fetch, notes=notes, index=index)


def _numbers(numbers: range) -> pa.ChunkedArray:
    return pa.chunked_array([np.arange(numbers.start, numbers.stop, numbers.step)], pa.int64())


def _index_levels(schema: pa.Schema, rows: int) -> list[tuple[str, str | range]]:
    """Each level's name, and its column. Evenly spaced numbers have none: pandas only describes them."""
    levels: list[tuple[str, str | range]] = []
    with suppress(KeyError, TypeError, ValueError):
        for level in schema.pandas_metadata["index_columns"]:
            if not isinstance(level, str):
                numbers = range(level["start"], level["stop"], level["step"])
                if len(numbers) == rows:  # a program that drops rows may leave the description as it was
                    levels.append((str(level["name"] or "").strip(), numbers))
            elif level in schema.names:
                levels.append(("" if level.startswith(_UNNAMED_INDEX) else level.strip(), level))
    return levels


def _are_ids(values: pa.ChunkedArray) -> bool:
    plain = is_text(values) or pa.types.is_integer(values.type)
    return plain and pc.count_distinct(values).as_py() == len(values)


def _readable(values: pa.ChunkedArray, field: pa.Field, logical_type: str | None) -> pa.ChunkedArray:
    """Arrow hands some types over as bare numbers or bytes, depending on its version and on pandas."""
    described = field.metadata or {}
    if described.get(b"ARROW:extension:name") == b"pandas.period":
        return pa.chunked_array(
            [period_texts(values, json.loads(described[b"ARROW:extension:metadata"])["freq"])]
        )
    if pa.types.is_fixed_size_binary(values.type):
        if logical_type == "UUID":
            return pa.chunked_array([uuid_texts(values)])
        if logical_type == "INTERVAL":
            return pa.chunked_array([map(_interval_text, values.to_pylist())], pa.string())
    return single_values(everyday(values))


def _interval_text(stored: Any) -> str | None:
    """In ISO 8601, such as P1M2DT0.5S."""
    if stored is None:
        return None
    months, days, milliseconds = struct.unpack("<3I", stored)
    return f"P{months}M{days}DT{milliseconds / 1000:.10g}S"
