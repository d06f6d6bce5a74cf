"""The sheets that go out to labellers, and the labels that come back on them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import pyarrow as pa

from tiebreak import columns
from tiebreak.data.conversations import readable
from tiebreak.data.files.reading import read_table
from tiebreak.data.files.table import Table, heading_key
from tiebreak.data.files.writing import cell_text, check_destination, unguarded, unmarked, write_table
from tiebreak.errors import AnswerError, TiebreakError
from tiebreak.labelling import label_studio
from tiebreak.labelling.ids import find_rows
from tiebreak.labels import SKIP, Classes, Label, Skip, key
from tiebreak.phrases import listed, quoted
from tiebreak.study.claim import Export
from tiebreak.study.loop import Loop, claim_of, settings_of

_LINES_TO_COMPARE, _FEWEST_LINES = 50, 3
_LETTERS_TO_COMPARE, _FEWEST_LETTERS = 80, 10
_LEAST_LIKENESS = 0.7
RUBRIC = "how to label"
_OWN_COLUMNS = {"id", "label", "by", "at"}


def rows_table(
    study: Loop[Any], rows: Sequence[int], last: Mapping[str, Any], *, for_people: bool = False
) -> pa.Table:
    """These rows' ids and shown columns, and then the columns in `last`. People get conversations as text."""
    cells: dict[str, Any] = {"id": pa.array(study.ids[rows], pa.string())}
    shown = study.shown(rows)
    if for_people:
        shown = [{name: readable(cell) for name, cell in row.items()} for row in shown]
    taken = {"id", "label", *last}
    for name in study.shown([0])[0]:
        heading = name
        while heading_key(heading) in taken or heading in cells:
            heading += " (shown)"
        cells[heading] = columns.column([row[name] for row in shown], heading)
    return pa.table({**cells, **last})


def blank_sheet(study: Loop[Any], rows: Sequence[int], *, for_people: bool = True) -> pa.Table:
    """A rubric is given once, on the first line."""
    last = {"label": pa.nulls(len(rows), pa.string())}
    if rubric := settings_of(study).rubric:
        last[RUBRIC] = pa.array([rubric, *[None] * (len(rows) - 1)], pa.string())
    return rows_table(study, rows, last, for_people=for_people)


def write_sheet(study: Loop[Any], rows: Sequence[int], path: Path) -> None:
    suffix, rubric = path.suffix.lower(), settings_of(study).rubric
    choices = [] if study.classes is None else [*map(str, study.classes), SKIP.value]
    if suffix == ".json":  # each task is seen alone
        last = {RUBRIC: [rubric] * len(rows)} if rubric else {}
        label_studio.write_tasks(rows_table(study, rows, last, for_people=True), path)
    else:
        write_table(blank_sheet(study, rows, for_people=suffix not in (".jsonl", ".parquet")), path, choices)


def labels_export(study: Loop[Any]) -> Export:
    """Every labelled row, with who gave its current label and when."""
    latest = {answer.row: answer for answer in study.history()}
    answers, units = [answer for answer in latest.values() if answer.label is not None], claim_of(study).units
    # Not by their numbers, which would put the outputs of an added model last.
    answers.sort(key=lambda answer: (units.item(answer.row), units.own_column and units.ids[answer.row]))
    labels = [SKIP.value if answer.label is SKIP else answer.label for answer in answers]
    one_type = len({type(label) for label in labels}) == 1
    last = {
        "label": labels if one_type else pa.array(map(str, labels), pa.string()),
        "by": pa.array([answer.by for answer in answers], pa.string()),
        "at": pa.array([answer.at for answer in answers], pa.string()),
    }
    rows, remarks = [answer.row for answer in answers], [units.caveat]
    for name, values in units.withheld(rows).items():
        if study.result().status == "running":
            remarks.append(f"The column {quoted(name)} is left out until the study has ended.")
        else:
            # A "can't tell" may yet be replaced on this very sheet, so its item stays blind:
            # naming the authors of the other outputs would leave only its own.
            blind = {units.item(answer.row) for answer in answers if answer.label is SKIP}
            lines = zip(rows, values, strict=True)
            last[name] = [None if units.item(row) in blind else value for row, value in lines]
    return Export(rows_table(study, rows, last), remarks)


@dataclass(frozen=True)
class Sheet:
    """A file that came back, matched to a study's rows."""

    table: Table
    places: list[int]
    """For each answer, its row in `table`."""
    rows: list[int]
    labels: list[str]
    by: list[str] | None
    """Who gave each answer, where the file says."""
    is_export: bool
    """Whether `export` wrote it, so that its labels began as a study's."""
    guesses: int
    """The lines left out because their label is a model's."""
    export: label_studio.Annotations | None
    """What else Label Studio said, if the file is in its format."""

    def beside(self, held: Mapping[int, Label]) -> tuple[list[Any], bool | Skip]:
        """The labels to tell a study that has `held`, and which of those they may replace unasked.

        A skip in Label Studio gives way to an answer, whichever of the two reaches the study first.
        """
        if self.export is None:
            return self.labels, False
        lines = zip(self.places, self.rows, self.labels, strict=True)
        skipped = self.export.skipped
        return [held.get(row, label) if place in skipped else label for place, row, label in lines], SKIP

    def located(self, error: AnswerError, classes: Classes, noun: str) -> TiebreakError:
        """The refusal by its line. One for a typo names the later typos too, to save a round for each."""
        refusal = _located(self.table, self.places, error)
        typos = [
            index
            for index, label in enumerate(self.labels)
            if classes.names and classes.code(label) is None and key(label) != SKIP.value
        ]
        if typos[1:] and typos[0] == error.index:
            later = [f"{quoted(self.labels[n])} ({self.table.place(self.places[n])})" for n in typos[1:]]
            refusal.add_note(f"Nor are these among the {noun}: {listed(later)}.")
        return refusal


def read_sheet(study: Loop[Any], path: Path, *, blanks: bool = False, encoding: str | None = None) -> Sheet:
    """The answers in a file. Lines with no label yet are left out, unless `blanks` is set.

    So are the lines that `export` or `predict` marked as a model's: taken for answers, they would certify
    the model by its own word.
    """
    table = read_table(path, ("id", "label"), needs_rows=False, encoding=encoding)
    label_studio.refuse_flat_export(table)
    export = label_studio.read_export(table, study.classes) if label_studio.is_tasks(table) else None
    table = export.table if export else table
    ids, labels = (_texts(table, table.require(name, f"the rows' {name}s")) for name in ("id", "label"))
    table.refuse_errors(table.require("label", "the rows' labels"), study.classes or ())
    places = [place for place, label in enumerate(labels) if label.strip() or (blanks and ids[place].strip())]
    sources = _own_column(study, table, "source") or []
    guessed = {place for place in places if sources and key(sources[place]) == "model"}
    places = [place for place in places if place not in guessed]

    def resembles(index: int, row: int) -> bool:
        shown = {name: value for name, value in study.shown([row])[0].items() if name in table}
        returned = {name: unguarded(cell_text(table[name][places[index]].as_py())) for name in shown}
        return bool(shown) and all(
            key(readable(returned[name])) == key(cell_text(readable(shown[name]))) for name in shown
        )

    verbatim = path.suffix.lower() in (".json", ".jsonl", ".parquet")
    try:
        rows = find_rows(
            [ids[place] for place in places], claim_of(study).units, resembles, verbatim=verbatim
        )
    except AnswerError as error:
        raise _located(table, places, error) from None
    classes = Classes(study.classes or ())
    told = [
        text if classes.code(text) is not None else unguarded(text)
        for text in map(labels.__getitem__, places)
    ]
    names = _texts(table, "by") if export else _own_column(study, table, "by")
    by = [unguarded(names[place]) for place in places] if names else None
    is_export = bool(sources or _own_column(study, table, "at"))
    return Sheet(table, places, rows, told, by, is_export, len(guessed), export)


def _own_column(study: Loop[Any], table: Table, name: str) -> list[str] | None:
    """A column that an export adds, unless the one of that name is the user's."""
    is_shown = name in map(heading_key, study.shown([0])[0])
    made_way = {f"{name} (shown)", f"{name} (original)"} & set(map(heading_key, table))
    found = table.find(name) if made_way or not is_shown else None
    return None if found is None else _texts(table, found)


def check_same_rows(study: Loop[Any], sheet: Sheet) -> None:
    """Refuse a sheet whose texts are mostly not those of its ids: row numbers alone fit any study."""
    shown = study.shown(sheet.rows[:_LINES_TO_COMPARE])
    for name in study.shown([0])[0]:
        if name not in sheet.table or heading_key(name) in _OWN_COLUMNS:
            continue
        alike = {}
        for place, cells in zip(sheet.places, shown, strict=False):
            sent, returned = _letters(cells[name]), _letters(sheet.table[name][place].as_py())
            if min(len(sent), len(returned)) >= _FEWEST_LETTERS:
                alike[place] = SequenceMatcher(None, sent, returned).ratio() >= _LEAST_LIKENESS
        others = [place for place, same in alike.items() if not same]
        if len(others) >= _FEWEST_LINES and 2 * len(others) > len(alike):
            raise sheet.table.error(
                others[0],
                f"the {quoted(name)} is not the study's for that id, here and on most lines. The sheet may "
                "be another study's, or have been sorted without its ids. If the ids are right, delete "
                "that column. Nothing in the file was saved.",
            )


def _letters(value: Any) -> str:
    # A spreadsheet may respell numbers, dates and anything beyond ASCII, and may cut a long text.
    return re.sub("[^a-z]", "", unmarked(cell_text(readable(value))).lower())[:_LETTERS_TO_COMPARE]


def check_replaceable(study: Loop[Any], path: Path, *, force: bool) -> None:
    """Refuse to write over anything but a sheet whose labels the study already holds."""
    check_destination(path)
    if force or not path.exists() or path.stat().st_size == 0:
        return
    way_out = "choose another name, or replace it with --force (in Python, force=True)."
    try:
        sheet = read_sheet(study, path)
    except TiebreakError as error:
        refusal = TiebreakError(f"{path} already exists and is not a sheet of this study: {way_out}")
        refusal.add_note(f"Reading it as one gave: {error}")
        raise refusal from None
    held = {(answer.row, key(answer.label)) for answer in (*study.history(), *study.second_opinions())}
    for place, row, label in zip(sheet.places, sheet.rows, sheet.beside(study.labels)[0], strict=True):
        if (row, key(label)) not in held:
            raise sheet.table.error(
                place, f"the study does not have this label yet. Use `tiebreak tell` first, {way_out}"
            )
    if unread := sheet.export.unread if sheet.export else _beside_empty_labels(study, sheet.table):
        raise TiebreakError(f"{path} may hold answers that the study does not have, in {unread}: {way_out}")


def _beside_empty_labels(study: Loop[Any], table: Table) -> str | None:
    """Where a line with no label has something in an added column, which may be a misplaced answer."""
    if _own_column(study, table, "source") is not None and "confidence" in table:
        return None  # An export of every row also has the user's columns that are not shown.
    empty = [
        place for place, label in enumerate(_texts(table, table.require("label", ""))) if not label.strip()
    ]
    written = {"id", "label", RUBRIC, *map(heading_key, study.shown([0])[0])}
    for name in table if empty else ():
        if heading_key(name) not in written and not name.endswith((" (shown)", " (original)")):
            cells = _texts(table, name)
            if filled := [place for place in empty if cells[place].strip()]:
                return f"the column {quoted(name)} ({table.place(filled[0])})"
    return None


def _texts(table: Table, name: str) -> list[str]:
    return [cell_text(value) for value in table[name].to_pylist()]


def _located(table: Table, places: list[int], error: AnswerError) -> TiebreakError:
    # The row goes by its id alone, since its position from 0 would mislead beside a line's number.
    row = "" if error.row_id is None else f"id {quoted(error.row_id)}:"
    parts = row, error.fault, error.advice, "Nothing in the file was saved."
    return table.error(places[error.index], " ".join(filter(None, parts)))
