"""What each column of a table of models' outputs is: in a file, a data frame or an engine, wide or long."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from tiebreak import columns
from tiebreak.errors import TiebreakError, TiebreakWarning
from tiebreak.inputs.arguments import ModelArguments
from tiebreak.inputs.clusters import cluster_in, cluster_names
from tiebreak.inputs.known import looks_like_truth, with_earlier
from tiebreak.inputs.long import is_long, widened
from tiebreak.inputs.output_columns import describes_item, family, of_each_model
from tiebreak.inputs.roles import Preview, Roles, roles_of
from tiebreak.labels import key, plain
from tiebreak.phrases import listed, quoted
from tiebreak.study.answers import as_list
from tiebreak.study.creation import LateKnown


class ModelColumns(NamedTuple):
    """Each role's values. For a table in an engine, which has none at hand, its column's name.

    With grades, the guess and the known labels then have a name for each model.
    """

    roles: Roles
    """With the ids, the shown columns, the known labels and the warnings."""
    models: Mapping[Any, Any]
    guess: Any
    segments: Any
    cluster: Any
    measured: int | None
    """The place of the model that the claim is about, if it is about one."""


def model_columns(table: Any, named: ModelArguments) -> ModelColumns:
    """`table` is a file's `Table`, an engine's `Preview`, or any data that a user has in memory.

    Nothing is guessed: unless they are named, the models are the columns with no other role.
    """
    named.check()
    named, lacking = replace(named, models=wanted_models(named), known=with_earlier(named.known)), ""
    in_engine = isinstance(table, Preview)
    if not in_engine and is_long(table, named):
        table, named, lacking = widened(table, named)
    roles = roles_of(
        table, "predictions", ids=named.ids, shown=named.shown, known=None if named.graded else named.known
    )
    roles.warnings += [TiebreakWarning(lacking)] if lacking else []
    guess = (roles.by_position if named.graded else roles.values)(named.guess, "guess")
    # In memory, a named model's predictions may serve as the segments too.
    texts = [name for name in named.models or () if isinstance(name, str)]
    if isinstance(named.segments, str) and named.segments in texts and not in_engine:
        segments = roles.column(named.segments, "segments")
    else:
        segments = roles.values(named.segments, "segments")
    cluster = (cluster_names if in_engine else cluster_in)(roles, named.cluster, texts)
    per_output = named.given("guess", "known") if in_engine and named.graded else {}
    families = {
        role: _family(roles, each, role)
        for role, each in per_output.items()
        if not isinstance(each, LateKnown)
    }
    models = columns.named_columns(roles.chosen(named.models, "models", but=roles.shown_names), "predictions")
    found = {
        role: _by_model(each, per_output[role], role, list(models), table.name)
        for role, each in families.items()
    }
    if named.graded:
        guess = found.get("guess", guess)
        roles.known = found.get("known", named.known)  # by output, and those have no numbers yet
        roles.warnings += _unlikely_models(models) if named.models is None else []
    measured = place_of(named.model, list(map(plain, models))) if named.measures_one and models else None
    return ModelColumns(roles, models, guess, segments, cluster, measured)


def _family(roles: Roles, given: Any, role: str) -> dict[Any, str]:
    """The columns that an argument stands for, which then have its role."""
    if isinstance(given, str):
        given = family(roles.free, given) or {(): given}
    if not isinstance(given, Mapping):
        raise TiebreakError(
            f"With grades on a table in a database, {role} must be a name such as 'judge', for the columns "
            f"judge_MODEL, or a dict from each model to its column; got {type(given).__name__}."
        )
    return {part: roles.single(name, role) for part, name in given.items()}


def _by_model(found: dict[Any, str], given: Any, role: str, models: list[str], table: str) -> list[str]:
    if isinstance(given, str):
        found = of_each_model(found, given, models, table=table, named_by="models")
    if missing := [quoted(name) for name in models if name not in found]:
        raise TiebreakError(f"{role} needs a column for each model, and has none for {listed(missing)}.")
    return [found[name] for name in models]


def wanted_models(named: ModelArguments) -> list[Any] | None:
    """The models to read, with the one to measure first. None if they are to be found."""
    if named.model is not None and named.graded:
        return [named.model]  # other models' outputs say little about its grades
    if named.models is None:
        return None
    return ([] if named.model is None else [named.model]) + as_list(named.models, "models")


def place_of(model: Any, names: list[Any]) -> int:
    """A model need not be named if it is the only one."""
    if (model is not None or len(names) > 1) and plain(model) not in names:
        raise TiebreakError(
            f"model must be one of {listed([quoted(name) for name in names])}; got {model!r}."
        )
    return 0 if model is None else names.index(plain(model))


def _unlikely_models(names: Iterable[Any]) -> list[TiebreakWarning]:
    """Any text passes for an output, so only its name shows that a column is the item's."""
    return [
        TiebreakWarning(
            f"The column {quoted(name)} is taken for a model's outputs. If it is not, name it in ids= or "
            "shown=, or list the models in models=."
        )
        for name in names
        if isinstance(name, str)
        and (key(name) == "id" or describes_item(name))
        and not looks_like_truth(name)
    ]
