"""People labelling one study: who holds which rows, and what each of them can take back."""

import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tiebreak.errors import AnswerError, TiebreakError
from tiebreak.labelling.leases import Leases
from tiebreak.labels import Label
from tiebreak.study.answers import positions
from tiebreak.study.job import Job
from tiebreak.study.loop import Loop, job_of, takes_new_classes
from tiebreak.study.store import Answer


class Overtaken(TiebreakError):
    """The study has moved on, as when someone else answered first. Trying again would not help."""


class UndoStep(NamedTuple):
    """An answer that can be undone."""

    line: int
    """Its place in the study's history."""
    row: int
    replaced: Label | None


class Session:
    """Serves any number of seats, from any thread. A seat is one tab or terminal, named by a word."""

    def __init__(self, study: Loop[Any]) -> None:
        self.study = study
        if study.path is None:
            self._scratch = tempfile.TemporaryDirectory()
            folder = Path(self._scratch.name, "held")
        else:
            folder = study.path.resolve().with_name(f".{study.path.resolve().name}.held")
        self._leases = Leases(folder)
        self._hands: dict[str, list[int]] = defaultdict(list)
        self._steps: dict[str, list[UndoStep]] = defaultdict(list)
        self._lock = threading.RLock()

    @property
    def job(self) -> Job:
        """Not kept, since models may be added while people label."""
        return job_of(self.study)

    @property
    def takes_new_classes(self) -> bool:
        return takes_new_classes(self.study)

    @property
    def finished(self) -> bool:
        """Whether the study wants no more labels, from anyone."""
        return not self.study.ask(1)

    def deal(self, seat: str, keep: Iterable[int] = ()) -> list[int]:
        """Renew and fill up this seat's rows; the first is the one to show.

        An item's rows go to one seat, one after another. `keep` are rows that it shows already, as after a
        restart. With no rows, either the study is finished or other seats hold all that it needs.
        """
        size = self.job.hand
        with self._lock:
            others = {row for row, holder in self._leases.holders().items() if holder != seat}
            labels = self.study.labels
            wanted = dict.fromkeys([*positions(list(keep), len(self.study.ids)), *self._hands[seat]])
            hand = [row for row in wanted if row not in labels and row not in others][:size]
            if self.finished:
                hand = []
            elif len(hand) < size:
                hand += self._more(size - len(hand), hand, others)
            return self._hold(seat, hand)

    def leave(self, seat: str, grace: float = 0) -> None:
        """Give back this seat's rows, unless it returns within `grace` seconds."""
        with self._lock:
            if grace:
                for row in self._hands[seat]:
                    self._leases.take(row, seat, grace)
            else:
                self._hold(seat, [])

    def close(self) -> None:
        for seat in list(self._hands):
            self.leave(seat)

    def answer(
        self, seat: str, row: int, label: Any, *, by: str | None, correct: bool = False, new: bool = False
    ) -> None:
        """Save a label; it is on disk when this returns. Repeating the call is harmless."""
        (row,) = positions(row, len(self.study.ids))
        with self._lock, self._undoable(seat, row):
            try:
                self.study.tell([row], [label], replace=correct, by=by, new_classes=[label] if new else ())
            except AnswerError:
                latest = self._latest(row)
                if correct or latest is None or latest[1].label is None:
                    raise
                words = self.job.units.words
                raise Overtaken(
                    f"{self.study.ids.describe(row)} was already {words.labelled} by {latest[1].by}, and "
                    f"that {words.label} stands. To change it, use the history."
                ) from None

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
                self._hold(seat, [step.row, *(row for row in self._hands[seat] if row != step.row)])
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

    def _more(self, count: int, hand: list[int], others: set[int]) -> list[int]:
        """Whoever holds one of an item's rows gets the rest of them too."""
        units = self.job.units
        taken, last = set(map(units.item, others)), set(map(units.item, hand[-1:]))
        spare = (units.most_per_item - 1) * (len(taken) + 1)
        asked = self.study.ask(count + spare, exclude=[*others, *hand])
        free = [row for row in asked if units.item(row) not in taken]
        return sorted(free, key=lambda row: units.item(row) not in last)[:count]

    def _hold(self, seat: str, rows: list[int]) -> list[int]:
        # The leases, unlike the hands, include those from before a restart.
        for row in {*self._hands[seat], *self._leases.holders()} - set(rows):
            self._leases.release(row, seat)
        self._hands[seat] = [row for row in rows if self._leases.take(row, seat)]
        return list(self._hands[seat])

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
