"""Where a reader keeps a file's cells: in memory, or on disk so that they can be taken in batches.

The last row of a file can change how the first is read, by its encoding, its quotes or a type. So a
reader always goes through the whole file, by the same rules, and only the place of the cells differs.
"""

import io
import pickle
import tempfile
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

import pyarrow as pa

from tiebreak.errors import TiebreakError
from tiebreak.limits import check_rows

BATCH_ROWS = 20_000
_BATCH_CELLS = 200_000


def batch_rows(width: int) -> int:
    return min(BATCH_ROWS, _BATCH_CELLS // max(width, 1) + 1)


class CellShelf:
    """Keeps everything in memory."""

    on_disk = False

    def file(self, blocks: Iterable[bytes]) -> IO[bytes]:
        return io.BytesIO(b"".join(blocks))

    def put(self, value: Any) -> Callable[[], Any]:
        """Gives a function that fetches the value."""
        return lambda: value

    def check_rows(self, count: int) -> None:
        check_rows(count)


IN_MEMORY = CellShelf()


class DiskShelf(CellShelf, ExitStack):
    """Uses temporary files without names, which go when it closes or the process ends."""

    on_disk = True

    def file(self, blocks: Iterable[bytes]) -> IO[bytes]:
        with _room():
            file = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        for block in blocks:
            with _room():
                file.write(block)
                file.flush()
        file.seek(0)
        return file

    def put(self, value: Any) -> Callable[[], Any]:
        start = self._values.seek(0, io.SEEK_END)
        with _room():
            pickle.dump(value, self._values)
            self._values.flush()

        def fetch() -> Any:
            self._values.seek(start)
            return pickle.load(self._values)

        return fetch

    def check_rows(self, count: int) -> None:
        """Any number fit."""

    @cached_property
    def _values(self) -> IO[bytes]:
        return self.file(())


@contextmanager
def _room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TiebreakError(
            f"Cannot write a temporary file: {error.strerror}. Set TMPDIR to a folder with more room."
        ) from None


class Pile(Sequence[Any]):
    """A long sequence, kept on a shelf in chunks."""

    def __init__(self, shelf: CellShelf) -> None:
        self._shelf, self._starts = shelf, [0]
        self._chunks: list[Callable[[], Any]] = []

    def add(self, chunk: Any) -> None:
        if len(chunk):
            self._chunks.append(self._shelf.put(chunk))
            self._starts.append(len(self) + len(chunk))

    def drop_last(self) -> None:
        self._starts.pop()
        self.add(self._chunks.pop()()[:-1])

    def chunks(self) -> Iterator[Any]:
        return (fetch() for fetch in self._chunks)

    def between(self, start: int, stop: int) -> list[Any]:
        """The pieces of chunks that make up `self[start:stop]`."""
        numbers = range(bisect_right(self._starts, start) - 1, bisect_right(self._starts, stop - 1))
        return [self._chunks[n]()[max(start - self._starts[n], 0) : stop - self._starts[n]] for n in numbers]

    def first(self, find: Callable[[Any], int | None]) -> int | None:
        """The first place that `find` reports in any chunk."""
        for start, chunk in zip(self._starts, self.chunks(), strict=False):
            if (place := find(chunk)) is not None and place >= 0:
                return start + place
        return None

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, place: Any) -> Any:
        place = range(len(self))[place]
        return self.between(place, place + 1)[0][0]


@dataclass(frozen=True)
class Chunked:
    """A table's `fetch` that can also give a column in chunks, which all have the whole column's type."""

    chunks: Callable[[str], Iterable[pa.ChunkedArray]]

    def __call__(self, name: str) -> pa.ChunkedArray:
        return joined(list(self.chunks(name)) or [pa.chunked_array([], pa.string())])


def joined(parts: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
