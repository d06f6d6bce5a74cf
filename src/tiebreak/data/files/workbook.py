"""Reading a workbook. Calamine gives the values; what it hides or cannot bear is found in the XML first."""

import datetime
import re
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, reduce
from pathlib import Path, PurePosixPath
from typing import IO, Any
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from tiebreak.data.files.grid import HEAD_RECORDS, GridRow, grid_table, is_blank, names_any
from tiebreak.data.files.table import Table
from tiebreak.errors import TiebreakError
from tiebreak.limits import SPARSE_LIMIT, check_unpacked, is_too_sparse
from tiebreak.phrases import quoted

_UNCALCULATED = "=(not calculated)"
_BOOK = "xl/workbook.xml"
_ADDRESS = re.compile(r"([A-Z]{1,3})(\d+)")


@dataclass
class _Survey:
    """What one sheet's XML says. Places are (row, column), counted from 1."""

    filled: int = 0
    lowest: tuple[int, int] = (0, 0)
    rightmost: tuple[int, int] = (0, 0)
    hidden: dict[tuple[int, int], str] = field(default_factory=dict)
    """Errors and uncalculated formulas, which calamine gives as empty cells or as 0."""


def read_workbook(path: Path, expected: Collection[str]) -> Table:
    """The first sheet that has an expected column, or else the first that has anything."""
    surveys = dict(_surveys(path))
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    visible = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    filled = [name for name in visible if name not in surveys or surveys[name].filled]
    chosen: tuple[str, list[GridRow]] | None = None
    for name in list(filled):
        records = _records(path, workbook, name, surveys.get(name, _Survey()))
        if all(is_blank(cells) for _, cells in records):
            filled.remove(name)
        elif any(names_any(cells, expected) for _, cells in records[:HEAD_RECORDS]):
            chosen = name, records
            break
        else:
            chosen = chosen or (name, records)
    if chosen is None:
        raise TiebreakError(f"{path} is empty. It needs a header and at least one row.")
    table = grid_table(path, chosen[1], expected, "row")
    if len(filled) > 1:
        table.notes.append(f"Read only the sheet {quoted(chosen[0])}, of {len(filled)}.")

    def fetch(name: str) -> pa.ChunkedArray:
        values = table.fetch(name)
        if (row := pc.index(values, _UNCALCULATED).as_py()) >= 0:
            raise table.error(
                row,
                f"the {quoted(name)} is a formula that was never calculated. "
                "Open the workbook in a spreadsheet program, recalculate it and save it.",
            )
        return values

    return replace(table, fetch=fetch)


def _records(path: Path, workbook: CalamineWorkbook, name: str, survey: _Survey) -> list[GridRow]:
    height, width = survey.lowest[0], survey.rightmost[1]
    # Calamine sets memory aside for every cell up to the furthest one.
    if is_too_sparse(height * width, survey.filled):
        furthest = " and ".join(map(_address, dict.fromkeys((survey.lowest, survey.rightmost))))
        raise TiebreakError(
            f"{path}: the sheet {quoted(name)} reaches to {furthest}, and so is over {SPARSE_LIMIT}. "
            "Delete the stray cells outside the table, or copy the table to a new workbook."
        )
    rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    texts = [[cell if type(cell) is str else _cell_text(cell) for cell in cells] for cells in rows]
    texts += [[] for _ in range(height - len(texts))]
    for cells in texts:
        cells += [""] * (width - len(cells))
    for (row, column), text in survey.hidden.items():
        texts[row - 1][column - 1] = text
    return list(enumerate(texts, 1))


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, datetime.date | datetime.time) else str(cell)


def _surveys(path: Path) -> Iterator[tuple[str, _Survey]]:
    """Each sheet of an xlsx file by name. Nothing for the other kinds of workbook."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_unpacked(path, sum(member.file_size for member in archive.infolist()))
        if _BOOK not in archive.namelist():
            return
        book = ElementTree.fromstring(archive.read(_BOOK))
        members = {member.lower(): member for member in archive.namelist()}
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): str(PurePosixPath("/xl", link.get("Target", "")))[1:] for link in links}
        # A program that cannot calculate asks Excel to do so on opening, and may store 0 meanwhile.
        stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.findall("{*}calcPr"))
        for sheet in book.findall("{*}sheets/{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            if member := members.get(targets.get(link, "").lower()):
                with archive.open(member) as xml:
                    yield sheet.get("name", ""), _survey(xml, stale)


def _survey(xml: IO[bytes], stale: bool) -> _Survey:
    survey, row = _Survey(), 0
    for _, element in ElementTree.iterparse(xml):
        if not element.tag.endswith("}row"):
            continue
        space = element.tag.removesuffix("row")
        row, column = _whole(element.get("r", ""), row + 1), 0
        for cell in element:
            address = _ADDRESS.fullmatch(cell.get("r", ""))
            row, column = (int(address[2]), _column_number(address[1])) if address else (row, column + 1)
            value, kind = cell.findtext(space + "v"), cell.get("t")
            is_formula = cell.find(space + "f") is not None
            if is_formula and (value is None or (not value and kind != "str") or (stale and value == "0")):
                survey.hidden[row, column] = _UNCALCULATED
            elif kind == "e":
                survey.hidden[row, column] = value or "#N/A"
            elif value is None and cell.find(space + "is") is None:  # only formatted
                continue
            survey.filled += 1
            survey.lowest = max(survey.lowest, (row, column))
            if column >= survey.rightmost[1]:
                survey.rightmost = row, column
        element.clear()
    return survey


def _whole(text: str, default: int) -> int:
    return int(text) if text.isdecimal() else default


@cache
def _column_number(letters: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters, 0)


def _address(place: tuple[int, int]) -> str:
    from xlsxwriter.utility import xl_rowcol_to_cell

    return xl_rowcol_to_cell(place[0] - 1, place[1] - 1)
