"""Which rows each tab or terminal shows next."""

import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tiebreak.labelling.leases import Leases
from tiebreak.study.answers import positions
from tiebreak.study.job import Job
from tiebreak.study.loop import Loop, job_of


class Dealer:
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
        self._lock = threading.RLock()

    @property
    def job(self) -> Job:
        """Not kept, since models may be added while people label."""
        return job_of(self.study)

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

    def show_next(self, seat: str, row: int) -> None:
        with self._lock:
            self._hold(seat, [row, *(other for other in self._hands[seat] if other != row)])
