"""What the claims about models' answers have in common."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa

from tiebreak.arrays import Floats, Rows
from tiebreak.claims.pairs import PairReading
from tiebreak.claims.scopes import ScopedClaim
from tiebreak.claims.scores import score_table, scores
from tiebreak.labels import Classes, Label, Name, Numbers
from tiebreak.phrases import decimal, quoted, sentences
from tiebreak.scales import scale_of
from tiebreak.scales.outputs import Outputs
from tiebreak.scales.runs import RunScale
from tiebreak.stats.comparisons import Comparisons
from tiebreak.stats.order import Order
from tiebreak.stats.proof import Terms
from tiebreak.study.claim import Claim, Extension
from tiebreak.study.record import Record
from tiebreak.study.result import Result, later
from tiebreak.study.sample import FairRows
from tiebreak.study.settings import Data, Progress, Settings
from tiebreak.study.source import Source
from tiebreak.study.units import Units
from tiebreak.study.yardstick import Yardstick

# Known rows count as picked if a random part of the table would be as odd with less than this chance.
_CHANCE_OF_PICKED = 0.01
_ROWS_AT_ONCE = 1024
_ONE_RUN = (
    "A model's answers may vary: this is about one run of each on each item, and another may differ.",
    "A model's answers may vary: this is about its average over many runs.",
)


class ModelsClaim(ScopedClaim):
    strata = "pairs"
    takes_guess = True
    spare_share = 0.5
    """Of the rows, for showing what a guess averages in the source."""

    def __init__(self, settings: Settings, data: Data, source: Source) -> None:
        super().__init__(settings, data, source)
        self.scale = scale_of(self.options, data, source)
        self.hidden, self._settings = self.scale.hidden, settings

    def steering(self) -> list[Any]:
        # The fingerprint is the same if models or classes trade places, so the answers join it.
        return [self.scale.fingerprint(), self.scale.answers, *super().steering()]

    @property
    def items(self) -> str:  # type: ignore[override]
        return self.scale.items

    @property
    def yardstick(self) -> Yardstick:
        return self.scale.yardstick

    def reads_draws_of(self, sample: FairRows) -> bool:
        return sample.spent or (self.source.in_order and not sample.is_clustered)

    def reading(self, order: Order, sample: FairRows) -> Order:
        """What its comparisons read of this order."""
        if not (self.population and self.reads_draws_of(sample)):
            return order
        uses_guess = "guess" in self.data and not (sample.spent or len(sample.doubted))
        return (
            sample.of(order).sparing(self.spare_share)
            if uses_guess and self.spare_share
            else sample.of(order)
        )

    def fresh(self, comparisons: Comparisons, sample: FairRows) -> Comparisons:
        """For a step to new rows, on only the rows that count for those."""
        if not self.population or comparisons.population or not len(sample.seen):
            return comparisons
        is_fresh = ~np.isin(np.arange(self.scale.answers.shape[1]), sample.seen)
        return comparisons.part(is_fresh.repeat(self.scale.ways))

    def comparisons(self, shares: Floats) -> Comparisons:
        """Of each model with each other, given each such pair's share of δ."""
        losses, order = self.scale.losses(), self.reading(self.order(), self.sample)
        known = None if self.known is None else losses.known(self.known)
        return self.fresh(Comparisons(order, losses, self.scale.counts, shares, known=known), self.sample)

    def terms(self, limit: float, delta: float, design: float) -> Terms:
        """For those comparisons, in a claim where any of the models might be the one to pass."""
        step = self.step(part=1 / max(len(self.scale.models) - 1, 1))
        return self.with_step(Terms(limit, delta, self.stakes(), design), step)

    @cached_property
    def units(self) -> Units:
        return self.scale.units

    def label_space(self, settings: Settings) -> Classes | Numbers:
        return self.scale.label_space(settings)

    def scale_note(self, settings: Settings) -> str:
        if not self.scale.graded:
            return ""
        best = quoted(settings.classes[-1]) if settings.classes else decimal(self.options["grades"][1])
        one_run = _ONE_RUN[self.population] * isinstance(self.scale, RunScale)
        if len(names := settings.classes or []) > 2:
            return sentences(
                one_run, f"The best grade is {best}, which is 100 points above {quoted(names[0])}."
            )
        return sentences(one_run, f"The best grade is {best}.")

    def worth_guessing(self) -> Rows:
        answers = self.scale.answers
        matter = (answers != answers[0]).any(axis=0) | (self.strata == "rows")
        units = self.scale.losses().units(slice(None), np.flatnonzero(matter))
        return np.unique(units[units >= 0])

    def guess_data(
        self, labels: Sequence[Label | None], confidences: Sequence[float | None]
    ) -> dict[str, Any]:
        return {"guess": self.scale.guess_of(labels, self.label_space(self._settings))}

    def with_outputs(self, settings: Settings) -> Extension:
        assert isinstance(self.scale, RunScale)
        found = self.scale.as_table(self.label_space(settings))
        options = {name: value for name, value in self.options.items() if name != "runs"} | found.options
        return Extension(replace(settings, rows=found.units, options=options), found.data, ())

    def empty_label(self, settings: Settings, row: int) -> Label:
        assert isinstance(self.scale, RunScale)
        return self.scale.empty_grade(settings, row)

    def estimated_loss(self, reading: PairReading) -> float | None:
        """Of the model that it is about. Those that run on demand have their `scores` instead."""
        return None if isinstance(self.scale, RunScale) else reading.own_loss()

    def with_scores(self, result: Result, progress: Progress) -> Result:
        if not isinstance(scale := self.scale, RunScale):
            return result
        found = cache(partial(scores, self, scale, progress))
        own = {"scores": later(found), "score_table": later(lambda: score_table(self, found(), progress))}
        saved = 1 - int(scale.made(progress).sum()) / self.rows
        return result.changed(runs_saved=saved, **own if scale.models[1:] and not progress.blank else {})

    def fair_as_in(self, earlier: Claim) -> Rows | None:
        """A model that runs on demand may have changed under its name."""
        return None if "runs" in self.options | earlier.options else super().fair_as_in(earlier)

    def check(self, record: Record) -> None:
        super().check(record)
        self.scale.check()

    def favourite(self, result: Any) -> Name:
        """The model that a result is about."""
        return self.scale.models[-1]

    def outputs(self, items: Rows) -> list[pa.ChunkedArray]:
        if isinstance(self.units, Outputs):
            return [texts.take(items) for texts in self.units.texts()]
        return [pa.chunked_array([own[items].astype(float)]) for own in self.scale.answers]

    def sample_for(self, model: int) -> FairRows | None:
        """The rows that are evidence about it, or None if it may have been tuned on this study's labels."""
        return self.sample

    def risk_for(self, delta: float) -> float:
        """A model that was chosen on these rows is judged fairly there only if all that it beat are too."""
        return delta / self.choices if self.population or "order" in self.options else delta

    def look_picked(self, known: Rows) -> bool:
        """The first model differs from some other on them far more often, or less, than on all the rows."""
        if len(self.scale.models) < 2:
            return False
        counts, answers = self.scale.counts.by_item(self.scale.ways), self.scale.answers[:, known]
        share, seen = counts.differing[0] / counts.rows, (answers != answers[0]).sum(axis=1)
        variance = len(known) * share * (1 - share) * (1 - len(known) / counts.rows)
        # Bernstein's inequality, so that one or two rare rows are no sign.
        excess = np.abs(seen - len(known) * share)
        return bool((excess**2 > 2 * (variance + excess / 3) * np.log(len(share) / _CHANCE_OF_PICKED)).any())

    def read_on(self, order: Rows, stop: int) -> int:
        """Each pair reads on until its models next differ."""
        answers, distinct = (
            self.scale.answers,
            len(np.unique((self.scale.counts.differing == 0).argmax(axis=1))),
        )
        groups = np.zeros(len(answers), dtype=np.int64)
        while stop < len(order) and groups.max() + 1 < distinct:
            ahead = answers[:, order[stop : stop + _ROWS_AT_ONCE]]
            splits = (ahead != ahead[np.unique(groups, return_index=True)[1][groups]]).any(axis=0)
            stop += int(splits.argmax()) + 1 if splits.any() else len(splits)
            pairs = np.column_stack((groups, answers[:, order[stop - 1]]))
            groups = np.unique(pairs, axis=0, return_inverse=True)[1].ravel()
        return stop
