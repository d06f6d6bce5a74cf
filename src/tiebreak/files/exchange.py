"""Dealing rows onto sheets, and taking a returned sheet's labels into a study."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tiebreak.errors import AnswerError
from tiebreak.files.sheets import check_replaceable, check_same_rows, read_sheet, write_sheet
from tiebreak.labels import Classes, Name
from tiebreak.phrases import counted, listed, quoted
from tiebreak.study.loop import Loop, job_of

EVERY_NEW_LABEL = "*"
"""In `new_classes`, stands for every label of the sheet that is not yet a class."""


def rows_to_deal(study: Loop[Any], count: int, exclude: Iterable[Path]) -> list[int]:
    """The next rows, but for those on sheets that someone still has."""
    return study.ask(count, [row for sheet in exclude for row in read_sheet(study, sheet, blanks=True).rows])


def deal(study: Loop[Any], rows: list[int], path: Path, split: int, *, force: bool) -> dict[Path, int]:
    """Write the rows to `path`, or to `split` sheets numbered after it. Gives each sheet's size."""
    names = (path if split == 1 else path.parent / f"{path.stem}-{n + 1}{path.suffix}" for n in range(split))
    by_item = defaultdict(list)
    for row in rows:
        by_item[job_of(study).units.item(row)].append(row)
    items = list(by_item.values())
    # Dealt in turn, so that every labeller starts on the most urgent rows. An item's rows stay together.
    hands = {
        sheet: [row for item in items[turn::split] for row in item]
        for turn, sheet in zip(range(len(items)), names, strict=False)
    }
    for sheet in hands:
        check_replaceable(study, sheet, force=force)
    for sheet, hand in hands.items():
        write_sheet(study, hand, sheet)
    return {sheet: len(hand) for sheet, hand in hands.items()}


@dataclass(frozen=True)
class Receipt:
    """What became of a sheet's lines."""

    path: Path
    new: int
    corrected: int
    repeated: int
    empty: int
    guesses: int
    """Lines left out because their label is a model's."""
    new_classes: list[Name]
    notes: list[str]
    """What was passed over in reading the file."""
    label_noun: str = field(default="label", repr=False)

    def __str__(self) -> str:
        others = {"corrected": self.corrected, "told before": self.repeated, "still empty": self.empty}
        counts = "".join(f"; {count:,} {what}" for what, count in others.items() if count)
        lines = [f"Saved {counted(self.new, f'new {self.label_noun}')} from {self.path}{counts}."]
        if self.guesses:
            lines.append(
                f"Left out {counted(self.guesses, 'label')} whose source is 'model'. "
                "Where you have checked or corrected one, change its source to 'human'."
            )
        if self.new_classes:
            lines.append(f"New classes: {listed([quoted(name) for name in self.new_classes], 30)}.")
        return "\n".join(lines)


def take(
    study: Loop[Any],
    path: Path,
    *,
    by: str | None,
    replace: bool,
    new_classes: list[Any],
    encoding: str | None,
) -> Receipt:
    """Keep all of the sheet's labels, or none if one is refused."""
    sheet = read_sheet(study, path, encoding=encoding)
    check_same_rows(study, sheet)
    labels, classes = study.labels, study.classes or []
    words = job_of(study).units.words
    new = sheet.labels if EVERY_NEW_LABEL in new_classes else new_classes
    try:
        told_labels, may_replace = (sheet.labels, True) if replace else sheet.beside(labels)
        study.tell(sheet.rows, told_labels, by=by or sheet.by, replace=may_replace, new_classes=new)
    except AnswerError as error:
        raise sheet.located(error, Classes(classes).extended(new), words.choices) from None

    told, now = set(sheet.rows), study.labels
    earlier = told & labels.keys()
    corrected = sum(labels[row] != now.get(row) for row in earlier)
    return Receipt(
        path,
        new=len(told - earlier),
        corrected=corrected,
        repeated=len(earlier) - corrected,
        empty=sheet.table.rows - len(sheet.rows) - sheet.guesses,
        guesses=sheet.guesses,
        new_classes=(study.classes or [])[len(classes) :],
        notes=sheet.table.notes,
        label_noun=words.label,
    )
