"""An earlier study's or export's labels, as the known labels of a new study."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.data.conversations import readable
from tiebreak.data.files.reading import is_database, read_table
from tiebreak.data.files.table import heading_key
from tiebreak.data.files.writing import cell_text, unguarded
from tiebreak.errors import AnswerError, TiebreakError
from tiebreak.labels import SKIP, Classes, Numbers, is_sentence, key, number
from tiebreak.phrases import counted, listed, quoted
from tiebreak.study import seen
from tiebreak.study.claim import Claim
from tiebreak.study.creation import LateKnown, reopen
from tiebreak.study.loop import Loop, claim_of, programs_of, space_of
from tiebreak.study.programs import ORACLE, UNNAMED
from tiebreak.study.sample import NO_ROWS
from tiebreak.study.units import Units

_ADDED_BY_EXPORT = {"id", "label", "by", "at", "models"}
_OF_GUESSES = {"source", "confidence"}
_SAMPLE_ROWS, _OFTEN, _FEWEST_TO_COUNT = 2_000, 0.1, 3
_NUMBERED = re.compile(r"\S{0,200}?(\d{1,18})[^\s\d]*")
_REASONS = {
    "gone": "whose id is no longer there",
    "changed": "whose shown text has changed",
    "alike": "whose shown text is too like other rows' to tell them apart",
    "skipped": 'answered "can\'t tell"',
    "guessed": "guessed by a model",
}


class _Line(NamedTuple):
    id: str
    label: Any
    shown: Mapping[str, Any]
    guessed: bool = False
    programs: Sequence[str] = ()


class Earlier(LateKnown):
    """Its own entries are labels by position, which come first. `say` is told what was reused, and lost.

    The source is a study, an export, or a folder of studies, of which the latest has the last word.
    """

    def __init__(
        self,
        source: Path | Loop[Any],
        say: Callable[[str, bool], None],
        known: Mapping[int, Any] | None = None,
    ) -> None:
        super().__init__(known or {})
        self._source, self._say = source, say
        self._name = str(source) if isinstance(source, Path) else "the earlier study"
        self.labelled_by_id = False
        """Set by a caller that never labels a row by its position."""
        self._shares_rows = False
        self._classes: list[Any] | None = None
        self._shown_before: list[Mapping[str, Any]] = []

    @cached_property
    def _export(self) -> Path | None:
        source = self._source
        return source if isinstance(source, Path) and source.is_file() and not is_database(source) else None

    def studies(self) -> Iterator[Loop[Any]]:
        """The latest first."""
        source = self._source
        if not isinstance(source, Path):
            yield source
        elif source.exists() and self._export is None:
            files = sorted(source.glob("*.tiebreak"), reverse=True) if source.is_dir() else [source]
            yield from (Loop(reopen(file)) for file in files)

    def ids(self) -> list[str]:
        if self._export is not None:
            return [line.id for line in _exported(self._export, ())]
        return list(dict.fromkeys(each for study in self.studies() for each in study.ids[list(study.labels)]))

    def already_read(self, claim: Claim) -> tuple[dict[str, Any], dict[str, Any]]:
        """An export does not list them, nor may a study in an engine. Then any row may be one."""
        options: dict[str, Any] = {}
        tables, listed_all, unspoilt = [], self._export is None, NO_ROWS
        for study in self.studies():
            earlier, answered = claim_of(study), [answer.row for answer in study.history()]
            same = claim.fair_as_in(earlier) if study.classes == self._classes else None
            unspoilt = unspoilt if same is None else np.union1d(unspoilt, same)
            if (claim.options.get("untuned") or same is not None) and claim.options["scope"] == "population":
                options.setdefault("order", earlier.key)
            if (items := earlier.reached(answered)) is None:
                items, listed_all = (
                    np.arange(len(earlier.units.item_ids)),
                    listed_all and earlier.source.holds_all,
                )
            if earlier.choices > options.get("chosen_from", 1) and len(items):
                options["chosen_from"] = earlier.choices
            tables.append(seen.marks(earlier.data, earlier.units, items))
        if not listed_all and (self._shares_rows or seen.has_any(claim.data, self._shown_before)):
            options["all_seen"] = True
        if not len(marks := seen.joined(tables)):
            return options, {}
        if not claim.source.holds_all:
            return options, {"seen": marks}
        read = seen.marked(claim.data, claim.units, marks, is_whole=True)
        own = {"set_aside": np.setdiff1d(read, unspoilt), "fair": np.intersect1d(read, unspoilt)}
        return options, {"seen": marks} | own

    def more(
        self, units: Units, space: Classes | Numbers, *, open_classes: bool, judge: Any
    ) -> dict[int, Any]:
        self._classes = list(space.names) if isinstance(space, Classes) else None
        if isinstance(self._source, Path) and not self._source.exists():
            self._say(f"There is no {self._name} yet, so no {units.words.label} is reused.", True)
            return {}
        if not (lines := list(self._lines(units, space, judge))):
            return {}
        self._shown_before = [line.shown for line in lines]
        if not units.reusable:
            return {}
        comparable = {
            shown: self._comparable(shown, units)
            for shown in dict.fromkeys(tuple(line.shown) for line in lines)
        }
        names = list(dict.fromkeys(name for each in comparable.values() for name in each))
        found: dict[int, Any] = {}
        lost: Counter[str] = Counter()
        rows = list(_rows(lines, units))
        distinctive = _distinctive(units, [row for row in rows if row is not None], names)
        for line, row in zip(lines, rows, strict=True):
            same = row is not None and _unchanged(
                line.shown, units.shown([row])[0], comparable[tuple(line.shown)]
            )
            self._shares_rows |= same
            if line.guessed or line.label is SKIP or key(line.label) == SKIP.value:
                lost["guessed" if line.guessed else "skipped"] += 1
            elif row is None:
                lost["gone"] += 1
            elif not same:
                lost["changed"] += 1
            elif row not in distinctive:
                lost["alike"] += 1
            elif row not in self:
                self.programs.update(line.programs)
                label = line.label if open_classes else self._matched(line, space, units)
                if key(found.setdefault(row, label)) != key(label):
                    raise TiebreakError(
                        f"{self._name} labels the id {quoted(line.id)} in two ways. Keep one."
                    )
        reasons = [f"{lost[reason]:,} {words}" for reason, words in _REASONS.items() if lost[reason]]
        passed_over = f" Passed over {', '.join(reasons)}." if reasons else ""
        if lost["gone"] and not found:
            passed_over += " Check that the ids are the same, and that no spreadsheet has respelt them."
        self._say(
            f"Reused {counted(len(found), units.words.label)} from {self._name}.{passed_over}", bool(lost)
        )
        return found

    def _lines(self, units: Units, space: Classes | Numbers, judge: Any) -> Iterator[_Line]:
        if self._export is not None:
            yield from _exported(self._export, units.shown([0])[0])
        had: set[str] = set()
        for study in self.studies():
            if (
                units.words.ends
                and claim_of(study).units.words.ends
                and _scale(space_of(study)) != _scale(space)
            ):
                raise TiebreakError(
                    f"The grades of {self._name} are on another scale. Use that, or start afresh."
                )
            ids, programs = study.ids, programs_of(study)
            # A verdict stands only for the same judge, under the same rubric.
            its_judge = claim_of(study).options.get("judge", {})
            others = {
                row
                for row, names in programs.items()
                if its_judge != judge and its_judge.get("name") in names
            }
            labels = {
                row: label for row, label in study.labels.items() if ids[row] not in had and row not in others
            }
            if others:
                self._say(
                    f"Not reused, as this study does not trust them: the verdicts of {its_judge['name']}.",
                    True,
                )
            had.update(ids[list(labels)])
            for (row, label), shown in zip(labels.items(), study.shown(list(labels)), strict=True):
                yield _Line(ids[row], label, shown, programs=programs.get(row, ()))

    def _comparable(self, shown: Sequence[str], units: Units) -> list[str]:
        """The shown columns that both have. A unit's own text is already part of its id."""
        now, then = (
            [name for name in each if name != units.own_column] for each in (units.shown([0])[0], shown)
        )
        shared = [name for name in now if name in then]
        if not shared and now and then:
            raise TiebreakError(
                f"{self._name} shows {listed([quoted(name) for name in then])}, and this study "
                f"{listed([quoted(name) for name in now])}, so a changed text would go unnoticed. "
                "Show a column that both have, under one name."
            )
        if all(map(_is_an_id, shared)) and not (units.own_column and units.has_ids):
            raise TiebreakError(
                f"Other rows may have the same ids, so the labels of {self._name} can be reused only if both "
                "hold a column that tells the rows apart, such as their text. Show one with --show (in "
                "Python, shown=). If you are sure of the rows, put the labels in a column, for --known."
            )
        if unchecked := [quoted(name) for name in now if name not in shared]:
            self._say(f"Not checked for changes, as {self._name} lacks them: {listed(unchecked)}.", True)
        return shared

    def _matched(self, line: _Line, space: Classes | Numbers, units: Units) -> Any:
        label = line.label
        if isinstance(label, str) and isinstance(space, Classes) and space.code(label) is None:
            label = unguarded(label)
        try:
            return space.match(label)
        except AnswerError as error:
            raise TiebreakError(
                f"{self._name}, id {quoted(line.id)}: {error.fault} "
                f"Give this study the same {units.words.choices}."
            ) from None


def _exported(path: Path, shown_names: Iterable[str]) -> Iterator[_Line]:
    table = read_table(path, ("id", "label"), needs_rows=False)
    ids, labels = (table[table.require(name, f"the earlier {name}s")].to_pylist() for name in ("id", "label"))
    headings = {}
    for name in shown_names:
        # An export renames a shown column whose name it needs for itself.
        own = [] if heading_key(name) in _ADDED_BY_EXPORT else [name]
        for heading in filter(None, map(table.find, [*own, f"{name} (original)", f"{name} (shown)"])):
            headings[name] = heading
    others = (
        name
        for name in table
        if name not in headings.values() and heading_key(name) not in _ADDED_BY_EXPORT | _OF_GUESSES
    )
    cells = {
        name: table[heading].to_pylist()
        for name, heading in ({name: name for name in others} | headings).items()
    }
    sources, authors = (
        table[found].to_pylist() if (found := table.find(name)) else [None] * table.rows
        for name in ("source", "by")
    )
    for place, label in enumerate(labels):
        if key(label):
            shown = {name: values[place] for name, values in cells.items()}
            row_id = unguarded(cell_text(ids[place]).strip())
            programs = [UNNAMED] if authors[place] == ORACLE else []
            yield _Line(row_id, label, shown, key(sources[place]) == "model", programs)


def _rows(lines: list[_Line], units: Units) -> Iterator[int | None]:
    wanted = pa.array([units.item_id(line.id) for line in lines], pa.large_string())
    items = pc.index_in(wanted, value_set=units.item_ids.column()).to_pylist()
    for line, item in zip(lines, items, strict=True):
        rows = () if item is None else units.of_item(item)
        yield next((row for row in rows if units.ids[row] == line.id), None)


def _is_an_id(name: str) -> bool:
    return not {"id", "idx", "index", "unnamed:"}.isdisjoint(heading_key(name).split() or ["id"])


def _distinctive(units: Units, rows: list[int], names: list[str]) -> set[int]:
    """Those of these rows that another row with the same id would hardly match, by a sample of the others."""
    names = [name for name in (*names, units.own_column) if name is not None and not _is_an_id(name)]
    sample = list({*rows, *range(0, units.count, units.count // _SAMPLE_ROWS + 1)})
    shown, ids = units.shown(sample), [units.item_ids[units.item(row)] for row in sample]
    texts = ([cell_text(each[name]) for each in shown] for name in names)
    telling = [column for column in texts if not _is_a_counter(column, ids, len(units.item_ids))]
    cells = {row: tuple(column[place] for column in telling) for place, row in enumerate(sample)}
    whole, single = Counter(cells.values()), Counter(text for own in cells.values() for text in set(own))
    # A question may be put several times, but a text that many rows have says nothing of any one.
    often = _OFTEN * len(sample)
    return {
        row
        for row in rows
        if (any(cells[row]) and whole[cells[row]] == 1)
        or any(is_sentence(text) and single[text] <= often for text in cells[row])
    }


def _is_a_counter(texts: list[str], ids: list[str], items: int) -> bool:
    """Whether a column only numbers the items, as T-1001 and img_07.png do. Next week's would be the same."""
    by_item = dict(zip(ids, texts, strict=True))
    if ids == texts or len(by_item) < _FEWEST_TO_COUNT:
        return ids == texts
    if not all(found := [_NUMBERED.fullmatch(text) for text in by_item.values()]):
        return False
    numbers = [int(match[1]) for match in found if match]
    steps = {
        own - int(match[1])
        for own, name in zip(numbers, by_item, strict=True)
        if (match := _NUMBERED.fullmatch(name))
    }
    is_dense = len(set(numbers)) == len(numbers) and max(numbers) - min(numbers) < 2 * items
    return is_dense or len(steps) == 1


def _unchanged(then: Mapping[str, Any], now: Mapping[str, Any], names: list[str]) -> bool:
    """But for what a round trip through a file may do to a cell."""

    def same(old: Any, new: Any) -> bool:
        texts = {unguarded(cell_text(readable(value))).replace("\r\n", "\n").strip() for value in (old, new)}
        return len(texts) == 1 or (key(old) == key(new) and not math.isnan(number(old)))

    return all(same(then[name], now[name]) for name in names)


def _scale(space: Classes | Numbers) -> list[Any]:
    return list(map(key, space.names)) if isinstance(space, Classes) else [space.low, space.high]
