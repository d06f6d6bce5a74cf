"""What a `threshold` study is likely to cost, before any label."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from tiebreak.claims.threshold.claim import ThresholdClaim
from tiebreak.claims.threshold.promise import PromiseClaim
from tiebreak.claims.threshold.scored import are_probabilities
from tiebreak.forecasts.cuts import GRADUAL_SLOPE, TYPICAL_SLOPE, cut_costs
from tiebreak.forecasts.gap import GapPlan, range_fields
from tiebreak.forecasts.plan import plan_fields, rough_percent
from tiebreak.forecasts.promise import PromisePlan, promise_plan
from tiebreak.papers import bridge
from tiebreak.phrases import counted
from tiebreak.study.settings import Settings

# Beyond this many, a sample of the scores keeps a plan to seconds.
_MOST_SCORES = 200_000


@dataclass(frozen=True, kw_only=True)
class ThresholdPlan(GapPlan):
    fp_cost: float
    fn_cost: float
    largest_tie: float
    """The share of rows with the commonest score."""
    probabilities: bool
    """Whether the typical forecast took the scores for calibrated probabilities."""

    def lines(self) -> Iterator[str]:
        yield (
            f"There are {'' if self.exact else 'at least '}{self.candidates:,} cuts on "
            f"{counted(self.rows, 'row')}, both constant rules included. "
            "Two cuts disagree only on the rows between them."
        )
        if self.largest_tie > self.epsilon / max(self.fp_cost, self.fn_cost) and self.candidates <= self.rows:
            tied = rough_percent(self.largest_tie)
            yield f"One score is shared by {tied} of the rows, which no cut can split."
        rising = "a positive is {:g} points likelier with each tenth of the rows".format
        cases = {
            "rare class": "the few positives have the very highest scores",
            "usual overlap": "the scores are true probabilities"
            if self.probabilities
            else rising(10 * TYPICAL_SLOPE),
            "wide overlap": rising(10 * GRADUAL_SLOPE),
        }
        yield from self.forecast_lines(cases, in_errors=self.fp_cost == self.fn_cost == 1)


def plan(claim: ThresholdClaim | PromiseClaim, settings: Settings) -> ThresholdPlan | PromisePlan:
    ordered, step = claim.ordered_scores, -(-claim.rows // _MOST_SCORES)
    examined = ordered[np.arange(step // 2, claim.rows, step)]
    if isinstance(claim, PromiseClaim):
        return promise_plan(claim, settings, float(examined.mean()) if are_probabilities(ordered) else None)
    line = bridge.Line(examined)
    profiles = [line.cut_profile(gap) for gap in line.spread_gaps(11)]
    ties = ordered.searchsorted(line.values, "right") - ordered.searchsorted(line.values)
    listed = ordered if claim.source.holds_all else line.values
    return ThresholdPlan(
        **plan_fields(settings, claim.rows),
        **range_fields(claim, settings.target, profiles, partial(cut_costs, claim, settings.delta)),
        # Where only some ranks were counted, one row's score may stand for several places.
        rows_examined=min(len(examined), int(ties.sum())),
        exact=claim.source.holds_all or int(ties.sum()) == claim.rows,
        candidates=int(np.count_nonzero(listed[1:] != listed[:-1])) + 2,
        disagreement=1.0,
        fp_cost=claim.costs[0],
        fn_cost=claim.costs[1],
        largest_tie=int(ties.max()) / claim.rows,
        probabilities=are_probabilities(ordered),
    )
