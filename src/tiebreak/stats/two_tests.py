"""Two tests of a source's mean, on overlapping rows, that stand in for one. See docs/proofs/new-rows.md."""

from typing import Any

import numpy as np

from tiebreak.arrays import Floats, Indices
from tiebreak.stats.mean_test import Block, MeanTest


class _TwoTests:
    """One reads every row, and the other only some. `_combined` makes one wealth of their two."""

    _combined: Any

    def __init__(self, on_all: MeanTest, on_some: MeanTest) -> None:
        self._on_all, self._on_some = on_all, on_some

    def __getattr__(self, name: str) -> Any:
        """What only policies look at."""
        return getattr(self._on_all, name)

    @property
    def peaks(self) -> Floats:
        return self._combined(self._on_all.peaks, self._on_some.peaks)

    @property
    def now(self) -> Floats:
        return self._combined(self._on_all.now, self._on_some.now)

    def wait(self, members: Any, positions: Indices) -> None:
        self._on_all.wait(members, positions)
        self._on_some.wait(members, self._among_some(positions))

    def _among_some(self, positions: Any) -> Indices:
        raise NotImplementedError


class WithAndWithout(_TwoTests):
    """Both must accept: one with the rows whose labels were known beforehand, and one without.

    With them, the rows are a fair sample unless a model was tuned on them. Without, unless they were picked.
    """

    _combined = np.minimum

    def __init__(self, on_all: MeanTest, on_some: MeanTest, doubted: Indices) -> None:
        """`doubted` are the positions of those rows, in rising order."""
        super().__init__(on_all, on_some)
        self._doubted = doubted

    def bet(self, members: Any, block: Block, positions: Any = None) -> None:
        """`positions` are those of the rows, if the block has none."""
        self._on_all.bet(members, block)
        positions = block.positions if positions is None else positions
        fresh = ~np.isin(positions, self._doubted)
        places = None if block.positions is None else self._among_some(block.positions)
        self._on_some.bet(members, Block(block.weights * fresh, block.values * fresh, positions=places))

    def _among_some(self, positions: Any) -> Indices:
        return positions - self._doubted.searchsorted(positions)


class GuessedOrPlain(_TwoTests):
    """Either may accept, and they share the risk. The one with the guess must stop at its spare rows."""

    _combined = np.maximum

    def __init__(self, plain: MeanTest, guessed: MeanTest, first_spare: int) -> None:
        super().__init__(plain, guessed)
        self._first_spare = first_spare

    def bet(self, members: Any, block: Block) -> None:
        self._on_all.bet(members, block._replace(hints=()))
        assert block.positions is not None
        early = block.positions < self._first_spare
        hints = [hint * early for hint in block.hints]
        self._on_some.bet(members, Block(block.weights * early, block.values * early, hints, block.positions))

    def _among_some(self, positions: Any) -> Indices:
        return np.minimum(positions, self._first_spare)
