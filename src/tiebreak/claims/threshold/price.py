"""Estimates of what a promised recall costs. They prove nothing."""

import math
from dataclasses import dataclass

from tiebreak.phrases import counted, percent

USUAL_BUDGET = 1000
"""What to quote a target for, where no budget is given."""
# The test spreads its bets, and a cut that is worth having misses some positives.
_OVER_THE_FLOOR = 4


@dataclass(frozen=True)
class RecallPrice:
    positives: int
    labels: int
    """The fewest with which any sound method proves a cut that leaves the negatives unflagged."""
    affordable: float | None
    """A recall that the budget may prove for such a cut. None if there is none."""


def recall_price(
    rows: int, positives: float, recall: float, budget: int, delta: float, *, population: bool
) -> RecallPrice:
    """One miss too many may hide anywhere under the cut, and must escape with a chance of at most δ."""
    positives = min(max(round(positives), 1), rows)
    under, evidence, allowed = max(rows - positives, 1), -math.log(delta), (1 - recall) * positives
    seen = budget / _OVER_THE_FLOOR / under
    if population:
        share, misses = evidence / allowed, evidence / seen if seen else math.inf
    else:
        share = 1 - delta ** (1 / (math.floor(allowed + 1e-9) + 1))
        misses = 0 if seen >= 1 else evidence / -math.log1p(-seen) if seen else math.inf
    percents = min(math.floor(100 * max(1 - misses / positives, 0)), 99)
    return RecallPrice(positives, rough(share * under), percents / 100 or None)


def rough(labels: float) -> int:
    return math.ceil(float(f"{labels:.2g}"))


def price_warning(price: RecallPrice, recall: float, budget: int) -> str:
    buys = f"about {percent(price.affordable)} recall" if price.affordable else "no useful recall"
    return (
        f"An estimate, with no guarantee: positives look rare (about {rough(price.positives):,} or fewer), "
        f"so a useful cut with {percent(recall)} recall will take at least {counted(price.labels, 'label')}. "
        f"A budget of {counted(budget, 'label')} may buy {buys}. A promised precision costs far less."
    )
