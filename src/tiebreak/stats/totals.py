"""Bounds on how much more one model loses than another, over all the items or over a segment of them."""

from fractions import Fraction
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Integers, Mask
from tiebreak.phrases import rounded
from tiebreak.stats.guided_wealth import Bet, GuidedWealth
from tiebreak.stats.marks import Marks
from tiebreak.stats.sample import Counted
from tiebreak.stats.wealth import Block, PopulationWealth, Wealth

Side = Literal["most", "least", "ties"]
"""The difference at its largest, its negative at its largest, or the first with unknowns as ties."""
_SIDES: tuple[Side, ...] = ("most", "least", "ties")

# Bets are sized for a difference of at least this much on each item where the two differ.
_LEAST_DESIGN = 0.004
_SEARCH_ROUNDS, _SEARCH_POINTS = 4, 11


class _GateWealth(GuidedWealth):
    # A gate's goal is low, so a share of the wealth kept on timid bets costs it more than it costs `select`.
    bets = (Bet(0.05, 1, 0, 0), Bet(0.25, 1.4, 0.4, 0.09), Bet(0.7, 1.4, 0.35, 0.34))


def differences(marks: Marks, items: NDArray[Any], among: Mask | None = None) -> Integers:
    """For each side and item: the second model's loss less the first's, as far as the labels limit it."""
    low, high, _, skipped = marks.limits(items, among)
    unanswered = marks.unanswered(items)
    most = high[1] - low[0] * ~unanswered
    differs = marks.answers[0, items] != marks.answers[1, items]
    return np.array([most, high[0] - low[1], most * ~(skipped.any(axis=0) | unanswered)]) * differs


class Stratum:
    """Items in shuffle order. It reads those where the two differ, up to the first that lacks a label."""

    def __init__(
        self, marks: Marks, items: NDArray[Any], known: Mask | None, counted: Counted | None = None
    ) -> None:
        """`known` are the labels that are facts, or None in population scope, which has none.

        With `counted`, `items` are only those at hand.
        """
        self.marks, self.rows, self.population = marks, len(items), known is None
        places = np.flatnonzero(marks.answers[0, items] != marks.answers[1, items])
        self.differing = items[places]
        self.totals = differences(marks, self.differing).sum(axis=1)
        """For each side, its total if every missing label went that way. `count` keeps it current."""
        decided = np.zeros(len(places), dtype=bool)
        if known is not None:
            decided = np.asarray(known[marks.units(slice(None), self.differing)].all(axis=0))
        self.facts = differences(marks, self.differing[decided]).sum(axis=1) / marks.scale
        self.items, self._places = self.differing[~decided], places[~decided]
        self.guesses = np.zeros(len(self.items))
        if marks.guess is not None:
            self.guesses = np.diff(marks.guessed(self.items), axis=0)[0]
        self.size, self.guess_total, self.differing_rows = len(self.items), self.guesses.sum(), len(places)
        self._counted, self._end = counted, len(self.items)
        if counted is not None:
            elsewhere = counted.differing - len(places)
            self.rows, self.size, self.differing_rows = counted.rows, self.size + elsewhere, counted.differing
            self.totals = self.totals + elsewhere * marks.scale
            self._end = int(counted.sample.places[self.items].searchsorted(counted.depth))
            if marks.guess is not None:
                self.guess_total = (
                    counted.guessed - np.diff(marks.guessed(self.differing[decided]), axis=0).sum()
                )
        self.values = np.empty((len(_SIDES), 0))
        self.advance()

    @property
    def read(self) -> int:
        return self.values.shape[1]

    @property
    def position(self) -> int:
        """The items passed so far, those where the two agree included."""
        return int(self._places[self.read]) if self.read < len(self.items) else self.rows

    def count(self, change: Integers) -> None:
        self.totals = self.totals + change
        self.advance()

    def advance(self) -> None:
        step = 4
        while len(items := self.items[self.read : min(self.read + step, self._end)]):
            ready = self.marks.answered[self.marks.units(slice(None), items)].all(axis=0)
            usable = int(np.append(ready, False).argmin())
            self.values = np.hstack((self.values, differences(self.marks, items[:usable]) / self.marks.scale))
            if usable < len(items):
                return
            step *= 4
        if self._counted is not None:
            self._counted.sample.run_out(self._counted.depth)

    def block(self, side: Side, start: int, copies: int) -> Block:
        """What was read from `start` on, once for each of several bets."""
        part, shape = slice(start, self.read), (copies, self.read - start)
        guesses = np.zeros((2, *shape))
        guesses[1] = self.guesses[part] * (-1 if side == "least" else 1)
        values = np.broadcast_to(self.values[_SIDES.index(side), part], shape)
        return Block(self._places[part], np.ones(shape, dtype=bool), values, guesses)


class TotalTest:
    """Tests that a side's mean over a stratum is at most each of `limits`. A larger limit is never harder."""

    def __init__(self, stratum: Stratum, side: Side, limits: Floats, *, design: float, risk: float) -> None:
        """`design` is the first margin, which sizes the bets."""
        self.stratum, self.side = stratum, side
        self._all, self._fed = np.arange(len(limits)), 0
        self._settled = np.zeros(len(limits), dtype=bool)
        marks, size, ones = stratum.marks, stratum.size, np.ones(len(limits))
        self.allowances = limits * stratum.rows - stratum.facts[_SIDES.index(side)]
        self._wealth: Wealth
        if stratum.population:
            self._wealth = PopulationWealth(
                epsilon=limits,
                design_epsilon=max(abs(design), _LEAST_DESIGN),
                highest=1 - limits,
                variance=marks.variance,
                risks=risk * ones,
            )
        else:
            self._wealth = _GateWealth(
                sizes=size * ones,
                allowances=self.allowances,
                design_allowance=max(abs(design) * stratum.rows, _LEAST_DESIGN * size),
                highest=ones,
                variance=marks.variance,
                guess_totals=np.outer([0, stratum.guess_total * (-1 if side == "least" else 1)], ones),
                risks=risk * ones,
                guessing=(False, marks.guess is not None),
            )

    def settled(self) -> Mask:
        """By betting, with all that the stratum has read."""
        if self._fed < self.stratum.read:
            self._settled |= self._wealth.bet(
                self._all, self.stratum.block(self.side, self._fed, len(self._all))
            )
            self._fed = self.stratum.read
        return self._settled | (self.progress() >= 1)

    @property
    def total(self) -> float:
        """Of the values read."""
        return self.stratum.values[_SIDES.index(self.side)].sum()

    def progress(self) -> Floats:
        return self._wealth.progress(self._all, np.full(len(self._all), self.stratum.position))


def counted_limit(stratum: Stratum, side: Side) -> Fraction:
    """The side's mean if every missing label went that way."""
    if stratum.population:
        return Fraction(1)
    return Fraction(int(stratum.totals[_SIDES.index(side)]), stratum.marks.scale * stratum.rows)


def least_limit(stratum: Stratum, side: Side, *, design: float, risk: float) -> float:
    """An upper limit on the side's mean, rounded up to four digits."""
    high = float(counted_limit(stratum, side))
    low = (
        -1.0 if stratum.population else -float(counted_limit(stratum, "most" if side == "least" else "least"))
    )
    for _ in range(_SEARCH_ROUNDS if stratum.position and low < high else 0):
        points = np.linspace(low, high, _SEARCH_POINTS + 2)
        first = int(
            np.append(
                TotalTest(stratum, side, points[1:-1], design=design, risk=risk).settled(), True
            ).argmax()
        )
        low, high = points[first : first + 2].tolist()
    return rounded(high, 4)
