"""Proving that there is no winner: every model has a rival that beats it by more than ε."""

import numpy as np

from tiebreak.policies.duels import Duels
from tiebreak.stats.proof import Proof
from tiebreak.stats.referee import Referee


class Defeats:
    """`referee` tests leads, with a share of δ for each ordered pair. `duels` only says which to try."""

    def __init__(self, referee: Referee, duels: Duels, models: list[int]) -> None:
        self._referee, self._duels, self._models = referee, duels, models
        self._proofs: dict[tuple[int, int], Proof] = {}

    def rival_of(self, model: int) -> int | None:
        """One that is proved to beat it."""
        leads = self._duels.leads()[:, model]
        likely = (each for each in np.argsort(-leads, kind="stable").tolist() if leads[each] > 0)
        return next((each for each in likely if each in self._models and self._beats(each, model)), None)

    def circle(self) -> list[int]:
        """If every model is beaten, some of which each beats the next, and the last the first."""
        rivals = {}
        for model in self._models:
            if (rival := self.rival_of(model)) is None:
                return []
            rivals[model] = rival
        path = self._models[:1]
        while rivals[path[-1]] not in path:
            path.append(rivals[path[-1]])
        return path[path.index(rivals[path[-1]]) :][::-1]

    def _beats(self, rival: int, model: int) -> bool:
        if (rival, model) not in self._proofs:
            self._proofs[rival, model] = self._referee.new_proof(
                self._referee.assertions(rival), among=[model]
            )
        return self._proofs[rival, model].advance().complete
