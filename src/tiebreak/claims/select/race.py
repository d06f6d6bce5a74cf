"""`select` among models that run on demand. With many, either of two proofs may settle a rival."""

import math
from functools import partial

import numpy as np

from tiebreak.arrays import Notes
from tiebreak.claims.select.claim import SelectClaim
from tiebreak.learner import Learner
from tiebreak.policies.racing import leaders, next_runs
from tiebreak.stats.own_means import OwnMeans
from tiebreak.stats.referee import Referee
from tiebreak.stats.stages import AnyReferee
from tiebreak.stats.stakes import FOR_RACE, Rule
from tiebreak.study.settings import Settings

# With fewer models, a pair's own test is seldom the slower, and so it keeps all of δ.
_MANY = 8
# Of δ: for all the models' floors together, and for the ceiling of the one that is truly best.
_FLOORS, _CEILING = 0.15, 0.4
_STEPS_PER_EPSILON, _MOST_STEPS = 16, 2_000


class RaceClaim(SelectClaim):
    @property
    def has_standings(self) -> bool:
        return False

    @property
    def _is_unpaired_too(self) -> bool:
        return len(self.scale.models) >= _MANY and (self.reads_draws or not self.population)

    def stakes(self, stage: int = 0) -> Rule:
        return super().stakes(stage) if self.reads_draws else FOR_RACE

    def referees(self, settings: Settings) -> list[AnyReferee]:
        (paired,) = super().referees(settings)
        if not self._is_unpaired_too:
            return [paired]
        assert isinstance(paired, Referee)
        pairs = self.compared(0)
        pairs.own_means = OwnMeans(
            pairs.losses,
            pairs.order,
            population=pairs.population,
            steps=min(math.ceil(_STEPS_PER_EPSILON / self.options["design_epsilon"]), _MOST_STEPS),
            floor_risks=_FLOORS * settings.delta * np.asarray(self.favour(0)),
            ceiling_risk=_CEILING * settings.delta,
        )
        return [Referee(pairs, paired.terms._replace(spent=1 - _FLOORS - _CEILING))]

    def testing(self, settings: Settings, notes: Notes) -> tuple[Learner, list[AnyReferee]]:
        if not self._is_unpaired_too:
            return super().testing(settings, notes)
        (referee,) = self.referees(settings)
        means = referee.candidates.own_means
        assert means is not None
        return self.betting(referee, notes, partial(leaders, means), partial(next_runs, means)), [referee]
