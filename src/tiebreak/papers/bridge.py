"""All that the claims take from the papers. SciPy loads only once one of their methods is asked for."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Rows
from tiebreak.learner import Learner
from tiebreak.limits import one_of
from tiebreak.papers.profiles import Line, Profile, coefficient, model_profile
from tiebreak.study.settings import Settings

if TYPE_CHECKING:
    from tiebreak.hypotheses.protocol import HypothesisClass, Points
    from tiebreak.hypotheses.thresholds import Threshold

__all__ = [
    "METHODS",
    "Line",
    "Profile",
    "among_cuts",
    "among_models",
    "check_bound",
    "coefficient",
    "model_profile",
]

METHODS = ("a2", "dhm", "cal", "passive")


def check_bound(name: Any) -> None:
    from tiebreak.bounds.uniform import BOUNDS

    one_of("bound", name, BOUNDS)


def among_models(predictions: NDArray[Any], settings: Settings, key: str, known: Rows) -> Learner:
    """A learner whose choice is a model's position."""
    from tiebreak.hypotheses.finite import Columns

    rows = np.arange(settings.rows)
    return _learner(Columns(predictions), rows, lambda model: model.index, settings, key, known)


def among_cuts(scores: Floats, settings: Settings, key: str, known: Rows) -> Learner:
    """A learner whose choice is a cut."""
    from tiebreak.hypotheses.thresholds import Thresholds

    def cut(rule: "Threshold") -> float:
        if settings.options["scope"] == "population":
            return rule.cut
        # On these rows, the lowest score that the rule flags is the same rule, and reads better.
        flagged = scores >= rule.cut
        return -math.inf if flagged.all() else float(scores[flagged].min(initial=math.inf))

    return _learner(Thresholds(), scores, cut, settings, key, known)


def _learner(
    space: "HypothesisClass",
    points: "Points",
    report: Callable[[Any], Any],
    settings: Settings,
    key: str,
    known: Rows,
) -> Learner:
    from tiebreak.bounds.uniform import as_bound
    from tiebreak.papers.algorithms.pool import OnPool
    from tiebreak.papers.algorithms.run import Run
    from tiebreak.papers.algorithms.sources import PoolSource

    options, key = settings.options, f"{key}/papers"
    costs = tuple(options.get("costs", (1.0, 1.0)))

    def start() -> Run:
        pool = PoolSource(points, key, population=options["scope"] == "population")
        return Run(pool, space, as_bound(options["bound"]), settings.target, settings.delta, key, costs=costs)

    return OnPool(options["method"], start, report, known)
