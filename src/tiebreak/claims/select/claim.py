"""`select`'s learner, sentences and checks."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from tiebreak.arrays import Floats, Indices, Notes, Rows
from tiebreak.claims.gap import BETTING_METHODS, GapClaim, gap_fields
from tiebreak.claims.models import ModelsClaim
from tiebreak.claims.select.ahead import rival_ahead
from tiebreak.claims.select.favourite import UNSEEN_FAVOURITE, favourite_option
from tiebreak.claims.select.result import SelectResult
from tiebreak.claims.select.stages import Stage, stages
from tiebreak.errors import VerificationError
from tiebreak.labels import Label, Name
from tiebreak.learner import Learner, Verdict
from tiebreak.papers import bridge
from tiebreak.phrases import counted, listed, percent, quoted
from tiebreak.policies.betting import Betting
from tiebreak.policies.leaders import climbing, leading_models
from tiebreak.policies.next_rows import NextRows, earliest_rows, poorest_pairs_first
from tiebreak.scales.base import Scale
from tiebreak.scales.numbers import NumberScale
from tiebreak.stats.candidates import Candidates
from tiebreak.stats.fingerprints import predictions_fingerprint
from tiebreak.stats.losses import ScoredModels
from tiebreak.stats.models import Models
from tiebreak.stats.order import ShuffledRows
from tiebreak.stats.panel import Judge, Panel, Seat, shares
from tiebreak.stats.referee import Referee
from tiebreak.stats.rivals import Lineup, Rivals
from tiebreak.stats.weights import (
    after_known,
    known_mistakes,
    model_prior,
    pair_weights,
    unless_discordant,
    with_favourite,
)
from tiebreak.study.claim import Claim, Extension
from tiebreak.study.record import Record
from tiebreak.study.settings import Progress, Settings


class SelectClaim(ModelsClaim, GapClaim):
    name = "select"
    tests: ClassVar[Sequence[str]] = ("select-1", "select-2", "select-3", "select-4")
    certificate_fields = ("best", "scope", "method")

    @classmethod
    def variant(cls, options: Mapping[str, Any]) -> type[Claim]:
        if "source" not in options:
            return cls
        from tiebreak.engines.in_select import SelectInEngine

        return SelectInEngine

    @cached_property
    def stages(self) -> list[Stage]:
        return stages(self.scale)

    @property
    def _rivals(self) -> type[Rivals]:
        return self.scale.rivals if self.version > 2 and not self.population else Rivals

    @property
    def facts(self) -> Rows:
        return self.stages[-1].seen

    @property
    def passed_over(self) -> Rows:
        return self.stages[-1].reached

    def candidates_fingerprint(self) -> str:
        return self.stages[0].scale.fingerprint()

    def steering(self) -> list[Any]:
        steering = super().steering()
        if self._rivals is not Rivals:
            # Other bets get another shuffle, so that one sample cannot be tried on both.
            # They go by the first test that had them.
            steering.append("select-3")
        if (name := self.options.get("favourite")) is not None:
            scale = self.stages[0].scale
            steering += [str(name), predictions_fingerprint(scale.answers[[scale.models.index(name)]])]
        return steering

    @property
    def takes_skips_for_ties(self) -> bool:
        return super().takes_skips_for_ties and not self.scale.graded

    def testing(self, settings: Settings, notes: Notes) -> tuple[Learner, list[Judge]]:
        if self.options["method"] not in BETTING_METHODS:
            return bridge.among_models(self.scale.answers, settings, self.key, self.data["known_rows"]), []
        betting = self._betting(settings, notes, earliest_rows if self.scale.graded else poorest_pairs_first)
        return betting, [betting.referee]

    def _betting(self, settings: Settings, notes: Notes, next_rows: NextRows) -> Betting:
        first, *later = self.stages
        candidates, favour = self._first_candidates(first.scale)
        seats = []
        for stage, part in zip(self.stages, shares(len(later)), strict=True):
            if stage is not first:
                candidates, favour = stage.candidates(self._rivals, self.key, population=self.population)
            design, delta = self.options["design_epsilon"], settings.delta * part
            referee = Referee(candidates, epsilon=settings.target, design_epsilon=design, delta=delta)
            seats.append(
                Seat(
                    referee,
                    stage.numbers(candidates) if later else np.empty(0, dtype=int),
                    stage.scale.units.count,
                )
            )
        if isinstance(candidates, Models):
            return self.betting(referee, notes, partial(leading_models, candidates), next_rows)
        judge = Panel(seats) if later else referee
        return self.betting(judge, notes, partial(climbing, judge, favour), next_rows)

    def _first_candidates(self, scale: Scale) -> tuple[Candidates, Floats]:
        """The models that the study began with, and how likely each is to be the best before any label."""
        if not scale.graded and "guess" not in self.data:
            arguments = self.shuffled_rows(self.rows), scale.answers, scale.disagreements
            models = (
                ScoredModels(*arguments, scale.loss) if isinstance(scale, NumberScale) else Models(*arguments)
            )
            if self.version > 1:
                own = np.array([models.choice(candidate) for candidate in range(len(models.prior))])
                prior = unless_discordant(models.prior, scale.disagreements[np.ix_(own, own)], self.rows)
                models.prior = self._informed(models.prior if self.population else prior, scale, own)
            return models, models.prior
        marks = scale.marks()
        favour = model_prior(marks, scale.disagreements, scale.guessed, scale.item_count)
        if self.population:
            # The answers are part of the sample, and those not yet read must stay fit for a later question.
            favour = np.full(len(favour), 1 / len(favour))
        favour = self._informed(favour, scale, np.arange(len(favour)))
        lineup = Lineup(scale.disagreements, scale.guessed, pair_weights(favour), self.data["known_rows"])
        return self._rivals(self.shuffled_items(), marks, lineup, harsh=False), favour

    def _informed(self, prior: Floats, scale: Scale, models: Indices) -> Floats:
        """The prior of these models, after the known labels and the favourite. Both are in the key."""
        if len(known := self.data["known_rows"]) and not self.population:
            prior = after_known(prior, known_mistakes(scale.marks(), known, self.data["known_codes"])[models])
        if (name := self.options.get("favourite")) is None:
            return prior
        place = scale.models.index(name)
        # A repeated model may go by its first copy.
        stands_for = models == place if place in models else scale.disagreements[place, models] == 0
        return with_favourite(prior, int(stands_for.argmax()))

    def extended(
        self,
        settings: Settings,
        labels: Mapping[int, Label],
        answered: Sequence[int],
        result: SelectResult,
        given: Mapping[str, Any],
    ) -> Extension:
        from tiebreak.claims.select.adding import with_models

        return with_models(self, settings, labels, answered, result, **given)

    def check(self, record: Record) -> None:
        super().check(record)
        first, known = self.stages[0].scale.options, len(self.data["known_rows"]) > 0
        favourite_option(self.options.get("favourite"), first, known=known)
        for stage in self.stages[:-1]:
            stage.scale.check()
        if not all(set(stage.seen.tolist()) <= record.labels.keys() for stage in self.stages):
            raise VerificationError("A label that there was when models were added is gone.")

    def shuffled_items(self) -> ShuffledRows:
        """Known labels stay in this shuffle, and each pair passes over the items that they decide for it."""
        items, population = self.scale.answers.shape[1], self.options["scope"] == "population"
        return ShuffledRows(items, self.key, self.data["known_rows"][:0], population=population)

    def favourite(self, result: SelectResult) -> Name:
        return result.best

    def hints(self, certificate: Mapping[str, Any], notes: Notes) -> list[Notes]:
        if certificate["best"] not in self.scale.models:
            raise VerificationError(
                f"The claim names {quoted(certificate['best'])}, which is not one of the study's models."
            )
        return [{"winner": np.array(self.scale.models.index(certificate["best"]))}]

    def result(self, verdict: Verdict, progress: Progress) -> SelectResult:
        scale, best = self.scale, int(verdict.choice)
        names = scale.models
        twins = [names[twin] for twin in np.flatnonzero(scale.disagreements[best] == 0) if twin != best]
        warnings = []
        if len(names) == 1:
            warnings.append("There is only one model, so this says nothing about how good it is.")
        if len(self.stages) > 1:
            total = percent(min(len(self.stages) * progress.settings.delta, 1))
            warnings.append(
                f"Models were added later, so this is claim {len(self.stages)} of this study. "
                f"Each has its own risk, so the chance that any of them is wrong is at most {total}."
            )
        if self.population and "guess" in self.data:
            warnings.append("The guess is not used: it can save labels only in pool scope.")
        if twins and not progress.blank:
            same = listed([quoted(twin) for twin in twins])
            warnings.append(f"Identical to it on every {scale.units.words.item}: {same}.")
        fields = gap_fields(
            verdict,
            progress,
            subject=f"model {quoted(names[best])}",
            rival=f"the best of {counted(len(names), 'model')}",
            measure=scale.measure,
            amount=partial(scale.amount, progress.settings),
            rows=scale.items,
            price=scale.cost(progress),
            undecided=f"there is no choice yet between the {counted(len(names), 'model')}",
            warnings=rival_ahead(scale, progress, best) + warnings + scale.warnings(progress),
        )
        if self.population and "favourite" in self.options:
            fields["warnings"] += (UNSEEN_FAVOURITE,)
        return SelectResult(
            **fields,
            best=names[best],
            twins=tuple(twins),
            invalid=scale.invalid,
            loss=self.options.get("loss", {}).get("name"),
            items=scale.item_count,
            row_noun=scale.units.noun,
            label_noun=scale.units.words.label,
        )
