"""Dealing rows onto sheets, and taking a returned sheet's labels into a study."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from tiebreak.errors import AnswerError, ClashError, TiebreakError
from tiebreak.labelling import label_studio
from tiebreak.labelling.sheets import Sheet, check_replaceable, check_same_rows, read_sheet, write_sheet
from tiebreak.labelling.waiting import waiting
from tiebreak.labels import Classes, Label, Name, key
from tiebreak.phrases import counted, listed, quoted
from tiebreak.study.handing import (
    hand_out,
    hand_out_seconds,
    holding,
    holds_of,
    must_wait,
    overdue_rows,
    take_back,
)
from tiebreak.study.history import answer_text
from tiebreak.study.loop import Loop, claim_of, doubles_for, offer, settings_of
from tiebreak.study.opinions import Clash, Origin

EVERY_NEW_LABEL = "*"
"""In `new_classes`, stands for every label of the sheet that is not yet a class."""
_SHEETS_FOR = "sheets_for"
"""The fact that keeps whom each sheet was written for, so that nobody counts as their own second labeller."""
_KEEP_CLASHES = (
    "To take the rest and list the clashes, add --keep-clashes (in Python, keep_clashes=True). "
    "Both answers are then kept, and the first stands."
)


def rows_on(study: Loop[Any], sheets: Iterable[Path]) -> list[int]:
    return [row for sheet in sheets for row in read_sheet(study, sheet, blanks=True).rows]


def deal(
    study: Loop[Any],
    count: int,
    path: Path,
    split: int,
    exclude: list[int],
    *,
    force: bool,
    by: str | None = None,
) -> dict[Path, list[int]]:
    """Write the next rows to `path`, or to `split` sheets numbered after it. Each holds its rows."""
    if by and split > 1:
        raise TiebreakError("A sheet for one labeller cannot be split. Write one for each.")
    most = len(study.ask(min(count, split), exclude, by=by))
    sheets = [path if split == 1 else path.parent / f"{path.stem}-{n + 1}{path.suffix}" for n in range(most)]
    for sheet in sheets:
        check_replaceable(study, sheet, force=force)
    if not sheets:
        return {}
    names = {name: name for name in map(holder, sheets)}
    first = holder(sheets[0])
    seconds = hand_out_seconds(study, "sheet", (first, first), by, count, exclude=exclude)
    hands, written = hand_out(study, "sheet", names, count - len(seconds), exclude=exclude), {}
    try:
        for sheet in sheets:
            if hand := _mixed(hands[holder(sheet)], seconds):
                write_sheet(study, hand, sheet)
                written[sheet] = hand
    except BaseException:
        with holding(study) as holds:
            for sheet in set(sheets) - written.keys():
                holds.pop(holder(sheet), None)
        raise
    if not written and must_wait(study):
        raise TiebreakError(f"No sheet was written. {waiting(study)}")
    if "double" in settings_of(study).options:
        with study._current() as state, state.changing():
            names_of = dict.fromkeys(map(holder, written), by)
            state.store.set_fact(_SHEETS_FOR, (state.store.fact(_SHEETS_FOR) or {}) | names_of)
    return written


def _mixed(hand: list[int], seconds: list[int]) -> list[int]:
    """So that nobody can tell which rows have been labelled before."""
    places = [(place / len(rows), row) for rows in (hand, seconds) for place, row in enumerate(rows)]
    return [row for _, row in sorted(places)]


def holder(sheet: Path) -> str:
    """The key under which a sheet holds its rows."""
    return os.path.realpath(sheet)


def recall(study: Loop[Any], holders: Sequence[Path]) -> list[list[int]]:
    """Free the rows of each sheet, or of each labeller by name, and give them. No file is touched."""
    with holding(study) as holds:
        keys = [
            [key for key, hold in holds.items() if hold.name in (holder(each), str(each))] for each in holders
        ]
        if [] in keys:
            out = listed([hold.name for hold in holds.values() if hold.name])
            others = f"These do: {out}." if out else "Nor does any other sheet or labeller."
            raise TiebreakError(f"{holders[keys.index([])]} holds no {claim_of(study).units.noun}. {others}")
        for each in chain(*keys):
            holds[each].end_within(0)
        return [[row for key in own for row in holds[key].all_rows] for own in keys]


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
    seconds: int = 0
    """Answers for rows that waited for a second labeller."""
    clashes: list[str] = field(default_factory=list)
    """The answers that differ from their row's label, in words. They are kept as second opinions."""

    def __str__(self) -> str:
        others = {
            "as a second labeller": self.seconds,
            "corrected": self.corrected,
            "told before": self.repeated,
            "still empty": self.empty,
        }
        counts = "".join(f"; {count:,} {what}" for what, count in others.items() if count)
        lines = [f"Saved {counted(self.new, f'new {self.label_noun}')} from {self.path}{counts}."]
        if self.guesses:
            lines.append(
                f"Left out {counted(self.guesses, 'label')} whose source is 'model'. "
                "Where you have checked or corrected one, change its source to 'human'."
            )
        if self.new_classes:
            lines.append(f"New classes: {listed([quoted(name) for name in self.new_classes], 30)}.")
        if self.clashes:
            lines.append(
                f"Found {counted(len(self.clashes), 'clash', 'clashes')}. Both answers are kept, and the "
                "first stands until someone settles it on the page, or you correct it with --replace:"
            )
            lines += [f"  {clash}" for clash in self.clashes]
        return "\n".join(lines)


def take(
    study: Loop[Any],
    path: Path,
    *,
    by: str | None,
    replace: bool,
    keep_clashes: bool,
    new_classes: list[Any],
    encoding: str | None,
) -> Receipt:
    """Keep all of the sheet's labels, or none if one is refused."""
    sheet = read_sheet(study, path, encoding=encoding)
    check_same_rows(study, sheet)
    if sheet.export and sheet.export.disputes and not keep_clashes:
        raise TiebreakError(
            f"{path}: the annotations disagree on {label_studio.tasks_named(sheet.export.disputes)}. "
            f"Nothing in the file was saved. Settle them in Label Studio and export again. {_KEEP_CLASHES}"
        )
    labels, classes = study.labels, study.classes or []
    with study._current() as state:
        by = by or (None if sheet.by else (state.store.fact(_SHEETS_FOR) or {}).get(holder(path)))
    seconds = set(doubles_for(study, by)).intersection(sheet.rows)
    words = claim_of(study).units.words
    new = sheet.labels if EVERY_NEW_LABEL in new_classes else new_classes
    told_labels, may_replace = (sheet.labels, True) if replace else sheet.beside(labels)
    names, origins = _authors(sheet, by, told_labels, labels)
    # A late sheet's rows may be on a newer one too, and then another answer is still to come.
    awaited = {row for hold in holds_of(study).values() if hold.kind == "sheet" for row in hold.rows}
    try:
        clashes = offer(
            study,
            sheet.rows,
            told_labels,
            names,
            replace=may_replace,
            new_classes=new,
            # That others have answered a late sheet's rows is no slip of its labeller's.
            may_clash=None if keep_clashes else overdue_rows(study),
            origins=origins,
        )
    except AnswerError as error:
        refusal = sheet.located(error, Classes(classes).extended(new), words.choices)
        if isinstance(error, ClashError):
            refusal.add_note(_KEEP_CLASHES)
        raise refusal from None
    told, now = set(sheet.rows), study.labels
    earlier = told & labels.keys()
    corrected = {row for row in earlier if labels[row] != now.get(row)}
    take_back(study, told - awaited)
    return Receipt(
        path,
        new=len(told - earlier),
        corrected=len(corrected),
        seconds=len(seconds),
        repeated=len(earlier - corrected - seconds - {clash.answer.row for clash in clashes.values()}),
        empty=sheet.table.rows - len(sheet.rows) - sheet.guesses,
        guesses=sheet.guesses,
        new_classes=(study.classes or [])[len(classes) :],
        notes=sheet.table.notes,
        label_noun=words.label,
        clashes=[
            f"{sheet.table.place(sheet.places[index])}, {_in_words(study, clash)}"
            for index, clash in clashes.items()
        ],
    )


def _authors(
    sheet: Sheet, by: str | None, told: list[Any], labels: dict[int, Label]
) -> tuple[list[str | None], list[Origin]]:
    """Who gave each answer. Where a file names several for one row, `by` cannot make them one labeller."""
    given = sheet.by or [""] * len(told)
    alike: dict[tuple[int, str], list[str]] = {}
    for row, label, name in zip(sheet.rows, told, given, strict=True):
        alike.setdefault((row, key(label)), []).append(name)
    has_news = any(key(labels.get(row)) != label for row, label in alike)
    # With no name and nothing new, it is most likely a sheet that was told before and has been moved.
    copied = sheet.is_export or not (by or sheet.by or has_news)
    lines, names, origins = Counter(sheet.rows), [], []
    for row, label, own, name in zip(sheet.rows, told, sheet.labels, given, strict=True):
        names.append((name or by) if lines[row] > 1 else (by or name))
        credit = by or ", ".join(dict.fromkeys(filter(None, alike[row, key(label)])))
        origins.append(Origin(name or holder(sheet.table.path), credit, copied or label != own))
    return names, origins


def _in_words(study: Loop[Any], clash: Clash) -> str:
    mine, theirs = map(answer_text, clash)
    return f"id {quoted(study.ids[clash.answer.row])}: {mine}, against {theirs}"
