"""`select`'s learner, sentences and checks."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, ClassVar

import numpy as np

from tiebreak.arrays import Floats, Indices, Notes, Rows
from tiebreak.claims.gap import BETTING_METHODS, GapClaim
from tiebreak.claims.models import ModelsClaim
from tiebreak.claims.pairs import estimate_sentence
from tiebreak.claims.select.adding import Newcomers
from tiebreak.claims.select.ahead import rival_ahead
from tiebreak.claims.select.favourite import UNSEEN_FAVOURITE, favourite_option
from tiebreak.claims.select.lead import newcomers_lead
from tiebreak.claims.select.result import SelectResult, Standing, shown_standing
from tiebreak.claims.select.stages import Stage, stages
from tiebreak.claims.select.standings import own_risk, standings
from tiebreak.errors import TiebreakError, VerificationError
from tiebreak.labels import Label, Name
from tiebreak.learner import Learner, Verdict
from tiebreak.papers import bridge
from tiebreak.phrases import counted, listed, percent, quoted, sentences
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
from tiebreak.stats.stakes import FOR_POOL, FOR_POPULATION, Rule
from tiebreak.study.claim import Extension
from tiebreak.study.record import Record
from tiebreak.study.result import later
from tiebreak.study.sample import FairRows
from tiebreak.study.settings import Progress, Settings


class SelectClaim(ModelsClaim, GapClaim):
    steered_by: ClassVar[Sequence[str]] = ("design_epsilon", "favourite")
    certificate_fields: ClassVar[Sequence[str]] = ("best", "scope", "method")
    not_tuned = "no model was"
    _tries_step = False

    @cached_property
    def stages(self) -> list[Stage]:
        return stages(self.scale, self.facts_known)

    @property
    def keys(self) -> list[str]:
        return [stage.key(self.key, fresh=False) for stage in self.stages]

    @property
    def facts(self) -> Rows:
        return self.stages[-1].facts if self.stages[1:] else super().facts

    @property
    def passed_over(self) -> Rows:
        return self.stages[-1].reached

    @property
    def reads_a_prefix(self) -> bool:
        return super().reads_a_prefix and set(self.keys) == {self.key}

    @property
    def choices(self) -> int:
        return max(len(self.scale.models), super().choices)

    def sample_for(self, model: int) -> FairRows | None:
        stage = next(each for each in self.stages if model < len(each.scale.models))
        return None if stage.origin.earlier else self.sample

    @property
    def winners_share(self) -> float:
        return 1 / max(len(self.scale.models) - 1, 1)

    def reads_draws_of(self, sample: FairRows) -> bool:
        has_step = self._tries_step and (self.source.holds_all or not len(sample.seen))
        return sample.spent or (super().reads_draws_of(sample) and not has_step)

    def gap_of(self, choice: Any, settings: Settings, labels: Mapping[int, Label]) -> float:
        """For new rows, by the better of the two ways, which share a δ besides that of the table's test.

        Reading draws knows how little the grades vary. The step does not wait where a pair's labels end.
        """
        if not self.population:
            return super().gap_of(choice, settings, labels)
        stepping, halved = (
            self.in_scope(settings, "population")[0],
            replace(settings, delta=settings.delta / 2),
        )
        stepping._tries_step = True
        drawn = super().gap_of(choice, halved, labels) if self.reads_draws else self.largest_target
        stepped = GapClaim.gap_of(stepping, choice, halved if stepping.reads_draws else settings, labels)
        return min(drawn, stepped)

    def sample_at(self, number: int) -> FairRows:
        """For the pairs that began at this stage."""
        stage = self.stages[number].origin
        return self.sample_without(stage.reached, spent=stage.spent) if stage.earlier else self.sample

    def stakes(self, stage: int = 0) -> Rule:
        return FOR_POPULATION if self.population and self.reads_draws_of(self.sample_at(stage)) else FOR_POOL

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
        (referee,), last = self.referees(settings), len(self.stages) - 1
        next_rows = earliest_rows if self.scale.graded else poorest_pairs_first
        return self.betting(referee, notes, partial(climbing, referee, self.favour(last)), next_rows), [
            referee
        ]

    def referees(self, settings: Settings) -> list[AnyReferee]:
        design, referees = self.options["design_epsilon"], []
        for number, part in enumerate(stage_shares(len(self.stages) - 1)):
            terms = Terms(settings.target, settings.delta, self.stakes(number), design, spent=part)
            step = self.step(self.sample_at(number), part * self.winners_share / (1 if self.stops else 2))
            referees.append(Referee(self.compared(number), self.with_step(terms, step)))
        return [
            Referees(referees, [stage.scale.units.count for stage in self.stages])
            if referees[1:]
            else referees[0]
        ]

    def compared(self, number: int) -> Comparisons:
        """The pairs that began at this stage."""
        stage, sample = self.stages[number], self.sample_at(number)
        scale, losses, copies = stage.scale, stage.scale.losses(), None
        draws = self.population and self.reads_draws_of(sample)
        if stage.earlier:
            # The labels chose the incumbent, so it has no favour where they are read again.
            shares = newcomers_shares(
                len(scale.models), stage.earlier, None if stage.follows else stage.incumbent
            )
        else:
            copies, shares = self.copies(scale.counts), self.shares(scale.counts)
        order = self.order(key := stage.key(self.key, fresh=not draws), number)
        if key != self.keys[number] and not self.source.holds_all:  # no rows were fetched in that order
            order = order.emptied()
        known = None if draws else losses.known(stage.facts)
        found = Comparisons(
            self.reading(order, sample), losses, scale.counts, shares, known=known, copies=copies
        )
        return self.fresh(found, sample)

    def shares(self, counts: PairCounts) -> Floats:
        """Of δ, for the pairs that it began with."""
        return pair_shares(self.favour(0), self.distances(counts))

    def favour(self, number: int) -> Floats:
        """How likely each model was to be the best, at this stage."""
        stage = self.stages[number]
        return (
            favour_after_addition(len(stage.scale.models), stage.incumbent) if number else self._first_favour
        )

    @cached_property
    def _first_favour(self) -> Floats:
        scale = self.stages[0].scale
        favour, distinct = np.zeros(len(scale.models)), np.unique(self.copies(scale.counts))
        favour[distinct] = self.prior(scale, distinct)
        return favour

    def copies(self, counts: PairCounts) -> Indices:
        """Each model's first copy. Twins on a sample may still differ on the source that it came from."""
        return np.arange(len(counts.guessed)) if self.reads_draws else (counts.differing == 0).argmax(axis=1)

    def distances(self, counts: PairCounts) -> Any:
        """Between each two models. Counting settles very near ones, so those gain nothing by being nearer."""
        return (
            1.0
            if self.reads_draws
            else np.maximum(counts.differing, 2 * self.options["design_epsilon"] * counts.rows)
        )

    def consensus(self, counts: PairCounts) -> Floats:
        return consensus_prior(counts.differing)

    def prior(self, scale: Scale, models: Indices) -> Floats:
        """For these distinct models. All that it goes by is in the shuffle's key."""
        prior, counts = np.full(len(models), 1 / len(models)), scale.counts.of(models)
        # Among draws the answers are part of the sample, and so are the known labels.
        if not self.reads_draws or self.sample.spent:
            if not scale.graded:
                prior = unless_discordant(self.consensus(counts), counts.differing, counts.rows)
            if "guess" in self.data:
                prior = after_guess(prior, scale.losses(), counts)
            if len(known := self.facts_known):
                prior = after_known(
                    prior, known_mistakes(scale.losses(), known, self.data["known_codes"])[models]
                )
        if (name := self.options.get("favourite")) is None or (self.reads_draws and not self.stops):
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

    def changed(self, settings: Settings, scope: Any, untuned: bool) -> Settings:
        if untuned and self.stages[1:]:
            raise TiebreakError("Models were added to this study. Declare that one is untuned as you add it.")
        return super().changed(settings, scope, untuned)

    def check_start(self) -> None:
        super().check_start()
        first, known = self.stages[0].scale.options, len(self.data["known_rows"]) > 0
        favourite_option(self.options.get("favourite"), first, known=known)

    def check(self, record: Record) -> None:
        super().check(record)
        self.check_start()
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

    @property
    def latest_sample(self) -> FairRows:
        last = self.stages[-1]
        return (
            replace(self.sample_at(last.number), untuned=bool(last.follows)) if last.earlier else self.sample
        )

    def result(self, verdict: Verdict, progress: Progress) -> SelectResult:
        fields = self.fields(verdict, progress)
        fields["warnings"] = (*rival_ahead(self.scale, progress, int(verdict.choice)), *fields["warnings"])
        return SelectResult(**fields)

    @property
    def has_standings(self) -> bool:
        """Unless it has another table of its models."""
        return True

    def fields(
        self,
        verdict: Verdict,
        progress: Progress,
        detail: Callable[[], str] = str,
        ruled_out: Collection[str] = (),
    ) -> dict[str, Any]:
        """The models that are `ruled_out` are proved to be over half the target behind the best."""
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
        if twins and not progress.blank:
            same = listed([quoted(twin) for twin in twins])
            warnings.append(f"Identical to it on every {scale.units.words.item}: {same}.")
        # A gap that rests on an assumption limits no range.
        is_proved = not verdict.condition and self.options["method"] != "cal"
        delta, gap = progress.settings.delta, float(verdict.worst_bound or verdict.bound) if is_proved else 1
        leads = [gap - progress.settings.target / 2 * (str(name) in ruled_out) for name in names]

        @cache
        def table() -> tuple[Standing, ...]:
            return standings(self, progress, best, leads) if self.has_standings and not progress.blank else ()

        fields = self.gap_fields(
            verdict,
            progress,
            subject=f"model {quoted(names[best])}",
            rival=f"the best of {counted(len(names), 'model')}",
            price=scale.cost(progress),
            undecided=f"there is no choice yet between the {counted(len(names), 'model')}",
            detail=lambda: sentences(
                detail(), self._estimates(table(), progress), newcomers_lead(self, progress, best)
            ),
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
            "standings": later(table),
            "standings_risk": own_risk(delta) + delta * is_proved,
        }

    def _estimates(self, table: tuple[Standing, ...], progress: Progress) -> str:
        if len(table) < 2 or table[1]["behind"] is None:
            return ""
        (own, rival, *_), behind = (
            table,
            shown_standing(table[1], self.yardstick, progress.settings.target)[2],
        )
        assert behind is not None
        return estimate_sentence(
            self.yardstick,
            -behind,
            quoted(rival["model"]),
            (own["score"], rival["score"]),
            ties=progress.cant_tell > 0,
        )
