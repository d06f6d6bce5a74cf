"""Arrays, tables and bytes as they are kept in a study file. Nothing is pickled."""

import hashlib
import io
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

_PART_BYTES = 1 << 24
_THREADS = 4
# At this level zstd does little more than copy.
_NO_EFFORT = -1000
# NumPy reads an array's header with `ast`, which some releases of Python 3.11 cannot run in two threads.
_ONE_HEADER_AT_A_TIME = threading.Lock()


class Packed(NamedTuple):
    format: str
    sha256: str
    parts: Iterable[tuple[int, bytes]]


def serialize(value: Any) -> tuple[str, memoryview]:
    """The name of a format that holds `value`, and its bytes in that format."""
    if isinstance(value, bytes):
        return "bytes", memoryview(value)
    if isinstance(value, pa.Table):
        sink = pa.BufferOutputStream()
        pq.write_table(value, sink, compression="zstd", use_dictionary=False, write_statistics=False)
        return "parquet", memoryview(sink.getvalue())
    buffer = io.BytesIO()
    np.save(buffer, value, allow_pickle=False)
    return "npy", buffer.getbuffer()


def deserialize(format: str, content: io.BytesIO) -> Any:
    if format == "npy":
        with _ONE_HEADER_AT_A_TIME:
            return np.load(content, allow_pickle=False)
    if format == "parquet":
        # One of Arrow's threads could still hold `content` when Python exits, which aborts the program.
        return pq.ParquetFile(content, pre_buffer=False).read(use_threads=False)
    return content.getvalue()


def checksum(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()


def pack(value: Any) -> Packed:
    format, content = serialize(value)
    # Parquet is compressed already.
    return Packed(format, checksum(content), _split(content, _NO_EFFORT if format == "parquet" else None))


def pack_all(values: Iterable[Any]) -> Iterator[Packed]:
    """In threads, and only a few ahead of whoever writes them."""
    with ThreadPoolExecutor(_THREADS) as threads:
        ahead: deque[Future[Packed]] = deque()
        for value in values:
            ahead.append(threads.submit(pack, value))
            if len(ahead) > 2 * _THREADS:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def _split(content: memoryview, level: int | None) -> Iterator[tuple[int, bytes]]:
    """Compressed parts with their full sizes, each far below SQLite's limit for a value."""
    for start in range(0, len(content), _PART_BYTES):
        part = content[start : start + _PART_BYTES]
        yield len(part), pa.Codec("zstd", level).compress(part, asbytes=True)


def join(parts: Iterable[tuple[int, bytes]]) -> io.BytesIO:
    content = io.BytesIO()
    for size, part in parts:
        content.write(pa.decompress(part, min(size, _PART_BYTES), "zstd"))
    content.seek(0)
    return content
