"""Starting a study on a table in an engine, from the arguments that every job takes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
from sqlglot import exp

from tiebreak.api.study import Study, start
from tiebreak.claims.gap import SCOPES
from tiebreak.engines.census import Census, Survey
from tiebreak.engines.engine import Engine
from tiebreak.engines.source import rows_as_data
from tiebreak.engines.values import distinct_values, holds_one_of
from tiebreak.errors import AnswerError, TiebreakError, TiebreakWarning
from tiebreak.inputs.frames import Roles
from tiebreak.inputs.known import guesses_left_out, may_hold_guesses, with_earlier
from tiebreak.labels import Name, key
from tiebreak.limits import MAX_TABLE_ROWS, one_of
from tiebreak.study.answers import as_list
from tiebreak.study.creation import Common, LateKnown
from tiebreak.study.settings import Data, Draft

_PLAIN_TYPES = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)


class Opening:
    """The arguments are checked before any scan, so that a slip costs no time."""

    def __init__(
        self,
        engine: Engine,
        *,
        ids: Any,
        shown: Any,
        known: Any,
        scope: Any,
        refused: Mapping[str, Any],
        **common: Any,
    ) -> None:
        """`refused` are the arguments that only rows in memory can have, with None for those not given."""
        self.engine, self._common = engine, Common(ids=None, known=None, shown=None, **common)
        self.scope = one_of("scope", "pool" if scope is None else scope, SCOPES)
        self.has_known = known is not None
        if given := [name for name, value in refused.items() if value is not None]:
            raise TiebreakError(
                f"{given[0]} needs the rows in memory, and {engine.name} is read where it lies. "
                "Leave it out, or give a file or a data frame."
            )
        if not isinstance(ids, str):
            raise TiebreakError(
                f"Name the column of {engine.name} that has an id for each row, with --id (in Python, ids=)."
            )
        self._known = with_earlier(known)
        if not isinstance(self._known, str | LateKnown | None):
            raise TiebreakError(
                f"The rows of {engine.name} have no positions, so known must be a column's name, an earlier "
                "study, or the Path of an export."
            )
        shown = [] if shown is None else [column_name(name, "shown") for name in as_list(shown, "shown")]
        self.roles = Roles(engine.preview, engine.name, ids=ids, shown=shown, known=None)
        if isinstance(self._known, str):
            self.roles.take(self._known, "known")
        types = {name: engine.preview[name].type for name in shown}
        as_text = {name: not any(test(kind) for test in _PLAIN_TYPES) for name, kind in types.items()}
        self.source = {"address": engine.address, "ids": ids, "shown": as_text}

    def start(
        self, job: str, target: float, classes: list[Name], census: Census, survey: Survey
    ) -> Study[Any]:
        count = int(survey.counts["fingerprint"][0])
        if count > MAX_TABLE_ROWS:
            raise TiebreakError(f"{count:,} rows are over the limit of {MAX_TABLE_ROWS:,} for one table.")
        survey.view.check_ids(count)
        rows, known = self._known_rows(survey)
        data = rows_as_data(census, rows) | {f"count of {name}": each for name, each in survey.counts.items()}
        draft = Draft(
            job,
            count,
            target,
            classes,
            dict(census.options),
            data,
            warnings=self.roles.warnings,
            source=self.engine,
            first_rows=partial(_first_rows, survey),
        )
        try:
            return start(draft, replace(self._common, known=known))
        except AnswerError as error:  # it has no line in a file
            raise TiebreakError(str(error)) from None

    def _known_column(self, name: str) -> exp.Expr:
        """Without the labels that an export marks as a model's."""
        engine, column = self.engine, self.engine.column(name)
        if not may_hold_guesses(name, engine.preview.column_names):
            return column
        guesses = [
            each for each in distinct_values(engine, ["source"])["source"] if key(each.meaning) == "model"
        ]
        if not guesses:
            return column
        self.roles.warnings.append(TiebreakWarning(guesses_left_out(sum(each.rows for each in guesses))))
        return exp.case().when(holds_one_of(engine, "source", guesses), exp.null()).else_(column)

    def _known_rows(self, survey: Survey) -> tuple[pa.Table, Any]:
        if isinstance(self._known, str):
            rows = _by_id(survey.view.filled(self._known_column(self._known)))
            return rows, {row: label for row, label in enumerate(rows["extra"].to_pylist()) if key(label)}
        rows = _by_id(survey.view.with_ids([] if self._known is None else self._known.ids()))
        # Earlier labels are compared by the shown columns, and it takes a row to tell what those are.
        return rows if len(rows) or self._known is None else survey.view.any_row(), self._known


def _first_rows(survey: Survey, claim: Any) -> Data:
    return claim.source.first_rows(claim.key, survey)


def column_name(name: Any, argument: str) -> str:
    if not isinstance(name, str):
        raise TiebreakError(
            f"For a table in a database, {argument} must be a column's name; got {type(name).__name__}."
        )
    return name


def _by_id(rows: pa.Table) -> pa.Table:
    return rows.sort_by("id") if len(rows) else rows
