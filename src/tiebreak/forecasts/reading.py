"""How far a comparison must read, from the rate at which its bets gain. It uses no label and proves nothing.

That rate depends on how far the challenger is behind, which is just what labels would show. So each forecast
supposes several leads. A row costs a label if any comparison that needs it reads that far.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.stats.losses import Losses

# Bets are capped, so a leader that loses less than this share of a tie's rows is confirmed no faster.
_SUREST = 0.2
# In logarithms. A gate, and any test for new rows, spreads its bets over very different sizes.
EXTRA_EVIDENCE = 1.4
# Nothing shows how alike models are before they run, so one is taken to pass and another to fail this often.
_UNLIKE_RUNS = 0.2


def usual_variance(options: Mapping[str, Any], losses: Losses) -> float:
    """The mean square of two models' difference in loss, on a row where they may differ."""
    return _UNLIKE_RUNS if "runs" in options else losses.variance


def reading_depths(
    rows: int | Floats,
    sizes: Floats,
    leads: Floats,
    limits: float | Floats,
    evidence: float,
    *,
    population: bool,
    variance: float = 1,
    extremes: tuple[float, float] = (1, 1),
    fastest: float = np.inf,
) -> Floats:
    """The share of the order that each comparison reads, to show that the leader's extra loss is in limits.

    Args:
        sizes: The share of the rows on which the two differ.
        leads: How much less the leader is supposed to lose, on average over all the rows.
        evidence: The logarithm of the wealth that settles it.
        variance: As in `Candidates`.
        extremes: The most that the leader can lose on one row, and the most that it can win.
        fastest: In a population, a cap on what an average row gains, in units of loss.
    """
    (losing, winning), sizes = extremes, np.maximum(sizes, 1e-15)
    # A row is taken to be lost or won by one standard deviation, so a mean is a chance of losing.
    tie, span = winning / (losing + winning), (losing + winning) * variance**0.5
    true = np.clip(tie - leads / sizes / span, _SUREST * tie, 0.998)
    worst = tie + losing / span
    null = np.clip(tie + limits / sizes / span, true * 1.000001, worst - 0.001)
    # The best bet, unless the worst row would then take more than all of the wealth.
    bets = (null - true) / np.maximum(null * (1 - null), (null - true) * (worst - null))
    growth = sizes * (true * np.log1p(bets * (null - 1)) + (1 - true) * np.log1p(bets * null))
    if population:
        # Nothing is settled by counting, so even two that never differ must read enough rows to show that.
        room = np.minimum(limits + leads, fastest) / losing
        growth = np.where(sizes * losing > limits, np.minimum(growth, room), room)
    depths = evidence / np.maximum(growth * rows, 1e-300)
    if population:
        return depths
    by_counting = (sizes * losing - limits) / (sizes * losing + leads)
    return np.clip(by_counting, 0, depths / (1 + depths))
