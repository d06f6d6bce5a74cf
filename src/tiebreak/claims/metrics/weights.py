"""Which rows a metric's labels go to, and what each is expected to be. This affects only the cost."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.claims.metrics.definition import MACRO, Metric
from tiebreak.stats.cells import Parts

# For one model and for two: the weight of a row where no model predicts the class, and where all do.
_WEIGHTS: dict[str, list[tuple[float, float]]] = {
    "recall": [(1, 1), (0.03, 0.15)],
    "precision": [(0, 1), (0, 0.25)],
    "f1": [(0.4, 1), (0.06, 0.25)],
    MACRO: [(1, 1), (0.15, 0.15)],
}
_TRUST_IN_GUESS, _BACKED_BY_GUESS = 0.75, 1 / 3


def parts_for(metric: Metric, voters: NDArray[Any], *, least: float, spare: float) -> Parts:
    """No weight but 0 is under `least`. A guess cuts none by more than the factor `spare`."""
    votes, models = metric.hits.mean(axis=0), len(metric.hits)
    weights = np.select([votes == 0, votes == 1], _WEIGHTS[metric.kind][models - 1], 1.0)
    chances = votes
    if len(voters) > models:
        guessed = np.arange(len(votes)) >> models
        chances = _TRUST_IN_GUESS * guessed + (1 - _TRUST_IN_GUESS) * votes
        weights *= np.where((metric.hits == guessed).any(axis=0), max(_BACKED_BY_GUESS, spare), 1)
    return Parts(voters, metric.classes, chances, np.where(weights > 0, np.clip(weights, least, 1), 0))
