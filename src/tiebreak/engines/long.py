"""A long table in an engine, with a row for each item and model, as a wide one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from sqlglot import exp

from tiebreak.data.files.pivot import IDS_TO_NAME, lacking_sentence
from tiebreak.data.files.table import Table
from tiebreak.engines.answers import one_if
from tiebreak.engines.engine import Answer, Engine, named_column
from tiebreak.engines.values import SPACES, as_text
from tiebreak.engines.view import as_id
from tiebreak.errors import TiebreakError
from tiebreak.inputs.arguments import ModelArguments
from tiebreak.inputs.builder import wanted_models
from tiebreak.inputs.clusters import named_like_clusters
from tiebreak.inputs.item_columns import question_rank
from tiebreak.inputs.known import with_earlier
from tiebreak.inputs.long import long_columns, widened
from tiebreak.limits import MAX_LONG_TABLE_MODELS, check_table_models
from tiebreak.phrases import quoted

_SAMPLE_ITEMS = 500


class LongLayout(NamedTuple):
    """A long table's columns."""

    ids: str
    model: str
    output: str
    of_items: Sequence[str] = ()
    of_outputs: Sequence[str] = ()


class Pivoted(Engine):
    """A row for each id. It has a column for each model, and for each model one for each of `of_outputs`."""

    def __init__(self, long: Engine, layout: LongLayout, models: Sequence[str]) -> None:
        self.long, self.layout, self._models = long, layout, models
        self.dialect, self.md5_sql, self.quick_hash_sql = long.dialect, long.md5_sql, long.quick_hash_sql
        self.most_groups, self.most_cases = long.most_groups, long.most_cases
        cells = [
            (name, _comparable(long, name)) for name in dict.fromkeys(layout.of_items) if name != layout.ids
        ]
        for name in (layout.output, *layout.of_outputs):
            for model, column in self.by_model(name).items():
                cells.append((column, exp.case().when(_is(long, layout, model), _comparable(long, name))))
        self._names = names = [layout.ids, *(name for name, _ in cells)]
        if twin := next((name for name in names if names.count(name) > 1), None):
            raise TiebreakError(
                f"In {long.name}, the model {quoted(twin)} has the name of a column. Rename one."
            )
        # Numbered, since an engine may cut a name short or ignore its letter case.
        values = [as_id(long, layout.ids), *(exp.Max(this=cell) for _, cell in cells)]
        query = long.select(*(each.as_(f"c{place}") for place, each in enumerate(values)))
        super().__init__(long.name, query.group_by("1").subquery(), long.address)

    @cached_property
    def preview(self) -> pa.Table:
        return super().preview.rename_columns(self._names)

    def column(self, name: str) -> exp.Column:
        return named_column(f"c{self._names.index(super().column(name).name)}")

    def by_model(self, name: str) -> dict[str, str]:
        """The columns that stand for one of the outputs'."""
        return {
            model: model if name == self.layout.output else f"{name} of {model}" for model in self._models
        }

    def lasting(self, named: ModelArguments) -> LongLayout:
        """Without the known labels and the clusters, which a study needs only at its start."""
        needed, passing = (
            [*named.shown, named.segments, named.guess],
            [named.known, *_may_be_clusters(named, self._names)],
        )
        of_items = [name for name in self.layout.of_items if name in needed or name not in passing]
        of_outputs = [name for name in self.layout.of_outputs if self.by_model(name) == named.guess]
        return self.layout._replace(of_items=of_items, of_outputs=of_outputs)

    def with_newcomers(self, names: Sequence[str]) -> tuple["Pivoted", str]:
        """Checked as at the start. Also gives a remark on the items that they lack."""
        layout, models = self.layout, [*self._models, *names]
        columns: dict[str, Any] = {
            "ids": layout.ids,
            "model_column": layout.model,
            "output_column": layout.output,
        }
        *_, sample = pivoted(self.long, ModelArguments(models=models, shown=layout.of_items, **columns))
        return Pivoted(self.long, layout, models), sample.lacking(names)

    def execute(self, query: exp.Query) -> Answer:
        return self.long.execute(query)

    def share_done(self) -> float | None:
        return self.long.share_done()


class LongSample:
    """All the rows of some ids, as text, for the rules of a long table in memory to judge.

    Besides the first ids, it has one for each fault that those rules look for, if the table has any.
    """

    def __init__(self, engine: Engine, layout: LongLayout, names: Iterable[str]) -> None:
        """`names` are the further columns to compare between an item's rows."""
        self._engine, names = engine, [name for name in dict.fromkeys(names) if name not in layout[:3]]
        self._models = models = model_names(engine, layout)
        self._items = _by_item(engine, layout, models, names)
        own = [f"n{place}" for place in range(len(models))]
        faults = [f"{n} > {more}" for more in ("1", "0", "0 AND n > 1") for n in own]
        for place in range(len(names)):
            faults += [f"low{place} <> high{place}", f"filled{place} NOT IN (0, n)"]
        query = exp.select(
            *(f"SUM({one_if(f'{n} = 0')})" for n in own),
            *(f"MIN(CASE WHEN {fault} THEN id END)" for fault in faults),
        )
        (line,) = engine.rows(query.from_(self._items.subquery("i")), "Matching the models' rows")
        self._lacking, ids = list(map(int, line[: len(own)])), list(line[len(own) :])
        for model, repeated in zip(models, ids, strict=False):
            if repeated is not None:
                raise TiebreakError(
                    f"In {engine.name}, {quoted(model)} has more than one output for the id "
                    f"{quoted(str(repeated))}. Keep one, or give repeated runs different ids or model names."
                )
        first = engine.select(as_id(engine, layout.ids)).limit(_SAMPLE_ITEMS)
        ids += [each for (each,) in engine.rows(first, "Reading the first rows")]
        wanted = as_id(engine, layout.ids).isin(*dict.fromkeys(ids))
        texts = [as_text(engine.column(name)).as_(name, quoted=True) for name in (*layout[:3], *names)]
        rows = engine.table(engine.select(*texts).where(wanted), "Looking up rows")
        if not len(rows):
            raise TiebreakError(f"In {engine.name}, the {quoted(layout.ids)} is empty. Fill it in.")
        rows = rows.sort_by([(layout.model, "ascending"), (layout.ids, "ascending")])
        pairs = zip(rows[layout.model].to_pylist(), rows[layout.ids].to_pylist(), strict=True)
        places: Any = [f"{quoted(model)} for the id {quoted(item)}" for model, item in pairs]
        self.table = Table(Path(engine.name), rows.column_names, len(rows), rows.column, places, "the row of")

    def lacking(self, models: Iterable[str]) -> str:
        found = []
        for place in map(self._models.index, models):
            if count := self._lacking[place]:
                query = exp.select("id").from_(self._items.subquery("i")).where(f"n{place} = 0")
                ids = self._engine.rows(query.order_by("id").limit(IDS_TO_NAME), "Listing lacking items")
                found.append((self._models[place], count, [str(each) for (each,) in ids]))
        return lacking_sentence(found)


def pivoted(engine: Engine, named: ModelArguments) -> tuple[Pivoted, ModelArguments, LongSample]:
    """As `widened`: the wide table, and the arguments with the names of its columns."""
    named = replace(named, models=wanted_models(named), known=with_earlier(named.known))
    _, names, shown = long_columns(first_rows(engine), named)
    layout = LongLayout(*(names.pop(argument) for argument in ("ids", "model_column", "output_column")))
    asking = [name for name in engine.preview.column_names if question_rank(name) is not None]
    sample = LongSample(engine, layout, [*shown, *names.values(), *asking])
    models = list(widened(sample.table, replace(named, cluster=False))[0])
    check_table_models(len(models))
    per_output = {
        argument: names[argument] for argument in ("guess", "known") if named.graded and argument in names
    }
    of_items = [*shown, *(name for argument, name in names.items() if argument not in per_output)]
    of_items += _may_be_clusters(
        named, [name for name in engine.preview.column_names if name not in layout[:3]]
    )
    wide = Pivoted(engine, layout._replace(of_items=of_items, of_outputs=list(per_output.values())), models)
    given: dict[str, Any] = names | {argument: wide.by_model(name) for argument, name in per_output.items()}
    return wide, replace(named, models=models, ids=layout.ids, shown=shown, **given), sample


def _may_be_clusters(named: ModelArguments, names: Sequence[str]) -> list[str]:
    if named.cluster is None:
        return named_like_clusters(names)
    return [name for name in names if isinstance(named.cluster, str) and name == named.cluster]


def first_rows(engine: Engine) -> Table:
    rows = engine.preview
    return Table(Path(engine.name), rows.column_names, len(rows), rows.column)


def model_names(engine: Engine, layout: LongLayout) -> list[str]:
    query = engine.select(_model(engine, layout)).distinct().limit(MAX_LONG_TABLE_MODELS + 1)
    names = [name for (name,) in engine.rows(query, "Listing the models")]
    where = f"The column {quoted(layout.model)} of {engine.name}"
    if len(names) > MAX_LONG_TABLE_MODELS:
        raise TiebreakError(
            f"{where} names more models than the limit of {MAX_LONG_TABLE_MODELS}. Filter the table first."
        )
    if not all(names):
        raise TiebreakError(f"{where} is empty in some rows. Fill it in, or remove those.")
    return sorted(names)


def _by_item(engine: Engine, layout: LongLayout, models: Sequence[str], names: Sequence[str]) -> exp.Select:
    """For each id: its rows, each model's, and each column's least and greatest hash and filled cells."""
    rows = engine.select(as_id(engine, layout.ids).as_("id"))
    items = exp.select("id", "COUNT(*) AS n").group_by("id")
    for place, model in enumerate(models):
        rows.select(_is(engine, layout, model).as_(f"m{place}"), copy=False)
        items.select(f"SUM({one_if(f'm{place}')}) AS n{place}", copy=False)
    for place, name in enumerate(names):
        # Stray space is no difference, and must not be picked in place of a real one.
        arguments = as_text(engine.column(name)), exp.Literal.string(SPACES), exp.Literal.string("")
        rows.select(exp.Anonymous(this="TRANSLATE", expressions=list(arguments)).as_(f"c{place}"), copy=False)
        hashed = exp.case().when(f"LENGTH(c{place}) > 0", engine.quick_hash(exp.column(f"c{place}")))
        for alias, kind in (("low", exp.Min), ("high", exp.Max), ("filled", exp.Count)):
            items.select(kind(this=hashed.copy()).as_(f"{alias}{place}"), copy=False)
    return items.from_(rows.subquery("r", copy=False), copy=False)


def _model(engine: Engine, layout: LongLayout) -> exp.Expr:
    return as_text(as_id(engine, layout.model))


def _is(engine: Engine, layout: LongLayout, model: str) -> exp.Expr:
    return _model(engine, layout).eq(exp.Literal.string(model))


def _comparable(engine: Engine, name: str) -> exp.Expr:
    """Every engine can take the greatest of some numbers or texts."""
    column, kind = engine.column(name), engine.preview[name].type
    return column if pa.types.is_integer(kind) or pa.types.is_floating(kind) else as_text(column)
