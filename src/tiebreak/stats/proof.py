"""Assertions on trial: the reader feeds their rows to the test, until each is settled or has none left."""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import partial
from operator import floordiv, truediv
from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Floats, Indices, Integers, Mask, Rows
from tiebreak.phrases import rounded
from tiebreak.stats.assertions import Assertions
from tiebreak.stats.draws import StepToSource
from tiebreak.stats.mean_test import Block, MeanTest
from tiebreak.stats.order import WHOLE
from tiebreak.stats.reader import Reader, Stretch
from tiebreak.stats.stakes import Rule
from tiebreak.stats.two_tests import GuessedOrPlain, WithAndWithout

_SEARCH_ROUNDS, _SEARCH_POINTS = 4, 11
# Of δ, for the test that does without a guess, where a table may be too small to spare rows for that.
_PLAIN_SHARE = 0.2


class Terms(NamedTuple):
    """What to prove: that a candidate loses at most `limit` more per row than a challenger."""

    limit: float
    delta: float
    """A pair's chance to be settled wrongly is at most this times its share."""
    stakes: Rule
    design: float
    """The size of limit that the bets suit. It stays as it was when a study goes on to another."""
    strict: bool = False
    """Whether it must be less than the limit."""
    spent: float = 1.0
    """The part of that chance which is used. It raises the goal, and leaves the bets as they are."""
    step: StepToSource | None = None
    """If the limit is on the source's mean, and the test is of the table's sum. Its risk is a share of δ."""
    proved: float | None = None
    """With a step: a limit at which every member is already settled for the table."""


class Proof:
    """A member is *settled* by betting, or in a pool by counting every missing label against it."""

    def __init__(self, assertions: Assertions, terms: Terms, among: Any = None) -> None:
        """`among` are the members to prove: by default, all that have a share of δ."""
        self.assertions, self.candidate, self.terms = assertions, assertions.candidate, terms
        self.unsettled: Indices = _tested(assertions, terms) if among is None else np.asarray(among)
        self._most = np.zeros((1, len(assertions.shares)), dtype=np.int64)
        self._most[:, self.unsettled] = _most(assertions, terms, [terms.limit], self.unsettled)
        self.test = _test(assertions, terms, [terms.limit], slice(None), self._most)
        self.reader, self._count_at, self._read_at = reader_of(assertions), -1, -1

    @property
    def complete(self) -> bool:
        return len(self.unsettled) == 0

    @property
    def lost(self) -> bool:
        """Whether some member has read all of its rows without settling."""
        return self.reader.near_end and bool((self.assertions.depths[self._at_end()] == WHOLE).any())

    @property
    def hopeless(self) -> bool:
        """Whether some member is lost, or so far behind that more labels look wasted. A rule of thumb."""
        members, test = self.unsettled, self.test
        due, read = test.limits[0, members], test.read[members]
        if self.assertions.candidates.population:
            due = due * self.assertions.candidates.order.rows
        due = due / np.maximum(self.assertions.sizes[members], 1)
        return self.lost or bool((test.total[members] - due * read > 1.5 * np.sqrt(read + 10)).any())

    @property
    def parts(self) -> "list[Proof]":
        return [] if self.complete else [self]

    def progress(self) -> Floats:
        """Each unsettled member's wealth as a share of its goal."""
        return self.test.now[0, self.unsettled]

    def estimates(self) -> Floats:
        """A guess at each unsettled member's mean value on all the rows, for policies."""
        members, test, assertions = self.unsettled, self.test, self.assertions
        if assertions.candidates.population:
            means = test.total[members] / (self.reader.positions[members] + 1)
        else:
            rest = (assertions.sizes - test.read) * test.expected
            totals = assertions.facts / assertions.candidates.steps + test.total + rest
            means = totals[members] / assertions.candidates.order.rows
        return means * float(assertions.candidates.steps * assertions.candidates.unit)

    def advance(self) -> "Proof":
        """Read as far as the labels now allow."""
        if self._read_at != (told := self.assertions.candidates.labels_told):
            self._read_at = told
            self._settle(told)
        return self

    def ahead(self, members: Indices, rows: int) -> Iterator[Rows]:
        """The rows of the table that these members have yet to read, in turn, in pieces of about `rows`."""
        items = self.assertions.candidates.order.items
        return (items[positions].astype(np.int64) for positions in self.reader.ahead(members, rows))

    def _settle(self, told: int) -> None:
        candidates, reader, test = self.assertions.candidates, self.reader, self.test
        if told >= self._count_at and len(self.unsettled):
            excess = _worst(self.assertions, self.terms, self.unsettled) - self._most[0, self.unsettled]
            self.unsettled, excess = self.unsettled[excess > 0], excess[excess > 0]
            # One label takes at most twice the largest difference off a total.
            self._count_at = told + int(excess.min(initial=WHOLE)) // (2 * candidates.steps)
        if self.terms.step is not None:
            by_draws = _by_draws(self.assertions, self.terms, [self.terms.limit], self.unsettled)
            self.unsettled = self.unsettled[~by_draws[0]]
        self.unsettled = self.unsettled[
            ~_by_own_means(self.assertions, [self.terms.limit], self.unsettled)[0]
        ]
        for stretch in reader.read(self.unsettled):
            test.bet(stretch.members, _block(self.assertions, stretch))
            reader.stopped = test.peaks[0] >= 1
        if candidates.population:
            reading = self.unsettled[~reader.stopped[self.unsettled]]
            test.wait(reading, reader.positions[reading])
            reader.stopped = test.peaks[0] >= 1
        self.unsettled = self.unsettled[~reader.stopped[self.unsettled]]
        if candidates.order.fetched is not None:
            candidates.order.run_out(self.assertions.depths[self._at_end()])

    def _at_end(self) -> Indices:
        return self.unsettled[(self.reader.positions == self.reader.ends)[self.unsettled]]


class ReadRows:
    """All that some members can read with the labels so far, to be tested at many limits."""

    def __init__(self, assertions: Assertions, members: Indices, terms: Terms) -> None:
        self._assertions, self._members, self._terms = assertions, members, terms
        reader = reader_of(assertions)
        self._blocks = [
            (members.searchsorted(each.members), _block(assertions, each)) for each in reader.read(members)
        ]
        self.positions = reader.positions[members]

    def settles(self, limits: list[float]) -> Mask:
        """Whether all of the members are settled at each limit."""
        assertions, members, terms = self._assertions, self._members, self._terms
        most = _most(assertions, terms, limits, members)
        test = _test(assertions, terms, limits, members, most)
        for own, block in self._blocks:
            test.bet(own, block)
        if assertions.candidates.population:
            test.wait(slice(None), self.positions)
        settled = (test.peaks >= 1) | (_worst(assertions, terms, members) <= most)
        settled |= _by_own_means(assertions, limits, members)
        if terms.step is not None:
            settled |= _by_draws(assertions, terms, limits, members)
        return np.asarray(settled.all(axis=1))

    def least_limit(self, low: float, high: float) -> float:
        """Between these two, rounded up to four digits."""
        for _ in range(_SEARCH_ROUNDS if (self.positions.any() or self._terms.step) and low < high else 0):
            points = np.linspace(low, high, _SEARCH_POINTS + 2)
            first = int(np.append(self.settles(points[1:-1].tolist()), True).argmax())
            low, high = points[first : first + 2].tolist()
        return rounded(high, 4)


def least_limit(side: Assertions, other: Assertions, terms: Terms) -> float:
    """The least at which one candidate is settled against another, given the assertions of each."""

    def counted(one: Assertions, against: Assertions) -> float:
        if one.candidates.population or terms.step is not None:
            return 1.0
        (total,) = one.worst_totals(np.array([against.candidate])).tolist()
        return float(Fraction(total, one.candidates.steps * max(one.candidates.order.rows, 1)))

    reading = ReadRows(side, np.array([other.candidate]), terms)
    return reading.least_limit(-counted(other, side), counted(side, other))


def _tested(assertions: Assertions, terms: Terms) -> Indices:
    """A twin has no share of δ on the table, but may be better in the source."""
    twins = (assertions.differing == 0) & (np.arange(len(assertions.shares)) != assertions.candidate)
    return np.flatnonzero((assertions.shares > 0) | (twins & (terms.step is not None)))


def _most(assertions: Assertions, terms: Terms, limits: list[float], members: Indices) -> Integers:
    """Limits by members: the largest whole number of steps that is within the limit."""
    if terms.step is not None:
        totals = assertions.most_totals(_step(terms), members, _of_largest(assertions, limits))
        return np.floor(totals * assertions.candidates.steps).astype(np.int64)
    ratios = (_in_steps(assertions, limit) for limit in limits)
    most = np.array([(numerator - terms.strict) // denominator for numerator, denominator in ratios])
    return most[:, None].repeat(len(members), axis=1)


def _worst(assertions: Assertions, terms: Terms, members: Indices) -> Integers:
    """What counting allows. In a population, that is the worst on every row."""
    if assertions.candidates.population:
        return assertions.highest[members]
    totals = assertions.worst_totals(members)
    return (
        totals if terms.proved is None else np.minimum(totals, floordiv(*_in_steps(assertions, terms.proved)))
    )


def _by_draws(assertions: Assertions, terms: Terms, limits: list[float], members: Indices) -> Mask:
    return assertions.settled_by_draws(_step(terms), members, _of_largest(assertions, limits))


def _by_own_means(assertions: Assertions, limits: list[float], members: Indices) -> Mask:
    if (means := assertions.candidates.own_means) is None:
        return np.zeros((len(limits), len(members)), dtype=bool)
    return means.leads(assertions.candidate, members) <= np.array(limits)[:, None]


def _step(terms: Terms) -> StepToSource:
    assert terms.step is not None
    return terms.step._replace(risk=terms.step.risk * terms.delta)


def _of_largest(assertions: Assertions, limits: list[float]) -> Floats:
    """As shares of the largest difference on a row."""
    return np.array(limits) / float(assertions.candidates.steps * assertions.candidates.unit)


def _in_steps(assertions: Assertions, limit: float) -> tuple[int, int]:
    """A limit per row as an exact ratio: on the sum over a pool, or on the mean in a population."""
    candidates, (numerator, denominator) = assertions.candidates, Decimal(str(limit)).as_integer_ratio()
    rows = 1 if candidates.population else int(candidates.order.rows)
    return numerator * rows * candidates.unit.denominator, denominator * candidates.unit.numerator


def reader_of(assertions: Assertions) -> Reader:
    order, depths = assertions.candidates.order, assertions.depths
    spacing = len(order.items) / np.maximum(assertions.sizes * (depths / WHOLE), 1)
    return Reader(assertions, order.ends(depths), spacing)


def _test(assertions: Assertions, terms: Terms, limits: list[float], members: Any, most: Integers) -> Any:
    candidates = assertions.candidates
    if terms.stakes.whole_steps or terms.step is not None:
        against = most + 1.0
    else:
        against = np.array([[truediv(*_in_steps(assertions, limit))] for limit in limits])
    risks = terms.delta * assertions.shares[members]
    new_test = partial(
        MeanTest,
        terms.stakes,
        (against - assertions.facts[members]) / candidates.steps,
        risks=terms.spent * risks,
        sizes=None if candidates.population else assertions.sizes[members].astype(float),
        highest=assertions.highest[members] / candidates.steps,
        design=truediv(*_in_steps(assertions, abs(terms.design))) / candidates.steps,
        hurdle=-np.log(np.clip(risks, 1e-300, 1)),
        variance=candidates.variance,
        hints=assertions.hints,
        hint_totals=[totals[members] for totals in assertions.hint_totals],
    )
    order, spent = candidates.order, terms.spent * risks
    if len(doubted := order.doubted_positions):
        return WithAndWithout(new_test(), new_test(), doubted)
    if not (order.ends_with_spare and assertions.hints):
        return new_test()
    plain = new_test(risks=_PLAIN_SHARE * spent, hints=(), hint_totals=())
    return GuessedOrPlain(
        plain, new_test(risks=(1 - _PLAIN_SHARE) * spent), len(order.items) - len(order.spare)
    )


def _block(assertions: Assertions, stretch: Stretch) -> Block:
    members, positions, read = stretch
    candidates, (values, hints) = assertions.candidates, assertions.values(members, positions)
    return Block(
        read,
        values * read / candidates.steps,
        [hint * read for hint in hints],
        positions if candidates.population else None,
    )
