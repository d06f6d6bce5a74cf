"""A user's file as named Arrow columns."""

import re
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError

from tiebreak import columns
from tiebreak.cell_types import is_text
from tiebreak.errors import TiebreakError
from tiebreak.limits import MAX_CELL_CHARACTERS
from tiebreak.phrases import listed, masked, quoted

FORMATS = "CSV, TSV, JSON Lines, Parquet or xlsx"
# What a spreadsheet shows, and saves to CSV, where a formula failed.
SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!", "#ERROR!"),
    *("#NV", "#WERT!", "#BEZUG!", "#VALEUR!", "#NOM?", "#N/D", "#¡VALOR!", "#¡REF!"),
)
_DAMAGE = (EOFError, UnicodeError, zlib.error, BadZipFile, ParseError, pa.ArrowException, CalamineError)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise TiebreakError(f"There is no file at {masked(str(path))}. Check the name.") from None
    except (OSError, *_DAMAGE) as error:
        if reason := getattr(error, "strerror", None):
            raise TiebreakError(f"Cannot read {path}: {reason}.") from None
        raise TiebreakError(
            f"{path} is damaged, or is not the format that it seems ({str(error).strip()}). "
            f"Save it again as {FORMATS}."
        ) from None


def heading_key(name: str) -> str:
    """What is left of a column's name without letter case, and with spaces, _ and - made alike."""
    return re.sub(r"[\s_-]+", " ", name.casefold()).strip()


@dataclass(frozen=True, eq=False)
class Table(Mapping[str, pa.ChunkedArray]):
    """A file's columns by name. A Parquet column is read when it is asked for, and is not kept."""

    path: Path
    names: Sequence[str]
    rows: int
    fetch: Callable[[str], pa.ChunkedArray]
    lines: Sequence[int] | None = None
    """Where each row starts in the file. Without these, rows count from 1."""
    unit: str = "row"
    notes: list[str] = field(default_factory=list)
    """Sentences on what was passed over in reading."""
    index: str | None = None
    """The column that the file itself marks as its rows' ids."""

    def __post_init__(self) -> None:
        seen = set()
        for name in self.names:
            if name in seen:
                raise TiebreakError(f"{self.path} has two columns called {quoted(name)}. Rename one.")
            seen.add(name)

    def __getitem__(self, name: str) -> pa.ChunkedArray:
        if name not in self:
            raise KeyError(name)
        values = self.fetch(name)
        if is_text(values) and (pc.max(pc.binary_length(values)).as_py() or 0) > MAX_CELL_CHARACTERS:
            row = pc.index(pc.greater(pc.utf8_length(values), MAX_CELL_CHARACTERS), True).as_py()
            if row >= 0:
                fault = f"a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters. Shorten it."
                raise self.error(row, fault)
        return values

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def only(self, names: Iterable[str]) -> "Table":
        """These columns alone, still unread."""
        return replace(self, names=list(names))

    def to_arrow(self) -> pa.Table:
        return pa.table(dict(self))

    def place(self, row: int) -> str:
        """Where a person finds this row, such as "line 12"."""
        return f"{self.unit} {row + 1 if self.lines is None else self.lines[row]}"

    def error(self, row: int, message: str) -> TiebreakError:
        return TiebreakError(f"{self.path}, {self.place(row)}: {message}")

    def find(self, name: str) -> str | None:
        """The column that `name` means, if there is one."""
        if name in self:
            return name
        alike = [found for found in self.names if heading_key(found) == heading_key(name)]
        if len(alike) > 1:
            options = " or ".join(map(quoted, alike))
            raise TiebreakError(f"In {self.path}, {quoted(name)} could be the column {options}. Rename one.")
        return alike[0] if alike else None

    def id_name(self) -> str | None:
        """The column of ids, for a user who names none."""
        return self.find("id") or self.index

    def refuse_errors(self, name: str, allowed: Collection[object] = ()) -> None:
        """Refuse a cell such as #N/A, unless it is `allowed`: it is nobody's answer."""
        values = self[name]
        if (row := first_error(values, allowed)) is not None:
            raise self.error(
                row,
                f"the {quoted(name)} is {values[row].as_py()}, which a spreadsheet writes where a formula "
                "failed. Correct the formula, or empty the cell if there is no answer.",
            )

    def require(self, name: str, purpose: str) -> str:
        found = self.find(name)
        if found is None:
            names = listed([quoted(name) for name in self.names], 30)
            raise TiebreakError(
                f"{self.path} has no column {quoted(name)} for {purpose}. Its columns are {names}."
            )
        return found

    def ids(self, name: str) -> pa.ChunkedArray:
        """A column as ids: without space around them, and not yet checked."""
        values = columns.column(self[name], f"Column {quoted(name)}")
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            return values
        try:
            return pc.utf8_trim_whitespace(values.cast(pa.large_string()))
        except pa.ArrowException:
            raise TiebreakError(
                f"{self.path}: the ids in {quoted(name)} are neither text nor numbers. "
                "Convert them, or name another column with --id."
            ) from None

    def check_ids(self, name: str) -> None:
        """Refuse an empty or repeated id, by its place in the file."""
        advice = "Give every row an id of its own, or name another column with --id."
        texts = self.ids(name).cast(pa.large_string()).fill_null("")
        if (row := pc.index(texts, "").as_py()) >= 0:
            raise self.error(row, f"the id is empty. {advice}")
        # Codes are given in order of first appearance, so the first repeat is the first code out of step.
        codes = pc.dictionary_encode(texts).combine_chunks().indices.to_numpy()
        if (repeats := codes != np.arange(len(codes))).any():
            row = int(repeats.argmax())
            first = self.place(int(codes[row]))
            raise self.error(row, f"the id {quoted(texts[row].as_py())} is a duplicate of {first}. {advice}")


@dataclass(frozen=True, eq=False, kw_only=True)
class Rearranged(Table):
    """Rows that come from other tables, where a person has to look for them."""

    origin: Callable[[int], tuple[Table, int]]

    def place(self, row: int) -> str:
        table, own = self.origin(row)
        return table.place(own) if table.path == self.path else f"{table.path}, {table.place(own)}"

    def error(self, row: int, message: str) -> TiebreakError:
        table, own = self.origin(row)
        return table.error(own, message)


def first_error(values: pa.ChunkedArray, allowed: Collection[object] = ()) -> int | None:
    """The first row that holds a spreadsheet's error."""
    if not is_text(values):
        return None
    errors = pa.array([error for error in SPREADSHEET_ERRORS if error not in allowed], values.type)
    row = pc.index(pc.is_in(values, errors), True).as_py()
    return None if row < 0 else row
