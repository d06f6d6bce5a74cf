"""People labelling one study: their answers, and what each of them can take back."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from tiebreak.errors import TiebreakError
from tiebreak.labelling.dealer import Dealer
from tiebreak.labels import Label
from tiebreak.study.answers import positions
from tiebreak.study.loop import Loop, offer, takes_new_classes
from tiebreak.study.store import Answer


class Overtaken(TiebreakError):
    """The study has moved on, as when someone else answered first. Trying again would not help."""


class UndoStep(NamedTuple):
    """An answer that can be undone."""

    line: int
    """Its place in the study's history."""
    row: int
    replaced: Label | None


class Session(Dealer):
    """Takes the seats' answers."""

    def __init__(self, study: Loop[Any]) -> None:
        super().__init__(study)
        self._steps: dict[str, list[UndoStep]] = defaultdict(list)

    @property
    def takes_new_classes(self) -> bool:
        return takes_new_classes(self.study)

    def answer(
        self, seat: str, row: int, label: Any, *, by: str | None, correct: bool = False, new: bool = False
    ) -> None:
        """Save a label; it is on disk when this returns. Repeating the call is harmless."""
        (row,) = positions(row, len(self.study.ids))
        with self._lock, self._undoable(seat, row):
            new_classes = [label] if new else []
            clashes = offer(self.study, [row], [label], [by], replace=correct, new_classes=new_classes)
            if clashes:
                words, first = self.job.units.words, clashes[0].standing.by
                raise Overtaken(
                    f"{self.study.ids.describe(row)} was already {words.labelled} by {first}, and "
                    f"that {words.label} stands. Yours is kept as a second opinion. "
                    f"To change the {words.label}, use the history."
                )

    def last_step(self, seat: str) -> UndoStep | None:
        with self._lock:
            return self._steps[seat][-1] if self._steps[seat] else None

    def undo(self, seat: str, line: int, *, by: str | None) -> None:
        """Take back this seat's last step, which is at `line`. A withdrawn row is shown next."""
        with self._lock:
            step, history = self.last_step(seat), self.study.history()
            if step is None or step.line != line:
                if (
                    0 <= line < len(history)
                    and self.study.labels.get(history[line].row) != history[line].label
                ):
                    return  # undone by an earlier call
                raise Overtaken("That answer can no longer be undone. To change it, use the history.")
            current = self.study.labels.get(step.row)
            if current not in (history[step.line].label, step.replaced):
                self._steps[seat].pop()
                raise Overtaken(
                    f"{self.study.ids.describe(step.row)} has been changed since, so your answer was "
                    "not undone. To change it again, use the history."
                )
            if step.replaced is None:
                self.show_next(seat, step.row)
                self.study.withdraw([step.row], by=by)
            else:
                self.study.tell([step.row], [step.replaced], replace=True, by=by)
            self._steps[seat].pop()

    def labelled(self) -> list[Answer]:
        """The answer that stands for each labelled row, newest first."""
        latest: dict[int, Answer] = {}
        for answer in reversed(self.study.history()):
            latest.setdefault(answer.row, answer)
        return [answer for answer in latest.values() if answer.label is not None]

    @contextmanager
    def _undoable(self, seat: str, row: int) -> Iterator[None]:
        earlier, lines = self.study.labels.get(row), len(self.study.history())
        try:
            yield
        finally:
            # A label can reach the disk even though a later part of the call fails.
            latest = self._latest(row)
            if latest is not None and latest[0] >= lines:
                self._steps[seat].append(UndoStep(latest[0], row, earlier))

    def _latest(self, row: int) -> tuple[int, Answer] | None:
        history = self.study.history()
        lines = (line for line in reversed(range(len(history))) if history[line].row == row)
        return next(((line, history[line]) for line in lines), None)
