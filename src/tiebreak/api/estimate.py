"""Starting an `estimate` study, from a table or from another study."""

from collections.abc import Iterable, Mapping
from typing import Any

from tiebreak.api.checking_judge import check_on_study, check_on_table
from tiebreak.api.from_study import estimate_from_study
from tiebreak.api.metrics import metric_option
from tiebreak.api.starting import scope_options, shared_arguments, start_on_models
from tiebreak.api.study import Study
from tiebreak.claims.estimate.claim import checked_within
from tiebreak.claims.estimate.floor import DESIGN_WITHIN, floor_of
from tiebreak.claims.estimate.judge_check import USUAL_WITHIN
from tiebreak.claims.estimate.result import EstimateResult
from tiebreak.errors import TiebreakError
from tiebreak.labels import Numbers
from tiebreak.scales.ends import grade_scale
from tiebreak.study.creation import PathLike
from tiebreak.study.loop import settings_of

_WITHIN = 0.02


def estimate(
    predictions: Any,
    model: Any = None,
    within: float | str | None = None,
    *,
    metric: str | None = None,
    at_least: float | str | None = None,
    check_judge: Any = None,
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
    double: float | str | None = None,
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
        within: Half the width of the interval, as a share of the scale. By default 2%, and 10% for a judge.
        metric: In place of accuracy: "recall:CLASS", "precision:CLASS", "f1:CLASS" or "macro-f1".
        at_least: In place of `within`, a floor. The study then passes or fails, as soon as it knows which.
        check_judge: If true, it measures the judge whose verdicts are in `guess`, or come from `judge`: its
            rates of false passes and false fails. With two classes, `model` names the judge's column.
        models: The columns that hold predictions. Where the others disagree with `model`, it is likelier
            to be wrong, and knowing that saves labels.

    The other arguments are those of `select`, but it stops on new rows unless `scope` is "pool".
    """
    shared = shared_arguments(locals())
    if at_least is not None and (within is not None or check_judge):
        raise TiebreakError("at_least asks for a pass or a fail. Leave out within and check_judge.")
    usual = DESIGN_WITHIN if at_least is not None else USUAL_WITHIN if check_judge else _WITHIN
    target = within = checked_within("within", usual if within is None else within)
    options = scope_options("population" if scope is None else scope, untuned) | {"design_within": within}
    options |= metric_option(locals())
    if check_judge:
        options["checks_judge"] = True
        if isinstance(predictions, Study):
            return check_on_study(predictions, options, **shared)
        return check_on_table(predictions, options, check_judge, **shared)
    if at_least is not None:
        options["floor"], target = True, floor_of(at_least, _ends(predictions, grade_range))
    if isinstance(predictions, Study):
        return estimate_from_study(predictions, target, options, **shared)
    return start_on_models("estimate", target, options, predictions, measures_one=True, **shared)


def _ends(predictions: Any, grade_range: Any) -> tuple[float, float]:
    """The worst score and the best."""
    if isinstance(predictions, Study) and predictions.classes is None:
        grade_range = settings_of(predictions).options.get("grades")
    scale = None if grade_range is None else grade_scale(None, grade_range)
    return (scale.low, scale.high) if isinstance(scale, Numbers) else (0, 1)
