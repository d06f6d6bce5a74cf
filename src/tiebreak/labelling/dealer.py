"""Which rows each tab or terminal shows next."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from tiebreak.errors import StudyFileError
from tiebreak.study import dealing
from tiebreak.study.answers import positions
from tiebreak.study.claim import Claim
from tiebreak.study.holds import Hold
from tiebreak.study.loop import Loop, claim_of, doubles_for, hand_out, holding


class Dealer:
    """Serves any number of seats, from any thread. A seat is one tab or terminal, named by a word."""

    def __init__(self, study: Loop[Any]) -> None:
        self.study = study
        self.names: dict[str, str] = {}
        """Who sits at each seat that has been served, or "" until that is known."""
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
        restart. With no rows, either the study is finished or other seats or oracles hold all that it needs.
        """
        self.study.ask(0)  # any scan for more rows comes first, so that it keeps no other seat from saving
        shown = positions(list(keep), len(self.study.ids))
        with self._lock:
            names = {seat: self.names.setdefault(seat, "")}
            hand = hand_out(self.study, "seat", names, self.claim.hand, keep=shown)[seat]
            if not (owed := doubles_for(self.study, names[seat])):
                return hand
            # One comes next after the row on show, so that they lie among the others.
            seconds = [row for row in shown if row in owed] or owed[: 1 if hand else self.claim.hand]
            kept = [row for row in shown if row in (*hand, *seconds)] or hand[:1]
            return list(dict.fromkeys([*kept, *seconds, *hand]))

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

    def note_work(self, seat: str) -> None:
        """A seat that corrects labels is not idle, though none of its own rows is answered."""
        line = len(self.study.history())
        with self._lock, suppress(StudyFileError), holding(self.study) as holds:
            if seat in holds:
                holds[seat].line = line

    def show_next(self, seat: str, row: int) -> None:
        """Put a row first in this seat's hand, even one whose label is only about to be withdrawn."""
        line = len(self.study.history())
        with self._lock, holding(self.study) as holds:
            dealing.take_away(holds, [row])
            rows = [row, *(holds[seat].rows if seat in holds else ())]
            holds[seat] = Hold.starting("seat", self.names.setdefault(seat, ""), rows, line, len(rows))
