"""`select` on preferences: a model that no rival beats by more than ε, or a circle if there is none."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from tiebreak.arrays import Floats, Notes
from tiebreak.claims.select.circle import Defeats
from tiebreak.claims.select.claim import SelectClaim
from tiebreak.claims.select.result import SelectResult
from tiebreak.claims.sides import HeadToHead, SideBySideClaim, preference
from tiebreak.errors import TiebreakError
from tiebreak.labels import Name
from tiebreak.learner import Learner, Verdict
from tiebreak.phrases import counted, listed, quoted, sentences
from tiebreak.policies.duels import Duels
from tiebreak.policies.next_rows import poorest_pairs_first
from tiebreak.policies.proving import Decision, Proving, backing
from tiebreak.scales.preferences import NO_MORE_MODELS
from tiebreak.stats.comparisons import Comparisons
from tiebreak.stats.counts import PairCounts
from tiebreak.stats.preferences import PreferenceLosses
from tiebreak.stats.priors import shares_by_candidate
from tiebreak.stats.proof import Terms
from tiebreak.stats.referee import Referee
from tiebreak.stats.stages import AnyReferee
from tiebreak.stats.stakes import FOR_RACE, Rule
from tiebreak.study.result import ADVICE, later
from tiebreak.study.settings import Progress, Settings

_MEANING = "So no rival beats it by more than that."


@dataclass(frozen=True, kw_only=True)
class PreferenceResult(SelectResult):
    head_to_head: tuple[HeadToHead, ...] = field(metadata=ADVICE)
    """`best` against each rival that it has met, the closest first."""
    circle: tuple[Name, ...] = field(metadata=ADVICE)
    """If there is no winner: models of which each beats the next, and the last the first."""

    @property
    def follow_up(self) -> None:
        return None

    @property
    def headline(self) -> str:
        return "No winner: the preferences go in a circle" if self.circle else super().headline


class PreferenceClaim(SideBySideClaim, SelectClaim):
    def extended(self, *_: Any) -> Any:
        raise TiebreakError(NO_MORE_MODELS)

    def stakes(self, stage: int = 0) -> Rule:
        """As in a race, nothing shows beforehand how often there will be a tie."""
        return super().stakes(stage) if self.reads_draws else FOR_RACE

    def shares(self, counts: PairCounts) -> Floats:
        return shares_by_candidate(self.favour(0))

    @property
    def winners_share(self) -> float:
        """In a circle, every model is a wrong choice."""
        return 1 / models if (models := len(self.scale.models)) > 2 else 1

    @property
    def has_standings(self) -> bool:
        return False

    def testing(self, settings: Settings, notes: Notes) -> tuple[Learner, list[AnyReferee]]:
        (referee,) = self.referees(settings)
        assert isinstance(referee, Referee) and isinstance(referee.candidates, Comparisons)
        duels, defeats = self._defeats(referee.candidates, settings)

        def leaders() -> Iterator[int]:
            ranked = duels.ranked(settings.target)
            yield from (model for model in ranked if defeats.rival_of(model) is None)
            yield ranked[0]

        def decide(notes: Notes) -> Decision:
            found = backing(referee, leaders, notes)
            # The leader is a beaten model only if no other can still win.
            if not found.certified and defeats.rival_of(found.choice) is not None and defeats.circle():
                return found._replace(open=[], ending="failed")
            return found

        return Proving(referee, decide, notes, poorest_pairs_first), [referee]

    def _defeats(self, pairs: Comparisons, settings: Settings) -> tuple[Duels, Defeats]:
        """They share the labels of `pairs`."""
        assert isinstance(pairs.losses, PreferenceLosses)
        duels, count = Duels(pairs.losses, self.favour(0)), len(pairs.shares)
        # Any ordered pair may be named in a circle, so they share a δ, which is apart from the winner's.
        risk = settings.delta / (count * (count - 1))
        terms = Terms(-settings.target, risk, self.stakes(), self.options["design_epsilon"], strict=True)
        leads = Referee(
            pairs.with_shares(1 - np.eye(count)), self.with_step(terms, self.step()), worst_case=True
        )
        return duels, Defeats(leads, duels, np.flatnonzero(self.favour(0)).tolist())

    def result(self, verdict: Verdict, progress: Progress) -> PreferenceResult:
        settings, best, names = progress.settings, int(verdict.choice), self.scale.models

        @cache
        def told() -> Comparisons:
            (pairs := self.compared(0)).record(*self.coded(settings, progress.labels))
            return pairs

        records = cache(lambda: self.head_to_head(told(), best))
        meaning = _MEANING * (
            verdict.certified and not progress.cant_tell
        )  # or another sentence comes between
        fields = self.fields(
            verdict, progress, lambda: sentences(meaning, preference(names[best], records()))
        )
        circle = self._defeats(told(), settings)[1].circle() if progress.status == "failed" else []
        if circle:
            fields["statement"] = self._no_winner([names[model] for model in circle], progress)
        return PreferenceResult(
            **fields, head_to_head=later(records), circle=tuple(names[model] for model in circle)
        )

    def _no_winner(self, circle: list[Name], progress: Progress) -> str:
        beaten = zip(circle, [*circle[1:], circle[0]], strict=True)
        steps = listed([f"{quoted(one)} beats {quoted(other)}" for one, other in beaten], len(circle))
        return sentences(
            f"Failed: there is no winner, as the preferences go in a circle: {steps}.",
            f"Each of the {counted(len(self.scale.models), 'model')} is beaten by more than "
            f"{self.yardstick.in_full(progress.settings.target)} {self.where}, "
            f"{self.sure(progress.settings.delta)}.",
            "Choose among those in the circle on other grounds, such as their price.",
            self.scale.cost(progress),
        )
