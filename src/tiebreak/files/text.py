"""Reading the formats that are text: CSV, TSV, JSON Lines and JSON."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from charset_normalizer import from_bytes

from tiebreak import columns
from tiebreak.errors import TiebreakError
from tiebreak.files.grid import HEAD_RECORDS, GridRow, grid_table, header_position, is_blank, names_any
from tiebreak.files.table import Table
from tiebreak.limits import MAX_CELL_CHARACTERS
from tiebreak.phrases import quoted

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_STRAY_NULS = 2
_SEPARATORS = ",\t;|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)


class _QuoteError(TiebreakError):
    pass


def open_text(path: Path) -> TextIO:
    content = path.read_bytes()
    # No threshold: a table of codes or odd symbols is still text.
    found = from_bytes(content, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    encoding = min((match.encoding for match in found), key=_ENCODINGS.index, default=None)
    if encoding is None or (encoding != "utf_16" and content.count(0, 0, 256) > _STRAY_NULS):
        raise TiebreakError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. "
            "Save it as CSV in UTF-8, or as JSON Lines, Parquet or xlsx."
        )
    return io.TextIOWrapper(io.BytesIO(content), encoding.replace("utf_8", "utf_8_sig"), newline="")


def read_delimited(path: Path, text: TextIO, expected: Collection[str]) -> Table:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    declared = _SEPARATOR_LINE.fullmatch(text.readline(20))

    def records(separator: str, **dialect: Any) -> Iterator[GridRow]:
        text.seek(0)
        # Not pyarrow.csv: it lets an unclosed quote swallow rows, and sees no quote after a space.
        reader = csv.reader(text, delimiter=separator, skipinitialspace=separator != " ", **dialect)
        line = 1
        try:
            for cells in reader:
                if line > 1 or not declared:
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            if "limit" in str(error):
                raise TiebreakError(
                    f"{path}, line {line}: a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters. "
                    "Shorten it, or close its quote."
                ) from None
            raise _QuoteError(
                f"{path}, line {line}: a quoted cell does not end where its quote does. Close the quote, "
                'and write any " inside the cell twice.'
            ) from None

    def fit(separator: str) -> tuple[bool, bool, float, int]:
        head: list[list[str]] = []
        with suppress(TiebreakError):
            head.extend(islice((c for _, c in records(separator) if not is_blank(c)), HEAD_RECORDS))
            if not head:  # the file is nothing but this separator
                return True, True, 1, 0
        if not head:
            return False, False, 0, 0
        position = header_position(head, expected)
        width = len(head[position])
        regular = sum(len(cells) == width for cells in head[position:]) / len(head)
        return names_any(head[position], expected), width > 1, regular, width

    separator = declared[1] if declared and declared[1] != '"' else max(_SEPARATORS, key=fit)
    try:
        return grid_table(path, records(separator, strict=True), expected, "line")
    except _QuoteError:
        if separator != "\t":
            raise
    # Many programs write TSV with no quoting at all, so that a quote is just a character.
    return grid_table(path, records(separator, quoting=csv.QUOTE_NONE), expected, "line")


def parse_json(path: Path, text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", "it is too long or too deeply nested")
        raise TiebreakError(f"{path}, line {line}: this is not valid JSON ({cause}). Correct it.") from None


def read_json(path: Path, text: TextIO) -> Table:
    """One object per line, or one list of objects."""
    is_list = text.read(4096).lstrip().startswith("[")
    text.seek(0)
    if is_list:
        return _object_table(path, enumerate(parse_json(path, text.read()), 1), "item")
    lines = ((number, line.strip()) for number, line in enumerate(text, 1))
    return _object_table(path, ((n, parse_json(path, line, n)) for n, line in lines if line), "line")


def _object_table(path: Path, objects: Iterable[tuple[int, Any]], unit: str) -> Table:
    cells: dict[str, list[Any]] = {}
    lines: list[int] = []
    for line, found in objects:
        if not isinstance(found, dict):
            raise TiebreakError(
                f"{path}, {unit} {line}: {quoted(json.dumps(found))} is not an object. "
                'Write each row like {"id": 1, "text": "..."}.'
            )
        for name, value in found.items():
            if name not in cells:
                cells[name] = [None] * len(lines)
            cells[name].append(
                json.dumps(value, ensure_ascii=False) if type(value) in (list, dict) else value
            )
        lines.append(line)
        if len(found) < len(cells):
            for name in cells.keys() - found.keys():
                cells[name].append(None)
    if not cells:
        raise TiebreakError(f"{path} is empty. It needs at least one row.")
    arrays = {_whole(name).strip(): _json_column(name, values) for name, values in cells.items()}
    return Table(path, [_whole(name).strip() for name in cells], len(lines), arrays.__getitem__, lines, unit)


def _whole(text: str) -> str:
    # JSON can hold half of an emoji, as when a text was cut short; Arrow cannot.
    return text.encode(errors="replace").decode()


def _json_column(name: str, values: list[Any]) -> Any:
    return columns.column([_whole(v) if isinstance(v, str) else v for v in values], f"Column {quoted(name)}")
