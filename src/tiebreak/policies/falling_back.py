"""Where a table is too small for a claim about new rows, going on only to a verdict on its own rows."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Notes, Rows
from tiebreak.learner import Learner, Verdict

TOO_SMALL = (
    "The table is too small to settle this for new rows. The study now asks only for what settles it on "
    "these rows."
)


class FallingBack:
    """The verdict is always `inner`'s. `for_table` makes the learner that asks once that has given up."""

    def __init__(
        self, inner: Learner, for_table: Callable[[], Learner], lacks_rows: Callable[[], bool]
    ) -> None:
        """`lacks_rows` says whether a reader only waits for rows to be fetched."""
        self.inner, self._for_table, self._lacks_rows = inner, for_table, lacks_rows
        self._table: Learner | None = None
        self._untold: list[tuple[Rows, NDArray[Any]]] = []

    @property
    def notes(self) -> Notes:
        return self.inner.notes

    @property
    def certified(self) -> bool:
        return self.inner.certified

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.inner.tell(rows, labels)
        self._untold.append((rows, labels))

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        rows = self.inner.ask(count, exclude)
        return rows if len(rows) or not self._has_given_up() else self._told().ask(count, exclude)

    def verdict(self) -> Verdict:
        found = self.inner.verdict()
        if not self._has_given_up() or not len(self._told().ask(1)):
            return found
        waiting_on = self._told().verdict().waiting_on
        return replace(found, caveats=(TOO_SMALL, *found.caveats), waiting_on=waiting_on)

    def _has_given_up(self) -> bool:
        inner = self.inner
        return not (inner.certified or len(inner.ask(1)) or self._lacks_rows() or inner.verdict().ending)

    def _told(self) -> Learner:
        self._table = self._table or self._for_table()
        if self._untold:
            self._table.tell(*map(np.concatenate, zip(*self._untold, strict=True)))
            self._untold = []
        return self._table
