"""`select`'s learner, sentences and checks."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from tiebreak import jobs
from tiebreak.arrays import Integers, Notes
from tiebreak.errors import VerificationError
from tiebreak.evidence.fingerprints import predictions_fingerprint
from tiebreak.evidence.losses import Loss, ScoredModels
from tiebreak.evidence.models import Models, count_disagreements
from tiebreak.evidence.referee import Referee
from tiebreak.jobs.select.result import SelectResult
from tiebreak.jobs.shared.gap import BETTING_METHODS, GapJob, gap_fields
from tiebreak.labels import SKIP, key
from tiebreak.learner import Learner, Verdict
from tiebreak.papers import bridge
from tiebreak.phrases import counted, decimal, listed, quoted
from tiebreak.policies.leaders import leading_models
from tiebreak.policies.next_rows import poorest_pairs_first
from tiebreak.study.job import ReportPart
from tiebreak.study.record import Record
from tiebreak.study.settings import Progress, Settings


@jobs.register
class SelectJob(GapJob):
    name = "select"
    tests = ("select-1", "select-2")
    claim_fields = ("best", "scope", "method")
    hidden = "The models' predictions"

    @cached_property
    def loss(self) -> Loss | None:
        return Loss(**self.options["loss"]) if "loss" in self.options else None

    @cached_property
    def disagreements(self) -> Integers:
        return count_disagreements(self.data["predictions"])

    def candidates_fingerprint(self) -> str:
        return predictions_fingerprint(self.data["predictions"])

    def testing(self, settings: Settings, notes: Notes) -> tuple[Learner, list[Referee]]:
        predictions = self.data["predictions"]
        if self.options["method"] not in BETTING_METHODS:
            return bridge.among_models(predictions, settings, self.key, self.data["known_rows"]), []
        arguments = self.shuffled_rows(settings.rows), predictions, self.disagreements
        models = Models(*arguments) if self.loss is None else ScoredModels(*arguments, self.loss)
        referee = Referee(
            models,
            epsilon=settings.target,
            design_epsilon=self.options["design_epsilon"],
            delta=settings.delta,
        )
        return self.betting(referee, notes, partial(leading_models, models), poorest_pairs_first), [referee]

    def check(self, record: Record) -> None:
        super().check(record)
        self.check_shape("predictions", [len(self.options["models"]), record.settings.rows])

    def hints(self, claim: Mapping[str, Any], notes: Notes) -> list[Notes]:
        if claim["best"] not in self.options["models"]:
            raise VerificationError(
                f"The claim names {quoted(claim['best'])}, which is not one of the study's models."
            )
        return [{"winner": np.array(self.options["models"].index(claim["best"]))}]

    def report(self, record: Record, result: SelectResult) -> ReportPart:
        from tiebreak.jobs.select.report import report_part

        return report_part(self, record, result)

    def result(self, verdict: Verdict, progress: Progress) -> SelectResult:
        names, best = self.options["models"], int(verdict.choice)
        twins = [names[twin] for twin in np.flatnonzero(self.disagreements[best] == 0) if twin != best]
        invalid = {
            name: count for name, count in zip(names, self.options.get("invalid", ()), strict=False) if count
        }

        warnings = []
        if len(names) == 1:
            warnings.append("There is only one model, so this says nothing about how good it is.")
        if twins:
            warnings.append(f"Identical to it on every row: {listed([quoted(twin) for twin in twins])}.")
        if invalid:
            counts = listed([f"{count:,} of {quoted(name)}" for name, count in invalid.items()], len(invalid))
            warnings.append(f"Predictions that are empty or outside the classes count as wrong: {counts}.")
        fields = gap_fields(
            verdict,
            progress,
            subject=f"model {quoted(names[best])}",
            rival=f"the best of {counted(len(names), 'model')}",
            measure="error" if self.loss is None else f"{self.loss.name} loss",
            warnings=warnings + self._label_warnings(progress),
        )
        loss = None if self.loss is None else self.loss.name
        return SelectResult(**fields, best=names[best], twins=tuple(twins), invalid=invalid, loss=loss)

    def _label_warnings(self, progress: Progress) -> list[str]:
        if self.loss is None:
            strays = set(self.options["strays"])
            late = [
                quoted(name) for name in progress.settings.classes or () if strays and key(name) in strays
            ]
            advice = "To credit them, start a new study with all the classes and these labels as known."
            return (
                [f"Predictions of {listed(late)}, not a class at the start, stay wrong. {advice}"]
                if late
                else []
            )
        low, high = self.loss.low, self.loss.high
        outside = sum(
            label is not SKIP and not low <= float(label) <= high for label in progress.labels.values()
        )
        counts = {"prediction": self.options.get("clipped", 0), "label": outside}
        clipped = " and ".join(counted(count, what) for what, count in counts.items() if count)
        advice = "Set the loss's range to cover the labels."
        limits = f"between {decimal(low)} and {decimal(high)}"
        return [f"{clipped} had to be clipped to {limits}. {advice}"] if clipped else []
