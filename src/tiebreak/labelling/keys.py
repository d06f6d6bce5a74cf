"""The keys that the page and the terminal have in common."""

import threading
from collections.abc import Sequence

CANT_TELL, UNDO, HISTORY, NEW_CLASS, QUIT = "?", "u", "h", "+", "q"
LATER, NOTE = "l", "n"
"""A class that is named by one of these keeps it."""

_DIGITS, _TEN = "1234567890", "t"


class ClassKeys:
    """A class keeps its key for as long as it is on offer. One that is undone leaves its key to the next."""

    def __init__(self) -> None:
        self._holders: list[int | None] = []
        self._lock = threading.Lock()

    def of(self, offered: Sequence[str | None]) -> list[str | None] | None:
        """By class, with None for one that is not on offer. None where labels have to be typed."""
        live = [place for place, name in enumerate(offered) if name is not None]
        if not 0 < len(live) <= len(_DIGITS):
            return None
        with self._lock:
            holders = [place if place in live else None for place in self._holders]
            for place in live:
                if place not in holders:
                    holders += [] if None in holders else [None]
                    holders[holders.index(None)] = place
            self._holders = holders
        names = ["" if place is None else str(offered[place]) for place in holders]
        keys = dict(zip(holders, _keys(names), strict=True))
        return [keys.get(place) for place in range(len(offered))]


def grade_keys(low: float, high: float) -> dict[str, int]:
    """For a range of a few whole numbers, such as 1 to 5. From 0 to 1, most grades would be fractions."""
    if low % 1 or high % 1 or not 0 <= low < high - 1 < 10:
        return {}
    return {_TEN if grade == 10 else str(grade): grade for grade in range(int(low), int(high) + 1)}


def _keys(classes: Sequence[str]) -> list[str]:
    """A class named by one letter or digit gets that key, so that pressing 1 never means the class 0."""
    names = [name.lower().removesuffix(".0") for name in classes]
    own = {
        name
        for name in names
        if len(name) == 1 and name.isascii() and name.isalnum() and names.count(name) == 1
    } - {UNDO, HISTORY, QUIT}
    spare = (digit for digit in _DIGITS if digit not in own)
    return [name if name in own else next(spare) for name in names]
