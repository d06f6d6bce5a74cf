"""The sizes that Tiebreak accepts, and the checks on numeric arguments."""

import math
import os
from collections.abc import Collection
from contextlib import suppress
from numbers import Integral, Rational, Real
from pathlib import Path
from typing import Any

from tiebreak.errors import TiebreakError
from tiebreak.phrases import without_passwords

MAX_ROWS = 100_000_000
MAX_MODELS = 2_000
MAX_PREDICTIONS = 2_000_000_000
MIN_WITHIN = 0.001
MAX_SEGMENTS = 1_000
MAX_CLASSES = 1_000_000
MAX_TABLE_ROWS = 5_000_000_000
MAX_LONG_TABLE_MODELS = 200
MAX_TABLE_MODELS = 50
MAX_TABLE_CLASS_CHECKS = 500
MAX_TABLE_VALUES = 200_000
MAX_FETCHED_ROWS = 2_000_000
MAX_ORACLE_BYTES = 20_000_000
MAX_RUNS = 20_000_000
MAX_PROMPT_BYTES = 1_000_000
MAX_TRAIN_ROWS = 5_000_000
MAX_TRAIN_CELLS = 500_000_000
MAX_CELL_CHARACTERS = 10_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_SPARSE_CELLS, _LEAST_FILLED = 1_000_000, 0.02

SPARSE_LIMIT = f"the limit of {MAX_SPARSE_CELLS:,} cells for a table that is under {_LEAST_FILLED:.0%} filled"
_ENGINE_ADVICE = "Save the table as Parquet and give its folder, which is read without loading it."


def check_rows(count: int) -> None:
    if count == 0:
        raise TiebreakError("There are no rows. Give at least one.")
    if count > MAX_ROWS:
        raise TiebreakError(f"{count:,} rows are over the limit of {MAX_ROWS:,}. {_ENGINE_ADVICE}")


def check_classes(count: int) -> None:
    if count > MAX_CLASSES:
        raise TiebreakError(f"There are more classes than the limit of {MAX_CLASSES:,}.")


def check_table_models(count: int) -> None:
    if not 0 < count <= MAX_TABLE_MODELS:
        raise TiebreakError(
            f"Name between 1 and {MAX_TABLE_MODELS} models, which is the limit for a table in a database; "
            f"got {count:,}."
        )


def check_table_classes(count: int) -> None:
    if count > MAX_TABLE_CLASS_CHECKS:
        raise TiebreakError(
            f"The candidate predicts {count:,} classes less often than the baseline, and the limit for a "
            f"table in a database is {MAX_TABLE_CLASS_CHECKS}. Give a larger --class-margin (in Python, "
            "class_margin=)."
        )


def check_models(count: int, rows: int) -> None:
    if count > MAX_MODELS:
        raise TiebreakError(
            f"{count:,} models are over the limit of {MAX_MODELS:,}. "
            "Check that the rows are the items and the columns are the models."
        )
    if count * rows > MAX_PREDICTIONS:
        raise TiebreakError(
            f"{rows:,} rows by {count:,} models are over the limit of {MAX_PREDICTIONS:,} predictions. "
            + _ENGINE_ADVICE
        )


def check_unpacked(path: Path, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise TiebreakError(
            f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes. Save it as Parquet."
        )


def is_too_sparse(cells: int, filled: int) -> bool:
    """Whether a small file would become a huge table of empty cells."""
    return cells > MAX_SPARSE_CELLS and filled < _LEAST_FILLED * cells


def between(name: str, value: object, low: float, high: float = math.inf) -> float:
    """`value` as a float, if it lies strictly between `low` and `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        allowed = f"above {low:g}" + (f" and below {high:g}" if high < math.inf else "")
        raise TiebreakError(f"{name} must be a number {allowed}; got {value!r}.")
    return float(value if isinstance(value, Rational) else str(value))  # a float32 0.01 means 0.01


def read_share(text: str) -> float:
    """The number in "0.01" or "1%". Raises ValueError for anything else."""
    text = text.strip()
    return float(f"{text[:-1].strip()}e-2" if text.endswith("%") else text)


def share(name: str, value: object, high: float = 1, low: float = 0) -> float:
    """A number above `low` and below `high`, which may be written as "1%"."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = read_share(value)
    return between(name, value, low, high)


def whole_number(name: str, value: object, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise TiebreakError(f"{name} must be a whole number, {least} or more; got {value!r}.")
    return int(value)


def file_path(name: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise TiebreakError(f"{name} must be a file's path; got {type(value).__name__}.")
    if without_passwords(text := str(Path(value))) != text and not Path(value).exists():
        raise TiebreakError(f"{name} must be a file's path, not a server's address.")
    return Path(value)


def one_of(name: str, value: object, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise TiebreakError(f"{name} must be one of {', '.join(allowed)}; got {value!r}.")
    return value
