"""Arrays, tables and bytes as they are kept in a study file. Nothing is pickled."""

import hashlib
import io
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

_PART_BYTES = 1 << 24


def serialize(value: Any) -> tuple[str, memoryview]:
    """The name of a format that holds `value`, and its bytes in that format."""
    if isinstance(value, bytes):
        return "bytes", memoryview(value)
    buffer = io.BytesIO()
    if isinstance(value, pa.Table):
        pq.write_table(value, buffer, compression="zstd")
        return "parquet", buffer.getbuffer()
    np.save(buffer, value, allow_pickle=False)
    return "npy", buffer.getbuffer()


def deserialize(format: str, content: io.BytesIO) -> Any:
    if format == "npy":
        return np.load(content, allow_pickle=False)
    if format == "parquet":
        # One of Arrow's threads could still hold `content` when Python exits, which aborts the program.
        return pq.ParquetFile(content, pre_buffer=False).read(use_threads=False)
    return content.getvalue()


def checksum(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()


def split(content: memoryview) -> Iterator[tuple[int, bytes]]:
    """Compressed parts with their full sizes, each far below SQLite's limit for a value."""
    for start in range(0, len(content), _PART_BYTES):
        part = content[start : start + _PART_BYTES]
        yield len(part), pa.compress(part, "zstd", asbytes=True)


def join(parts: Iterable[tuple[int, bytes]]) -> io.BytesIO:
    content = io.BytesIO()
    for size, part in parts:
        content.write(pa.decompress(part, min(size, _PART_BYTES), "zstd"))
    content.seek(0)
    return content
