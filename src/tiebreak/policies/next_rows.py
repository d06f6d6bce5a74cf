"""Which rows to label for a proof that is not yet complete."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Indices
from tiebreak.stats.proof import Proof

_PAIRS_PER_BATCH = 12
# What one more label is expected to add to a pair's log wealth, when a batch is shared between pairs.
_GAIN_PER_LABEL = 0.1
# One label in so many goes to the earliest row of any pair, so that the gap closes against all of them.
_EARLIEST_EVERY = 3


class Request(NamedTuple):
    size: int
    exclude: Collection[int]
    labels_told: int


NextRows = Callable[[Proof, Request], list[int]]


def earliest_rows(proof: Proof, request: Request) -> list[int]:
    """Suits pairs whose rows nest, as those of cuts do: the earliest row of any serves most of them."""
    return _wanted(proof, proof.unsettled, request.size, request.exclude)


def poorest_pairs_first(proof: Proof, request: Request) -> list[int]:
    if proof.lost:
        return earliest_rows(proof, request)
    size, exclude, told = request
    earliest = (told % _EARLIEST_EVERY + size) // _EARLIEST_EVERY
    rows = _for_poorest_pairs(proof, size - earliest, exclude)
    if len(rows) < size:
        rows += _wanted(proof, proof.unsettled, size - len(rows), {*exclude, *rows})
    return rows


class EveryRowInTurn:
    """Random sampling, as a yardstick: it asks whether or not any pair needs the label."""

    _start = 0

    def __call__(self, proof: Proof, request: Request) -> list[int]:
        order, unlabelled = proof.assertions.candidates.order.items, proof.assertions.candidates.unlabelled
        while self._start < len(order) and not len(unlabelled(order[self._start : self._start + 1])):
            self._start += 1
        pieces = (unlabelled(order[start : start + 64]) for start in range(self._start, len(order), 64))
        rows = (row for piece in pieces for row in piece.tolist() if row not in request.exclude)
        return list(islice(rows, request.size))


def blocking_rows(proofs: Sequence[Proof]) -> tuple[int, ...]:
    """Unlabelled rows in a stretch, at the front of a pair's reading, that has many labels."""
    found: dict[int, None] = {}
    for part in proofs:
        poorest = part.unsettled[[part.progress().argmin()]]
        for pairs in (poorest, part.unsettled)[: len(part.unsettled)]:
            rows = next(part.ahead(pairs, 500), np.empty(0, dtype=np.int64))
            needs = partial(part.assertions.needs, pairs)
            labelled = ~np.isin(rows, part.assertions.candidates.items_of(needs(rows)))
            found.update(dict.fromkeys(needs(rows[: busy_stretch(labelled)]).tolist()))
    return tuple(found)


def busy_stretch(labelled: Any) -> int:
    """Over a quarter labelled, as when one sheet of three is back, and by more than two stray rows."""
    lead = np.cumsum(np.where(labelled, 3, -1))
    return int(lead.argmax()) if lead.max(initial=0) > 6 else 0


def _for_poorest_pairs(proof: Proof, count: int, exclude: Collection[int]) -> list[int]:
    log_wealth = np.log(np.maximum(proof.progress(), 1e-300))
    offers = []
    for place in np.argsort(log_wealth, kind="stable")[: min(count, _PAIRS_PER_BATCH)]:
        wanted = _wanted(proof, proof.unsettled[[place]], count, exclude)
        offers += [(log_wealth[place] + _GAIN_PER_LABEL * turn, row) for turn, row in enumerate(wanted)]
    offers.sort(key=lambda offer: offer[0])
    return list(dict.fromkeys(row for _, row in offers))[:count]


def _wanted(proof: Proof, pairs: Indices, count: int, exclude: Collection[int]) -> list[int]:
    """The earliest labels that any of these pairs needs."""
    order, first = proof.assertions.candidates.order.items, int(proof.reader.positions[pairs].min())
    pieces: Iterable[Any] = proof.ahead(pairs, 2 * count + len(exclude))
    if count == 1 and not exclude and first < len(order):
        pieces = [order[first : first + 1]]
    return _needed(proof, pairs, pieces, count, exclude)


def _needed(
    proof: Proof, pairs: Indices, pieces: Iterable[Any], count: int, exclude: Collection[int]
) -> list[int]:
    needs = partial(proof.assertions.needs, pairs)
    return list(
        islice((row for piece in pieces for row in needs(piece).tolist() if row not in exclude), count)
    )


def across(proofs: Sequence[Proof], next_rows: NextRows, request: Request) -> list[int]:
    """The last one's rows first. After an addition, those show whether a newcomer should lead."""
    rows: list[int] = []
    for part in reversed(proofs):
        if len(rows) < request.size:
            exclude = {*request.exclude, *rows} if rows else request.exclude
            rows += next_rows(part, Request(request.size - len(rows), exclude, request.labels_told))
    return rows
