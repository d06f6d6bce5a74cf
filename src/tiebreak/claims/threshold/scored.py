"""What both kinds of `threshold` job say about a cut: its wording, and its precision and recall."""

import math
from collections.abc import Callable, Sequence
from decimal import ROUND_FLOOR, Context
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from tiebreak.arrays import Floats, Rows
from tiebreak.claims.scopes import ScopedClaim
from tiebreak.phrases import percent, quoted
from tiebreak.stats.order import Order
from tiebreak.stats.quantiles import Quantiles
from tiebreak.study.result import later
from tiebreak.study.settings import Progress

if TYPE_CHECKING:
    from tiebreak.stats.curve import Curve

_MEASURES = ("precision", "recall")


class ScoredClaim(ScopedClaim):
    strata = "scores"
    takes_new_classes = False
    hidden = "The scores"
    not_tuned = "the score was not"

    @cached_property
    def ordered_scores(self) -> Any:
        return self.source.ranked(self.data["scores"], for_draws=self.reads_draws)

    @property
    def score(self) -> str:
        name = str(self.options.get("score", "score"))
        return name if name.isidentifier() else quoted(name)

    def score_under(self, place: int) -> float:
        """The highest score among this many of the lowest rows."""
        ordered = self.ordered_scores
        return ordered.under(place) if isinstance(ordered, Quantiles) else float(ordered[place - 1])

    def outputs(self, items: Rows) -> list[pa.ChunkedArray]:
        return [pa.chunked_array([self.data["scores"][items]])]

    def reading(self) -> Order:
        """What its tests read of the order."""
        if not self.reads_draws:
            return self.order()
        order, of_item = self.sample.of(self.order()), self.sample.clusters.of_item
        return order if of_item is None else order.thinned(of_item)

    @property
    def is_plain_sample(self) -> bool:
        return self.sample.is_whole and not self.sample.is_clustered

    def cut_text(self, cut: float) -> str:
        ordered = self.ordered_scores
        place = int(ordered.searchsorted(cut))
        if self.population or place in (0, len(ordered)):
            return repr(cut)
        return shortest_number(self.score_under(place), float(ordered[place]))

    def rule(self, cut: float) -> str:
        constant = {math.inf: "flagging no row", -math.inf: "flagging every row"}
        return constant.get(cut) or f"the rule {self.score} >= {self.cut_text(cut)}"

    def curve(self, progress: Progress, *, population: bool = False) -> "Curve":
        """For new rows only if that is asked for or the study is, and every row is an independent draw."""
        from tiebreak.stats.curve import Curve

        assert progress.classes is not None
        rows = np.array(list(progress.labels), dtype=np.int64)
        return Curve(
            self.data["scores"],
            self.ordered_scores,
            self.order(),
            (rows, progress.classes.codes(list(progress.labels.values()))),
            self.facts_known,
            population=(population or self.population) and self.is_plain_sample,
            delta=progress.settings.delta,
        )

    def cut_fields(
        self, cut: float, progress: Progress, statement: Callable[[], str], told: Sequence[str] = _MEASURES
    ) -> dict[str, Any]:
        """A CutResult's own fields, and its statement with a sentence on the measures in `told`."""

        @cache
        def bounds() -> dict[str, tuple[float, float]]:
            if not progress.labels or cut == math.inf:
                return {}
            band = self.curve(progress).band(np.array([cut]))
            found = {
                name: (float(low), float(high)) for name, ([low], [high]) in zip(_MEASURES, band, strict=True)
            }
            return {name: limits for name, limits in found.items() if limits != (0, 1)}

        def in_words() -> str:
            spans = {name: span(bounds().get(name)) for name in told}
            if not (said := " and ".join(f"its {name} is {text}" for name, text in spans.items() if text)):
                return statement()
            risk = percent(progress.settings.delta)
            where = " on these rows" * (self.population and not self.is_plain_sample)
            return f"{statement()} By a separate proof, with its own {risk} chance of error, {said}{where}."

        return {
            "cut": cut,
            "flagged": self.rows - int(self.ordered_scores.searchsorted(cut)),
            "score": self.score,
            "_column": self.options.get("score"),
            "cut_text": self.cut_text(cut),
            "precision_bounds": later(lambda: bounds().get("precision")),
            "recall_bounds": later(lambda: bounds().get("recall")),
            "statement": later(in_words),
        }

    def estimated_counts(self, progress: Progress, ranks: Any) -> tuple[Floats, Floats] | None:
        """Roughly, with no bound, the negatives and the positives among so many of the lowest rows.

        Each labelled row stands for the rows nearest to it by score, which undoes most of the bias in
        which rows were asked about. None while there are no labels.
        """
        if not progress.labels or progress.classes is None:
            return None
        ordered, scores = self.ordered_scores, self.data["scores"][list(progress.labels)]
        places = (ordered.searchsorted(scores) + ordered.searchsorted(scores, "right")) / 2
        places, groups, sizes = np.unique(places, return_inverse=True, return_counts=True)
        edges = np.concatenate(([0], (places[1:] + places[:-1]) / 2, [len(ordered)]))
        codes = progress.classes.codes(list(progress.labels.values()))
        negatives, positives = (
            np.concatenate(([0], (np.bincount(groups, codes == code) / sizes * np.diff(edges)).cumsum()))
            for code in (0, 1)
        )
        return np.interp(ranks, edges, negatives), np.interp(ranks, edges, positives)


def are_probabilities(ordered: Floats) -> bool:
    return bool(0 <= ordered[0] < 0.2 and 0.8 < ordered[-1] <= 1)


def span(bounds: tuple[float, float] | None) -> str:
    """In words, rounded so as to claim less. Nothing if that leaves no claim."""
    low, high = bounds or (0, 1)
    low, high = math.floor(round(low * 1000, 9)) / 1000, math.ceil(round(high * 1000, 9)) / 1000
    if low == high:
        return percent(low)
    if high == 1:
        return f"at least {percent(low)}" if low else ""
    return f"between {percent(low)} and {percent(high)}" if low else f"at most {percent(high)}"


def shortest_number(below: float, lowest: float) -> str:
    """The number with the fewest digits that is above `below` and at most `lowest`."""
    if below < 0 <= lowest:
        return "0"
    for digits in range(1, 18):
        number = float(Context(digits, ROUND_FLOOR).create_decimal(repr(lowest)))
        # A score of 0.9 in single precision is a little under 0.9, but its owner would flag it at 0.9.
        with np.errstate(over="ignore"):
            if number > below and float(np.float32(number)) != below:
                return repr(number).removesuffix(".0")
    return repr(lowest)
