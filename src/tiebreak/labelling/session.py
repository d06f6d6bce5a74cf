"""People labelling one study: their answers, and what each of them can take back."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from tiebreak.errors import TiebreakError
from tiebreak.labelling.dealer import Dealer
from tiebreak.study.answers import labeller, positions
from tiebreak.study.history import Answer
from tiebreak.study.loop import (
    Loop,
    doubles_for,
    offer,
    restore,
    settings_of,
    takes_new_classes,
    undone_classes,
)


class Overtaken(TiebreakError):
    """The study has moved on, as when someone else answered first. Trying again would not help."""


class UndoStep(NamedTuple):
    """An answer that can be undone."""

    line: int
    """Its place in the study's history."""
    row: int


class Session(Dealer):
    """Takes the seats' answers."""

    def __init__(self, study: Loop[Any]) -> None:
        super().__init__(study)
        self._steps: dict[str, list[UndoStep]] = defaultdict(list)
        self.describe: Callable[[int], str] = lambda row: study.ids.describe(row)
        """Names a row in a message. The page has its own way, for ids that it hides."""

    @property
    def takes_new_classes(self) -> bool:
        return takes_new_classes(self.study)

    @property
    def names_classes(self) -> bool:
        """Whether the labellers make up the classes as they go."""
        return settings_of(self.study).open_classes

    def offered(self) -> list[str | None]:
        """The classes' names. None stands for one that was undone, so that the others keep their keys."""
        undone = undone_classes(self.study)
        return [None if name in undone else str(name) for name in self.study.classes or ()]

    def answer(
        self, seat: str, row: int, label: Any, *, by: str | None, correct: bool = False, new: bool = False
    ) -> int | None:
        """Save a label; it is on disk when this returns. Repeating the call is harmless.

        Returns the line by which to undo it, or None if the row has that label from someone else.
        """
        (row,) = positions(row, len(self.study.ids))
        with self._lock, self._undoable(seat, row):
            self.names[seat] = labeller(by)
            new_classes = [label] if new else []
            clashes = offer(self.study, [row], [label], [by], replace=correct, new_classes=new_classes)
            if clashes:
                words, first = self.claim.units.words, clashes[0].standing.by
                raise Overtaken(
                    f"{self.describe(row)} was already {words.labelled} by {first}, and "
                    f"that {words.label} stands. Yours is kept as a second opinion. "
                    f"To change the {words.label}, use the history."
                )
        self.count_answer(seat)
        step, latest = self.last_step(seat), self._latest(row)
        return step.line if step and latest and step.line == latest[0] else None

    def last_step(self, seat: str) -> UndoStep | None:
        with self._lock:
            return self._steps[seat][-1] if self._steps[seat] else None

    def undo(self, seat: str, line: int, *, by: str | None, row: int | None = None) -> None:
        """Take back the answer at `line` of the history, which is for `row` if that is given.

        It must be this seat's or in this name, so it can be undone after a restart too. A withdrawn row is
        shown next. Repeating the call is harmless.
        """
        with self._lock:
            history, steps = self.study.history(), self._steps[seat]
            given = history[line] if 0 <= line < len(history) and history[line].label is not None else None
            if given is None or row not in (None, given.row):
                raise Overtaken("That answer can no longer be undone. To change it, use the history.")
            of_row = [(place, answer) for place, answer in enumerate(history) if answer.row == given.row]
            earlier = next((answer for place, answer in reversed(of_row) if place < line), None)
            standing = of_row[-1][1]
            if standing.label != (earlier and earlier.label):
                if given.by != labeller(by) and all(step.line != line for step in steps):
                    raise Overtaken(f"That answer was given by {given.by}. To change it, use the history.")
                if (standing.label, standing.by) != (given.label, given.by):
                    self._forget(seat, line)
                    raise Overtaken(
                        f"{self.describe(given.row)} has been changed since by {standing.by}, so your "
                        "answer was not undone. To change it again, use the history."
                    )
                self._go_back(seat, given.row, earlier, by)
            self._forget(seat, line)

    def _go_back(self, seat: str, row: int, earlier: Answer | None, by: str | None) -> None:
        if earlier is None or earlier.label is None:
            self.show_next(seat, row)
            self.study.withdraw([row], by=by)
        else:
            restore(self.study, earlier)

    def _forget(self, seat: str, line: int) -> None:
        self._steps[seat] = [step for step in self._steps[seat] if step.line != line]

    def labelled(self, by: str | None = None) -> list[Answer]:
        """Each labelled row's standing answer, newest first, but for those that `by` may yet be asked."""
        latest: dict[int, Answer] = {}
        for answer in reversed(self.study.history()):
            latest.setdefault(answer.row, answer)
        hidden = set(doubles_for(self.study, by))
        return [answer for answer in latest.values() if answer.label is not None and answer.row not in hidden]

    @contextmanager
    def _undoable(self, seat: str, row: int) -> Iterator[None]:
        lines = len(self.study.history())
        try:
            yield
        finally:
            # A label can reach the disk even though a later part of the call fails.
            latest = self._latest(row)
            if latest is not None and latest[0] >= lines:
                self._steps[seat].append(UndoStep(latest[0], row))

    def _latest(self, row: int) -> tuple[int, Answer] | None:
        history = self.study.history()
        lines = (line for line in reversed(range(len(history))) if history[line].row == row)
        return next(((line, history[line]) for line in lines), None)
