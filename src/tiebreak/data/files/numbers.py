"""A column of numbers, written with decimal points or decimal commas."""

import math

import pyarrow as pa
import pyarrow.compute as pc

from tiebreak import columns
from tiebreak.cell_types import is_text
from tiebreak.data.files.table import SPREADSHEET_ERRORS, Table
from tiebreak.phrases import quoted


def _spelling(mark: str, grouping: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{grouping} '’\x{{a0}}\x{{202f}}]\d{{3}})+)"
    return rf"(?i)^([+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?|-inf(inity)?)$"


_WITH_POINT, _WITH_COMMA = _spelling(".", ","), _spelling(",", ".")


def read_numbers(table: Table, name: str) -> pa.ChunkedArray:
    """A column as numbers. One that is missing, unreadable or ambiguous is refused by its place."""
    written = columns.column(table[name], f"Column {quoted(name)}")
    if is_text(written):
        values = _parse(table, name, written)
    elif pa.types.is_floating(written.type):
        values = written
    elif any(test(written.type) for test in (pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean)):
        values = columns.doubles(written)
    else:
        raise _refusal(table, name, written, 0)
    if (row := _first_false(pc.less(values, math.inf))) is not None:
        raise _refusal(table, name, written, row)
    return values


def _first_false(checks: pa.ChunkedArray) -> int | None:
    row = pc.index(checks.fill_null(False), False).as_py()
    return None if row < 0 else row


def _refusal(table: Table, name: str, written: pa.ChunkedArray, row: int, fault: str = "") -> Exception:
    value = written[row].as_py()
    if value is None or str(value).strip().lower() in ("", "nan"):
        fault = "is missing or NaN. Fill it in, or remove the row."
    elif value in SPREADSHEET_ERRORS:
        fault = (
            f"is {value}, which a spreadsheet writes where a formula failed. Correct it, or remove the row."
        )
    else:
        fault = f"is {quoted(value)}, {fault or 'not a finite number. Correct it, or remove the row.'}"
    id_name = table.find("id")
    owner = "" if id_name is None else f" of id {quoted(table[id_name][row].as_py())}"
    return table.error(row, f"the {quoted(name)}{owner} {fault}")


def _parse(table: Table, name: str, written: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pc.replace_substring(pc.utf8_trim_whitespace(written.fill_null("")), "−", "-")
    try:
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        pass
    percents = pc.ends_with(text, "%")
    text = pc.utf8_rtrim(text, "% \xa0\u202f")
    with_point, with_comma = (pc.match_substring_regex(text, form) for form in (_WITH_POINT, _WITH_COMMA))
    if (row := _first_false(pc.or_(with_point, with_comma))) is not None:
        raise _refusal(table, name, written, row)
    not_point, not_comma = _first_false(with_point), _first_false(with_comma)
    if not_point is not None and not_comma is not None:
        first, row = sorted((not_point, not_comma))
        other = f"{table.place(first)} has {quoted(written[first].as_py())}"
        raise _refusal(table, name, written, row, f"but {other}. Use one decimal mark throughout.")
    without_comma = pc.invert(pc.match_substring(text, ","))
    if not_point is None and not_comma is None and (row := _first_false(without_comma)) is not None:
        fault = "where the comma could mark decimals or thousands. Use a decimal point and no grouping."
        raise _refusal(table, name, written, row, fault)
    if not_point is not None:
        text = pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
    text = pc.replace_substring_regex(text, r"[, '’\x{a0}\x{202f}]", "")
    values = text.cast(pa.float64())
    return pc.if_else(percents, pc.divide(values, 100), values)
