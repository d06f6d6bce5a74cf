"""Runs an algorithm, written as a generator, by asking and telling."""

from collections.abc import Callable, Collection, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Mask, Rows, without_repeats
from tiebreak.papers.algorithms.a2 import a2
from tiebreak.papers.algorithms.cal import cal
from tiebreak.papers.algorithms.dhm import dhm
from tiebreak.papers.algorithms.passive import passive
from tiebreak.papers.algorithms.run import Run, Steps

ALGORITHMS: dict[str, Callable[[Run], Steps]] = {"a2": a2, "dhm": dhm, "cal": cal, "passive": passive}

_UNTOLD = -2
_ROWS_TO_SEARCH_FOR_GAPS = 2_000


class Driver:
    """The algorithm sees a label only when it yields that row, so the order of telling cannot matter."""

    def __init__(self, run: Run, steps: Steps, rows: int = 0) -> None:
        self.run, self._steps = run, steps
        self.codes = np.full(rows, _UNTOLD, dtype=np.int32)
        self.read = np.zeros(rows, dtype=bool)
        """The rows whose labels the algorithm has been sent."""
        self._wait_for(next(steps, None))
        self._advance()

    @property
    def certified(self) -> bool:
        return self.run.done

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        excluded = np.fromiter(exclude, dtype=np.int64)
        return self._ahead(count, lambda rows: (self.codes[rows] == _UNTOLD) & ~np.isin(rows, excluded))

    def waiting_on(self, known: Rows) -> tuple[int, ...]:
        """Unanswered rows in a stretch, next in line to be read, that is otherwise mostly answered."""
        # Repeats and known labels turn up all along the line, and are no sign that a row was passed over.
        fresh = ~self.read
        fresh[known] = False
        answered = np.count_nonzero(fresh & (self.codes != _UNTOLD))
        rows = self._ahead(min(2 * int(answered), _ROWS_TO_SEARCH_FOR_GAPS), lambda rows: fresh[rows])
        lead = np.cumsum(np.where(self.codes[rows] == _UNTOLD, -1, 1))
        stretch = rows[: lead.argmax() if lead.max(initial=-1) >= 0 else 0]
        return tuple(stretch[self.codes[stretch] == _UNTOLD].tolist())

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.codes[rows] = labels
        self._advance()

    def _ahead(self, count: int, chosen: Callable[[Rows], Mask]) -> Rows:
        """The first `count` distinct chosen rows that the algorithm needs, or probably will."""
        found = np.empty(0, dtype=np.int64)
        if self._needed is not None:
            for rows in chain(self._missing(max(count, 256)), self.run.source.upcoming(self.run.region)):
                found = without_repeats(np.concatenate((found, rows[chosen(rows)])))
                if len(found) >= count:
                    break
        return found[:count]

    def _wait_for(self, rows: Rows | None) -> None:
        self._needed, self._told = rows, 0
        if rows is not None and (lacking := rows.max(initial=-1) + 1 - len(self.codes)) > 0:
            self.codes = np.pad(self.codes, (0, max(lacking, len(self.codes))), constant_values=_UNTOLD)
            self.read = np.pad(self.read, (0, len(self.codes) - len(self.read)))

    def _missing(self, step: int) -> Iterator[Rows]:
        needed = np.empty(0, dtype=np.int64) if self._needed is None else self._needed
        return (needed[start : start + step] for start in range(self._told, len(needed), step))

    def _advance(self) -> None:
        while self._needed is not None:
            for rows in self._missing(1024):
                untold = self.codes[rows] == _UNTOLD
                self._told += int(untold.argmax()) if untold.any() else len(rows)
                if untold.any():
                    return
            self.read[self._needed] = True
            try:
                self._wait_for(self._steps.send(self.codes[self._needed]))
            except StopIteration:
                self._wait_for(None)
