"""Starting an `estimate` study, from a table or from another study."""

from collections.abc import Iterable
from typing import Any

from tiebreak.api.one_model import from_study, only, place_of
from tiebreak.api.study import Study, start
from tiebreak.claims.estimate.claim import checked_within
from tiebreak.claims.estimate.result import EstimateResult
from tiebreak.claims.gap import SCOPES
from tiebreak.engines.opening import engine_of
from tiebreak.errors import TiebreakError
from tiebreak.limits import one_of
from tiebreak.scales import read_answers
from tiebreak.scales.base import Answers
from tiebreak.study.answers import as_list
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
    model_column: str | None = None,
    output_column: str | None = None,
    delta: float | str = 0.05,
    scope: str | None = None,
    classes: Iterable[Any] | None = None,
    known: Any = None,
    ids: Any = None,
    shown: Any = None,
    budget: int | None = None,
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
        scope: "pool" unless given. From a study, it is that study's.

    The other arguments are those of `select`.
    """
    within = checked_within("within", within)
    given = {
        "grades": grades,
        "grade_range": grade_range,
        "best": best,
        "real_answers": real_answers,
        "guess": guess,
        "classes": classes,
    }
    given |= {"known": known, "ids": ids, "shown": shown}
    given |= {"model_column": model_column, "output_column": output_column}
    if (engine := engine_of(predictions)) is not None:
        from tiebreak.api.in_engine import begin_estimate
        from tiebreak.api.opening import Opening

        refused = {
            name: given[name]
            for name in ("grades", "grade_range", "best", "real_answers", "model_column", "output_column")
        }
        roles = {"ids": ids, "shown": shown, "known": known, "scope": scope, "refused": refused}
        opening = Opening(engine, **roles, delta=delta, seed=seed, path=path, budget=budget)
        return begin_estimate(
            opening, within, model, _with_model(model, models), classes=classes, guess=guess
        )
    if isinstance(predictions, Study):
        if named := [name for name, value in (given | {"models": models}).items() if value is not None]:
            raise TiebreakError(f"An estimate from a study takes {named[0]} from that study. Leave it out.")
        answers, fixed = from_study(predictions, model)
        if scope not in (None, fixed):
            raise TiebreakError(
                f"An estimate from a study takes scope from that study, where it is {fixed}. Leave it out."
            )
        scope = fixed
    else:
        answers, scope = from_table(predictions, model, models, given), "pool" if scope is None else scope
    options = {"scope": one_of("scope", scope, SCOPES), "design_within": within}
    common = answers.roles.common(delta=delta, seed=seed, path=path, budget=budget)
    return start(answers.draft("estimate", within, options), common)


def from_table(predictions: Any, model: Any, models: Any, given: dict[str, Any]) -> Answers:
    models = _with_model(model, models)
    if model is not None and (given["grades"] is not None or given["grade_range"] is not None):
        models = [model]  # other models' outputs say little about its grades
    answers = read_answers(predictions, models=models, **given)
    return only(answers, place_of(model, answers.options["models"]))


def _with_model(model: Any, models: Any) -> Any:
    return models if models is None or model is None else [model, *as_list(models, "models")]
