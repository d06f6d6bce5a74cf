"""Which rows to label for a contest that is not yet won."""

from collections.abc import Callable, Collection, Iterable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Indices
from tiebreak.evidence.contest import Contest
from tiebreak.evidence.order import ShuffledRows

_PAIRS_PER_BATCH = 12
# What one more label is expected to add to a pair's log wealth, when a batch is shared between pairs.
_GAIN_PER_LABEL = 0.1
# One label in so many goes to the earliest row of any pair, so that the gap closes against all of them.
_EARLIEST_EVERY = 4


class Request(NamedTuple):
    size: int
    exclude: Collection[int]
    labels_told: int


NextRows = Callable[[Contest, Request], list[int]]


def earliest_rows(contest: Contest, request: Request) -> list[int]:
    """Suits pairs whose rows nest, as those of cuts do: the earliest row of any serves most of them."""
    return _wanted(contest, contest.unsettled, request.size, request.exclude)


def poorest_pairs_first(contest: Contest, request: Request) -> list[int]:
    if contest.lost:
        return earliest_rows(contest, request)
    size, exclude, told = request
    earliest = (told % _EARLIEST_EVERY + size) // _EARLIEST_EVERY
    rows = _for_poorest_pairs(contest, size - earliest, exclude)
    if len(rows) < size:
        rows += _wanted(contest, contest.unsettled, size - len(rows), {*exclude, *rows})
    return rows


class EveryRowInTurn:
    """Random sampling, as a yardstick: it asks whether or not any pair needs the row."""

    _first_unlabelled = 0

    def __call__(self, contest: Contest, request: Request) -> list[int]:
        pool = contest.candidates.pool
        while self._first_unlabelled < len(pool.order) and pool.labelled[pool.order[self._first_unlabelled]]:
            self._first_unlabelled += 1
        pieces = (
            pool.order[start : start + 64] for start in range(self._first_unlabelled, len(pool.order), 64)
        )
        return _unlabelled(pool, pieces, request.size, request.exclude)


def blocking_rows(contest: Contest) -> tuple[int, ...]:
    """Unlabelled rows in a stretch, at the front of a pair's reading, that has many labels."""
    poorest = contest.unsettled[[contest.progress().argmin()]]
    found: dict[int, None] = {}
    for pairs in (poorest, contest.unsettled):
        rows = next(contest.ahead(pairs, 500), np.empty(0, dtype=np.int64))
        labelled = contest.candidates.pool.labelled[rows]
        # Over a quarter labelled, as when one sheet of three is back, and by more than two stray rows.
        lead = np.cumsum(np.where(labelled, 3, -1))
        if lead.max(initial=0) > 6:
            stretch = slice(int(lead.argmax()))
            found.update(dict.fromkeys(rows[stretch][~labelled[stretch]].tolist()))
    return tuple(found)


def _for_poorest_pairs(contest: Contest, count: int, exclude: Collection[int]) -> list[int]:
    log_wealth = np.log(np.maximum(contest.progress(), 1e-300))
    offers = []
    for place in np.argsort(log_wealth, kind="stable")[: min(count, _PAIRS_PER_BATCH)]:
        wanted = _wanted(contest, contest.unsettled[[place]], count, exclude)
        offers += [(log_wealth[place] + _GAIN_PER_LABEL * turn, row) for turn, row in enumerate(wanted)]
    offers.sort(key=lambda offer: offer[0])
    return list(dict.fromkeys(row for _, row in offers))[:count]


def _wanted(contest: Contest, pairs: Indices, count: int, exclude: Collection[int]) -> list[int]:
    """The earliest unlabelled rows that any of these pairs needs."""
    pool, first = contest.candidates.pool, int(contest.positions[pairs].min())
    if count == 1 and not exclude and first < len(pool.order):
        return [int(pool.order[first])]
    return _unlabelled(pool, contest.ahead(pairs, 2 * count + len(exclude)), count, exclude)


def _unlabelled(
    pool: ShuffledRows, pieces: Iterable[NDArray[Any]], count: int, exclude: Collection[int]
) -> list[int]:
    rows = (row for piece in pieces for row in piece[~pool.labelled[piece]].tolist())
    return list(islice((row for row in rows if row not in exclude), count))
