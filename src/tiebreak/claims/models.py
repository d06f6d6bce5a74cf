"""What the claims about models' answers have in common."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from tiebreak.arrays import Floats, Rows
from tiebreak.claims.scopes import ScopedClaim
from tiebreak.labels import Classes, Name, Numbers
from tiebreak.phrases import decimal, quoted
from tiebreak.scales import scale_of
from tiebreak.scales.outputs import Outputs
from tiebreak.stats.comparisons import Comparisons
from tiebreak.stats.order import Order
from tiebreak.stats.proof import Terms
from tiebreak.study.record import Record
from tiebreak.study.sample import FairRows
from tiebreak.study.settings import Data, Settings
from tiebreak.study.source import Source
from tiebreak.study.units import Units

# Known rows count as picked if a random part of the table would be as odd with less than this chance.
_CHANCE_OF_PICKED = 0.01
_ROWS_AT_ONCE = 1024


class ModelsClaim(ScopedClaim):
    strata = "pairs"
    takes_guess = True
    spare_share = 0.5
    """Of the rows, for showing what a guess averages in the source."""

    def __init__(self, settings: Settings, data: Data, source: Source) -> None:
        super().__init__(settings, data, source)
        self.scale = scale_of(self.options, data, source)
        self.hidden = self.scale.hidden

    def steering(self) -> list[Any]:
        # The fingerprint is the same if models or classes trade places, so the answers join it.
        return [self.scale.fingerprint(), self.scale.answers, *super().steering()]

    @property
    def items(self) -> str:  # type: ignore[override]
        return self.scale.items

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
        return comparisons.part(~np.isin(np.arange(self.scale.answers.shape[1]), sample.seen))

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
        return f"The best grade is {best}."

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
        counts, answers = self.scale.counts, self.scale.losses().answers[:, known]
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
