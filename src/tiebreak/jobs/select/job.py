"""`select`'s learner, sentences and checks."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from tiebreak import jobs
from tiebreak.arrays import Floats, Notes
from tiebreak.errors import VerificationError
from tiebreak.evidence.candidates import Candidates
from tiebreak.evidence.losses import ScoredModels
from tiebreak.evidence.models import Models
from tiebreak.evidence.order import ShuffledRows
from tiebreak.evidence.referee import Referee
from tiebreak.evidence.rivals import Lineup, Rivals
from tiebreak.evidence.weights import model_prior, pair_weights
from tiebreak.jobs.select.result import SelectResult
from tiebreak.jobs.shared.conditions import SkipsAgainst
from tiebreak.jobs.shared.gap import BETTING_METHODS, GapJob, gap_fields
from tiebreak.jobs.shared.kinds import kind_of
from tiebreak.jobs.shared.kinds.numbers import NumberKind
from tiebreak.labels import Classes, Numbers
from tiebreak.learner import Learner, Verdict
from tiebreak.papers import bridge
from tiebreak.phrases import counted, listed, quoted
from tiebreak.policies.leaders import climbing, leading_models
from tiebreak.policies.next_rows import earliest_rows, poorest_pairs_first
from tiebreak.study.job import ReportPart
from tiebreak.study.record import Record
from tiebreak.study.settings import Data, Progress, Settings
from tiebreak.study.units import Units


@jobs.register
class SelectJob(GapJob):
    name = "select"
    tests = ("select-1", "select-2")
    claim_fields = ("best", "scope", "method")
    takes_guess = True

    def __init__(self, settings: Settings, data: Data) -> None:
        super().__init__(settings, data)
        self.kind = kind_of(self.options, data, settings.rows)
        self.hidden = self.kind.hidden

    @cached_property
    def units(self) -> Units:
        return self.kind.units

    def label_space(self, settings: Settings) -> Classes | Numbers:
        return self.kind.label_space(settings)

    def candidates_fingerprint(self) -> str:
        return self.kind.fingerprint()

    def learner(self, settings: Settings, notes: Notes) -> Learner:
        if self.kind.ties_on_skips:
            return super().learner(settings, notes)
        rivals, favour = self._rivals()
        lenient = self._referee(rivals, settings)
        betting = self.betting(lenient, notes, partial(climbing, lenient, favour), earliest_rows)
        return SkipsAgainst(betting, self._referee(rivals.harsh(0), settings))

    def testing(self, settings: Settings, notes: Notes) -> tuple[Learner, list[Referee]]:
        kind = self.kind
        if self.options["method"] not in BETTING_METHODS:
            return bridge.among_models(kind.answers, settings, self.key, self.data["known_rows"]), []
        if "guess" in self.data:
            rivals, favour = self._rivals()
            referee = self._referee(rivals, settings)
            leaders = partial(climbing, referee, favour)
        else:
            arguments = self.shuffled_rows(settings.rows), kind.answers, kind.disagreements
            models = (
                ScoredModels(*arguments, kind.loss) if isinstance(kind, NumberKind) else Models(*arguments)
            )
            referee, leaders = self._referee(models, settings), partial(leading_models, models)
        return self.betting(referee, notes, leaders, poorest_pairs_first), [referee]

    def shuffled_items(self) -> ShuffledRows:
        """Known labels stay in this shuffle, and each pair passes over the items that they decide for it."""
        items, population = self.kind.answers.shape[1], self.options["scope"] == "population"
        return ShuffledRows(items, self.key, self.data["known_rows"][:0], population=population)

    def _rivals(self) -> tuple[Rivals, Floats]:
        """The candidates, and how likely each is to be the best before any label."""
        kind, pool, marks = self.kind, self.shuffled_items(), self.kind.marks()
        favour = model_prior(marks, kind.disagreements, kind.guessed)
        # In population scope the answers are part of the sample, so they may not set the weights.
        weights = pair_weights(np.full(len(favour), 1 / len(favour)) if pool.population else favour)
        lineup = Lineup(kind.disagreements, kind.guessed, weights, self.data["known_rows"])
        return Rivals(pool, marks, lineup, harsh=False), favour

    def _referee(self, candidates: Candidates, settings: Settings) -> Referee:
        design = self.options["design_epsilon"]
        return Referee(candidates, epsilon=settings.target, design_epsilon=design, delta=settings.delta)

    def check(self, record: Record) -> None:
        super().check(record)
        self.kind.check()

    def hints(self, claim: Mapping[str, Any], notes: Notes) -> list[Notes]:
        if claim["best"] not in self.kind.models:
            raise VerificationError(
                f"The claim names {quoted(claim['best'])}, which is not one of the study's models."
            )
        return [{"winner": np.array(self.kind.models.index(claim["best"]))}]

    def report(self, record: Record, result: SelectResult) -> ReportPart:
        from tiebreak.jobs.select.report import report_part

        return report_part(self, record, result)

    def result(self, verdict: Verdict, progress: Progress) -> SelectResult:
        kind, best = self.kind, int(verdict.choice)
        names = kind.models
        twins = [names[twin] for twin in np.flatnonzero(kind.disagreements[best] == 0) if twin != best]
        warnings = []
        if len(names) == 1:
            warnings.append("There is only one model, so this says nothing about how good it is.")
        if twins:
            warnings.append(f"Identical to it on every row: {listed([quoted(twin) for twin in twins])}.")
        fields = gap_fields(
            verdict,
            progress,
            subject=f"model {quoted(names[best])}",
            rival=f"the best of {counted(len(names), 'model')}",
            measure=kind.measure,
            amount=partial(kind.amount, progress.settings),
            rows=kind.items,
            price=kind.cost(progress),
            warnings=warnings + kind.warnings(progress),
        )
        return SelectResult(
            **fields,
            best=names[best],
            twins=tuple(twins),
            invalid=kind.invalid,
            loss=self.options.get("loss", {}).get("name"),
            items=kind.answers.shape[1],
            row_noun=kind.units.noun,
            label_noun=kind.units.words.label,
        )
