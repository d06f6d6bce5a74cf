"""The options of a claim about models or scores, for a table that stays in an engine."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from tiebreak.api.opening import counted_draft, refuse_in_engine, source_option
from tiebreak.engines.engine import Engine
from tiebreak.engines.values import distinct_values
from tiebreak.errors import TiebreakError
from tiebreak.inputs.arguments import ModelArguments
from tiebreak.inputs.builder import model_columns
from tiebreak.inputs.roles import Preview, Roles, roles_of
from tiebreak.inputs.segments import segment_names
from tiebreak.labels import Classes, key
from tiebreak.limits import MAX_TABLE_MODELS
from tiebreak.scales.classes import described
from tiebreak.scales.failures import refuse_stuck_predictions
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
    refuse_in_engine(engine, options, named.only_in_memory)
    roles, models, guess, segments, measured = model_columns(Preview(engine.preview, engine.name), named)
    if not 0 < len(names := list(models)) <= MAX_TABLE_MODELS:
        raise TiebreakError(
            f"Name between 1 and {MAX_TABLE_MODELS} models, which is the limit for a table in a database; "
            f"got {len(names):,}."
        )
    declared = None if named.classes is None else Classes(named.classes)
    values = distinct_values(engine, [name for name in (*names, guess, segments) if name is not None])
    tallies = [[(value.meaning, value.rows) for value in values[name]] for name in names]
    every = [each for tally in tallies for each in tally]
    refuse_stuck_predictions(names, every, declared)
    classes = classes_of(every, declared)
    invalid = [sum(count for value, count in tally if classes.code(value) is None) for tally in tallies]
    source = source_option(engine, roles) | {"models": names, "guess": guess, "classes": classes.names}
    options = options | described(roles, every, classes, invalid, declared=declared is not None)
    options |= {"models": names, "source": source}
    if guess is not None:
        check_guess(any(classes.code(value.meaning) is not None for value in values[guess]), classes)
    if segments is not None:
        options["segments"] = segment_names([value.meaning for value in values[segments]])
    if "segments" in options:
        source["segments"] = segments
    listed = None if declared is None else classes.names
    if named.has_baseline and (failed := unanswered_keys(tallies[0], tallies[1], listed)):
        options["unanswered"] = sum(count for value, count in tallies[0] if key(value) in failed)
        source["failures"] = sorted(failed)
    if measured is not None:
        source["models"] = [names[measured], *names[:measured], *names[measured + 1 :]]
        options |= {"models": [names[measured]], "invalid": [invalid[measured]]}
    options |= own_options(options)
    return counted_draft(engine, Draft(job, 0, target, classes.names, options, {}), roles, values), roles


def draft_scores_in(engine: Engine, blank: Draft, score: Any, **named: Any) -> tuple[Draft, Roles]:
    refuse_in_engine(engine, blank.options)
    roles = roles_of(Preview(engine.preview, engine.name), "scores", **named)
    own = {"score": roles.single(score, "score")}
    options = blank.options | own | {"source": source_option(engine, roles) | own}
    return counted_draft(engine, replace(blank, options=options), roles), roles
