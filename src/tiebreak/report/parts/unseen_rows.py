"""The stretches of scores that have no label, about which an estimated curve could only guess."""

from typing import Any

import numpy as np

from tiebreak.arrays import Integers, Mask
from tiebreak.claims.threshold.scored import ScoredClaim
from tiebreak.labels import SKIP
from tiebreak.study.settings import Progress

_FEWEST_LABELS = 20
# Of the rows. Between two labels that are closer than this, the rows are taken to be like those.
_WIDEST_GAP = 0.1


class UnseenRows:
    """A cut is given by its rank: the number of rows below it."""

    def __init__(self, claim: ScoredClaim, progress: Progress) -> None:
        ordered, rows = claim.ordered_scores, claim.rows
        scores = np.sort(
            claim.data["scores"][[row for row, label in progress.labels.items() if label is not SKIP]]
        )
        # Known labels may have been picked, so they cannot stand for their neighbours.
        if len(progress.labels) < rows and (len(scores) < _FEWEST_LABELS or len(claim.facts_known)):
            scores = scores[:0]
        starts = np.append(0, ordered.searchsorted(scores, "right"))
        ends = np.append(ordered.searchsorted(scores), rows)
        is_gap = ends - starts > _WIDEST_GAP * rows
        is_gap[[0, -1]] = True
        self._starts, self._ends = starts[is_gap], ends[is_gap]

    def below(self, ranks: Any) -> Integers:
        """How many unseen rows each cut leaves unflagged."""
        return (np.clip(np.asarray(ranks)[:, None], self._starts, self._ends) - self._starts).sum(axis=1)

    def is_amid_labels(self, ranks: Any) -> Mask:
        ranks = np.asarray(ranks)[:, None]
        return ((self._ends[:-1] <= ranks) & (ranks <= self._starts[1:])).any(axis=1)

    def stretch_around(self, rank: int) -> tuple[int, int]:
        """The first and the last cut with no unseen row between them and this one, which is amid labels."""
        place = int(self._starts[1:].searchsorted(rank))
        return int(self._ends[place]), int(self._starts[place + 1])
