"""Reading the formats that are text: CSV, TSV, one text a line, JSON Lines and JSON."""

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

from tiebreak import columns
from tiebreak.errors import TiebreakError
from tiebreak.files.grid import HEAD_RECORDS, GridRow, grid_table, header_position, is_blank, names_any
from tiebreak.files.table import Table
from tiebreak.limits import MAX_CELL_CHARACTERS, SPARSE_LIMIT, is_too_sparse
from tiebreak.phrases import quoted

_SEPARATORS = ",\t;|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_PROSE_MARKS = re.compile(r"[,;] ")
_REGULAR_SHARE = 0.8


class _QuoteError(TiebreakError):
    pass


def read_delimited(path: Path, text: TextIO, expected: Collection[str], *, may_be_prose: bool) -> Table:
    """With `may_be_prose`, lines that do not look like a table's are one text each."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    declared = _SEPARATOR_LINE.fullmatch(text.readline(20))
    lone_quotes: list[int] = []

    def records(separator: str, **dialect: Any) -> Iterator[GridRow]:
        text.seek(0)
        lone_quotes.clear()
        # Not pyarrow.csv: it lets an unclosed quote swallow rows, and sees no quote after a space.
        reader = csv.reader(text, delimiter=separator, skipinitialspace=separator != " ", **dialect)
        line = 1
        try:
            for cells in reader:
                if reader.line_num > line and _holds_whole_rows(cells, separator):
                    lone_quotes.append(line)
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
    if may_be_prose and not declared:
        named, several, regular, _ = fit(separator)
        text.seek(0)
        # In a sentence, a space follows each comma.
        splits = separator in _PROSE_MARKS.sub("", text.readline() + text.read(4096))
        has_columns = several and (named or (splits and regular >= _REGULAR_SHARE))
        if not has_columns and not (named and regular == 1):
            return _one_text_a_line(path, text, expected)
    try:
        table = grid_table(path, records(separator, strict=True), expected, "line")
    except _QuoteError:
        if separator != "\t":
            raise
    else:
        if not lone_quotes:
            return table
        if separator != "\t":
            table.notes.append(
                f"Warning: a quote on line {lone_quotes[0]} opens a cell that takes in the next lines, which "
                'look like rows. If they are, put that cell in quotes and write its own " twice.'
            )
            return table
    # Many programs write TSV with no quoting at all, so that a quote is just a character.
    table = grid_table(path, records(separator, quoting=csv.QUOTE_NONE), expected, "line")
    table.notes.append('Took each " for an ordinary character, since the quotes do not pair up around cells.')
    return table


def _holds_whole_rows(cells: list[str], separator: str) -> bool:
    """Whether each of this row's lines would be a full row, if its quotes were ordinary characters."""
    lines = filter(None, re.split(r"[\r\n]", separator.join(cells)))
    counts = [line.count(separator) for line in lines]
    return len(cells) > 1 and len(counts) > 1 and set(counts) == {len(cells) - 1}


def _one_text_a_line(path: Path, text: TextIO, expected: Collection[str]) -> Table:
    text.seek(0)
    texts = {number: line.strip() for number, line in enumerate(text, 1) if line.strip()}
    if not texts:
        raise TiebreakError(f"{path} is empty. It needs at least one line.")
    first = next(iter(texts))
    name = texts.pop(first) if names_any([texts[first]], ["text", *expected]) else "text"
    values = pa.chunked_array([list(texts.values())], pa.large_string())
    notes = [f"Took each line for one text, in the column {quoted(name)}. If it is a table, name it .csv."]
    return Table(path, [name], len(texts), {name: values}.__getitem__, list(texts), "line", notes)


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
        return object_table(path, enumerate(parse_json(path, text.read()), 1), "item")
    lines = ((number, line.strip()) for number, line in enumerate(text, 1))
    return object_table(path, ((n, parse_json(path, line, n)) for n, line in lines if line), "line")


def object_table(path: Path, objects: Iterable[tuple[int, Any]], unit: str) -> Table:
    cells: dict[str, list[Any]] = {}
    lines: list[int] = []
    filled = 0
    for line, found in objects:
        if not isinstance(found, dict):
            raise TiebreakError(
                f"{path}, {unit} {line}: {quoted(json.dumps(found))} is not an object. "
                'Write each row like {"id": 1, "text": "..."}.'
            )
        filled += len(found)
        keys = len(cells) if found.keys() <= cells.keys() else len(cells.keys() | found.keys())
        if is_too_sparse(keys * (len(lines) + 1), filled):
            raise TiebreakError(
                f"{path}, {unit} {line}: the rows so far have {keys:,} different keys, which is over "
                f"{SPARSE_LIMIT}. Each key is a column, so give every row the same keys."
            )
        for name, value in found.items():
            if name not in cells:
                cells[name] = [None] * len(lines)
            cells[name].append(unnested(value))
        lines.append(line)
        if len(found) < len(cells):
            for name in cells.keys() - found.keys():
                cells[name].append(None)
    if not cells:
        raise TiebreakError(f"{path} is empty. It needs at least one row.")
    arrays = {_whole(name).strip(): json_column(name, values) for name, values in cells.items()}
    return Table(path, [_whole(name).strip() for name in cells], len(lines), arrays.__getitem__, lines, unit)


def unnested(value: Any) -> Any:
    """A list of one plain value is that value, as labelling tools write a label. The rest stays JSON."""
    if type(value) not in (list, dict):
        return value
    if isinstance(value, list) and len(value) < 2 and not any(isinstance(v, list | dict) for v in value):
        return value[0] if value else None
    return json.dumps(value, ensure_ascii=False)


def _whole(text: str) -> str:
    # JSON can hold half of an emoji, as when a text was cut short; Arrow cannot.
    return text.encode(errors="replace").decode()


def json_column(name: str, values: list[Any]) -> Any:
    return columns.column([_whole(v) if isinstance(v, str) else v for v in values], f"Column {quoted(name)}")
