"""How far each row's guess deserves trust. It is a heuristic, on which no certificate depends."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, ndtri
from scipy.stats import rankdata

from tiebreak.arrays import Floats, Integers, Mask, Rows

_LOWEST_SCORE = -2.5
# The scores at which the curve may bend.
_BENDS = (-1, -0.3, 0.3, 1)
# Normal priors, as a mean and a spread.
_LEVEL, _SLOPE, _BEND, _MISSING = (1, 2), (0.6, 0.8), (0, 0.5), (0, 1)
_OWN_LEVEL, _OWN_SLOPE = (0, 0.5), (0, 0.15)


class Trust:
    """A logistic curve in the confidence's rank, which each guessed class may shift and tilt."""

    def __init__(self, confidences: Floats, places: Integers) -> None:
        given, rows = ~np.isnan(confidences), len(confidences)
        # Only the order counts, so any scale will do.
        scores = np.full(rows, _LOWEST_SCORE)
        scores[given] = ndtri((rankdata(confidences[given]) - 0.5) / given.sum()).clip(_LOWEST_SCORE, None)
        bends = [np.maximum(np.sign(bend) * (scores - bend), 0) for bend in _BENDS]
        shared = sparse.csr_matrix(np.column_stack((np.ones(rows), scores, ~given, *bends)))
        own = [sparse.csr_matrix((term, (np.arange(rows), places))) for term in (np.ones(rows), scores)]
        self._terms = sparse.hstack((shared, *own), format="csr")
        priors = (_LEVEL, _SLOPE, _MISSING, _BEND, _OWN_LEVEL, _OWN_SLOPE)
        counts = (1, 1, 1, len(_BENDS), *(term.shape[1] for term in own))
        self._means, self._spreads = np.repeat(priors, counts, axis=0).T

    def log_odds(self, rows: Rows, right: Mask) -> Floats:
        """That each row's guess is right, given on which of `rows` it was."""
        terms = self._terms[rows]
        by_term = terms.T

        def loss(steps: Floats) -> tuple[float, Floats]:
            odds = terms @ (self._means + self._spreads * steps)
            misfit = np.logaddexp(0, odds).sum() - odds[right].sum()
            return steps @ steps / 2 + misfit, steps + self._spreads * (by_term @ (expit(odds) - right))

        found = minimize(loss, 0 * self._means, jac=True, method="L-BFGS-B", options={"maxiter": 100})
        return self._terms @ (self._means + self._spreads * found.x)
