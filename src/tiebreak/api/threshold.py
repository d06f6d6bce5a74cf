"""Starting a `threshold` study."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from typing import Any

from tiebreak.api.judging import rubric_option
from tiebreak.api.starting import scope_options, start_on_scores
from tiebreak.api.study import Study
from tiebreak.claims.gap import gap_options
from tiebreak.claims.threshold.promise import checked_tolerance
from tiebreak.errors import TiebreakError
from tiebreak.labels import Classes
from tiebreak.limits import between, share
from tiebreak.study.creation import PathLike
from tiebreak.study.sample import SCOPES
from tiebreak.study.settings import Draft


class _Unchosen(float):
    """A default that can be told from the same number given on purpose."""


DEFAULT_EPSILON = _Unchosen(0.01)
_LEAVE_OUT = "With a precision or a recall, leave out epsilon, the costs and the method."


def threshold(
    scores: Any,
    epsilon: float | str = DEFAULT_EPSILON,
    *,
    score: Any = None,
    precision: float | str | None = None,
    recall: float | str | None = None,
    tolerance: float | str | None = None,
    fp_cost: float = 1,
    fn_cost: float = 1,
    delta: float | str = 0.05,
    scope: str | None = None,
    cluster: Any = None,
    untuned: bool = False,
    method: str = "betting",
    bound: str | None = None,
    classes: Iterable[Any] | None = None,
    known: Any = None,
    ids: Any = None,
    shown: Any = None,
    rubric: str | PathLike | None = None,
    budget: int | None = None,
    seed: int | None = None,
    path: PathLike | None = None,
) -> Study[Any]:
    """Start a study that finds a rule `score >= cut` whose cost is within `epsilon` of the best cut's.

    Args:
        scores: One number per row; higher means more likely positive. Or a data frame, with `score`.
        epsilon: The gap to certify, in cost per row.
        score: The name of the column that holds the scores.
        precision: In place of a cost, find a cut that reaches this precision and flags as much as it can.
        recall: Or one that reaches this recall and flags as few.
        tolerance: With either, stop once no such cut could flag this share more, or fewer; 10% if not given.
        fp_cost: The cost of flagging a negative row.
        fn_cost: The cost of missing a positive row.
        classes: The negative label and then the positive one; 0 and 1 by default.
        scope: By default "population" with a precision or a recall, and otherwise "pool".

    The other arguments are those of `select`.
    """
    promises = (precision, recall, tolerance) != (None, None, None)
    scope = SCOPES[promises] if scope is None else scope
    draft = blank_draft(epsilon, (fp_cost, fn_cost), scope, classes, method, bound)
    if promises:
        draft = with_promise(draft, {"precision": precision, "recall": recall}, tolerance)
        if epsilon is not DEFAULT_EPSILON:
            raise TiebreakError(_LEAVE_OUT)
    elif epsilon is DEFAULT_EPSILON:
        draft = replace(draft, options=draft.options | {"default_epsilon": True})
    return start_on_scores(
        replace(draft, options=draft.options | scope_options(scope, untuned) | rubric_option(rubric)),
        scores,
        score,
        cluster=cluster,
        ids=ids,
        shown=shown,
        known=known,
        delta=delta,
        seed=seed,
        path=path,
        budget=budget,
    )


def with_promise(draft: Draft, targets: dict[str, Any], tolerance: Any) -> Draft:
    for name, value in targets.items():
        if isinstance(value, int | float) and 1 < value < 100:
            raise TiebreakError(
                f"{name} must be below 1; got {value:g}. Write {value:g}% or {value / 100:g}."
            )
    given = {name: share(name, value) for name, value in targets.items() if value is not None}
    if len(given) != 1:
        raise TiebreakError("Give one of precision and recall. A tolerance goes with either.")
    if (draft.target, draft.options["costs"], draft.options["method"]) != (0.01, [1, 1], "betting"):
        raise TiebreakError(_LEAVE_OUT)
    ((name, value),) = given.items()
    options = {"scope": draft.options["scope"], "promise": name, "promised": value}
    return replace(
        draft, target=checked_tolerance("tolerance", 0.1 if tolerance is None else tolerance), options=options
    )


def blank_draft(
    epsilon: Any, costs: Sequence[Any], scope: Any, classes: Any, method: Any, bound: Any
) -> Draft:
    costs = [between("fp_cost", costs[0], 0, 1e100), between("fn_cost", costs[1], 0, 1e100)]
    epsilon = share("epsilon", epsilon, max(costs))
    options = gap_options(epsilon, scope, method, bound) | {"costs": costs}
    if isinstance(classes, Set):
        raise TiebreakError("A set has no order. Give classes as (negative, positive).")
    names = Classes((0, 1) if classes is None else classes).names
    if len(names) != 2:
        raise TiebreakError(
            f"A threshold has two classes, the negative and then the positive; got {len(names)}."
        )
    return Draft("threshold", 0, epsilon, names, options, {})
