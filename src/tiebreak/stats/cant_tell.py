"""The same comparison, with every "can't tell" counted against one candidate."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import CANT_TELL, Floats, Indices, Integers, Mask, Rows
from tiebreak.stats.candidates import Candidates, Pairs


def is_cant_tell(codes: NDArray[Any]) -> Mask:
    """Class codes have a code for it, and real numbers NaN."""
    return np.isnan(codes) if codes.dtype.kind == "f" else codes == CANT_TELL


def against_one(
    candidates: Candidates, candidate: int, count_differing: Callable[[Rows], Integers]
) -> Candidates:
    """`count_differing` says for each pair on how many of some rows it may differ."""
    return cast(Candidates, _AgainstOne(candidates, candidate, count_differing))


class _AgainstOne:
    """Candidates as they stand now, but on a "can't tell" row this one loses all that it can.

    No true label could make a difference larger, so what is proved here holds whatever those labels are.
    """

    def __init__(
        self, candidates: Candidates, candidate: int, count_differing: Callable[[Rows], Integers]
    ) -> None:
        self._candidates, pool = candidates, candidates.pool
        skipped = np.flatnonzero(pool.labelled & is_cant_tell(pool.labels))
        pairs = candidates.pairs(candidate)
        self._lost = pairs.highest * count_differing(skipped)
        known = pairs.highest * count_differing(skipped[pool.outside[skipped]])
        self._pairs = replace(pairs, known_totals=pairs.known_totals + known)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._candidates, name)

    def pairs(self, candidate: int) -> Pairs:
        return self._pairs

    def worst_totals(self, candidate: int, pairs: Indices) -> Integers:
        return self._candidates.worst_totals(candidate, pairs) + self._lost[pairs]

    def differences(
        self, candidate: int, pairs: Indices, positions: Indices
    ) -> tuple[Integers, Floats | None]:
        differences, guesses = self._candidates.differences(candidate, pairs, positions)
        skipped = is_cant_tell(self.pool.labels[self.pool.order[positions]])
        return np.where(skipped, self._pairs.highest[pairs, None], differences), guesses


def looks_hopeless(read: Any, total: Any, due: Any) -> Any:
    """Whether a sum is so far over what is `due` for each row that more labels would be wasted."""
    return total - due * read > 1.5 * np.sqrt(read + 10)
