"""A rough picture of `threshold`'s cuts. No guarantee covers it."""

from dataclasses import dataclass

import numpy as np

from tiebreak.arrays import Floats, Integers
from tiebreak.claims.threshold.claim import ThresholdClaim
from tiebreak.claims.threshold.result import ThresholdResult
from tiebreak.report.parts.unseen_rows import UnseenRows
from tiebreak.study.settings import Progress

_CUTS, _BANDS = 400, 60


@dataclass(frozen=True)
class CostCurve:
    """A cut's place is the share of the rows below it, which spreads skewed scores evenly."""

    places: Floats
    cuts: Floats
    extra_costs: Floats
    """Each cut's estimated cost per row, less the reported cut's."""
    chosen_place: float
    band_labels: Floats
    """The labels in equal bands from the first place to the last. Tied rows spread theirs."""


def cost_curve(claim: ThresholdClaim, progress: Progress, result: ThresholdResult) -> CostCurve | None:
    """None unless there are labels on both sides of the reported cut, or up to the end of the table."""
    ordered, chosen = claim.ordered_scores, result.rows - result.flagged
    scores = np.sort(claim.data["scores"][list(progress.labels)])
    if not (unseen := UnseenRows(claim, progress)).is_amid_labels([chosen])[0]:
        return None
    first, last = np.clip(_window(ordered, scores, chosen), *unseen.stretch_around(chosen)).tolist()
    if first == last:
        return None
    ranks = ordered.searchsorted(ordered[np.arange(first, last, (last - first) // _CUTS + 1)])
    ranks = np.unique([*ranks, chosen, last])
    costs = claim.estimated_costs(progress, ranks)
    assert costs is not None

    def cuts(places: Integers) -> Floats:
        return np.where(places < result.rows, ordered[np.minimum(places, result.rows - 1)], np.inf)

    knots = np.unique([ordered.searchsorted(scores, side) for side in ("left", "right")])
    labels_below = np.interp(np.linspace(first, last, _BANDS + 1), knots, scores.searchsorted(cuts(knots)))
    # It is proved that no cut is further ahead than the gap.
    extra_costs = np.maximum(costs - costs[ranks == chosen], -result.gap_bound)
    return CostCurve(
        ranks / result.rows, cuts(ranks), extra_costs, chosen / result.rows, np.diff(labels_below)
    )


def _window(ordered: Floats, scores: Floats, chosen: int) -> tuple[int, int]:
    """The rows below the first and the last cut to show: a stretch around the chosen cut and most labels.

    Where one class is rare, all that matters happens among a few of the rows.
    """
    low, high = ordered.searchsorted(np.quantile(scores, (0.25, 0.75), method="nearest"))
    low, high = min(low, chosen), max(high, chosen)
    margin = max(3 * (high - low) // 2, _BANDS) if len(scores) >= _BANDS else len(ordered)
    first = ordered.searchsorted(ordered[max(low - margin, 0)])
    return int(first), int(ordered.searchsorted(ordered[min(high + margin, len(ordered) - 1)], "right"))
