"""The learner behind a promised precision or recall: which cut to work on next."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Integers, Notes, Rows
from tiebreak.learner import Verdict
from tiebreak.phrases import rounded
from tiebreak.stats.promises import Precision, Promise, Recall
from tiebreak.stats.ranked import NEGATIVE, POSITIVE, UNSURE, CutSums, RankedRows

# Ruling out better cuts begins once the best looks to be within this share of the tolerance.
_NEAR_ENOUGH = 0.7
# Labels speak for rows whose ranks are within about this much of theirs, in logarithms.
_SMOOTHING = 0.12
_MIXTURE_COST = 0.7
# The next cut to prove is the one that multiplies the flagged rows most for each label, with these added.
_FEW_ROWS, _OVERHEAD = 20, 60
# How fast the chance of proving a cut falls, as its likely cost passes the labels left in the budget.
_STEEPNESS = 6


def for_precision(promise: Precision, tolerance: float, left: float) -> Iterator[tuple[CutSums, int]]:
    """Cuts to read for, the most useful first, with `left` labels to spend."""
    rows, ranks, allowed = promise.rows, promise.rows.ranks, 1 - promise.target
    negatives = _expected(rows, rows.tally[NEGATIVE] + rows.tally[UNSURE], allowed / 2).cumsum() / np.maximum(
        ranks, 1
    )
    hopeful = np.flatnonzero((ranks > promise.flagged) & (negatives <= allowed) & (promise.unlabelled > 0))
    if len(hopeful) and promise.flagged < (1 - _NEAR_ENOUGH * tolerance) * ranks[hopeful[-1]]:
        rate = np.clip(negatives[hopeful], 1e-6, allowed)
        growth = rate * np.log(rate / allowed) + (1 - rate) * np.log((1 - rate) / promise.target)
        # A cut can count on the shares of the cuts a little above it, which its own rows will prove.
        gathered = promise.own_shares.cumsum()
        share = np.maximum(promise.shares[hopeful], gathered[hopeful] / 2)
        lacking = promise.goal + _MIXTURE_COST - np.log(share) - promise.proving.now[hopeful]
        cost = 1 / (np.maximum(growth, 1e-9) / np.maximum(lacking, 0.1) + 1 / promise.unlabelled[hopeful])
        gains = np.log((ranks[hopeful] + _FEW_ROWS) / (promise.flagged + _FEW_ROWS))
        chance = 1 / (1 + (cost / left) ** _STEEPNESS)
        best = int(hopeful[np.argmax(chance * gains / (cost + _OVERHEAD + (left if left < np.inf else 0)))])
        # Rows read to rule out a cut a little lower also prove this one, and may end the study.
        if promise.flagged < (1 - tolerance) * ranks[best] or left < len(rows.told):
            yield promise.proving, best
    for cell in np.flatnonzero(
        promise.open & (promise.flagged < (1 - tolerance) * promise.cell_ends)
    ).tolist():
        yield promise.refuting, cell
        yield promise.refuting, min(cell + 1, len(ranks) - 1)


def for_recall(promise: Recall, tolerance: float, left: float) -> Iterator[tuple[CutSums, int]]:
    rows = promise.rows
    caught = _expected(rows, rows.tally[POSITIVE], 0.0).cumsum()
    best = rows.ranks[np.argmax(caught >= promise.target * caught[-1])]
    options = [(promise.proving, max(promise.first_proved - 1, 0)), (promise.refuting, promise.first_open)]
    near = promise.flagged < len(rows.ordered) and best >= (1 - _NEAR_ENOUGH * tolerance) * promise.flagged
    yield from reversed(options) if near and left >= len(rows.told) else options


def _expected(rows: RankedRows, hits: Integers, hope: float) -> Floats:
    """For each block, how many of its rows are likely to be hits, given these among its labelled ones."""
    labelled, places = rows.tally.sum(axis=0), np.log(np.maximum(rows.ranks, 1))
    seen = np.flatnonzero(labelled)
    nearness = 1 / (1 + (np.abs(places[:, None] - places[seen]) / _SMOOTHING) ** 3)
    rates = (nearness @ hits[seen] + 0.02 * hope) / (nearness @ labelled[seen] + 0.02)
    return hits + rates * (np.diff(rows.ranks, prepend=0) - labelled)


class Promising:
    """`begin` makes the evidence, once `rows` has the first labels, which include the known ones.

    `most_labels` is the budget plus the known labels. It steers what is asked, and never the evidence.
    """

    def __init__(
        self,
        rows: RankedRows,
        begin: Callable[[], Promise],
        useful: Callable[[Any, float, float], Iterator[tuple[CutSums, int]]],
        tolerance: float,
        most_labels: float = np.inf,
    ) -> None:
        self._rows, self._begin, self._useful, self._tolerance = rows, begin, useful, tolerance
        self._most_labels = most_labels
        self._promise: Promise | None = None
        self.notes: Notes = {}

    @property
    def promise(self) -> Promise:
        assert self._promise is not None
        return self._promise

    @property
    def certified(self) -> bool:
        return self.promise.flagged > 0 and self.promise.room <= self._tolerance

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        self._rows.record(rows, labels)
        self._promise = self._promise or self._begin()
        self._promise.update()
        # Most cuts are never worked on, so only the one that is calls for more rows.
        for sums, cut in () if self._rows.all_at_hand else self._cuts_to_read():
            weights = sums.weights[:, cut]
            if self._rows.runs_out(cut, weights) or len(self._rows.upcoming(cut, weights, 1)):
                break

    def _cuts_to_read(self) -> Iterable[tuple[CutSums, int]]:
        left = max(self._most_labels - len(self._rows.told), 1)
        return (
            () if self.promise.room <= self._tolerance else self._useful(self.promise, self._tolerance, left)
        )

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        found: dict[int, None] = {}
        for sums, cut in self._cuts_to_read():
            rows = self._rows.upcoming(cut, sums.weights[:, cut], count + len(exclude) + len(found))
            found.update(dict.fromkeys(row for row in rows.tolist() if row not in exclude))
            if len(found) >= count:
                break
        return np.array(list(found)[:count], dtype=np.int64)

    def verdict(self) -> Verdict:
        promise = self.promise
        ending: Literal["conditional", "failed"] | None = None
        if promise.limit == 0:
            ending = "failed"
        elif self._rows.tally[UNSURE].any() and not self._rows.population:
            ending = "conditional"
        room = rounded(promise.room, 3)
        return Verdict(
            promise,
            min(room, self._tolerance) if self.certified else room or 1.0,
            self.certified,
            ending=ending,
        )
