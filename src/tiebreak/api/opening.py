"""What every claim does to start on a table in an engine: count it, and fetch the rows with known labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
from sqlglot import exp

from tiebreak import registry
from tiebreak.engines.census import STAY_PUT, Survey
from tiebreak.engines.engine import Engine
from tiebreak.engines.source import census_for, rows_as_data
from tiebreak.engines.values import as_text, distinct_values, holds_one_of
from tiebreak.engines.view import View
from tiebreak.errors import SourceError, TiebreakError, TiebreakWarning
from tiebreak.inputs.known import guesses_left_out, may_hold_guesses
from tiebreak.inputs.roles import Roles
from tiebreak.labels import key
from tiebreak.limits import MAX_TABLE_ROWS
from tiebreak.scales.grades import by_output
from tiebreak.scales.outputs import item_of
from tiebreak.study.settings import Draft

_PLAIN_TYPES = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)


def refuse_in_engine(engine: Engine, options: Mapping[str, Any], only_in_memory: Sequence[str] = ()) -> None:
    """All that a study can start with in memory, and not in an engine."""
    method = options.get("method", "betting")
    if given := [*only_in_memory, *([] if method == "betting" else [f"The method {method}"])]:
        raise TiebreakError(
            f"{given[0]} needs the rows in memory, and {engine.name} is read where it lies. "
            "Leave it out, or give a file or a data frame."
        )


def source_option(engine: Engine, roles: Roles) -> dict[str, Any]:
    types = {name: engine.preview[name].type for name in roles.shown_names}
    shown = {name: not any(test(kind) for test in _PLAIN_TYPES) for name, kind in types.items()}
    return {"address": engine.address, "ids": roles.ids, "shown": shown}


def counted_draft(engine: Engine, blank: Draft, roles: Roles, *values: Any) -> Draft:
    """`blank` with the table's counts and its known rows, by whose places `roles.known` then goes.

    `values` are the columns' distinct values, if they have been read, which saves the census a scan.
    """
    census = census_for(registry.find(blank.job, blank.options).strata, blank.options)
    survey = census.survey(engine, *values)
    count = int(survey.counts["fingerprint"][0])
    if count > MAX_TABLE_ROWS:
        raise TiebreakError(f"{count:,} rows are over the limit of {MAX_TABLE_ROWS:,} for one table.")
    survey.view.check_ids(count)
    options = blank.options | census.findings(survey)
    rows, roles.known = _known_rows(survey, roles, graded="grades" in options)
    data = rows_as_data(census, rows) | {f"count of {name}": each for name, each in survey.counts.items()}
    data |= census.numbered(data, {})
    if isinstance(roles.known, list):
        grades = dict(zip(options["models"], roles.known, strict=True))
        ids = rows["id"].to_pylist()
        roles.known = by_output(grades, "known", list(grades), data["predictions"], ids) if ids else {}
    return replace(
        blank,
        rows=census.units(survey.counts),
        options=options,
        data=data,
        warnings=roles.warnings,
        source=engine,
        first_rows=lambda claim: claim.source.first_rows(claim.key, survey),
    )


def _known_rows(survey: Survey, roles: Roles, *, graded: bool) -> tuple[pa.Table, Any]:
    if isinstance(known := roles.known, str):
        rows = _by_id(survey.view.filled(_known_column(survey.view.engine, known, roles)))
        return rows, {row: label for row, label in enumerate(rows["extra"].to_pylist()) if key(label)}
    if isinstance(known, list):
        return _graded_rows(survey.view, roles.ids, known)
    ids = [] if known is None else known.ids()
    rows = _by_id(survey.view.with_ids(sorted(set(map(item_of, ids))) if graded else ids))
    # Earlier labels are compared by the shown columns, and it takes a row to tell what those are.
    return rows if len(rows) or known is None else survey.view.any_row(), known


def _graded_rows(view: View, ids: str, names: list[str]) -> tuple[pa.Table, list[pa.ChunkedArray]]:
    """The rows with a grade in any of these columns, and each column on those rows."""
    engine, distinct = view.engine, list(dict.fromkeys(names))
    texts = [exp.func("COALESCE", as_text(engine.column(name)), exp.Literal.string("")) for name in distinct]
    views = view, View(engine, ids, dict.fromkeys(distinct, True), {})
    rows, grades = (_by_id(each.filled(exp.Concat(expressions=[t.copy() for t in texts]))) for each in views)
    if not rows["id"].equals(grades["id"]):
        raise SourceError(f"The known grades of {engine.name} changed while they were read. {STAY_PUT}")
    return rows, [grades[f"s{distinct.index(name)}"] for name in names]


def _known_column(engine: Engine, name: str, roles: Roles) -> exp.Expr:
    """Without the labels that an export marks as a model's."""
    column = engine.column(name)
    if not may_hold_guesses(name, engine.preview.column_names):
        return column
    guesses = [each for each in distinct_values(engine, ["source"])["source"] if key(each.meaning) == "model"]
    if not guesses:
        return column
    roles.warnings.append(TiebreakWarning(guesses_left_out(sum(each.rows for each in guesses))))
    return exp.case().when(holds_one_of(engine, "source", guesses), exp.null()).else_(column)


def _by_id(rows: pa.Table) -> pa.Table:
    return rows.sort_by("id") if len(rows) else rows
