"""A file that may be a log: enough of its start to tell, and then its text or its records."""

import gzip
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from tiebreak.data.files.decoding import open_text
from tiebreak.data.files.shelf import IN_MEMORY
from tiebreak.data.files.text import json_records, parse_json
from tiebreak.errors import TiebreakError

_OPENING_BYTES = 10_000_000


class LogFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self._encoding = path, encoding
        self.notes: list[str] = []
        self.unit = "line"
        self.place: int | None = None
        """Where the reader is, for a message."""
        start = b""
        if path.is_file():  # a pipe can be read only once
            with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
                start = file.read(_OPENING_BYTES)
        self.opening = start.decode(json.detect_encoding(start), "replace").lstrip()
        self.first: dict[str, Any] = {}
        """The first object, on a line of its own or in a list, unless it is too long."""
        if (text := self.opening.removeprefix("[").lstrip()).startswith("{"):
            with suppress(ValueError, RecursionError):
                self.first = json.JSONDecoder(strict=False).raw_decode(text)[0]

    def has(self, *keys: str) -> bool:
        return all(key in self.first for key in keys)

    def is_table(self, id_name: str | None) -> bool:
        return id_name != "id" and id_name in self.first

    def text(self) -> TextIO:
        text, self.notes = open_text(self.path, self._encoding, IN_MEMORY)
        return text

    def document(self) -> Any:
        return parse_json(self.path, self.text().read())

    def records(self) -> Iterator[tuple[int, Any]]:
        records, self.unit = json_records(self.path, self.text())
        for self.place, record in records:
            yield self.place, record

    def error(self, fault: str) -> TiebreakError:
        where = "" if self.place is None else f", {self.unit} {self.place}"
        return TiebreakError(f"{self.path}{where}: {fault}")

    @contextmanager
    def read_as(self, tool: str) -> Iterator[None]:
        try:
            yield
        except TiebreakError:
            raise
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise self.error(
                f"this looks like a log of {tool}, but not as Tiebreak knows them ({error!r}). Write its "
                "outputs as a table with the columns id, question, model and output."
            ) from None
