"""Writing a table whole or not at all, with users' text kept as text."""

import base64
import csv
import io
import json
import math
import os
import re
import secrets
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from tiebreak.cell_types import everyday_table
from tiebreak.data.files.reading import is_database
from tiebreak.errors import TiebreakError, TiebreakWarning
from tiebreak.phrases import counted

_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")
_PLAIN_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_WORKBOOK_ROWS = 1_048_575
_LONGEST_DROP_DOWN = 255
_LONGEST_CELL = 32_767
SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".parquet")


def guarded(text: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def unmarked(text: str) -> str:
    """Without the mark at the start of a cell that was cut."""
    return re.sub(r"\A\[CUT: [^\]]*\]", "", text)


def json_line(value: Any) -> str:
    """Strict JSON on one line, in ASCII so that no reader's encoding can garble it."""
    return json.dumps(_jsonable(value))


def check_destination(path: Path, suffixes: Sequence[str] = SUFFIXES) -> None:
    if is_database(path):
        raise TiebreakError(f"{path} is a study, and a study is never overwritten. Choose another name.")
    if path.exists() and not path.is_file():
        raise TiebreakError(f"{path} is not a file. Give a file's name.")
    if path.suffix.lower() not in suffixes:
        raise TiebreakError(f"Cannot tell which format {path} should have. End it in {', '.join(suffixes)}.")


def check_fit(rows: int, path: Path) -> None:
    if path.suffix.lower() == ".xlsx" and rows > _WORKBOOK_ROWS:
        raise TiebreakError(f"{rows:,} rows do not fit in a workbook. Write CSV or Parquet.")


@contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is complete."""
    draft = path.with_name(f".tiebreak-{secrets.token_hex(4)}.part")
    try:
        file = draft.open("xb")
        try:
            with file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TiebreakError(
            f"Cannot write {path}: {error.strerror or error}. Check its folder and the free disk space."
        ) from None


def write_table(table: pa.Table, path: Path, choices: Sequence[str] | None = None) -> None:
    """Write in the format that the name ends in. `choices` marks a sheet, whose labels people fill in."""
    check_fit(len(table), path)
    write_batches([table], path, choices)


def write_batches(batches: Iterable[pa.Table], path: Path, choices: Sequence[str] | None = None) -> None:
    """One or more tables with the same columns, as one file. Only a workbook holds them all at once."""
    check_destination(path)
    suffix, rest = path.suffix.lower(), iter(batches)
    first = next(rest)
    tables = chain([first], rest)
    with atomic(path) as file:
        if suffix == ".parquet":
            with pq.ParquetWriter(file, first.schema) as writer:
                for table in tables:
                    writer.write_table(table)
        elif suffix == ".xlsx":
            file.write(_workbook(pa.concat_tables(tables), choices))
        elif suffix in (".json", ".jsonl"):
            rows = chain.from_iterable(map(_rows, tables))
            lines = (json_line(dict(zip(first.column_names, row, strict=True))) for row in rows)
            parts = _list_parts(lines) if suffix == ".json" else (f"{line}\n" for line in lines)
            file.writelines(part.encode() for part in parts)
        else:
            # Excel needs a byte order mark to show anything beyond ASCII; programs are better off without.
            if choices is not None and not all(line.isascii() for line in delimited_lines(first)):
                file.write("\ufeff".encode())
            separator = "\t" if suffix == ".tsv" else ","
            file.writelines(line.encode() for line in delimited_lines(first, separator, rest))


def _list_parts(lines: Iterator[str]) -> Iterator[str]:
    yield "[\n" + next(lines, "")
    yield from (f",\n{line}" for line in lines)
    yield "\n]\n"


class _Echo:
    write: Callable[[str], str] = str


def delimited_lines(table: pa.Table, separator: str = ",", more: Iterable[pa.Table] = ()) -> Iterator[str]:
    writer = csv.writer(_Echo(), delimiter=separator)
    yield writer.writerow(map(guarded, table.column_names))
    for row in chain.from_iterable(map(_rows, chain([table], more))):
        yield writer.writerow(guarded(cell_text(value)) for value in row)


def cell_text(value: Any) -> str:
    value = _jsonable(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in everyday_table(table).to_batches(10_000):
        yield from zip(*(values.to_pylist() for values in batch.columns), strict=True)


def _jsonable(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, dict):
        return {str(name): _jsonable(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def _workbook(table: pa.Table, choices: Sequence[str] | None) -> bytes:
    import xlsxwriter

    content, cut = io.BytesIO(), 0
    with xlsxwriter.Workbook(content, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        # The text format keeps 007 and =1+1 as they are, even after someone edits the cell.
        text = workbook.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        heading = workbook.add_format({"num_format": "@", "bold": True})
        widths = [len(name) for name in table.column_names]
        for place, name in enumerate(table.column_names):
            sheet.write_string(0, place, name, heading)
        for line, row in enumerate(_rows(table), 1):
            for place, value in enumerate(row):
                if type(value) in (int, float) and abs(value) < 1e15:
                    sheet.write_number(line, place, value)
                elif cell := cell_text(value):
                    sheet.write_string(line, place, fitted := _fitted(cell), text)
                    cut += fitted != cell
                    widths[place] = max(widths[place], len(cell))
        for place, width in enumerate(widths):
            sheet.set_column(place, place, min(max(width + 2, 12), 80))
        sheet.freeze_panes(1, 0)
        if choices is not None:
            label = table.column_names.index("label")
            sheet.set_column(label, label, 20, text)
            plain = all(guarded(choice) == choice and not {",", '"'} & set(choice) for choice in choices)
            if choices and plain and len(",".join(choices)) <= _LONGEST_DROP_DOWN:
                menu = {"validate": "list", "source": list(choices), "show_error": False}
                sheet.data_validation(1, label, len(table), label, menu)
    if cut:
        remark = (
            f"Cut {counted(cut, 'cell')} at the {_LONGEST_CELL:,} characters that xlsx allows, and marked "
            "each as cut. For the whole texts, write .csv or .jsonl, or use `tiebreak label`."
        )
        warnings.warn(TiebreakWarning(remark), stacklevel=2)
    return content.getvalue()


def _fitted(cell: str) -> str:
    """The mark comes first too, since a spreadsheet shows only the start of a tall cell."""
    units = cell.encode("utf-16-le")  # which is how Excel counts
    if len(units) <= 2 * _LONGEST_CELL:
        return cell
    mark = f"[CUT: this text has {len(cell):,} characters, too many for one cell, and its end is missing]"
    kept = units[: 2 * (_LONGEST_CELL - 2 * len(mark) - 2)].decode("utf-16-le", "ignore")
    return f"{mark}\n{kept}\n{mark}"
