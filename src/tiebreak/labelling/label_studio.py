"""Label Studio's JSON: tasks to import, and the annotations that it exports."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from tiebreak import columns
from tiebreak.data.files.table import Table, heading_key
from tiebreak.data.files.writing import write_table
from tiebreak.errors import TiebreakError
from tiebreak.labels import SKIP, Classes, Name, key, number
from tiebreak.phrases import counted, listed, quoted

_MENUS = ("choices", "taxonomy")
_KINDS = (*_MENUS, "number", "rating", "textarea")
_PATH_JOINS = ("/", " / ", " > ")
_TASKS_TO_LIST = 20


def write_tasks(rows: pa.Table, path: Path) -> None:
    write_table(pa.table({"data": rows.to_struct_array()}), path)


def is_tasks(table: Table) -> bool:
    return "data" in table and "label" not in table


def refuse_flat_export(table: Table) -> None:
    if "annotation_id" in table and "annotator" in table:
        raise TiebreakError(
            f"{table.path} is a CSV or JSON-MIN export of Label Studio, whose id may be the task's and "
            "not the row's. Export as JSON."
        )


@dataclass(frozen=True)
class Annotations:
    table: Table
    """The columns id, label and by, with one line for each answer, or an empty one for an id with none."""
    skipped: set[int]
    """The lines of `table` that have skips and no answer."""
    disputes: list[str]
    """The tasks whose answers disagree, in words."""
    unread: str | None
    """Where else the file holds someone's work, if it does."""


@dataclass(frozen=True)
class _Entry:
    """What one person put in one field of the labelling interface."""

    field: str
    kind: str
    labels: list[Any] | None
    """None for what cannot be a row's label, such as a marked span or a box."""
    by: str


@dataclass
class _Row:
    """Everything said about one id, which has several tasks if it was imported several times."""

    task: int
    entries: list[_Entry] = field(default_factory=list)
    skippers: list[str] = field(default_factory=list)


def read_export(tasks: Table, classes: Sequence[Name] | None) -> Annotations:
    """Each row's answers. Those that cannot be read refuse the file."""
    rows = _rows(tasks, Classes(classes or ()))
    entries = [entry for row in rows.values() for entry in row.entries]
    chosen = _label_field(tasks, entries, classes)
    cells: dict[str, list[str]] = {"id": [], "label": [], "by": []}
    lines: list[int] = []
    skipped: set[int] = set()
    disputes, unanswered = [], []
    for row_id, row in rows.items():
        name = f"id {quoted(row_id)} ({tasks.place(row.task)})"
        votes = [(label, e.by) for e in row.entries if e.field == chosen for label in e.labels or ()]
        if row.entries and not votes:
            unanswered.append(f"{name} has only {_fields(row.entries)}")
        elif row.skippers and not votes:  # One person's skip does not dispute another's answer.
            votes = [(SKIP.value, by) for by in row.skippers]
            skipped.update(range(len(lines), len(lines) + len(votes)))
        if len({key(label) for label, _ in votes}) > 1:
            disputes.append(f"{name} has " + " and ".join(f"{quoted(label)} by {by}" for label, by in votes))
        for label, by in votes or [("", "")]:
            for column, cell in zip(cells.values(), (row_id, str(label), by), strict=True):
                column.append(cell)
            lines.append(row.task + 1 if tasks.lines is None else tasks.lines[row.task])
    if unanswered:
        raise TiebreakError(
            f"{tasks.path}: the field {quoted(chosen)} has no label on {tasks_named(unanswered)}. "
            "Settle them in Label Studio and export again."
        )

    arrays = {name: columns.column(values, name) for name, values in cells.items()}
    table = Table(tasks.path, list(arrays), len(lines), arrays.__getitem__, lines, tasks.unit, [*tasks.notes])
    if others := _fields([entry for entry in entries if entry.field != chosen or entry.labels is None]):
        table.notes.append(f"Took the labels from the field {quoted(chosen)}, and passed over {others}.")
    return Annotations(table, skipped, disputes, others or _other_work(tasks))


def tasks_named(tasks: list[str]) -> str:
    return f"{counted(len(tasks), 'task')}: {listed(tasks, _TASKS_TO_LIST)}"


def _rows(tasks: Table, classes: Classes) -> dict[str, _Row]:
    rows: dict[str, _Row] = {}
    exported = tasks["annotations"].to_pylist() if "annotations" in tasks else [None] * tasks.rows
    for task, (data, found) in enumerate(zip(tasks["data"].to_pylist(), exported, strict=True)):
        try:
            row = rows.setdefault(str(json.loads(data)["id"]), _Row(task))
            for annotation in json.loads(found or "[]"):
                by = _author(annotation.get("completed_by"))
                if annotation.get("was_cancelled"):
                    row.skippers.append(by)
                else:
                    entries = [_entry(result, by, classes) for result in annotation["result"] or ()]
                    row.entries += [entry for entry in entries if entry.labels != []]
        except (AttributeError, LookupError, TypeError, ValueError):
            raise tasks.error(
                task,
                "this is not a Label Studio task with the row's id in its data. "
                "Import what `tiebreak ask` wrote, and export as JSON.",
            ) from None
    return rows


def _author(person: Any) -> str:
    if isinstance(person, dict):
        person = person.get("email") or person.get("id")
    return person if isinstance(person, str) else f"Label Studio user {person or ''}".strip()


def _entry(result: Any, by: str, classes: Classes) -> _Entry:
    value = result.get("value") or {}
    kind = str(result.get("type") or next(iter(value), "unknown")).lower()
    name, content = str(result.get("from_name") or kind), "text" if kind == "textarea" else kind
    is_about_a_region = "start" in value or "x" in value or "points" in value
    if kind not in _KINDS or content not in value or is_about_a_region:
        return _Entry(name, kind, None, by)
    given = value[content] if isinstance(value[content], list) else [value[content]]
    labels = [_path_label(each, classes) if isinstance(each, list) else each for each in given]
    return _Entry(name, kind, [label for label in labels if key(label)], by)


def _path_label(path: list[Any], classes: Classes) -> Any:
    """A choice in a tree: its whole path if that is a class, or else its last step."""
    wholes = (join.join(map(str, path)) for join in _PATH_JOINS)
    return next((whole for whole in wholes if classes.code(whole) is not None), path[-1])


def _label_field(tasks: Table, entries: list[_Entry], classes: Sequence[Name] | None) -> str | None:
    """The field that holds the labels, among others such as a comment or "how sure are you?"."""
    fields: dict[str, list[_Entry]] = {}
    for entry in entries:
        if entry.labels:
            fields.setdefault(entry.field, []).append(entry)
    if entries and not fields:
        raise TiebreakError(
            f"{tasks.path} has answers only in {_fields(entries)}, which cannot be the label of a whole row. "
            "Label with Choices, Taxonomy, TextArea, Number or Rating, and export again."
        )
    known = Classes(classes or ())

    def fits(label: Any) -> bool:
        is_label = math.isfinite(number(label)) if classes is None else known.code(label) is not None
        return is_label or key(label) == SKIP.value

    preferences: list[Callable[[list[_Entry]], bool]] = [
        lambda given: heading_key(given[0].field) == "label",
        lambda given: 2 * sum(all(map(fits, entry.labels or ())) for entry in given) > len(given),
        lambda given: classes is not None and given[0].kind in _MENUS,
        lambda given: given[0].kind != "textarea",
    ]
    for prefers in preferences:
        fields = {name: given for name, given in fields.items() if prefers(given)} or fields
    if len(fields) > 1:
        names = _fields([given[0] for given in fields.values()])
        raise TiebreakError(
            f"{tasks.path}: the labels could be in any of {names}. "
            'In this file, change the right one\'s "from_name" to "label" throughout.'
        )
    return next(iter(fields), None)


def _fields(entries: list[_Entry]) -> str:
    return listed(list(dict.fromkeys(f"{quoted(entry.field)} ({entry.kind})" for entry in entries)))


def _other_work(tasks: Table) -> str | None:
    """Drafts or, in a file with no annotations, whatever stands in their place."""
    for name in ["drafts"] if "annotations" in tasks else [name for name in tasks if name != "data"]:
        if name in tasks and any(cell not in (None, "[]") for cell in tasks[name].to_pylist()):
            return f"its {quoted(name)}"
    return None
