"""Starting a `select` study."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from tiebreak import columns
from tiebreak.api.frames import Roles
from tiebreak.api.study import Study, start
from tiebreak.errors import TiebreakError
from tiebreak.evidence.losses import Loss
from tiebreak.jobs.select import strays
from tiebreak.jobs.select.result import SelectResult
from tiebreak.jobs.shared.gap import BETTING_METHODS, gap_options
from tiebreak.jobs.shared.predictions import NO_ANSWER, class_codes, scaled_scores
from tiebreak.labels import Classes, plain
from tiebreak.limits import share
from tiebreak.phrases import listed, quoted
from tiebreak.study.creation import PathLike
from tiebreak.study.settings import Draft


def select(
    predictions: Any,
    epsilon: float | str = 0.01,
    *,
    models: Iterable[Any] | None = None,
    delta: float | str = 0.05,
    scope: str = "pool",
    method: str = "betting",
    bound: str | None = None,
    loss: str | None = None,
    loss_range: tuple[float, float] | None = None,
    classes: Iterable[Any] | None = None,
    known: Any = None,
    ids: Any = None,
    shown: Any = None,
    budget: int | None = None,
    seed: int | None = None,
    path: PathLike | None = None,
) -> Study[SelectResult]:
    """Start a study that finds a model whose error is within `epsilon` of the best one's.

    Args:
        predictions: A data frame, a dict of columns, or an array of rows by models.
        epsilon: The gap to certify, as a share of the rows: 0.01, or "1%".
        models: The columns that hold predictions. By default, those that no other argument names.
        delta: The largest chance of a wrong certificate.
        scope: "pool" certifies for these rows; "population", for a source they were drawn from i.i.d.
        method: "betting"; "random", the same test on every row in turn; or "a2", "dhm", "cal", "passive".
        bound: The confidence bound for one of the papers' methods.
        loss: "hinge" or "squared", for predictions and labels that are real numbers.
        loss_range: What the loss clips predictions and labels to; (-1, 1) if not given.
        classes: The possible labels. By default, those that the models predict.
        known: Labels that you already have, however they were chosen: a column's name, a pandas Series
            (by index) or a dict (by position).
        ids: A unique id for each row, or the name of their column. Files use them. By default, the positions.
        shown: Columns to show a labeller, or their names.
        budget: The most labels to ask for.
        seed: Fixes the shuffle. By default one is drawn and stored.
        path: A new file to keep the study in. By default it lives in memory.
    """
    roles = Roles(predictions, "predictions", ids=ids, shown=shown, known=known)
    common = roles.common(delta=delta, seed=seed, path=path, budget=budget)
    draft = draft_select(
        roles,
        models,
        epsilon=epsilon,
        scope=scope,
        method=method,
        bound=bound,
        classes=classes,
        loss=loss,
        loss_range=loss_range,
    )
    return start(draft, common)


def draft_select(
    roles: Roles,
    names: Any,
    *,
    epsilon: Any,
    scope: Any,
    classes: Any,
    method: Any = "betting",
    bound: Any = None,
    loss: Any = None,
    loss_range: Any = None,
) -> Draft:
    epsilon = share("epsilon", epsilon)
    options = gap_options(epsilon, scope, method, bound)
    models = columns.named_columns(roles.chosen(names, "models", but=roles.shown_names), "predictions")
    options["models"] = [plain(name) for name in models]
    if loss is not None:
        if classes is not None or method not in BETTING_METHODS:
            raise TiebreakError(
                "With a loss, labels are numbers: leave out classes, and use betting or random."
            )
        checked = Loss.checked(loss, (-1, 1) if loss_range is None else loss_range)
        array, options["clipped"] = scaled_scores(models, checked, roles.ids)
        options["loss"] = asdict(checked)
        return Draft(
            "select", array.shape[1], epsilon, None, options, {"predictions": array}, warnings=roles.warnings
        )

    if loss_range is not None:
        raise TiebreakError("loss_range goes with a loss. Give loss too, or leave both out.")
    array, found, answers = class_codes(models, None if classes is None else Classes(classes))
    options["strays"] = [] if classes is None else strays.outside(answers, found)
    options["invalid"] = [int(np.count_nonzero(codes == NO_ANSWER)) for codes in array]
    if sum(options["invalid"]) == array.size:
        raise TiebreakError(
            f"No prediction is one of the classes ({listed([quoted(name) for name in found.names])}). "
            "Spell the classes as the models do."
        )
    slips = strays.undeclared_classes if classes is None else strays.forgotten_classes
    warnings = [*roles.warnings, *slips(answers, found)]
    return Draft(
        "select", array.shape[1], epsilon, found.names, options, {"predictions": array}, warnings=warnings
    )
