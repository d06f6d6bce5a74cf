"""One halfspace through the origin, and a fitter for it that promises nothing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from tiebreak.arrays import Floats
from tiebreak.errors import TiebreakError
from tiebreak.hypotheses.protocol import signs

_RIDGE = 1e-5


@dataclass(frozen=True, eq=False)
class Halfspace:
    """Says +1 where `weights · x >= 0`."""

    weights: Floats

    def predict(self, points: Any) -> NDArray[np.int8]:
        return signs(vectors(points, len(self.weights)) @ self.weights >= 0)


def vectors(points: Any, dimension: int) -> Floats:
    values = np.asarray(points)
    if values.size == 0:
        return np.empty((0, dimension))
    if values.dtype.kind not in "biuf" or values.shape[1:] != (dimension,):
        raise TiebreakError(
            f"Halfspaces({dimension}) takes numbers of shape (n, {dimension}); "
            f"got {values.dtype} of shape {values.shape}."
        )
    return values.astype(np.float64, copy=False)


def unit(values: Floats) -> Floats:
    """Scaled to length 1 along the last axis. Zero stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", values, values))[..., None]
    return values / np.where(lengths > 0, lengths, 1)


def fit_direction(signed: Floats) -> Floats:
    """A direction w with z·w > 0 for most rows z: logistic regression, refitted without gross mistakes."""
    weights = _logistic(signed)
    for _ in range(2):
        plausible = signed @ weights >= -1
        if plausible.all():
            break
        signed = signed[plausible]
        weights = _logistic(signed)
    return unit(weights) if weights.any() else np.eye(len(weights))[0]


def _logistic(signed: Floats) -> Floats:
    """Newton's method, halving any step that does not lower the loss."""
    count, dimension = signed.shape

    def loss(weights: Floats) -> float:
        return np.logaddexp(0, -signed @ weights).sum() / count + _RIDGE / 2 * weights @ weights

    weights = np.zeros(dimension)
    for _ in range(30):
        wrong = expit(-signed @ weights)
        slope = _RIDGE * weights - wrong @ signed / count
        curvature = (signed.T * (wrong * (1 - wrong))) @ signed / count + _RIDGE * np.eye(dimension)
        step, before = np.linalg.solve(curvature, slope), loss(weights)
        if step @ slope < 1e-9:
            break
        while loss(weights - step) > before:
            step /= 2
        weights -= step
    return weights
