"""Starting a claim about models or scores on any table, whether it is in memory or stays in an engine."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from tiebreak import columns
from tiebreak.api.judging import judge_option
from tiebreak.api.on_demand import draft_runs
from tiebreak.api.study import Study, start
from tiebreak.claims.gate.lost_classes import class_counts, class_options
from tiebreak.engines.opening import engine_of
from tiebreak.errors import AnswerError, TiebreakError
from tiebreak.inputs.arguments import ModelArguments, model_arguments
from tiebreak.inputs.builder import model_columns
from tiebreak.inputs.clusters import cluster_in, read_clusters
from tiebreak.inputs.frames import headings
from tiebreak.inputs.roles import Roles
from tiebreak.inputs.warning import warn_caller
from tiebreak.limits import check_rows, one_of
from tiebreak.scales.reading import read_predictions
from tiebreak.study.creation import Common
from tiebreak.study.on_demand import OnDemand
from tiebreak.study.sample import SCOPES
from tiebreak.study.settings import Draft

Options = dict[str, Any]

_OF_EVERY_STUDY = {"delta": 0.05, "seed": None, "path": None, "budget": None} | dict.fromkeys(
    ("token_prices", "max_calls", "max_cost", "double")
)


def shared_arguments(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a function's `locals()` that `start_on_models` takes. The rest are the claim's own."""
    return model_arguments(given) | {name: given[name] for name in _OF_EVERY_STUDY if name in given}


def start_on_models(job: str, target: float, options: Options, predictions: Any, **given: Any) -> Study[Any]:
    """`given` has `delta`, `seed`, `path` and `budget`, and the arguments of `draft_on_models`."""
    common = take_common(given)
    return begin(*draft_on_models(job, target, options, predictions, **given), common)


def start_on_scores(blank: Draft, scores: Any, score: Any, **given: Any) -> Study[Any]:
    """`given` has `delta`, `seed`, `path` and `budget`, and the arguments of `draft_on_scores`."""
    common = take_common(given)
    return begin(*draft_on_scores(blank, scores, score, **given), common)


def draft_on_models(
    job: str,
    target: float,
    options: Options,
    predictions: Any,
    *,
    own_options: Callable[[Options], Mapping[str, Any]] = lambda _: {},
    **arguments: Any,
) -> tuple[Draft, Roles]:
    """All that a study would start from, with no study made.

    Args:
        options: The claim's own, with its scope.
        own_options: Gives those that depend on the table, from the others and the `models` that were found.
        arguments: Those of `ModelArguments`.
    """
    named = ModelArguments(**arguments)
    named.check_side_by_side(
        in_memory=not isinstance(predictions, OnDemand) and engine_of(predictions) is None
    )
    has_guess = named.guess is not None
    options = options | judge_option(
        named.judge, named.rubric, trusted=named.trust_judge, has_guess=has_guess
    )
    if isinstance(predictions, OnDemand):
        return draft_runs(predictions, job, target, options, named, own_options)
    if (engine := engine_of(predictions)) is not None:
        if (named.judge is None) == bool(named.trust_judge):
            raise TiebreakError(
                "For a table in a database, a judge must be a model that is asked only where needed: give "
                "both --judge and --trust-judge. For a guess, put its verdicts in a column, and name that in "
                "--guess."
            )
        from tiebreak.api.in_engine import draft_models_in

        return draft_models_in(engine, job, target, options, named, own_options)
    found = read_predictions(model_columns(predictions, named), named)
    found.options.update(own_options(options | found.options))
    if named.class_margin is not None:
        answers = found.data["predictions"].copy()
        answers[0, found.data.get("unanswered", [])] = -1
        found.options.update(
            class_options(class_counts(answers, len(found.classes or ())), named.class_margin)
        )
    return found.draft(job, target, options), found.roles


def draft_on_scores(
    blank: Draft, scores: Any, score: Any, cluster: Any = None, **named: Any
) -> tuple[Draft, Roles]:
    """`blank` is a draft with no rows yet. `named` has `ids`, `shown` and `known`."""
    if (engine := engine_of(scores)) is not None:
        from tiebreak.api.in_engine import draft_scores_in

        return draft_scores_in(engine, blank, score, cluster, **named)
    roles = Roles(scores, "scores", **named)
    values = columns.column(roles.single(score, "score"), "scores")
    check_rows(len(values))
    data = {"scores": columns.numbers(values, "the score", roles.ids)}
    clusters, codes = read_clusters(cluster_in(roles, cluster), len(values))
    name = score if score is not None else next(iter(headings(scores)), getattr(scores, "name", None))
    options = blank.options | ({"score": name} if isinstance(name, str) and name else {})
    return replace(
        blank, rows=len(values), options=options | clusters, data=data | codes, warnings=roles.warnings
    ), roles


def scope_options(scope: Any, untuned: Any) -> Options:
    if not isinstance(untuned, bool):
        raise TiebreakError(f"untuned must be True or False; got {untuned!r}.")
    return {"scope": one_of("scope", scope, SCOPES)} | ({"untuned": True} if untuned else {})


def take_common(given: dict[str, Any], *, may_resume: bool = False) -> Common:
    """Takes them out of `given`, and checks them before any row is read, so that a slip costs no time."""
    own: dict[str, Any] = {name: given.pop(name, default) for name, default in _OF_EVERY_STUDY.items()}
    return Common(ids=None, known=None, shown=None, may_resume=may_resume, **own)


def begin(draft: Draft, roles: Roles, common: Common) -> Study[Any]:
    for warning in draft.warnings:
        warn_caller(warning)
    draft, common = replace(draft, warnings=()), replace(common, known=roles.known)
    if "source" not in draft.options:
        return start(draft, replace(common, ids=roles.ids, shown=roles.shown))
    try:
        return start(draft, common)  # the fetched rows bring their ids and texts
    except AnswerError as error:  # it has no line in a file
        raise TiebreakError(str(error)) from None
