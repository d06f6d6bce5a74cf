"""Models that are run only on the items that decide a study."""

import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from tiebreak import columns
from tiebreak.callers.function import Function
from tiebreak.errors import TiebreakError
from tiebreak.inputs.arguments import ModelArguments
from tiebreak.inputs.builder import place_of, wanted_models
from tiebreak.inputs.clusters import cluster_in, read_clusters
from tiebreak.inputs.roles import Roles
from tiebreak.inputs.segments import read_segments
from tiebreak.labels import plain
from tiebreak.limits import MAX_MODELS, MAX_RUNS, check_rows
from tiebreak.phrases import quoted
from tiebreak.scales.base import EncodedOutputs
from tiebreak.scales.ends import grade_scale
from tiebreak.scales.grades import names_and_ends
from tiebreak.scales.runs import run_numbers
from tiebreak.study import blobs
from tiebreak.study.answers import as_list
from tiebreak.study.creation import LateKnown
from tiebreak.study.on_demand import OnDemand
from tiebreak.study.settings import Draft

Evaluation = Callable[[Any, dict[str, Any]], Any]


def on_demand(
    items: Any, models: Iterable[Any], *, score: Evaluation | None = None, generate: Evaluation | None = None
) -> OnDemand:
    """Models for `select`, `gate` or `estimate` to run, in place of a table. Nothing runs yet.

    Args:
        items: A data frame, a dict of columns, a list of dicts, or a list of texts, which become "text".
        models: A name for each.
        score: `score(model, item)` runs the model on the item, a dict of the row, and returns the grade.
        generate: In its place, a function that returns the output, for people, an oracle or a judge to grade.

    Either may be async, and is called from several threads unless `batch` is 1. If it raises, it is called
    again. To count tokens, return a dict with "label" or "output", "input_tokens" and "output_tokens".
    """
    function = generate if score is None else score
    if (score is None) == (generate is None) or not callable(function):
        raise TiebreakError(
            "Give one function of a model and an item: score=, which returns a grade, or generate=, which "
            "returns an output."
        )
    if isinstance(items, list | tuple) and all(isinstance(each, str) for each in items):
        items = {"text": items}
    given = as_list(models, "models")
    if not all(isinstance(name, str | int | float) for name in given):
        raise TiebreakError('models must be a list of names, such as ["small", "large"].')
    names: list[Any] = list(map(plain, given))
    return OnDemand(columns.table(items, "items"), names, Function(function, gives_labels=score is not None))


def draft_runs(
    given: OnDemand,
    job: str,
    target: float,
    options: dict[str, Any],
    named: ModelArguments,
    own_options: Callable[[dict[str, Any]], Mapping[str, Any]],
) -> tuple[Draft, Roles]:
    """As `draft_on_models`."""
    found = _read(given, named)
    found.options.update(own_options(options | found.options))
    return replace(found.draft(job, target, options), source=given.caller), found.roles


def _read(given: OnDemand, named: ModelArguments) -> EncodedOutputs:
    """What a study keeps of them: every run's number, and the items."""
    named.check()
    if given.caller.gives_labels and named.judge is not None:
        raise TiebreakError(
            f"{given.caller.name} grades its own runs, so there is nothing for a judge to do."
        )
    if not named.graded:
        raise TiebreakError(
            "Say how a run is graded, as with --grades fail,pass or --grade-range 0 1 (in Python, "
            'grades=["fail", "pass"] or grade_range=(0, 1)).'
        )
    if unusable := list(named.given("guess", "model_column", "output_column")):
        raise TiebreakError(f"Models that run on demand have no outputs yet, so leave out {unusable[0]}.")
    items, caller, models = given.items, given.caller, _chosen(given, named)
    check_rows(len(items))
    if len(models) > MAX_MODELS or len(models) * len(items) > MAX_RUNS:
        raise TiebreakError(
            f"{len(models):,} models on {len(items):,} items are over the limit of {MAX_MODELS:,} models and "
            f"{MAX_RUNS:,} possible runs. Give a random sample of the items."
        )
    roles = Roles(items, "items", ids=named.ids, shown=named.shown, known=named.known)
    if len(roles.known or ()) or not isinstance(roles.known, LateKnown | None):
        raise TiebreakError(
            "Models that run on demand have no outputs yet, so none of their grades is known."
        )
    segments, cluster = roles.values(named.segments, "segments"), cluster_in(roles, named.cluster)
    if named.shown is None:
        roles.shown = items.select([name for name in roles.free if name != "id"])
    shown = columns.table(roles.shown, "shown")
    hidden = items.select(
        [n for n in items.column_names if n not in shown.column_names or shown[n] != items[n]]
    )

    digest = blobs.checksum(blobs.serialize(items.replace_schema_metadata())[1])
    runs = {"kind": caller.kind, "name": caller.name, "gives_labels": caller.gives_labels, "items": digest}
    runs |= {"recipe": caller.recipe, "billed": caller.billed(models), "has_baseline": named.has_baseline}
    classes, ends = names_and_ends(grade_scale(named.grades, named.grade_range, named.best))
    options, data = read_clusters(cluster, len(items))
    options |= {"models": models, "grades": ends, "invalid": [0] * len(models), "runs": runs}
    data |= {"predictions": run_numbers(len(models), len(items), digest), "salt": secrets.token_bytes(16)}
    data |= {"items": hidden} if hidden.num_columns else {}
    if segments is not None:
        options["segments"], data["segments"] = read_segments(segments, len(items))
    return EncodedOutputs(roles, len(models) * len(items), classes, options, data)


def _chosen(given: OnDemand, named: ModelArguments) -> list[Any]:
    models, wanted = list(given.models), wanted_models(named)
    if not models or len(set(map(str, models))) < len(models):
        raise TiebreakError("Name one model or more, and each only once.")
    if named.measures_one:
        return [models[place_of(named.model, models)]]
    if unknown := [name for name in wanted or () if plain(name) not in models]:
        raise TiebreakError(
            f"{quoted(unknown[0])} is not among the models, {', '.join(map(quoted, models))}."
        )
    return models if wanted is None else list(dict.fromkeys(map(plain, wanted)))
