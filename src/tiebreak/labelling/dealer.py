"""Which rows each tab or terminal shows next."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from tiebreak.errors import StudyFileError
from tiebreak.study import dealing
from tiebreak.study.answers import positions
from tiebreak.study.claim import Claim
from tiebreak.study.handing import hand_out, hand_out_seconds, holding
from tiebreak.study.holds import Hold
from tiebreak.study.loop import Loop, claim_of

LATER_ANSWERS = 10
"""A row that was put off comes back after so many answers of its seat."""
_MOST_PUT_OFF = 20


class Dealer:
    """Serves any number of seats, from any thread. A seat is one tab or terminal, named by a word."""

    def __init__(self, study: Loop[Any]) -> None:
        self.study = study
        self.names: dict[str, str] = {}
        """Who sits at each seat that has been served, or "" until that is known."""
        self._put_off: dict[str, dict[int, int]] = defaultdict(dict)
        """By seat and row, how many answers are to go until it comes back."""
        self._next: dict[str, int] = {}
        self._lock = threading.RLock()

    @property
    def claim(self) -> Claim:
        """Not kept, since models may be added while people label."""
        return claim_of(self.study)

    @property
    def finished(self) -> bool:
        """Whether the study wants no more labels, from anyone."""
        return not self.study.ask(1)

    def deal(self, seat: str, keep: Iterable[int] = ()) -> list[int]:
        """Renew and fill up this seat's rows; the first is the one to show.

        An item's rows go to one seat, one after another. `keep` are rows that it shows already, as after a
        restart. With no rows, either the study is finished or it must wait for those that others hold.
        """
        self.study.ask(0)  # any scan for more rows comes first, so that it keeps no other seat from saving
        shown = positions(list(keep), len(self.study.ids))
        with self._lock:
            name, labels = self.names.setdefault(seat, ""), self.study.labels
            put_off = self._put_off[seat]
            due = [row for row, answers in put_off.items() if answers <= 0]
            for row in due:
                del put_off[row]
            first = [self._next.pop(seat)] if seat in self._next else []
            shown = [row for row in dict.fromkeys([*first, *shown, *due]) if row not in put_off]
            wanted = [row for row in (*put_off, *shown) if row not in labels]
            count = max(self.claim.hand + len(put_off.keys() - labels.keys()), len(wanted))
            held = hand_out(self.study, "seat", {seat: name}, count, keep=wanted)[seat]
            hand = [row for row in held if row not in put_off]
            count = 1 if hand else self.claim.hand
            seconds = hand_out_seconds(
                self.study, "seat", (seat, name), name, count, keep=shown, exclude=list(put_off)
            )
            if put_off and not (hand or seconds):
                put_off[next(iter(put_off))] = 0
                return self.deal(seat, shown)
            # A second labeller's row comes next after those in hand, so that they lie among the others.
            kept = [row for row in shown if row in (*hand, *seconds)] or hand[:1]
            return list(dict.fromkeys([*kept, *seconds, *hand]))

    def put_off(self, seat: str, row: int) -> None:
        """The row stays this seat's, and owed: no proof reads past it, so a hard row cannot be dodged."""
        (row,) = positions(row, len(self.study.ids))
        with self._lock:
            rows = self._put_off[seat]
            rows.pop(row, None)
            rows[row] = LATER_ANSWERS
            if len(rows) > _MOST_PUT_OFF:
                rows[next(iter(rows))] = 0

    def bring_back(self, seat: str, row: int) -> None:
        with self._lock:
            if self._put_off[seat].pop(row, None) is not None:
                self._next[seat] = row

    def count_answer(self, seat: str) -> None:
        with self._lock:
            self._put_off[seat] = {row: answers - 1 for row, answers in self._put_off[seat].items()}

    def release(self, key: str) -> None:
        """Free a holder's rows. Any answer that it still gives is kept."""
        with self._lock, holding(self.study) as holds:
            if key in holds:
                holds[key].end_within(0)

    def leave(self, seat: str, grace: float = 0) -> None:
        """Give back this seat's rows, unless it returns within `grace` seconds."""
        with self._lock, suppress(StudyFileError), holding(self.study) as holds:  # they lapse anyway
            if grace and seat in holds:
                holds[seat].end_within(grace)
            else:
                holds.pop(seat, None)

    def close(self) -> None:
        for seat in list(self.names):
            self.leave(seat)

    def show_next(self, seat: str, row: int, *, second: bool = False) -> None:
        """Put a row first in this seat's hand, even one whose label is only about to be withdrawn."""
        line = len(self.study.history())
        with self._lock, holding(self.study) as holds:
            dealing.take_away(holds, [row])
            self._put_off[seat].pop(row, None)
            hold = holds.setdefault(seat, Hold.starting("seat", self.names.setdefault(seat, ""), [], line))
            (hold.seconds if second else hold.rows).insert(0, row)
            self._next[seat] = row
