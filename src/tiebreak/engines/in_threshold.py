"""Both kinds of `threshold` on a table that stays in an engine."""

from functools import cached_property
from typing import Any

import numpy as np

from tiebreak.api.opening import Opening, column_name
from tiebreak.api.study import Study
from tiebreak.arrays import Integers, Rows
from tiebreak.claims.threshold.claim import ThresholdClaim
from tiebreak.claims.threshold.promise import PromiseClaim
from tiebreak.claims.threshold.scored import ScoredClaim
from tiebreak.engines.census import Survey
from tiebreak.engines.scores import ScoresCensus, band_edges
from tiebreak.engines.source import EngineClaim
from tiebreak.errors import TiebreakError
from tiebreak.phrases import decimal, rounded
from tiebreak.stats.cuts import grids
from tiebreak.stats.knots import Knots
from tiebreak.stats.order import WHOLE
from tiebreak.stats.sample import SampledRows
from tiebreak.study.settings import Data, Draft


class ScoredInEngine(EngineClaim, ScoredClaim):
    census_kind = ScoresCensus

    @cached_property
    def ordered_scores(self) -> Any:
        return Knots(self.counts["knots"], self.counts["below"], self.counts["at"])

    def score_under(self, place: int) -> float:
        return float(self.counts["next lower"][self.counts["below"].searchsorted(place)])

    def in_shuffle(self, outside: Rows) -> SampledRows:
        edges, depths = band_edges(self.counts), self.sample.depths

        def between(low: Integers, high: Integers) -> Integers:
            overlaps = (edges[:-1] < high[:, None]) & (edges[1:] > low[:, None])
            return np.where(overlaps, depths, WHOLE).min(axis=1)

        return SampledRows(self.sample, outside, between)


class PromiseInEngine(ScoredInEngine, PromiseClaim):
    tests = ("promise-table-1",)
    steered_by = ("promise", "promised")


class ThresholdInEngine(ScoredInEngine, ThresholdClaim):
    tests = ("threshold-table-1", "threshold-table-2")
    steered_by = ("design_epsilon", "costs")

    def shuffled_rows(self, rows: int) -> SampledRows:
        return self.in_shuffle(self.data["known_rows"])

    def checked_target(self, name: str, target: Any) -> float:
        """Cuts lie on knots, so those must be close enough for the finest grid."""
        target = super().checked_target(name, target)
        gap, finest = self.ordered_scores.widest_gap, grids(self.options["design_epsilon"], target)[-1][0]
        if gap and finest < (least := 2.1 * (gap + 1) * max(self.costs) / self.rows):
            first = self.options["design_epsilon"]
            enough = min(
                (each for each, _ in grids(first, target) if each >= least), default=rounded(least, 1)
            )
            raise TiebreakError(
                f"{name} is finer than the ranks that were counted of this table. Give {decimal(enough)} or "
                "more. For a rare class, promise a precision or a recall instead."
            )
        return target

    def first_rows(self, survey: Survey) -> Data:
        self.checked_target("epsilon", self.options["design_epsilon"])
        return super().first_rows(survey)


def begin(opening: Opening, draft: Draft, score: Any) -> Study[Any]:

    opening.roles.take(column_name(score, "score"), "score")
    census = ScoresCensus(draft.options | {"score": score, "source": opening.source | {"score": score}})
    return opening.start(
        "threshold", draft.target, draft.classes or [], census, census.survey(opening.engine)
    )
