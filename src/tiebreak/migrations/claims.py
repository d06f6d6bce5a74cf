"""Today's claims, bent to fit a study that an earlier test began.

Such a study keeps its order for good. It keeps that test's stakes and shares only while a verdict that they
issued stands. Otherwise it goes on under today's test.
"""

import math
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from tiebreak.arrays import Floats, Indices, Notes
from tiebreak.claims.estimate.claim import EstimateClaim
from tiebreak.claims.gap import BETTING_METHODS, GapClaim
from tiebreak.claims.gate.claim import GateClaim
from tiebreak.claims.scopes import ScopedClaim
from tiebreak.claims.select.claim import SelectClaim
from tiebreak.claims.threshold.claim import ThresholdClaim
from tiebreak.learner import Learner, Verdict
from tiebreak.migrations import stakes
from tiebreak.migrations.skips import TiesForSkips
from tiebreak.phrases import percent
from tiebreak.scales.base import Scale
from tiebreak.stats.accuracy import Signs
from tiebreak.stats.audits import Audits
from tiebreak.stats.counts import PairCounts
from tiebreak.stats.losses import Losses
from tiebreak.stats.order import Order
from tiebreak.stats.priors import consensus_prior
from tiebreak.stats.source_accuracy import DrawnAccuracy
from tiebreak.study.claim import Claim
from tiebreak.study.sample import NO_ROWS, FairRows, first_scope
from tiebreak.study.settings import Data, Progress, Settings
from tiebreak.study.source import Source
from tiebreak.training.claim import TrainClaim

_NEWEST = {"select": 4, "gate": 2, "estimate": 1, "threshold": 3, "promise": 1, "train": 2}
_NEWEST |= {"select-table": 2, "gate-table": 2, "estimate-table": 1, "threshold-table": 2, "promise-table": 1}
TESTS = {f"{name}-{number}" for name, newest in _NEWEST.items() for number in range(1, newest + 1)}
ISSUING = ("select", "gate", "threshold")
"""The jobs whose test has changed."""
_FORMAT_1 = ("select-1", "threshold-1")
_WITH_TIES = (*_FORMAT_1, "select-2", "select-3", "select-table-1", "threshold-2", "threshold-table-1")


class _EarlierSample(ScopedClaim):
    """A study that began for new rows took its known labels in full, and set no spare rows aside."""

    spare_share = 0

    @cached_property
    def sample(self) -> FairRows:
        found = super().sample
        is_sample = first_scope(self.options) == "population"
        return replace(found, doubted=NO_ROWS, spent=False) if is_sample else found


class EarlierEstimate(EstimateClaim):
    def drawn(self, losses: Losses, order: Order, signs: Signs, **terms: Any) -> DrawnAccuracy:
        return DrawnAccuracy(losses, order, Signs(None, None), ends_by=math.inf, **terms)


class _Earlier(ScopedClaim):
    began_under: str

    @property
    def test(self) -> str:
        return self.began_under if self.issued else super().test

    def result(self, verdict: Verdict, progress: Progress) -> Any:
        result: Any = super().result(verdict, progress)  # type: ignore[safe-super]
        bets = self.options.get("method", "betting") in BETTING_METHODS
        if self.issued or not bets or not progress.labels_used:
            return result
        remark = (
            "This study began under an earlier release's test, and goes on under this one's. Any bound that "
            f"the earlier one gave has its own {percent(progress.settings.delta)} chance of error."
        )
        return result.changed(warnings=(*result.warnings, remark))


class _EarlierGap(_Earlier, GapClaim):
    def steering(self) -> list[Any]:
        return [] if self.began_under in _FORMAT_1 else super().steering()

    def learner(self, settings: Settings, notes: Notes) -> Learner:
        if not self.issued or self.began_under not in _WITH_TIES or "grades" in self.options:
            return super().learner(settings, notes)
        inner, referees = self.testing(settings, notes)
        known, any_condition = self.data["known_rows"], self.began_under in _FORMAT_1
        return TiesForSkips(
            inner, settings, self.largest_target, referees=referees, known=known, any_condition=any_condition
        )


class EarlierSelect(_EarlierGap, SelectClaim):
    @property
    def _bets_on_grades(self) -> bool:
        return (
            self.scale.graded
            and first_scope(self.options) == "pool"
            and self.began_under in ("select-3", "select-4")
        )

    @property
    def _plain(self) -> bool:
        return not self.scale.graded and "guess" not in self.data

    def steering(self) -> list[Any]:
        steering = super().steering()
        return [*steering[:2], "select-3", *steering[2:]] if self._bets_on_grades else steering

    def stakes(self, stage: int = 0) -> Any:
        if not self.issued:
            return super().stakes(stage)
        plain, draws = (
            self._plain and stage == 0,
            self.population and self.reads_draws_of(self.sample_at(stage)),
        )
        if plain and "loss" not in self.options:
            return stakes.FOR_CLASSES_IN_A_POPULATION if draws else stakes.FOR_CLASSES
        if draws:
            return stakes.FOR_POPULATION
        if plain:
            return stakes.FOR_NUMBERS_AND_CUTS
        return stakes.FOR_GRADES if self._bets_on_grades else stakes.FOR_GUESSES

    def copies(self, counts: PairCounts) -> Indices:
        # The order was keyed for these to count separately, so they do under today's test too.
        return super().copies(counts) if self._plain else np.arange(len(counts.guessed))

    def distances(self, counts: PairCounts) -> Any:
        return 1.0 if self.issued else super().distances(counts)

    def consensus(self, counts: PairCounts) -> Floats:
        return (
            consensus_prior(counts.differing, even_share=0.25, tilt=3.0)
            if self.issued
            else super().consensus(counts)
        )

    def prior(self, scale: Scale, models: Indices) -> Floats:
        if self.issued and self.began_under in _FORMAT_1 and not self.reads_draws:
            return self.consensus(scale.counts.of(models))
        return super().prior(scale, models)


class EarlierThreshold(_EarlierGap, ThresholdClaim):
    def stakes(self, stage: int = 0) -> Any:
        if not self.issued:
            return super().stakes(stage)
        return stakes.FOR_POPULATION if self.reads_draws else stakes.FOR_NUMBERS_AND_CUTS

    @property
    def hands_delta_on(self) -> bool:
        return super().hands_delta_on and not (self.issued and self.began_under in _FORMAT_1)


class EarlierGate(_Earlier, GateClaim):
    """The first test took the baseline's missing answers for wrong ones. Today's finds them in the data."""

    def __init__(self, settings: Settings, data: Data, source: Source) -> None:
        self._found_missing = False
        if not self.issued and self.began_under in ("gate-1", "gate-table-1"):
            baseline, candidate = data["predictions"]
            # An engine has not counted the rows on which both are missing, so there those stay ties.
            missing = np.flatnonzero((baseline < 0) & (source.holds_all | (baseline != candidate)))
            self._found_missing = len(missing) > 0
        super().__init__(settings, data, source)
        if self._found_missing:
            self.data = self.scale.data = ChainMap({"unanswered": missing}, data)  # type: ignore[arg-type]

    @property
    def unanswered(self) -> int:
        return self.options["invalid"][0] if self._found_missing else super().unanswered

    def stakes(self, stage: int = 0) -> Any:
        if not self.issued:
            return super().stakes(stage)
        return stakes.FOR_GATES_IN_A_POPULATION if self.reads_draws else stakes.FOR_GATES

    def steering(self) -> list[Any]:
        return super().steering()[: -1 if self._found_missing else None]


class _UnkeyedAudits(Audits):
    def audit_key(self, number: int) -> str:
        return f"{self.key}/audit/{number}"


class FirstTrain(TrainClaim):
    audits = _UnkeyedAudits


def adapted(claim: type[Claim], source: type[Source], earlier: Mapping[str, Any]) -> tuple[Any, Any]:
    """The classes for a study with this fact about its past."""
    if not source.holds_all:  # it needs SQLGlot, which other studies do without
        from tiebreak.migrations.tables import EarlierEngineSource

        source = EarlierEngineSource
    if earlier["test"] == "train-1":
        return FirstTrain, source
    if not issubclass(claim, ScopedClaim):
        return claim, source
    bent = {
        SelectClaim: EarlierSelect,
        ThresholdClaim: EarlierThreshold,
        GateClaim: EarlierGate,
        EstimateClaim: EarlierEstimate,
    }
    facts = {"began_under": earlier["test"], "issued": earlier["issued"]}
    return type(claim.__name__, (_EarlierSample, bent.get(claim, claim)), facts), source
