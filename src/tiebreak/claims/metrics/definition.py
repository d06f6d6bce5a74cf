"""What each metric is: a ratio of two sums over the rows, for one class or averaged over all."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tiebreak.arrays import Floats, Indices
from tiebreak.errors import TiebreakError
from tiebreak.labels import Classes
from tiebreak.phrases import listed, quoted
from tiebreak.stats.cells import FALSE, TRUE
from tiebreak.stats.ratio_means import narrowed

MACRO = "macro-f1"
# A ratio's bottom is this much of the class's true rows, and the rest of the rows where it is predicted.
_OF_TRUE_ROWS = {"recall": 1.0, "precision": 0.0, "f1": 0.5, MACRO: 0.5}


def checked_metric(metric: Any) -> str:
    kind, colon, name = (each.strip() for each in str(metric).partition(":"))
    if (kind := kind.lower()) not in _OF_TRUE_ROWS or (bool(colon) if kind == MACRO else not name):
        raise TiebreakError(
            f"The metric must be recall:CLASS, precision:CLASS, f1:CLASS or {MACRO}; got {quoted(metric)}."
        )
    return kind + colon + name


@dataclass(frozen=True)
class Metric:
    """Of one model or, with two, the first one's less the second's. As in scikit-learn, 0 / 0 counts as 0."""

    kind: str
    name: str
    classes: Indices
    hits: Floats
    """By model and part: whether it predicts the class."""

    @classmethod
    def named(cls, metric: str, classes: Classes, models: int, voters: int) -> "Metric":
        kind, _, name = checked_metric(metric).partition(":")
        hits = (np.arange(2**voters) >> np.arange(models)[:, None] & 1).astype(float)
        if kind == MACRO:
            return cls(kind, "macro-F1", np.arange(len(classes.names)), hits)
        if (code := classes.code(name)) is None:
            raise TiebreakError(
                f"The metric's class {quoted(name)} is not one of the classes "
                f"({listed([quoted(each) for each in classes.names], 30)}). Correct it or, if no model "
                "predicts it, list every class in --classes (in Python, classes=)."
            )
        return cls(
            kind, f"class {quoted(classes.names[code])} {kind.replace('f1', 'F1')}", np.array([code]), hits
        )

    @property
    def tops(self) -> Floats:
        """By model, part and true outcome."""
        return self.hits[..., None] * [0, 1]

    @property
    def bottoms(self) -> Floats:
        share = _OF_TRUE_ROWS[self.kind]
        return (1 - share) * self.hits[..., None] + [0, share]

    @property
    def signs(self) -> Floats:
        return np.array([1.0, -1.0])[: len(self.hits)]

    @property
    def is_one_ratio(self) -> bool:
        """Two recalls have the same bottom, so their difference is one."""
        return self.kind == "recall" or (self.kind != MACRO and len(self.hits) == 1)

    def predicted(self, sizes: Floats) -> Floats:
        """By class and model: on how many rows."""
        return sizes @ self.hits.T

    def box(self, sizes: Floats, tally: Floats) -> Floats:
        """What counting proves of each class: by end, class and unknown, as `RatioMean` has them."""
        least, most = tally[..., TRUE], sizes - tally[..., FALSE]
        hits = self.hits[:, None] > 0
        ratios = np.array(
            [self._ratios(sizes, np.where(hits, *ends)) for ends in ((least, most), (most, least))]
        )
        if len(self.hits) == 1:
            return ratios
        # With D for a bottom, the difference is (extra hits - the second ratio · extra D) / the first D.
        lead, share = self.hits[0] - self.hits[1], _OF_TRUE_ROWS[self.kind]
        extra = np.array([np.where(lead > 0, *ends) @ lead for ends in ((least, most), (most, least))])
        tops = extra + np.sort(-ratios[..., 1] * (1 - share) * (sizes @ lead), axis=0)
        bottoms = np.array([self._sums(self.bottoms, sizes, each)[:, 0] for each in (least, most)])
        corners = tops[:, None] / np.maximum(bottoms, 0.5)  # no bottom lies between 0 and a half
        apart = ratios[..., 0] - ratios[::-1, :, 1]
        close = narrowed(apart, np.array([corners.min(axis=(0, 1)), corners.max(axis=(0, 1))]))
        return np.stack((ratios[..., 1], np.where(bottoms[1] > 0, close, apart)), axis=-1)

    def counted(self, sizes: Floats, tally: Floats) -> tuple[float, float]:
        """The least and the most that it could be, whatever the other labels are."""
        low, high = self.box(sizes, tally)[..., -1].mean(axis=1).tolist()
        return round(low, 12) + 0.0, round(high, 12) + 0.0

    def slopes(self, cells: Floats) -> Floats:
        """How it changes with each cell's share, near these. Unsure rows count as false."""
        sizes, true = cells.sum(axis=-1), cells[..., TRUE]
        bottoms = self._sums(self.bottoms, sizes, true)
        scales = self.signs / np.where(bottoms > 0, bottoms, np.inf) / len(self.classes)
        excess = self.tops - self._ratios(sizes, true)[..., None, None] * self.bottoms
        return np.einsum("km,kmpo->kpo", scales, excess)[..., [FALSE, TRUE, FALSE]]

    def _ratios(self, sizes: Floats, true: Floats) -> Floats:
        tops, bottoms = (self._sums(each, sizes, true) for each in (self.tops, self.bottoms))
        return tops / np.where(bottoms > 0, bottoms, 1)

    @staticmethod
    def _sums(values: Floats, sizes: Floats, true: Floats) -> Floats:
        """By class and model. The true rows are by class and part, and may be by model first."""
        return (values[:, None, :, FALSE] * (sizes - true) + values[:, None, :, TRUE] * true).sum(axis=-1).T
