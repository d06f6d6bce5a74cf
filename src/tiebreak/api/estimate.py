"""Starting an `estimate` study, from a table or from another study."""

from collections.abc import Iterable, Mapping
from typing import Any

from tiebreak.api.from_study import estimate_from_study
from tiebreak.api.starting import scope_options, shared_arguments, start_on_models
from tiebreak.api.study import Study
from tiebreak.claims.estimate.claim import checked_within
from tiebreak.claims.estimate.result import EstimateResult
from tiebreak.study.creation import PathLike


def estimate(
    predictions: Any,
    model: Any = None,
    within: float | str = 0.02,
    *,
    models: Iterable[Any] | None = None,
    grades: Iterable[Any] | None = None,
    grade_range: tuple[float, float] | None = None,
    best: Any = None,
    real_answers: Any = None,
    guess: Any = None,
    judge: str | None = None,
    rubric: str | PathLike | None = None,
    trust_judge: bool | None = None,
    model_column: str | None = None,
    output_column: str | None = None,
    delta: float | str = 0.05,
    scope: str | None = "population",
    cluster: Any = None,
    untuned: bool = False,
    classes: Iterable[Any] | None = None,
    known: Any = None,
    ids: Any = None,
    shown: Any = None,
    budget: int | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    token_prices: Mapping[str, tuple[float, float]] | None = None,
    seed: int | None = None,
    path: PathLike | None = None,
) -> Study[EstimateResult]:
    """Start a study that finds one model's accuracy or mean grade, give or take `within`.

    Args:
        predictions: A table with the model's column. Or a study of models, whose labels are then reused.
        model: That column's name. By default the only model, or the one that the study reports.
        within: Half the width of the interval, as a share of the scale.
        models: The columns that hold predictions. Where the others disagree with `model`, it is likelier
            to be wrong, and knowing that saves labels.

    The other arguments are those of `select`, but it stops on new rows unless `scope` is "pool".
    """
    shared = shared_arguments(locals())
    within = checked_within("within", within)
    options = scope_options("population" if scope is None else scope, untuned) | {"design_within": within}
    if isinstance(predictions, Study):
        return estimate_from_study(predictions, options, **shared)
    return start_on_models("estimate", within, options, predictions, measures_one=True, **shared)
