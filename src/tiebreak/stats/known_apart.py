"""Testing a source's mean both with and without the rows whose labels were known beforehand.

With them, the rows are a fair sample unless a model was tuned on them. Without, they are one unless the known
rows were picked. So a claim that both tests accept holds in either case.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from tiebreak.arrays import Floats, Indices
from tiebreak.stats.mean_test import Block, MeanTest


class WithAndWithout:
    """Stands in for one test, and is as rich as the poorer of two."""

    def __init__(self, new_test: Callable[[], MeanTest], doubted: Indices) -> None:
        """`doubted` are the positions of those rows, in rising order."""
        self._with, self._without, self._doubted = new_test(), new_test(), doubted

    def __getattr__(self, name: str) -> Any:
        """What only policies look at."""
        return getattr(self._without, name)

    @property
    def peaks(self) -> Floats:
        return np.minimum(self._with.peaks, self._without.peaks)

    @property
    def now(self) -> Floats:
        return np.minimum(self._with.now, self._without.now)

    def bet(self, members: Any, block: Block, positions: Any = None) -> None:
        """`positions` are those of the rows, if the block has none."""
        self._with.bet(members, block)
        positions = block.positions if positions is None else positions
        fresh = ~np.isin(positions, self._doubted)
        places = None if block.positions is None else self._among_fresh(block.positions)
        self._without.bet(members, Block(block.weights * fresh, block.values * fresh, positions=places))

    def wait(self, members: Any, positions: Indices) -> None:
        self._with.wait(members, positions)
        self._without.wait(members, self._among_fresh(positions))

    def _among_fresh(self, positions: Any) -> Indices:
        return positions - self._doubted.searchsorted(positions)
