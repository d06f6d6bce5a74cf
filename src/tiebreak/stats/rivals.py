"""Models as candidates for any kind of label, helped by a guess if there is one."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Indices, Integers, Mask, Rows
from tiebreak.stats.candidates import Candidates, Pairs
from tiebreak.stats.guided_wealth import GuidedWealth
from tiebreak.stats.marks import Limits, Marks
from tiebreak.stats.order import Head, ShuffledRows

_CELLS_AT_ONCE = 1 << 21


def in_pieces(items: NDArray[Any], models: int) -> Iterator[NDArray[Any]]:
    step = _CELLS_AT_ONCE // models + 1
    return (items[start : start + step] for start in range(0, len(items), step))


def guessed_totals(marks: Marks) -> Floats:
    """Each model's loss over all the items, by the guess."""
    models, items = marks.answers.shape
    if marks.guess is None:
        return np.zeros(models)
    return np.sum([marks.guessed(piece).sum(axis=1) for piece in in_pieces(np.arange(items), models)], axis=0)


@dataclass(frozen=True)
class Lineup:
    """What is fixed about the models before the shuffle."""

    disagreements: Integers
    guessed: Floats
    """As `guessed_totals` gives them."""
    weights: Floats
    """Candidates by challengers: each pair's share of δ, or 0 if it is not tested here."""
    known: Rows
    """The units whose labels are facts. A pair's items that these decide leave its sample."""


class Rivals(Candidates):
    """`harsh` counts a "can't tell" against the candidate, and otherwise as a tie."""

    wealth = GuidedWealth

    def __init__(self, pool: ShuffledRows, marks: Marks, lineup: Lineup, *, harsh: bool) -> None:
        self.pool, self.marks, self.lineup, self._harsh = pool, marks, lineup, harsh
        self.scale, self.unit, self.variance = marks.scale, Fraction(1, marks.scale), marks.variance
        known = lineup.known[: 0 if pool.population else None]
        self._known, self._known_items = marks.mask(known), np.unique(marks.items(known))
        self._head = Head(pool, lambda items: marks.answers.take(items, axis=1))
        self._worst: dict[int, tuple[int, Integers]] = {}
        models = len(marks.answers)
        self._vote_weight = 1 / (models - 2) if models > 2 and marks.votes else 0.0
        self.pool_wealth = partial(self.wealth, guessing=(self._vote_weight > 0, marks.guess is not None))

    def record(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.marks.record(rows, labels)

    def choice(self, candidate: int) -> int:
        return candidate

    def candidate(self, choice: int) -> int | None:
        return choice if 0 <= choice < len(self.marks.answers) else None

    def harsh(self, candidate: int) -> "Rivals":
        return type(self)(self.pool, self.marks, self.lineup, harsh=True)

    def pairs(self, candidate: int) -> Pairs:
        lineup, models = self.lineup, len(self.marks.answers)
        sizes, known_totals = lineup.disagreements[candidate].copy(), np.zeros(models, dtype=np.int64)
        dissent = lineup.disagreements.sum(axis=1)
        guess_totals = np.array(
            [(dissent[candidate] - dissent) * self._vote_weight, lineup.guessed[candidate] - lineup.guessed]
        )
        for items in in_pieces(self._known_items, models):
            answers, limits = self.marks.answers[:, items], self.marks.limits(items, self._known)
            decided = (answers != answers[candidate]) & limits.answered & limits.answered[candidate]
            sizes -= decided.sum(axis=1)
            known_totals += (self._differences(candidate, limits) * decided).sum(axis=1)
            guess_totals -= (self._guesses(candidate, items) * decided).sum(axis=2)
        depths = self.pool.depths(candidate, np.arange(models))
        return Pairs(
            sizes, np.full(models, self.scale), lineup.weights[candidate], known_totals, guess_totals, depths
        )

    def worst_totals(self, candidate: int, pairs: Indices) -> Integers:
        marks = self.marks
        counted, totals = self._worst.get(candidate) or (0, self._worst_at_first(candidate))
        if len(fresh := marks.told[counted:]):
            for items in in_pieces(np.unique(marks.items(fresh)), len(marks.answers)):
                totals = totals + self._change(candidate, items, fresh)
            self._worst[candidate] = len(marks.told), totals
        return totals[pairs]

    def region(self, candidate: int, pairs: Indices, start: int, stop: int) -> Indices:
        self._head.upto(stop)
        positions = np.arange(start, stop)
        return positions[self.disagreement(candidate, pairs, positions).any(axis=0)]

    def disagreement(self, candidate: int, pairs: Indices, positions: Indices) -> Mask:
        head = self._head.upto(0)
        differs = head[pairs[:, None], positions] != head[candidate, positions]
        if len(self._known_items):
            differs &= ~self._have(self._known, candidate, pairs, self.pool.order[positions])
        return differs

    def ready(self, candidate: int, pairs: Indices, positions: Indices) -> Mask:
        return self._have(self.marks.answered, candidate, pairs, self.pool.order[positions])

    def differences(self, candidate: int, pairs: Indices, positions: Indices) -> tuple[Integers, Floats]:
        items = self.pool.order[positions]
        differences = self._differences(candidate, self.marks.limits(items))
        return differences[pairs], self._guesses(candidate, items)[:, pairs]

    def needs(self, candidate: int, pairs: Indices, rows: Rows) -> Rows:
        marks = self.marks
        differs = marks.answers[pairs[:, None], rows] != marks.answers[candidate, rows]
        units = marks.units(np.append(pairs, candidate)[:, None], rows)
        return self.marks.open_among(np.where(np.vstack((differs, differs.any(axis=0))), units, -1))

    def unlabelled(self, rows: NDArray[Any]) -> Rows:
        return self.marks.open_among(self.marks.units(slice(None), rows))

    def rows_of(self, labelled: Rows) -> Rows:
        return self.marks.items(labelled)

    def _have(self, labelled: Mask, candidate: int, pairs: Indices, items: NDArray[Any]) -> Mask:
        return (
            labelled[self.marks.units(pairs[:, None], items)] & labelled[self.marks.units(candidate, items)]
        )

    def _differences(self, candidate: int, limits: Limits) -> Integers:
        """The most that the candidate can have lost to each model, where their answers differ."""
        differences = limits.high[candidate] - limits.low
        return differences if self._harsh else differences * ~(limits.skipped | limits.skipped[candidate])

    def _worst_at_first(self, candidate: int) -> Integers:
        totals, blank = (
            self.scale * self.lineup.disagreements[candidate],
            self.marks.mask(self.marks.told[:0]),
        )
        for items in in_pieces(self.marks.free_items, len(totals)):
            answers = self.marks.answers[:, items]
            saved = self.scale - self._differences(candidate, self.marks.limits(items, blank))
            totals -= (saved * (answers != answers[candidate])).sum(axis=1)
        return totals

    def _change(self, candidate: int, items: Rows, fresh: Rows) -> Integers:
        """What the fresh labels did to each pair's worst total on these items."""
        marks, answers = self.marks, self.marks.answers[:, items]
        now = marks.limits(items)
        new = np.isin(marks.units(slice(None), items), fresh)
        before = Limits(
            now.low * ~new, np.where(new, self.scale, now.high), now.answered & ~new, now.skipped & ~new
        )
        change = self._differences(candidate, now) - self._differences(candidate, before)
        return (change * (answers != answers[candidate])).sum(axis=1)

    def _guesses(self, candidate: int, items: NDArray[Any]) -> Floats:
        """Two guesses at each difference: by the other models' vote, and by the user's guess."""
        answers = self.marks.answers[:, items]
        votes = np.zeros(answers.shape, dtype=np.int64)
        if self._vote_weight:
            keyed = answers.astype(np.int64) * len(items) + np.arange(len(items))
            _, places, counts = np.unique(keyed, return_inverse=True, return_counts=True)
            votes = counts[places].reshape(answers.shape)
        losses = np.zeros(answers.shape) if self.marks.guess is None else self.marks.guessed(items)
        return np.array([(votes - votes[candidate]) * self._vote_weight, losses[candidate] - losses])
