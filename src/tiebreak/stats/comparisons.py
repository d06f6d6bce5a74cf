"""Models as candidates, for any kind of label: each may win, and each of the others challenges it."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Indices, Integers, Mask, Rows
from tiebreak.stats.assertions import Assertions, Candidates
from tiebreak.stats.counts import PairCounts, count_pairs
from tiebreak.stats.draws import Draws, StepToSource
from tiebreak.stats.losses import Known, Limits, Losses, in_pieces
from tiebreak.stats.order import Head, Order
from tiebreak.stats.stakes import GUESS, VOTE

_VOTES_KEPT = 50_000
_SPARE_PER_ROW = 4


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
        known: The labels that are facts, or None for draws from a source, which have none.
        copies: For each model, the first that answers as it does on every row. A later copy has no say.
        covers: Whether items are in the order, if that is of one segment.
        """
        self.order, self.losses, self.counts, self.shares = order, losses, counts, shares
        self.population = known is None
        self.steps, self.unit, self.variance = losses.steps, Fraction(1, losses.steps), losses.variance
        self._covers = covers or (lambda items: np.ones(len(items), dtype=bool))
        self.known = known and known._replace(items=self.covered(known.items))
        self.head = Head(order, lambda items: losses.answers.take(items, axis=1))
        self._copies = np.arange(len(shares)) if copies is None else copies
        self.voters = np.unique(self._copies)
        wanted = {VOTE: losses.votes and len(self.voters) > 2, GUESS: losses.guess is not None}
        if self.population:  # there a hint's mean is not known, and only spare rows can show it
            wanted = {GUESS: len(order.spare) > 0}
        self.hints = [hint for hint, exists in wanted.items() if exists]
        self._votes: dict[int, NDArray[np.int16]] = {}

    def part(self, rows: Mask, counts: PairCounts | None = None) -> "Comparisons":
        """On only some of the items. Without `counts`, those must all be at hand."""
        items = self.order.items[rows[self.order.items]]
        counts = counts or count_pairs(self.losses, items)
        return Comparisons(
            replace(self.order, rows=counts.rows, items=items),
            self.losses,
            counts,
            self.shares,
            known=self.known,
            copies=self._copies,
            covers=lambda items: rows[items] & self._covers(items),
        )

    def with_shares(self, shares: Floats) -> "Comparisons":
        """It shares this one's labels."""
        other = copy.copy(self)
        other.shares = shares
        return other

    @property
    def labels_told(self) -> int:
        return len(self.losses.told)

    @property
    def any_unknown(self) -> bool:
        return self.losses.any_unknown

    def covered(self, items: Rows) -> Rows:
        return items[self._covers(items)]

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
        wanted = items.tolist()
        if new := [item for item in wanted if item not in self._votes]:
            # With a number for each answer on each item, one sort counts the votes on them all.
            kinds, codes = np.unique(self.losses.answers[:, new].T.ravel(), return_inverse=True)
            keys = codes.reshape(len(new), -1) + len(kinds) * np.arange(len(new))[:, None]
            ordered = np.sort(keys[:, self.voters], axis=None)
            votes = ordered.searchsorted(keys, "right") - ordered.searchsorted(keys)
            self._votes.update(zip(new, votes.astype(np.int16), strict=True))
        return np.array([self._votes[item] for item in wanted]).T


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
        self.differing = comparisons.counts.differing[model]
        self.sizes, (self.facts, undecided) = self.differing.copy(), np.zeros((2, models), dtype=np.int64)
        self.hints = comparisons.hints
        self.hint_totals = [
            (totals[model] - totals) * (not comparisons.population) for totals in comparisons.hinted_totals()
        ]
        self._known = known = (
            comparisons.known if comparisons.known and len(comparisons.known.items) else None
        )
        for items in in_pieces(known.items, models) if known else ():
            limits = self._limits(items, among=known and known.units)
            decided = self._differs(items) & limits.answered & limits.answered[model]
            self.sizes -= decided.sum(axis=1)
            undecided += (self._differs(items) & ~decided).sum(axis=1)
            self.facts += (self._differences(limits) * decided).sum(axis=1)
            for totals, hinted in zip(self.hint_totals, comparisons.hinted_losses(items), strict=True):
                totals -= ((hinted[model] - hinted) * decided).sum(axis=1)
        self.least_known = self.facts - undecided * comparisons.steps
        self._counted: tuple[int, Integers] | None = None
        self._centred: dict[int, Floats] = {}
        self._by_cluster: dict[int, tuple[Any, Any, Draws]] = {}

    def region(self, members: Indices, start: int, stop: int) -> Indices:
        head = self.candidates.head.upto(stop)[:, start:stop]
        return start + (head[members] != head[self.candidate]).any(axis=0).nonzero()[0]

    def own(self, members: Indices, positions: Indices) -> Mask:
        answers = self.candidates.head.values.take(positions, axis=1)
        differs = answers[members] != answers[self.candidate]
        if self._known is None:
            return differs
        items = self._items[positions]
        decided = self._losses.have(self._known.units, self.candidate, members, items)
        return differs & ~(decided & self._known.on_item[items])

    def ready(self, members: Indices, positions: Indices) -> Mask:
        return self._losses.have(self._losses.answered, self.candidate, members, self._items[positions])

    def values(self, members: Indices, positions: Indices) -> tuple[Integers, Sequence[Floats]]:
        items = self._items[positions]
        if self.hints and self.candidates.population:
            hints = [
                np.array(
                    [self._centred_guesses(each).take(positions, mode="clip") for each in members.tolist()]
                )
            ]
        else:
            hints = [each[self.candidate] - each[members] for each in self.candidates.hinted_losses(items)]
        if self._losses.any_unknown:
            return self._differences(self._limits(items))[members], hints
        answers = self.candidates.head.values.take(positions, axis=1)
        low, high = self._losses.where_labelled(items, answers, self.candidate)
        return high[self.candidate] - low[members], hints

    def worst_totals(self, members: Indices) -> Integers:
        losses, covered = self._losses, self.candidates.covered
        counted, totals = self._counted or (0, self._worst_at_first())
        if len(fresh := losses.told[counted:]):
            for items in in_pieces(covered(np.unique(losses.items(fresh))), len(totals)):
                now, before = self._limits(items), self._limits(items, without=fresh)
                change = self._differences(now) - self._differences(before)
                totals = totals + (change * self._differs(items)).sum(axis=1)
        self._counted = len(losses.told), totals
        return totals[members]

    def most_totals(self, step: StepToSource, members: Indices, limits: Floats) -> Floats:
        if step.clusters.of_item is None:
            return super().most_totals(step, members, limits)
        found = [step.most_total(self._clusters(step, member)[2], limits) for member in members.tolist()]
        return np.hstack([np.empty((len(limits), 0)), *found])

    def settled_by_draws(self, step: StepToSource, members: Indices, limits: Floats) -> Any:
        settled, losses = super().settled_by_draws(step, members, limits), self._losses
        # With few labels this would cost time, and say little more than `most_totals`.
        worth = np.flatnonzero(2 * len(losses.told) >= self.sizes[members])
        if (of_item := step.clusters.of_item) is None or not len(worth):
            return settled
        items = self.candidates.covered(np.union1d(losses.items(losses.told), losses.free_items))
        saved = (1 - self._differences(self._limits(items)) / losses.steps) * self._differs(items)
        for place in worth.tolist():
            sizes, most, _ = self._clusters(step, member := int(members[place]))
            most = most - np.bincount(of_item[items], saved[member], len(most))
            settled[:, place] = step.holds(Draws.tallied(sizes, most, most), limits)
        return settled

    def needs(self, members: Indices, items: NDArray[Any]) -> Rows:
        return self._losses.needed(self.candidate, members, items)

    def _clusters(self, step: StepToSource, member: int) -> tuple[Any, Any, Draws]:
        """Each cluster's rows among those compared, those of them on which the pair differs, and as draws."""
        if member not in self._by_cluster:
            (number, _, of_item), answers = step.clusters, self._losses.answers
            assert of_item is not None
            differs = answers[member, self._items] != answers[self.candidate, self._items]
            sizes, most = (np.bincount(of_item[self._items], each, number) for each in (None, differs))
            self._by_cluster[member] = sizes, most, Draws.tallied(sizes, -most, most)
        return self._by_cluster[member]

    def _centred_guesses(self, member: int) -> Floats:
        """By position: the guess at a value, less its mean on some spare rows that are that row's alone.

        The pair differs on those rows too, so this averages 0. It is 0 once they have run out.
        """
        if member in self._centred:
            return self._centred[member]
        order, pair, guesses = self.candidates.order, [self.candidate, member], []
        for items in (order.items[: len(order.spare)], order.spare):
            places = np.flatnonzero(np.not_equal(*self._losses.answers[np.array(pair)[:, None], items]))
            guesses.append((places, np.subtract(*self._losses.guessed(items[places])[pair])))
        (places, own), (_, spare) = guesses
        count, centred = min(len(own), len(spare) // _SPARE_PER_ROW), np.zeros(len(order.spare) + 1)
        blocks = spare[: count * _SPARE_PER_ROW].reshape(count, _SPARE_PER_ROW)
        centred[places[:count]] = own[:count] - blocks.mean(axis=1)
        return self._centred.setdefault(member, centred)

    def _limits(self, items: NDArray[Any], among: Mask | None = None, without: Rows | None = None) -> Limits:
        return self._losses.limits(items, among, without, beside=self.candidate)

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
            saved = steps - self._differences(self._limits(items, without=losses.told))
            totals -= (saved * self._differs(items)).sum(axis=1)
        return totals
