"""Reading the formats that are text: CSV, TSV, one text a line, JSON Lines and JSON."""

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

from tiebreak import columns
from tiebreak.data.files.grid import HEAD_RECORDS, GridRow, grid_table, header_position, is_blank, names_any
from tiebreak.data.files.shelf import IN_MEMORY, CellShelf, Chunked, Pile, batch_rows
from tiebreak.data.files.table import Table
from tiebreak.errors import TiebreakError
from tiebreak.limits import MAX_CELL_CHARACTERS, SPARSE_LIMIT, is_too_sparse
from tiebreak.phrases import quoted

_SEPARATORS = ",\t;|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_PROSE_MARKS = re.compile(r"[,;] ")
_REGULAR_SHARE = 0.8


class _QuoteError(TiebreakError):
    pass


def read_delimited(
    path: Path, text: TextIO, expected: Collection[str], shelf: CellShelf, *, may_be_prose: bool
) -> Table:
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
                if reader.line_num > line and not lone_quotes and _holds_whole_rows(cells, separator):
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
            return _one_text_a_line(path, text, expected, shelf)
    try:
        table = grid_table(path, records(separator, strict=True), expected, "line", shelf)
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
    table = grid_table(path, records(separator, quoting=csv.QUOTE_NONE), expected, "line", shelf)
    table.notes.append('Took each " for an ordinary character, since the quotes do not pair up around cells.')
    return table


def _holds_whole_rows(cells: list[str], separator: str) -> bool:
    """Whether each of this row's lines would be a full row, if its quotes were ordinary characters."""
    lines = [line.split(separator) for line in re.split(r"[\r\n]", separator.join(cells)) if line]
    # Rows have their numbers in the same columns, and a sentence has a space after each comma.
    shapes = {tuple(cell[:1].isdigit() for cell in line) for line in lines}
    is_prose = any(map(_PROSE_MARKS.search, cells)) and len(shapes) == 1 and not any(*shapes)
    return len(cells) > 1 and len(lines) > 1 and list(map(len, shapes)) == [len(cells)] and not is_prose


def _one_text_a_line(path: Path, text: TextIO, expected: Collection[str], shelf: CellShelf) -> Table:
    text.seek(0)
    found: Iterator[tuple[int, str]] = ((n, line.strip()) for n, line in enumerate(text, 1) if line.strip())
    if (first := next(found, None)) is None:
        raise TiebreakError(f"{path} is empty. It needs at least one line.")
    name = first[1]
    if not names_any([name], ["text", *expected]):
        name, found = "text", chain([first], found)
    lines, texts = Pile(shelf), Pile(shelf)
    while batch := dict(islice(found, batch_rows(1))):
        lines.add(list(batch))
        texts.add(pa.chunked_array([list(batch.values())], pa.large_string()))
    notes = [f"Took each line for one text, in the column {quoted(name)}. If it is a table, name it .csv."]
    return Table(path, [name], len(lines), Chunked(lambda _: texts.chunks()), lines, "line", notes)


def parse_json(path: Path, text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", "it is too long or too deeply nested")
        raise TiebreakError(f"{path}, line {line}: this is not valid JSON ({cause}). Correct it.") from None


def read_json(path: Path, text: TextIO, shelf: CellShelf) -> Table:
    return object_table(path, *json_records(path, text), shelf)


def json_records(path: Path, text: TextIO) -> tuple[Iterator[tuple[int, Any]], str]:
    """One object per line, or one list of objects: each with its place, and what the places count."""
    opening = text.read(4096).lstrip()
    text.seek(0)
    if opening.startswith("["):
        return enumerate(parse_json(path, text.read()), 1), "item"
    if opening.startswith("{") and _is_document(path, text):
        raise unknown_file(path, "JSON")
    text.seek(0)
    lines = ((number, line.strip()) for number, line in enumerate(text, 1))
    return ((number, parse_json(path, line, number)) for number, line in lines if line), "line"


def _is_document(path: Path, text: TextIO) -> bool:
    """Whether the file's first object is more than a row: it has several lines, or holds all the data."""
    lines = filter(str.strip, text)
    first, second = next(lines), next(lines, "")
    with suppress(ValueError, RecursionError):
        nests = any(isinstance(value, list | dict) for value in json.loads(first, strict=False).values())
        return nests and not second and ".json" in map(str.lower, path.suffixes[-2:])
    text.seek(0)
    whole = text.read()
    with suppress(ValueError, RecursionError):
        return json.JSONDecoder(strict=False).raw_decode(whole.lstrip())[1] > len(first.strip())
    if first.strip() == "{":
        parse_json(path, whole)  # names the line at fault, which is not the first
    return False


def unknown_file(path: Path, kind: str) -> TiebreakError:
    return TiebreakError(
        f"{path} holds {kind} in a layout that Tiebreak does not know. Write it as a table, such as CSV or "
        "JSON Lines, with a row for each item or output."
    )


def object_table(
    path: Path, objects: Iterable[tuple[int, Any]], unit: str, shelf: CellShelf = IN_MEMORY
) -> Table:
    kept: dict[str, JsonColumn] = {}
    kept_lines = Pile(shelf)
    cells: dict[str, list[Any]] = {}
    lines: list[int] = []
    filled = 0

    def put_away() -> None:
        for name, values in cells.items():
            if name not in kept:
                kept[name] = JsonColumn(name, shelf, missing=len(kept_lines))
            kept[name].add(values)
            cells[name] = []
        kept_lines.add(lines[:])
        lines.clear()

    for line, found in objects:
        if not isinstance(found, dict):
            raise TiebreakError(
                f"{path}, {unit} {line}: {quoted(json.dumps(found))} is not an object. "
                'Write each row like {"id": 1, "text": "..."}.'
            )
        filled += len(found)
        keys = len(cells) if found.keys() <= cells.keys() else len(cells.keys() | found.keys())
        if is_too_sparse(keys * (len(kept_lines) + len(lines) + 1), filled):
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
        if len(lines) >= batch_rows(len(cells)):
            put_away()
    put_away()
    if not cells:
        raise TiebreakError(f"{path} is empty. It needs at least one row.")
    named = {_whole(name).strip(): column for name, column in kept.items()}
    fetch = Chunked(lambda name: named[name].chunks())
    return Table(path, [_whole(name).strip() for name in cells], len(kept_lines), fetch, kept_lines, unit)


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


class JsonColumn:
    """JSON values that arrive in batches, and all get the type that they would have together."""

    def __init__(self, name: str, shelf: CellShelf, missing: int = 0) -> None:
        self._name, self._missing, self._pile = name, missing, Pile(shelf)
        self._deciding: list[Any] = []

    def add(self, values: list[Any]) -> None:
        # The type depends only on which kinds of value there are, and on how large the whole numbers get.
        present = [value for value in chain(self._deciding, values) if value == value]
        whole = [value for value in present if type(value) is int]
        self._deciding = list({type(value): value for value in present}.values())
        self._deciding += [min(whole), max(whole)] if whole else []
        self._pile.add(values)

    def chunks(self) -> Iterator[pa.ChunkedArray]:
        size, kind = batch_rows(1), json_column(self._name, self._deciding).type
        for start in range(0, self._missing, size):
            yield pa.chunked_array([pa.nulls(min(size, self._missing - start), kind)])
        for values in self._pile.chunks():
            yield json_column(self._name, self._deciding + values)[len(self._deciding) :]
