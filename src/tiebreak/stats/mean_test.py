"""The one sequential test: a bet, on each row, that a mean is below a limit. See docs/proofs/index.md.

Each row multiplies the wealth by 1 + stake · (null - z). `null` is what the unread rows would average at the
limit, and z has their true average for its expectation. So where the mean is at the limit or above it, the
wealth ever reaches 1 / risk with a chance of at most that risk, for any stakes that are fixed before the row.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Indices

# Below any row's weight, so it only keeps a finished member from dividing by zero.
_LEAST_UNREAD = 0.01


class Block(NamedTuple):
    """Some members' next rows, as columns. Values and hints are zero where a member does not read the row."""

    weights: NDArray[Any]
    """How often a row is drawn beside the others, or zero. A mask will do."""
    values: Floats
    hints: Sequence[Floats] = ()
    """Guesses from -1 to 1 at the values, made without labels. For independent draws, each has had another
    draw's taken off, so that it averages 0."""
    positions: Indices | None = None
    """For independent draws: the rows between those that a member reads then count as values of zero."""
    steadied: tuple[Any, Any] | None = None
    """z and the most that it could have been, from a caller that takes the noise out of the values itself."""


class Past(NamedTuple):
    """What members know before each row of a block, and after the last. All are members by rows."""

    read: Floats
    total: Floats
    squares: Floats
    hint_sums: Floats
    """By hint: its sum, its products with the values, and its squares. With two, then their products."""
    passed: Any
    """For independent draws: the rows up to the last that was read, zeros included."""
    unread: Any
    hint_means: Any
    """By hint, over the unread rows."""
    size: Any
    highest: Floats
    design: Floats
    hurdle: Floats
    """The bets are sized for the limit `design`, and for this logarithm of 1 / risk."""


class Bets(NamedTuple):
    stakes: Any
    """Bets by limits by members by rows. Any of those may have length 1."""
    at_risk: Any
    """The most of its wealth that a bet may lose on one row. A stake is cut down to fit."""
    slopes: Any = ()
    """From 0 up, by hint: how much of its surprise to take off a value."""
    expected: Any = None
    """A guess at the mean of the unread rows, for policies."""


class Stakes(Protocol):
    """A rule for the stakes. It affects how soon a test ends, and never whether it is valid."""

    @property
    def shares(self) -> Floats:
        """The wealth is split between several series of bets, in these parts."""

    def bets(self, past: Past, test: "MeanTest", members: Any) -> Bets: ...


class MeanTest:
    """Tests many assertions side by side, which are its *members*, each at one limit or at several.

    With `sizes`, a member's rows are drawn without replacement, and a limit is on their sum. Without, they
    are independent draws, and it is on their mean. If the stakes ignore the limit, a larger one never lowers
    the wealth. Sums and products run row by row, so batches cannot change a digit.
    """

    def __init__(
        self,
        stakes: Stakes,
        limits: Floats,
        *,
        risks: Any,
        sizes: Floats | None,
        highest: Any = 1.0,
        design: Any = 0.0,
        hurdle: Any = 3.0,
        variance: float = 1.0,
        hints: Sequence[str] = (),
        hint_totals: Any = (),
    ) -> None:
        """`limits` are by limit and member. `variance` is the mean square of the values in a tie."""
        self.limits, self.variance, self.hints = limits, variance, hints
        self._stakes, self.finite = stakes, sizes is not None
        constants = np.empty((4 + len(hints), limits.shape[1]))
        for row, values in enumerate(
            (np.inf if sizes is None else sizes, highest, design, hurdle, *hint_totals)
        ):
            constants[row] = values
        self._constants = constants[..., None]
        self._sums = np.zeros((3 + 3 * len(hints) + (len(hints) == 2), limits.shape[1]))
        self._passed = np.zeros(limits.shape[1], dtype=np.intp)
        self.wealth = stakes.shares[:, None, None] * np.broadcast_to(risks, limits.shape)
        """By bet, limit and member, in units of 1 / risk: so the goal is 1."""
        self.now = self.wealth.sum(axis=0)
        self.peaks = self.now.copy()
        self._expected: Floats | None = None

    @property
    def expected(self) -> Floats:
        """As in `Bets`. It is kept up only once a policy has asked for it."""
        if self._expected is None:
            self._expected = self._stakes.bets(self._past(slice(None)), self, slice(None)).expected[:, 0]
        return self._expected

    @property
    def read(self) -> Floats:
        return self._sums[0]

    @property
    def total(self) -> Floats:
        return self._sums[1]

    @property
    def squares(self) -> Floats:
        return self._sums[2]

    @np.errstate(over="ignore")
    def bet(self, members: Any, block: Block) -> None:
        weights, values, hints = block[:3]
        terms = [weights, values, values * values]
        terms += [*hints, *(values * hint for hint in hints), *(hint * hint for hint in hints)]
        terms += [hints[0] * hints[1]] if len(hints) == 2 else []
        sums = np.concatenate((self._sums[:, members, None], terms), axis=-1).cumsum(axis=-1)
        self._sums[:, members] = sums[..., -1]
        passed = self._passed[members, None]
        if block.positions is not None:
            passed = np.maximum.accumulate(np.hstack((passed, (block.positions + 1) * weights)), axis=1)
            self._passed[members] = passed[:, -1]
        past = self._past(members, sums, passed)
        bets = self._stakes.bets(past, self, members)
        if self._expected is not None:
            self._expected[members] = bets.expected[:, -1]

        rows, reads = slice(values.shape[1]), weights
        z, highest = block.steadied or (values, past.highest)
        if weights.dtype != bool:
            reads = weights > 0
            z = z / np.where(reads, weights, 1)
        # A hint less its known mean averages zero, and takes noise out of a value.
        for hint, slope, mean in zip(hints, bets.slopes, past.hint_means, strict=True):
            z = z - slope[:, rows] * (hint - mean[:, rows])
        null, stakes = self._capped(members, past, bets, highest)
        null, stakes = null[..., rows], stakes[..., rows]
        growth = factors = stakes * ((null - z) * reads)
        factors += 1
        if block.positions is not None:
            growth = factors * (1 + stakes * null) ** ((block.positions - passed[:, :-1]) * reads)
        growth[..., 0] *= self.wealth[..., members]
        wealth = growth.cumprod(axis=-1) if growth.shape[-1] > 1 else growth
        self.wealth[..., members] = wealth[..., -1]
        if block.positions is None:
            mixed = wealth.sum(axis=0)
            self.now[:, members] = mixed[..., -1]
        else:  # a reader waits just before a row of its own, so that is where the wealth is looked at
            mixed = np.where(reads, (wealth / factors).sum(axis=0), 0)
        best = mixed.max(axis=-1) if mixed.shape[-1] > 1 else mixed[..., 0]
        self.peaks[:, members] = np.maximum(self.peaks[:, members], best)

    @np.errstate(over="ignore")
    def bet_on_row(self, value: float, z: float, highest: float) -> None:
        """As `bet`, with less overhead, for one member with no hints and one steadied row."""
        # Plain numbers are quicker than arrays of one.
        numbers: list[Any] = self._sums.ravel().tolist() + self._constants.ravel().tolist()
        read, total, squares, size, *constants = numbers
        none, members = self._sums[3:], slice(None)
        past = Past(read, total, squares, none, 0, max(size - read, _LEAST_UNREAD), (), size, *constants)
        null, stakes = self._capped(members, past, self._stakes.bets(past, self, members), highest)
        stakes *= null - z
        stakes += 1
        self.wealth = self.wealth * stakes[..., 0]
        self.now = np.add.reduce(self.wealth)
        self.peaks = np.maximum(self.peaks, self.now)
        self._sums[:, 0] = read + 1, total + value, squares + value * value

    @np.errstate(over="ignore")
    def wait(self, members: Any, positions: Indices) -> None:
        """For independent draws: the members have passed only zeros between their last rows and these."""
        past = self._past(members)
        null, stakes = self._capped(members, past, self._stakes.bets(past, self, members), past.highest)
        growth = (1 + stakes * null)[..., 0] ** (positions - self._passed[members])
        self.now[:, members] = now = (self.wealth[..., members] * growth).sum(axis=0)
        self.peaks[:, members] = np.maximum(self.peaks[:, members], now)

    def keep(self, limits: slice) -> None:
        """Stop testing at the other limits."""
        self.limits, self.wealth = self.limits[limits], self.wealth[:, limits]
        self.now, self.peaks = self.now[limits], self.peaks[limits]

    def _past(self, members: Any, sums: Floats | None = None, passed: Any = None) -> Past:
        if sums is None:
            sums, passed = self._sums[:, members, None], self._passed[members, None]
        constants = self._constants[:, members]
        unread = np.maximum(constants[0] - sums[0], _LEAST_UNREAD)
        means = (constants[4:] - sums[3 : 3 + len(self.hints)]) / unread if self.hints else ()
        return Past(sums[0], sums[1], sums[2], sums[3:], passed, unread, means, *constants[:4])

    def _capped(self, members: Any, past: Past, bets: Bets, highest: Any) -> tuple[Floats, Floats]:
        """The null mean, and stakes with which no factor can fall to zero. `highest` is without the hints."""
        for slope, mean in zip(bets.slopes, past.hint_means, strict=True):
            highest = highest + slope * (1 + mean if self.finite else 2)
        null = self.limits[:, members, None]
        if self.finite:
            null = (null - past.total) / past.unread
        return null, np.minimum(bets.stakes, bets.at_risk / np.maximum(highest - null, 1e-9))
