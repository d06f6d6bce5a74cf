"""What the claims about models' answers have in common."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tiebreak.arrays import Floats, Rows
from tiebreak.claims.gap import SCOPES
from tiebreak.labels import Classes, Name, Numbers
from tiebreak.limits import one_of
from tiebreak.phrases import decimal, quoted
from tiebreak.scales import scale_of
from tiebreak.stats.comparisons import Comparisons
from tiebreak.stats.order import Order
from tiebreak.study.claim import Claim
from tiebreak.study.record import Record
from tiebreak.study.settings import Data, Settings
from tiebreak.study.source import Source
from tiebreak.study.units import Units


class ModelsClaim(Claim):
    strata = "pairs"
    takes_guess = True

    def __init__(self, settings: Settings, data: Data, source: Source) -> None:
        super().__init__(settings, data, source)
        self.scale = scale_of(self.options, data, source)
        self.hidden = self.scale.hidden

    def steering(self) -> list[Any]:
        # The fingerprint is the same if models or classes trade places, so the answers join it.
        return [self.scale.fingerprint(), self.scale.answers, *super().steering()]

    def order(self, key: str | None = None) -> Order:
        return self.source.order(key or self.key, self.scale.answers.shape[1])

    def comparisons(self, shares: Floats) -> Comparisons:
        """Of each model with each other, given each such pair's share of δ."""
        losses = self.scale.losses()
        known = None if self.known is None else losses.known(self.known)
        return Comparisons(self.order(), losses, self.scale.counts, shares, known=known)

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
        one_of("scope", self.options["scope"], SCOPES)
        self.scale.check()

    def favourite(self, result: Any) -> Name:
        """The model that a result is about."""
        return self.scale.models[-1]

    @property
    def passed_over(self) -> Rows:
        """The items that an earlier question reached, so that the newest tests begin after them."""
        return np.empty(0, dtype=np.int64)

    def reached(self, labelled: Sequence[int]) -> Rows:
        """In population scope, the items that may have steered the study. The rest are still a fair sample.

        Its tests read on past the last label until their models next differ, so those items count too.
        Known labels may have been picked by looking at every item.
        """
        answers = self.scale.answers
        order = self.order().items.astype(np.int64)
        if len(self.data["known_rows"]):
            return np.sort(order)
        touched = np.isin(order, self.scale.losses().items(np.array(labelled, dtype=np.int64)))
        touched |= np.isin(order, self.passed_over)
        stop = int(np.flatnonzero(touched).max(initial=-1)) + 1
        groups = np.zeros(len(answers), dtype=np.int64)
        while stop < len(order) and groups.max() + 1 < len(answers):
            groups = np.unique(
                np.column_stack((groups, answers[:, order[stop]])), axis=0, return_inverse=True
            )[1]
            stop += 1
        return np.sort(order[:stop])

    @property
    def where(self) -> str:
        """What a statement is about."""
        items = self.scale.items
        return f"on the source that these {items} were drawn from" if self.population else f"on these {items}"
