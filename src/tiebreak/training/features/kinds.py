"""What each column of a table holds, and its values read as that. Cells from a file are all text."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tiebreak.cell_types import is_text
from tiebreak.errors import TiebreakError
from tiebreak.phrases import quoted

ColumnKind = Literal["number", "date", "category", "text", "unused"]

_MISSING = pa.array(["", "na", "n/a", "nan", "#n/a", "null", "none", "?", "-"], pa.large_string())
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$"
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%d %b %Y", "%b %d, %Y")
_DATE_FORMATS = [day + time for day in _DAYS for time in ("", " %H:%M", " %H:%M:%S")]
_SAMPLE = 5_000
_READABLE_SHARE = 0.95
_MOST_CATEGORIES = 100


def describe(name: str, values: pa.ChunkedArray) -> tuple[ColumnKind, str]:
    """A column's kind, and for dates in text their format."""
    if pa.types.is_nested(values.type) or pa.types.is_binary(values.type):
        raise TiebreakError(
            f"Column {quoted(name)} holds lists, records or bytes. Give one plain value per row, "
            "or leave the column out."
        )
    if not is_text(values):
        if values.null_count == len(values) or pc.count_distinct(values, mode="all").as_py() < 2:
            return "unused", ""
        return (
            "date" if pa.types.is_date(values.type) or pa.types.is_timestamp(values.type) else "number"
        ), ""
    cells = categories(values)
    distinct = pc.count_distinct(cells).as_py()
    present = cells.filter(pc.invert(pc.is_in(cells, _MISSING)))
    if distinct < 2 or len(present) == 0:
        return "unused", ""
    sample = present.take(np.arange(0, len(present), len(present) // _SAMPLE + 1))
    if np.isfinite(numbers(sample)).mean() >= _READABLE_SHARE:
        return "number", ""
    if pc.mean(pc.utf8_length(sample)).as_py() < 40:
        readable = {form: np.isfinite(seconds(sample, form)).mean() for form in _DATE_FORMATS}
        if readable[form := max(readable, key=readable.__getitem__)] >= _READABLE_SHARE:
            return "date", form
    wordy = pc.mean(pc.count_substring(sample, " ")).as_py() >= 3
    return ("text" if wordy or distinct > min(_MOST_CATEGORIES, max(len(values) / 2, 10)) else "category"), ""


def texts(values: pa.ChunkedArray) -> pa.ChunkedArray:
    return values.cast(pa.large_string()).fill_null("")


def categories(values: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_lower(pc.utf8_trim_whitespace(texts(values)))


def is_missing(values: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.is_in(categories(values), _MISSING)


def numbers(values: pa.ChunkedArray, decimal_comma: bool = False) -> NDArray[np.float64]:
    """NaN stands for whatever is not a finite number. `decimal_comma` decides where the cells do not."""
    if pa.types.is_temporal(values.type):
        values = values.cast(pa.int32() if values.type.bit_width == 32 else pa.int64())
    elif is_text(values):
        cells = _bare_numbers(values)
        if _marks_decimals(cells, ",") or (decimal_comma and not _marks_decimals(cells, r"\.")):
            cells = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
        cells = pc.replace_substring(cells, ",", "")
        values = pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, None)
    array = values.cast(pa.float64(), safe=False).to_numpy()
    return np.where(np.isfinite(array), array, np.nan)


def has_decimal_mark(values: pa.ChunkedArray, mark: str) -> bool:
    if not is_text(values) or not pc.any(pc.match_substring(values, mark)).as_py():
        return False
    return _marks_decimals(_bare_numbers(values), f"[{mark}]")


def _bare_numbers(values: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.replace_substring_regex(categories(values), r"[\s\x{a0}\x{202f}'’%$€£]", "")
    for written, meant in (("true", "1"), ("false", "0"), ("−", "-")):
        cells = pc.replace_substring(cells, written, meant)
    return cells


def _marks_decimals(cells: pa.ChunkedArray, mark: str) -> bool:
    """One mark that cannot be grouping thousands is enough."""
    pattern = rf"\d{mark}(\d\d?|\d{{4,}})(e.*)?$|^[+-]?0{mark}\d"
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def check_readable(
    name: str,
    parts: Iterable[pa.ChunkedArray],
    date_format: str | None,
    deciding: pa.ChunkedArray | None = None,
) -> None:
    """Refuse new cells that are mostly not the numbers or dates that the column held.

    The column may come in several `parts`, with the cells that are `deciding` for its decimal mark.
    """
    excess, example, lead = 0, None, [] if deciding is None else deciding.chunks
    for values in filter(is_text, parts):
        present = values.filter(pc.invert(is_missing(values)))
        cells = pa.chunked_array(lead + present.chunks, values.type)
        read = numbers(cells) if date_format is None else seconds(cells, date_format)
        unread = np.isnan(read[len(cells) - len(present) :])
        excess += 2 * int(unread.sum()) - len(unread)
        if example is None and unread.any():
            example = present[int(unread.argmax())].as_py()
    if excess > 0:
        wanted = "numbers" if date_format is None else "dates"
        raise TiebreakError(
            f"Column {quoted(name)} should hold {wanted}, written as in the study's rows; "
            f"got {quoted(example)}."
        )


def seconds(values: pa.ChunkedArray, form: str) -> NDArray[np.float64]:
    """Dates as seconds since 1970, with NaN for whatever is not one."""
    if not pa.types.is_temporal(values.type):
        # Fractions of a second and time zones are dropped, and so is the T of ISO 8601.
        cells = pc.replace_substring_regex(categories(values), r"[t ](\d\d?:\d\d(:\d\d)?).*$", r" \1")
        forms = [each for each in _DATE_FORMATS if each.startswith((form[:8] or _DAYS[0], _DAYS[0]))]
        values = pc.coalesce(*(pc.strptime(cells, each, "s", error_is_null=True) for each in forms))
    return numbers(values.cast(pa.timestamp("s"), safe=False))
