"""Arrow's rarer types as everyday ones, which Python can hold and a person can read."""

import uuid
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_DAY = 86_400
# Python's years 1 to 9999 in seconds since 1970, with a day to spare for time zones.
_EARLIEST, _LATEST = -62_135_596_800 + _DAY, 253_402_300_799 - _DAY
_PERIOD_UNITS = {"Y-DEC": "Y", "A-DEC": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "s": "s"}


def is_text(values: pa.ChunkedArray) -> bool:
    return pa.types.is_string(values.type) or pa.types.is_large_string(values.type)


def everyday(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column itself, unless its type or some value needs another form, which is usually text."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    common = (pa.types.is_integer, pa.types.is_floating, pa.types.is_string, pa.types.is_large_string)
    if any(test(kind) for test in common):
        return values
    return pa.chunked_array([_everyday(pa.concat_arrays(values.chunks or [pa.nulls(0, values.type)]))])


def everyday_table(table: pa.Table) -> pa.Table:
    return pa.table([everyday(values) for values in table.columns], names=table.column_names)


def single_values(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Lists that hold at most one plain value each, as those values. Any other column stays as it is."""
    if not _is_list(values.type) or pa.types.is_nested(values.type.value_type):
        return values
    lengths = pc.list_value_length(values).fill_null(0).to_numpy()
    if (lengths > 1).any():
        return values
    return pc.list_flatten(values).take(pa.array(lengths.cumsum() - 1, mask=lengths == 0))


def uuid_texts(stored: Any) -> pa.Array:
    return pa.array([cell and str(uuid.UUID(bytes=cell)) for cell in stored.to_pylist()], pa.string())


def period_texts(counts: Any, frequency: str) -> pa.Array:
    """pandas stores a period as a count since 1970. One of a rare frequency is left as that count."""

    def text(count: int) -> str:
        if frequency == "Q-DEC":
            return f"{1970 + count // 4}Q{count % 4 + 1}"
        unit: Any = _PERIOD_UNITS.get(frequency)
        return str(np.datetime64(count, unit)) if unit else f"{count} ({frequency})"

    return pa.array([None if count is None else text(count) for count in counts.to_pylist()], pa.string())


def _is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def _everyday(values: pa.Array) -> pa.Array:
    kind = values.type
    if isinstance(kind, pa.BaseExtensionType):
        if kind.extension_name == "pandas.period":
            return period_texts(values.storage, kind.freq)
        return (
            uuid_texts(values.storage) if kind.extension_name == "arrow.uuid" else _everyday(values.storage)
        )
    if pa.types.is_dictionary(kind):
        return _everyday(values.dictionary_decode())
    if pa.types.is_struct(kind) and kind.num_fields:
        fields = [_everyday(field) for field in values.flatten()]
        return pa.StructArray.from_arrays(fields, [field.name for field in kind], mask=values.is_null())
    if pa.types.is_map(kind):
        return _everyday(values.view(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
    if _is_list(kind):
        items = _everyday(values.flatten())
        if items.type == kind.value_type:
            return values
        offsets = np.append(0, pc.list_value_length(values).fill_null(0).to_numpy().cumsum())
        return pa.LargeListArray.from_arrays(offsets, items, mask=values.is_null())
    if "binary" in str(kind):
        # Older programs store text as bytes.
        with suppress(pa.ArrowInvalid):
            return values.cast(pa.large_binary()).cast(pa.large_string())
        return values.cast(pa.binary())
    if pa.types.is_temporal(kind) and not pa.types.is_interval(kind):
        return _times(values)
    return values


def _times(values: pa.Array) -> pa.Array:
    """Python has no nanoseconds, and no dates past the year 9999, which databases use for infinity."""
    kind = values.type
    unit = getattr(kind, "unit", "D" if kind.bit_width == 32 else "ms")
    counts = values.view(pa.int32() if kind.bit_width == 32 else pa.int64()).fill_null(0).to_numpy()
    seconds = counts * float(_DAY) if unit == "D" else counts / _PER_SECOND[unit]
    largest = np.iinfo(counts.dtype).max
    infinite = (counts >= largest) | (counts <= -largest)
    too_fine = unit == "ns" and (counts % 1000).any()
    if not (too_fine or infinite.any() or ((seconds < _EARLIEST) | (seconds > _LATEST)).any()):
        return values
    if pa.types.is_time(kind):
        return values.cast(pa.string())
    if pa.types.is_duration(kind):
        texts = np.char.add(counts.astype(str), f" {unit}")
    else:
        zone: Any = "UTC" if getattr(kind, "tz", None) else "naive"
        texts = np.datetime_as_string(np.where(infinite, 0, counts).astype(f"M8[{unit}]"), timezone=zone)
    texts = np.where(infinite, np.where(counts > 0, "infinity", "-infinity"), texts)
    return pa.array(texts, pa.string(), mask=values.is_null().to_numpy(zero_copy_only=False))
