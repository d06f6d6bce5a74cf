"""Which rows to label for a contest that is not yet won."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Indices
from tiebreak.policies.in_order import busy_stretch
from tiebreak.stats.contest import Contest
from tiebreak.stats.panel import Contests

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
    """Random sampling, as a yardstick: it asks whether or not any pair needs the label."""

    _start = 0

    def __call__(self, contest: Contest, request: Request) -> list[int]:
        order, unlabelled = contest.candidates.pool.order, contest.candidates.unlabelled
        while self._start < len(order) and not len(unlabelled(order[self._start : self._start + 1])):
            self._start += 1
        pieces = (unlabelled(order[start : start + 64]) for start in range(self._start, len(order), 64))
        rows = (row for piece in pieces for row in piece.tolist() if row not in request.exclude)
        return list(islice(rows, request.size))


def blocking_rows(contest: Contest | Contests) -> tuple[int, ...]:
    """Unlabelled rows in a stretch, at the front of a pair's reading, that has many labels."""
    found: dict[int, None] = {}
    for part in contest.parts:
        for pairs in (part.unsettled[[part.progress().argmin()]], part.unsettled):
            rows = next(part.ahead(pairs, 500), np.empty(0, dtype=np.int64))
            needs = partial(part.candidates.needs, part.candidate, pairs)
            labelled = ~np.isin(rows, part.candidates.rows_of(needs(rows)))
            found.update(dict.fromkeys(needs(rows[: busy_stretch(labelled)]).tolist()))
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
    """The earliest labels that any of these pairs needs."""
    order, first = contest.candidates.pool.order, int(contest.positions[pairs].min())
    pieces: Iterable[Any] = contest.ahead(pairs, 2 * count + len(exclude))
    if count == 1 and not exclude and first < len(order):
        pieces = [order[first : first + 1]]
    return _needed(contest, pairs, pieces, count, exclude)


def _needed(
    contest: Contest, pairs: Indices, pieces: Iterable[Any], count: int, exclude: Collection[int]
) -> list[int]:
    needs = partial(contest.candidates.needs, contest.candidate, pairs)
    return list(
        islice((row for piece in pieces for row in needs(piece).tolist() if row not in exclude), count)
    )


def across_parts(next_rows: NextRows, contest: Contest | Contests, request: Request) -> list[int]:
    """The newest referee's rows first, since they show whether a newcomer should lead."""
    rows: list[int] = []
    for part in reversed(contest.parts):
        if len(rows) < request.size:
            exclude = {*request.exclude, *rows} if rows else request.exclude
            rows += next_rows(part, Request(request.size - len(rows), exclude, request.labels_told))
    return rows
