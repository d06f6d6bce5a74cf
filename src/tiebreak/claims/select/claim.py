"""`select`'s learner, sentences and checks."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from tiebreak.arrays import Floats, Indices, Notes, Rows
from tiebreak.claims.gap import BETTING_METHODS, GapClaim, gap_fields
from tiebreak.claims.models import ModelsClaim
from tiebreak.claims.select.adding import Newcomers
from tiebreak.claims.select.ahead import rival_ahead
from tiebreak.claims.select.favourite import UNSEEN_FAVOURITE, favourite_option
from tiebreak.claims.select.result import SelectResult
from tiebreak.claims.select.stages import Stage, stages
from tiebreak.errors import VerificationError
from tiebreak.labels import Label, Name
from tiebreak.learner import Learner, Verdict
from tiebreak.papers import bridge
from tiebreak.phrases import counted, listed, percent, quoted
from tiebreak.policies.leaders import climbing
from tiebreak.policies.next_rows import earliest_rows, poorest_pairs_first
from tiebreak.scales.base import Scale
from tiebreak.stats.comparisons import Comparisons
from tiebreak.stats.counts import PairCounts
from tiebreak.stats.fingerprints import predictions_fingerprint
from tiebreak.stats.priors import (
    after_guess,
    after_known,
    consensus_prior,
    known_mistakes,
    pair_shares,
    unless_discordant,
    with_favourite,
)
from tiebreak.stats.proof import Terms
from tiebreak.stats.referee import Referee
from tiebreak.stats.stages import AnyReferee, Referees, favour_after_addition, newcomers_shares, stage_shares
from tiebreak.study.claim import Extension
from tiebreak.study.record import Record
from tiebreak.study.settings import Progress, Settings


class SelectClaim(ModelsClaim, GapClaim):
    steered_by: ClassVar[Sequence[str]] = ("design_epsilon", "favourite")
    certificate_fields: ClassVar[Sequence[str]] = ("best", "scope", "method")

    @cached_property
    def stages(self) -> list[Stage]:
        return stages(self.scale)

    @property
    def keys(self) -> list[str]:
        return [stage.key(self.key, population=self.population) for stage in self.stages]

    @property
    def facts(self) -> Rows:
        return self.stages[-1].facts if self.stages[1:] else super().facts

    @property
    def passed_over(self) -> Rows:
        return self.stages[-1].reached

    def candidates_fingerprint(self) -> str:
        return self.stages[0].scale.fingerprint()

    def steering(self) -> list[Any]:
        steering = GapClaim.steering(self)
        if (name := self.options.get("favourite")) is not None:
            scale = self.stages[0].scale
            steering += [str(name), predictions_fingerprint(scale.answers[[scale.models.index(name)]])]
        return steering

    def testing(self, settings: Settings, notes: Notes) -> tuple[Learner, list[AnyReferee]]:
        if self.options["method"] not in BETTING_METHODS:
            return bridge.among_models(self.scale.answers, settings, self.key, self.data["known_rows"]), []
        design, referees = self.options["design_epsilon"], []
        for number, part in enumerate(stage_shares(len(self.stages) - 1)):
            comparisons, favour = self.compared(number)
            terms = Terms(settings.target, settings.delta, self.stakes(number), design, spent=part)
            referees.append(Referee(comparisons, terms))
        referee: AnyReferee = referees[0]
        if referees[1:]:
            referee = Referees(referees, [stage.scale.units.count for stage in self.stages])
        next_rows = earliest_rows if self.scale.graded else poorest_pairs_first
        return self.betting(referee, notes, partial(climbing, referee, favour), next_rows), [referee]

    def compared(self, number: int) -> tuple[Comparisons, Floats]:
        """The pairs that began at this stage, and how likely each model was then to be the best."""
        stage = self.stages[number]
        scale, losses, models, copies = stage.scale, stage.scale.losses(), len(stage.scale.models), None
        if stage.earlier:
            favour = favour_after_addition(models, stage.incumbent)
            shares = newcomers_shares(models, stage.earlier, stage.incumbent)
        else:
            favour, copies = np.zeros(models), self.copies(scale.counts)
            distinct = np.unique(copies)
            favour[distinct] = self.prior(scale, distinct)
            shares = pair_shares(favour, self.distances(scale.counts))
        order = stage.order(self.key, population=self.population)
        known = None if self.population else losses.known(stage.facts)
        return Comparisons(order, losses, scale.counts, shares, known=known, copies=copies), favour

    def copies(self, counts: PairCounts) -> Indices:
        """Each model's first copy. Twins on a sample may still differ on the source that it came from."""
        return np.arange(len(counts.guessed)) if self.population else (counts.differing == 0).argmax(axis=1)

    def distances(self, counts: PairCounts) -> Any:
        """Between each two models. Counting settles very near ones, so those gain nothing by being nearer."""
        return (
            1.0
            if self.population
            else np.maximum(counts.differing, 2 * self.options["design_epsilon"] * counts.rows)
        )

    def consensus(self, counts: PairCounts) -> Floats:
        return consensus_prior(counts.differing)

    def prior(self, scale: Scale, models: Indices) -> Floats:
        """For these distinct models. All that it goes by is in the shuffle's key."""
        prior, counts = np.full(len(models), 1 / len(models)), scale.counts.of(models)
        # In a population the answers are part of the sample, and so are the known labels.
        if not self.population:
            if not scale.graded:
                prior = unless_discordant(self.consensus(counts), counts.differing, counts.rows)
            if "guess" in self.data:
                prior = after_guess(prior, scale.losses(), counts)
            if len(known := self.data["known_rows"]):
                prior = after_known(
                    prior, known_mistakes(scale.losses(), known, self.data["known_codes"])[models]
                )
        if (name := self.options.get("favourite")) is None:
            return prior
        return with_favourite(
            prior, int(models.searchsorted(self.copies(scale.counts)[scale.models.index(name)]))
        )

    def extended(
        self,
        settings: Settings,
        labels: Mapping[int, Label],
        answered: Sequence[int],
        result: SelectResult,
        given: Mapping[str, Any],
    ) -> Extension:
        return Newcomers(self, settings, labels, answered, result, given).added()

    def check(self, record: Record) -> None:
        super().check(record)
        first, known = self.stages[0].scale.options, len(self.data["known_rows"]) > 0
        favourite_option(self.options.get("favourite"), first, known=known)
        for stage in self.stages[:-1]:
            stage.scale.check()
        if not all(set(stage.facts.tolist()) <= record.labels.keys() for stage in self.stages):
            raise VerificationError("A label that there was when models were added is gone.")

    def favourite(self, result: SelectResult) -> Name:
        return result.best

    def hints(self, certificate: Mapping[str, Any], notes: Notes) -> list[Notes]:
        if certificate["best"] not in self.scale.models:
            raise VerificationError(
                f"The claim names {quoted(certificate['best'])}, which is not one of the study's models."
            )
        return [{"winner": np.array(self.scale.models.index(certificate["best"]))}]

    def result(self, verdict: Verdict, progress: Progress) -> SelectResult:
        fields = self.fields(verdict, progress)
        fields["warnings"] = (*rival_ahead(self.scale, progress, int(verdict.choice)), *fields["warnings"])
        return SelectResult(**fields)

    def fields(self, verdict: Verdict, progress: Progress, detail: str = "") -> dict[str, Any]:
        scale, best = self.scale, int(verdict.choice)
        names = scale.models
        twins = [names[twin] for twin in np.flatnonzero(scale.counts.differing[best] == 0) if twin != best]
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
            detail=detail,
            warnings=warnings + scale.warnings(progress),
        )
        if self.population and "favourite" in self.options:
            fields["warnings"] += (UNSEEN_FAVOURITE,)
        return fields | {
            "best": names[best],
            "twins": tuple(twins),
            "invalid": scale.invalid,
            "loss": self.options.get("loss", {}).get("name"),
            "items": scale.item_count,
            "row_noun": scale.units.noun,
            "label_noun": scale.units.words.label,
        }
