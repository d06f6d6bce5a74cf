"""Dealing on past rows that someone holds for long, and knowing when to stop and wait for them.

Labels count in a fixed order, so a study cannot end while an early row is out, and its learner would ask
for every other row. All of this is heuristic: it decides which rows are dealt, and no proof reads it.
"""

import random
from collections.abc import Collection
from typing import Any

import numpy as np

from tiebreak.labels import SKIP, Label
from tiebreak.learner import Learner
from tiebreak.study.holds import Hold
from tiebreak.study.state import State

# How many answers others give before a holder is taken to lag behind, and to lag far behind.
_BEHIND, _FAR_BEHIND = 10, 100


def lagging(state: State, holds: Collection[Hold], answers: int = _BEHIND) -> set[int]:
    """The rows of the people and sheets that others have passed by so many answers."""
    slow = (hold for hold in holds if hold.kind != "oracle" and len(state.history) - hold.line > answers)
    return {row for hold in slow for row in hold.rows}


class Lookahead:
    """A second learner, which is told made-up labels for the lagging rows."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._learner: Learner | None = None
        self._basis: Any = None
        self._told: dict[int, Label] = {}

    def learner(self, holds: Collection[Hold]) -> Learner | None:
        """The one to ask for more rows. It has none, or there is none, if the study had better wait."""
        state = self._state
        if state.claim.evidence_notes:  # It fits models and audits them, which made-up labels would spoil.
            rows = lagging(state, holds, _FAR_BEHIND)
            return None if rows and rows & {*state.learner().verdict().waiting_on} else state.learner()
        rows = lagging(state, holds)
        # Drawn from answers that stay the same, so that every program makes up the same labels.
        lines = min((hold.line for hold in holds if rows & {*hold.rows}), default=-_BEHIND) + _BEHIND
        given = [label for _, label, *_ in state.history[:lines] if label is not None and label is not SKIP]
        # The learner is put back only once it has been told everything, in case that fails midway.
        learner, self._learner = self._learner, None
        if not rows or not (given := given or [each for each in state.labels.values() if each is not SKIP]):
            return state.learner()
        basis = rows, state.claim, state.settings
        news: dict[int, Label] = {}
        if learner is None or basis != self._basis or not self._told.items() <= state.labels.items():
            learner, self._basis, self._told = state.spare_learner(), basis, {}
            news = dict(zip(sorted(rows), random.Random(0).choices(given, k=len(rows)), strict=True))
        news |= {row: label for row, label in state.labels.items() if row not in self._told}
        if news:
            learner.tell(np.array(list(news), dtype=np.int64), state.space.codes(list(news.values())))
        self._learner, self._told = learner, dict(state.labels)
        return learner
