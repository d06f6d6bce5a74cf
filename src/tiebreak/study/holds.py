"""The record of who holds which rows, which every program that works on a study shares."""

import json
import os
import socket
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from pathlib import Path
from time import time
from typing import Literal

from tiebreak.errors import StudyFileError
from tiebreak.study import doubles
from tiebreak.study.state import State

Kind = Literal["seat", "sheet", "oracle"]
"""A seat is one tab or terminal."""

SECONDS: dict[Kind, float] = {"seat": 600, "oracle": 3600, "sheet": 14 * 24 * 3600}
"""How long a hold lasts unless it is renewed."""


@dataclass
class Hold:
    """The rows that one holder has. Nobody else is dealt them until it ends or is released."""

    kind: Kind
    name: str
    """The labeller, if known, or the sheet's path."""
    rows: list[int]
    until: float
    line: int
    """How long the history was when the holder began, or last had a row answered."""
    program: tuple[str, int] | None
    """The machine and the process that it ends with."""
    seconds: list[int] = field(default_factory=list)
    """Labelled rows that it has as their second labeller."""

    @classmethod
    def starting(cls, kind: Kind, name: str, rows: list[int], line: int) -> "Hold":
        program = None if kind == "sheet" else (socket.gethostname(), os.getpid())
        return cls(kind, name, rows, time() + SECONDS[kind], line, program)

    def end_within(self, seconds: float) -> None:
        self.until = min(self.until, time() + seconds)

    @property
    def all_rows(self) -> list[int]:
        return [*self.rows, *self.seconds]

    @property
    def until_text(self) -> str:
        """In this machine's time zone."""
        return f"{datetime.fromtimestamp(self.until):%Y-%m-%d %H:%M}"

    @property
    def holder(self) -> str:
        """Who has it, for a sentence."""
        if self.kind == "oracle":
            return "An oracle" if self.name == "oracle" else f"The oracle {self.name}"
        return f"The sheet {Path(self.name).name}" if self.kind == "sheet" else self.name or "Someone"

    @property
    def ended(self) -> bool:
        return self.until <= time() or (self.program is not None and _has_exited(*self.program))


class Holds:
    """Holds by their holder's key, in a JSON file beside the study that is there only while there are any.

    They are no evidence, so they stay out of the study, where each renewal would sync the disk. The study's
    write lock guards them all the same. A study that cannot be written keeps its own holds in memory.
    """

    def __init__(self, state: State) -> None:
        self._state, self._path = state, state.store.holds_path
        self._private: dict[str, Hold] | None = None if self._path else {}

    def read(self) -> dict[str, Hold]:
        """Those that still last, without the rows that have been answered."""
        return self._lasting(self._all())

    def overdue_rows(self) -> set[int]:
        """Those of the sheets that were released or ran out of time, and have not come back."""
        return {
            row for hold in self._all().values() if hold.kind == "sheet" and hold.ended for row in hold.rows
        }

    def _all(self) -> dict[str, Hold]:
        return self._stored() if self._private is None else self._private

    def _lasting(self, holds: dict[str, Hold]) -> dict[str, Hold]:
        state, holds = self._state, {key: hold for key, hold in holds.items() if not hold.ended}
        waiting = doubles.waiting(state) if any(hold.seconds for hold in holds.values()) else {}
        for hold in holds.values():
            hold.seconds = [row for row in hold.seconds if row in waiting]
            open_rows = [row for row in hold.rows if row not in state.labels]
            if open_rows != hold.rows:
                hold.rows, hold.line = open_rows, len(state.history)
        return {key: hold for key, hold in holds.items() if hold.all_rows}

    @contextmanager
    def changing(self, returned: Collection[int] = ()) -> Iterator[dict[str, Hold]]:
        """The holds to edit. No other program changes them or the labels meanwhile.

        A sheet whose hold has ended stays on record until its rows have `returned` on one.
        """
        store = self._state.store
        if store.writable:
            self._private = None
        elif self._private is None:
            self._private = self._stored()
        with store.transaction() if self._private is not None else store.locked():
            self._state.refresh()
            known = self._all()
            overdue = {
                key: replace(hold, rows=[row for row in hold.rows if row not in returned], seconds=[])
                for key, hold in known.items()
                if hold.kind == "sheet" and hold.ended
            }
            yield (holds := self._lasting(known))
            holds = {key: hold for key, hold in (*overdue.items(), *holds.items()) if hold.all_rows}
            if self._private is None:
                self._write(holds)
            else:
                self._private = holds

    def _stored(self) -> dict[str, Hold]:
        assert self._path is not None
        # Losing the file, as in a power cut, at worst has a row answered twice.
        with suppress(OSError, LookupError, TypeError, ValueError):
            study, holds = json.loads(self._path.read_bytes())
            if study == self._study():
                names = {each.name for each in fields(Hold)}  # an earlier release wrote others too
                read = ((key, Hold(**{name: own[name] for name in names & {*own}})) for key, own in holds)
                return dict(_with_paths(read, self._path.parent.joinpath))
        return {}

    def _write(self, holds: dict[str, Hold]) -> None:
        assert self._path is not None
        draft = self._path.with_name(f"{self._path.name}.part")
        try:
            if holds:
                entries = [(key, vars(hold)) for key, hold in _with_paths(holds.items(), self._from_study)]
                draft.write_text(json.dumps([self._study(), entries]), "ascii")
                draft.replace(self._path)
            else:
                self._path.unlink(missing_ok=True)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            raise StudyFileError(
                f"Cannot note who holds which rows in {self._path}: {error.strerror}. Earlier labels are "
                "safe. Check that the disk is not full and that you may replace that file, then try again."
            ) from None

    def _from_study(self, sheet: str) -> Path:
        """So that a folder can be moved with its sheets, or be mounted elsewhere on another machine."""
        assert self._path is not None
        path, folder = Path(sheet), self._path.parent
        return path.relative_to(folder) if path.is_relative_to(folder) else path

    def _study(self) -> list[int]:
        """Tells this study from another that was copied over it."""
        return [self._state.settings.seed, self._state.settings.rows]


def _with_paths(holds: Iterable[tuple[str, Hold]], path: Callable[[str], Path]) -> Iterator[tuple[str, Hold]]:
    """A sheet's path is both its key and its name."""
    for key, hold in holds:
        name = str(path(key))
        yield (name, replace(hold, name=name)) if hold.kind == "sheet" else (key, hold)


def _has_exited(machine: str, process: int) -> bool:
    """Only POSIX can ask without harm: on Windows, the same call would stop the process."""
    if os.name == "posix" and machine == socket.gethostname():
        try:
            os.kill(process, 0)
        except OSError as error:
            return isinstance(error, ProcessLookupError)
    return False
