"""Models as candidates, for any kind of label: each may win, and each of the others challenges it."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Indices, Integers, Mask, Rows
from tiebreak.stats.assertions import Assertions, Candidates
from tiebreak.stats.counts import PairCounts
from tiebreak.stats.losses import Known, Limits, Losses, in_pieces
from tiebreak.stats.order import Head, Order
from tiebreak.stats.stakes import GUESS, VOTE

_VOTES_KEPT = 50_000


class Comparisons(Candidates):
    def __init__(
        self,
        order: Order,
        losses: Losses,
        counts: PairCounts,
        shares: Floats,
        *,
        known: Known | None,
        copies: Indices | None = None,
        covers: Callable[[Rows], Mask] | None = None,
    ) -> None:
        """Args:
        shares: Candidates by challengers: each pair's share of δ, or 0 if it is not tested here.
        known: The labels that are facts, or None for a population, which has none.
        copies: For each model, the first that answers as it does on every row. A later copy has no say.
        covers: Whether items are in the order, if that is of one segment.
        """
        self.order, self.losses, self.counts, self.shares = order, losses, counts, shares
        self.population = known is None
        self.steps, self.unit, self.variance = losses.steps, Fraction(1, losses.steps), losses.variance
        self.covered = (lambda items: items[covers(items)]) if covers else (lambda items: items)
        self.known = known and known._replace(items=self.covered(known.items))
        self.head = Head(order, lambda items: losses.answers.take(items, axis=1))
        self._copies = np.arange(len(shares)) if copies is None else copies
        self.voters = np.unique(self._copies)
        # A hint's mean is not known in a population.
        wanted = {VOTE: losses.votes and len(self.voters) > 2, GUESS: losses.guess is not None}
        self.hints = [hint for hint, exists in wanted.items() if exists and not self.population]
        self._votes: dict[int, NDArray[np.int16]] = {}

    @property
    def labels_told(self) -> int:
        return len(self.losses.told)

    @property
    def any_unknown(self) -> bool:
        return self.losses.any_unknown

    def record(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.losses.record(rows, labels)

    def assertions(self, candidate: int, *, worst_case: bool) -> "ModelPairs":
        return ModelPairs(self, candidate, worst_case=worst_case)

    def choice(self, candidate: int) -> int:
        return candidate

    def candidate(self, choice: int) -> int | None:
        return int(self._copies[choice]) if 0 <= choice < len(self._copies) else None

    def unlabelled(self, items: NDArray[Any]) -> Rows:
        return self.losses.open_among(self.losses.units(slice(None), items))

    def items_of(self, labelled: Rows) -> Rows:
        return self.losses.items(labelled)

    def hinted_losses(self, items: NDArray[Any]) -> list[Floats]:
        """By hint, models by items. The vote is the share of the other models that answer otherwise."""
        return [
            self._agreeing(items) / (2 - len(self.voters)) if hint == VOTE else self.losses.guessed(items)
            for hint in self.hints
        ]

    def hinted_totals(self) -> list[Floats]:
        """Their sums over all the items, but for a term that is the same for every model."""
        dissent = self.counts.differing[:, self.voters].sum(axis=1)
        return [
            dissent / (len(self.voters) - 2) if hint == VOTE else self.counts.guessed for hint in self.hints
        ]

    def _agreeing(self, items: NDArray[Any]) -> NDArray[np.int16]:
        """How many of the voters answer as each model does. Many proofs read an item, so that is kept."""
        if len(self._votes) > _VOTES_KEPT:
            self._votes.clear()
        found = []
        for item in items.tolist():
            if (votes := self._votes.get(item)) is None:
                answers = self.losses.answers[:, item]
                ordered = np.sort(answers[self.voters])
                votes = (ordered.searchsorted(answers, "right") - ordered.searchsorted(answers)).astype(
                    np.int16
                )
                self._votes[item] = votes
            found.append(votes)
        return np.array(found).T


class ModelPairs(Assertions):
    """Known labels stay in the order, and each pair passes over the items that they decide for it."""

    candidates: Comparisons

    def __init__(self, comparisons: Comparisons, model: int, *, worst_case: bool) -> None:
        """The known labels must have been recorded."""
        self.candidates, self.candidate, self._worst_case = comparisons, model, worst_case
        self._losses, self._items, models = (
            comparisons.losses,
            comparisons.order.items,
            len(comparisons.shares),
        )
        self.shares, self.highest = comparisons.shares[model], np.full(models, comparisons.steps)
        self.depths = comparisons.order.depths(model, np.arange(models))
        self.sizes, self.facts = comparisons.counts.differing[model].copy(), np.zeros(models, dtype=np.int64)
        self.hints = comparisons.hints
        self.hint_totals = [totals[model] - totals for totals in comparisons.hinted_totals()]
        self._known = known = (
            comparisons.known if comparisons.known and len(comparisons.known.items) else None
        )
        for items in in_pieces(known.items, models) if known else ():
            limits = self._losses.limits(items, among=known and known.units)
            decided = self._differs(items) & limits.answered & limits.answered[model]
            self.sizes -= decided.sum(axis=1)
            self.facts += (self._differences(limits) * decided).sum(axis=1)
            for totals, hinted in zip(self.hint_totals, comparisons.hinted_losses(items), strict=True):
                totals -= ((hinted[model] - hinted) * decided).sum(axis=1)
        self._counted: tuple[int, Integers] | None = None

    def region(self, members: Indices, start: int, stop: int) -> Indices:
        head = self.candidates.head.upto(stop)[:, start:stop]
        return start + (head[members] != head[self.candidate]).any(axis=0).nonzero()[0]

    def own(self, members: Indices, positions: Indices) -> Mask:
        answers = self.candidates.head.values.take(positions, axis=1)
        differs = answers[members] != answers[self.candidate]
        if self._known is None:
            return differs
        items = self._items[positions]
        # Two missing answers need no label either, but only an item with a known one is among the facts.
        is_fact = self._losses.have(self._known.units, self.candidate, members, items)
        return differs & ~(is_fact & self._known.has[items])

    def ready(self, members: Indices, positions: Indices) -> Mask:
        return self._losses.have(self._losses.answered, self.candidate, members, self._items[positions])

    def values(self, members: Indices, positions: Indices) -> tuple[Integers, Sequence[Floats]]:
        items = self._items[positions]
        hints = [each[self.candidate] - each[members] for each in self.candidates.hinted_losses(items)]
        if self._losses.any_unknown:
            return self._differences(self._losses.limits(items))[members], hints
        low, high = self._losses.where_labelled(items, self.candidates.head.values.take(positions, axis=1))
        return high[self.candidate] - low[members], hints

    def worst_totals(self, members: Indices) -> Integers:
        losses, covered = self._losses, self.candidates.covered
        counted, totals = self._counted or (0, self._worst_at_first())
        if len(fresh := losses.told[counted:]):
            for items in in_pieces(covered(np.unique(losses.items(fresh))), len(totals)):
                now, before = losses.limits(items), losses.limits(items, without=fresh)
                change = self._differences(now) - self._differences(before)
                totals = totals + (change * self._differs(items)).sum(axis=1)
        self._counted = len(losses.told), totals
        return totals[members]

    def needs(self, members: Indices, items: NDArray[Any]) -> Rows:
        return self._losses.needed(self.candidate, members, items)

    def _differs(self, items: NDArray[Any]) -> Mask:
        answers = self._losses.answers.take(items, axis=1)
        return answers != answers[self.candidate]

    def _differences(self, limits: Limits) -> Integers:
        """The most that the candidate can have lost to each model, where their answers differ."""
        differences = limits.high[self.candidate] - limits.low
        if self._worst_case or not self._losses.any_unknown:
            return differences
        return differences * ~(limits.unknown | limits.unknown[self.candidate])

    def _worst_at_first(self) -> Integers:
        losses, steps = self._losses, self.candidates.steps
        totals = steps * self.candidates.counts.differing[self.candidate]
        for items in in_pieces(self.candidates.covered(losses.free_items), len(totals)):
            saved = steps - self._differences(losses.limits(items, without=losses.told))
            totals -= (saved * self._differs(items)).sum(axis=1)
        return totals
