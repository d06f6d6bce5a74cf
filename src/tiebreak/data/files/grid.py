"""Rows of text cells, from a CSV file or a workbook, as a table: finding the header, checking each row."""

import re
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice, tee
from pathlib import Path
from statistics import median_high

import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.data.files.shelf import IN_MEMORY, CellShelf, Chunked, Pile, batch_rows
from tiebreak.data.files.table import Table, first_error, heading_key
from tiebreak.errors import TiebreakError
from tiebreak.phrases import counted, quoted

GridRow = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""

HEAD_RECORDS = 200
_MOST_TITLE_ROWS = 30
_TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|average|mean|summe|gesamt|totale?|合计|合計|итого) ?:?", re.IGNORECASE
)
_FIGURE = re.compile(r"[-+−$€£]?[\d.,\s'’]*(e[-+]?\d+)?[%€]?|[=#].*|\d+ (rows|items|records)", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.,]+")


def is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def names_any(cells: list[str], expected: Collection[str]) -> bool:
    return not {heading_key(name) for name in expected}.isdisjoint(map(heading_key, cells))


def header_position(head: Sequence[list[str]], expected: Collection[str]) -> int:
    """Which of a file's first non-blank rows is the header. The ones above it are a title."""
    filled = [[cell.strip() for cell in cells if cell.strip()] for cells in head]
    body = head[len(head) // 2 :]
    width = median_high(map(len, body))
    used = len({place for cells in body for place, cell in enumerate(cells[:width]) if cell.strip()})
    candidates = range(min(len(head), _MOST_TITLE_ROWS))

    for position in candidates:
        if names_any(filled[position], expected) and len(filled[position]) >= min(2, used):
            return position

    def could_be_header(position: int) -> bool:
        names = filled[position]
        unique = len(set(names)) == len(names)
        return len(names) >= used and unique and not any(map(_NUMBER.fullmatch, names))

    for position in candidates:
        count, cells = len(filled[position]), head[position]
        # A data frame's index is saved under an empty first name.
        if count >= used or (count == used - 1 and not cells[0].strip()):
            return position
        sparse = count <= max(2, used // 2) and any(map(could_be_header, candidates[position + 1 :]))
        if count > 1 and not sparse:
            return position
    return 0


def grid_table(
    path: Path, records: Iterable[GridRow], expected: Collection[str], unit: str, shelf: CellShelf = IN_MEMORY
) -> Table:
    """The table below the header. Blank rows are passed over; a row of the wrong length is refused."""
    ahead, records = tee(records)
    head = list(islice((record for record in ahead if not is_blank(record[1])), HEAD_RECORDS))
    del ahead  # or tee would keep every row for it
    if not head:
        raise TiebreakError(f"{path} is empty. It needs a header and at least one row.")
    position = header_position([cells for _, cells in head], expected)
    header_line, header = head[position]
    names, width = [name.strip() for name in header], len(header)
    named = max(place for place, name in enumerate(names) if name) + 1
    # Some programs end every row but the header with a separator.
    padded = len(head[position + 1][1]) if position + 1 < len(head) else 0
    lines, latest_lines, blanks = Pile(shelf), array("q"), 0

    def rows() -> Iterator[list[str]]:
        nonlocal blanks
        for line, cells in dropwhile(lambda record: record[0] <= header_line, records):
            # In a table of one column, "" is how programs write a missing value.
            if is_blank(cells) and not (width == 1 and cells == [""]):
                blanks += 1
                continue
            if len(cells) != width:
                if not named <= len(cells) <= max(width, padded) or not is_blank(cells[width:]):
                    raise TiebreakError(
                        f"{path}, {unit} {line}: it has {counted(len(cells), 'cell')}, and the header on "
                        f"{unit} {header_line} has {named}. Correct or remove it; a cell that holds "
                        "the separator needs double quotes around it."
                    )
                cells = (cells + [""] * width)[:width]
            latest_lines.append(line)
            yield cells

    # A batch is one flat list: with a list for each row, most of the time goes to garbage collection.
    body = chain.from_iterable(rows())
    piles = [Pile(shelf) for _ in names]
    while batch := list(islice(body, width * batch_rows(width))):
        lines.add(latest_lines[:])
        del latest_lines[:]
        shelf.check_rows(len(lines))
        for place, pile in enumerate(piles):
            pile.add(pa.chunked_array([batch[place::width]], pa.string()))

    found = [
        (name or f"column {place}", pile)
        for place, (name, pile) in enumerate(zip(names, piles, strict=True), 1)
        if name or not all(is_blank(chunk.unique().to_pylist()) for chunk in pile.chunks())
    ]
    notes = []
    if position:
        title = quoted(" ".join(head[0][1]).strip())
        notes.append(f"Took {unit} {header_line} for the header, and what is above it for a title: {title}.")
    if blanks:
        notes.append(f"Passed over {counted(blanks, 'empty ' + unit)}.")
    while (total := _closing_total([values for _, values in found])) is not None:
        word, is_certain = total
        if not is_certain:
            notes.append(
                f"Warning: {unit} {lines[-1]} starts with {quoted(word)}. If it is no item, remove it."
            )
            break
        notes.append(f"Left out {unit} {lines[-1]}, which starts with {quoted(word)} and sums up the others.")
        for pile in (lines, *piles):
            pile.drop_last()
    for name, values in found:
        if (row := values.first(first_error)) is not None:
            notes.append(
                f"Warning: the column {quoted(name)} holds a spreadsheet's errors, such as "
                f"{values[row].as_py()} on {unit} {lines[row]}."
            )
    by_name = dict(found)
    fetch = Chunked(lambda name: by_name[name].chunks())
    return Table(path, [name for name, _ in found], len(lines), fetch, lines, unit, notes)


def _closing_total(columns: Sequence[Pile]) -> tuple[str, bool] | None:
    """The word such as Total that starts the last row, and whether that row is surely no item."""
    if len(columns[0]) < 2:
        return None
    filled = [(values, cell) for values in columns if (cell := values[-1].as_py().strip())]
    if not filled or not _TOTAL.fullmatch(word := filled[0][1]):
        return None
    first = filled[0][0].first(lambda chunk: pc.index(chunk, word).as_py())
    if first not in (None, len(columns[0]) - 1):  # a value like any other, such as the class "average"
        return None
    return word, len(columns) > 1 and all(_FIGURE.fullmatch(cell) for _, cell in filled[1:])
