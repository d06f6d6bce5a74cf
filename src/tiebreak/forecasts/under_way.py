"""The labels that a study has left: at first by its plan, and then more and more by its own progress."""

from functools import lru_cache

from tiebreak.claims.select.claim import SelectClaim
from tiebreak.claims.threshold.claim import ThresholdClaim
from tiebreak.forecasts.cuts import cut_costs
from tiebreak.forecasts.race import Race
from tiebreak.study.claim import Claim

# The plan counts for as much as this many labels.
_PLAN_LABELS = 10
_UNPLANNED = {"prices", "additions"}


@lru_cache(maxsize=1)
def planned_labels(claim: Claim, epsilon: float, delta: float) -> float | None:
    """The plan's typical figure, if it has one."""
    options = claim.options
    if options.get("method") != "betting" or options.get("loss") or _UNPLANNED & options.keys():
        return None
    if isinstance(claim, SelectClaim):
        race = Race(claim, delta)
        return race.cost(epsilon, race.small_lead).labels
    return cut_costs(claim, delta, epsilon)[1].labels if isinstance(claim, ThresholdClaim) else None


def labels_to_go(planned: float | None, used: int, by_progress: float | None) -> float | None:
    """`by_progress` is the result's own estimate, from how fast its bound has fallen."""
    if planned is None:
        return by_progress
    if by_progress is None:
        return planned - used if planned > used else None
    trust = min(_PLAN_LABELS / max(used, 1), 1)
    return float(max(planned, used) ** trust * (used + by_progress) ** (1 - trust) - used)
