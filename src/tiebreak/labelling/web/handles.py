"""The numbers by which the page knows rows. An output's own would tell if its model was added later."""

import hashlib
from collections.abc import Iterable

_HALF_BITS, _ROUNDS = 20, 4
_HALF = (1 << _HALF_BITS) - 1


class Handles:
    """A shuffle of all numbers of 40 bits, by Feistel's method. It is the same after a restart."""

    def __init__(self, key: str | None) -> None:
        """Without a key, rows keep their numbers."""
        self._key, self._rounds = key, range(0 if key is None else _ROUNDS)

    def of(self, row: int) -> int:
        return self._mixed(row, self._rounds)

    def row(self, handle: int) -> int:
        return self._mixed(handle, reversed(self._rounds))

    def _mixed(self, number: int, rounds: Iterable[int]) -> int:
        """Each round changes one half by a hash of the other, so running it again undoes it."""
        for turn in rounds:
            kept, changed = (0, _HALF_BITS) if turn % 2 else (_HALF_BITS, 0)
            digest = hashlib.blake2b(f"{self._key} {turn} {number >> kept & _HALF}".encode(), digest_size=4)
            number ^= (int.from_bytes(digest.digest()) & _HALF) << changed
        return number
