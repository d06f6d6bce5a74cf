"""The options of a claim about models or scores, for a table that stays in an engine."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tiebreak.api.opening import counted_draft, refuse_in_engine, source_option
from tiebreak.claims.gate.lost_classes import class_options
from tiebreak.engines.answers import Values
from tiebreak.engines.clusters import counted_clusters
from tiebreak.engines.engine import Engine
from tiebreak.engines.long import Pivoted, pivoted
from tiebreak.engines.outputs import failed_outputs
from tiebreak.engines.values import distinct_values
from tiebreak.errors import TiebreakWarning
from tiebreak.inputs.arguments import ModelArguments
from tiebreak.inputs.builder import ModelColumns, model_columns
from tiebreak.inputs.clusters import cluster_names
from tiebreak.inputs.long import is_long
from tiebreak.inputs.roles import Preview, Roles, roles_of
from tiebreak.inputs.segments import segment_names
from tiebreak.labels import Classes, key
from tiebreak.limits import check_table_classes, check_table_models
from tiebreak.scales.classes import described
from tiebreak.scales.ends import grade_scale
from tiebreak.scales.failures import refuse_stuck_predictions
from tiebreak.scales.grades import names_and_ends
from tiebreak.scales.predictions import check_guess, classes_of
from tiebreak.scales.unanswered import unanswered_keys
from tiebreak.study.settings import Draft


def draft_models_in(
    engine: Engine,
    job: str,
    target: float,
    options: dict[str, Any],
    named: ModelArguments,
    own_options: Callable[[dict[str, Any]], Mapping[str, Any]],
) -> tuple[Draft, Roles]:
    """As `read_predictions` does with the rows, this does with each column's distinct values."""
    refuse_in_engine(engine, options, list(named.given("loss", "loss_range")))
    named.check()
    lacking = ""
    if is_long(engine.preview, named):
        engine, named, sample = pivoted(engine, named)
        lacking = sample.lacking(named.models)
    roles, models, guess, segments, clusters, _ = table = model_columns(
        Preview(engine.preview, engine.name), named
    )
    roles.warnings += [TiebreakWarning(lacking)] if lacking else []
    check_table_models(len(names := list(models)))
    coded = [*(guess or ()), segments] if named.graded else [*names, guess, segments]
    values = distinct_values(engine, [name for name in coded if name is not None])
    source = source_option(engine, roles) | {"models": names, "guess": guess}
    options = options | {"models": names, "source": source}
    if isinstance(engine, Pivoted):
        source["long"] = engine.lasting(named)._asdict()
    if segments is not None:
        options["segments"] = segment_names([value.meaning for value in values[segments]])
        source["segments"] = segments
    options |= (
        _of_grades(engine, named, source) if named.graded else _of_classes(table, named, values, source)
    )
    options |= own_options(options)
    options |= counted_clusters(engine, clusters, is_named=named.cluster is not None)
    return counted_draft(engine, Draft(job, 0, target, source["classes"], options, {}), roles, values), roles


def _of_classes(
    table: ModelColumns, named: ModelArguments, values: Values, source: dict[str, Any]
) -> dict[str, Any]:
    """The options that the classes bring. `source` gets those that the census needs."""
    names, declared = list(table.models), None if named.classes is None else Classes(named.classes)
    tallies = [[(value.meaning, value.rows) for value in values[name]] for name in names]
    every = [each for tally in tallies for each in tally]
    refuse_stuck_predictions(names, every, declared)
    classes = classes_of(every, declared)
    invalid = [sum(count for value, count in tally if classes.code(value) is None) for tally in tallies]
    source["classes"] = classes.names
    options = described(table.roles, every, classes, invalid, declared=declared is not None)
    if table.guess is not None:
        check_guess(any(classes.code(value.meaning) is not None for value in values[table.guess]), classes)
    listed = None if declared is None else classes.names
    if named.has_baseline and (failed := unanswered_keys(tallies[0], tallies[1], listed)):
        options["unanswered"] = sum(count for value, count in tallies[0] if key(value) in failed)
        source["failures"] = sorted(failed)
    if named.class_margin is not None:
        counts = np.zeros((2, len(classes.names) + 1), dtype=np.int64)
        for own, tally, missing in zip(counts, tallies, (source.get("failures", ()), ()), strict=True):
            for value, count in tally:
                own[-1 if key(value) in missing or (code := classes.code(value)) is None else code] += count
        options |= class_options(counts[:, :-1].tolist(), named.class_margin)
        check_table_classes(len(options["fewer_predictions"]))
    if (measured := table.measured) is not None:
        source["models"] = [names[measured], *names[:measured], *names[measured + 1 :]]
        options |= {"models": [names[measured]], "invalid": [invalid[measured]]}
    return options


def _of_grades(engine: Engine, named: ModelArguments, source: dict[str, Any]) -> dict[str, Any]:
    """The same for grades. The empty outputs are counted later, with the rows."""
    source["classes"], ends = names_and_ends(grade_scale(named.grades, named.grade_range, named.best))
    real = named.real_starts
    if named.has_baseline:
        source["failures"] = failed_outputs(engine, source["ids"], source["models"], real)
    return {"grades": ends} | ({"real_answers": real} if real else {})


def draft_scores_in(
    engine: Engine, blank: Draft, score: Any, cluster: Any, **named: Any
) -> tuple[Draft, Roles]:
    refuse_in_engine(engine, blank.options)
    roles = roles_of(Preview(engine.preview, engine.name), "scores", **named)
    own = {"score": roles.single(score, "score")}
    source = (
        source_option(engine, roles) | own | ({"bands and tail": True} if "promise" in blank.options else {})
    )
    clusters = counted_clusters(engine, cluster_names(roles, cluster), is_named=cluster is not None)
    options = blank.options | own | clusters | {"source": source}
    return counted_draft(engine, replace(blank, options=options), roles), roles
