"""A long table, with a row for each item and model, as a wide one."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from tiebreak import columns
from tiebreak.data.files.nested import with_paths
from tiebreak.data.files.pivot import Pivot
from tiebreak.data.files.table import Table
from tiebreak.errors import TiebreakError
from tiebreak.inputs.arguments import ModelArguments
from tiebreak.inputs.clusters import is_off, named_like_clusters, of_column, plain_cluster
from tiebreak.inputs.frames import headings
from tiebreak.inputs.item_columns import of_outputs, question_rank
from tiebreak.inputs.known import filled
from tiebreak.inputs.own_turns import with_own_turns
from tiebreak.phrases import listed, quoted
from tiebreak.study.answers import as_list


class LongTable(Pivot):
    """Knows which columns belong to the outputs, and so are neither shown nor taken for an item's."""

    def __init__(self, table: Table, ids: str, model: str, output: str, **pivoting: Any) -> None:
        super().__init__(table, ids, model, **pivoting)
        self.output = output
        self.of_outputs = {model, output}
        self.differing: list[str] = []
        """Those of the outputs' columns that are so because they differ between an item's rows."""

    def separate(
        self,
        names: Sequence[str],
        labels: Iterable[str],
        *,
        shown: Collection[str] | None,
        of_items: Collection[str] = (),
    ) -> None:
        """Find the outputs' columns among `names`, and among `labels`, which an item's rows must repeat."""
        self.differing = of_outputs(self, names, shown=shown, of_items=of_items)
        self.differing += [name for name in labels if self.first_difference(name) is not None]
        self.of_outputs.update(self.differing)

    def chosen(self, models: Iterable[Any] | None) -> list[str]:
        return self.models if models is None else [self.model(str(name)) for name in models]

    def by_model(self, name: str, models: Iterable[str]) -> dict[str, pa.ChunkedArray]:
        return {model: self.of_model(model)[name] for model in models}

    def check_per_item(self, name: str | None, fault: str) -> None:
        if name is not None and name in self.of_outputs:
            raise self.table.error(self.first_difference(name) or 0, fault)

    def check_shown(self, name: str | None, advice: str, guess: str | None = None) -> None:
        if name is None or (name not in self.of_outputs and name != guess):
            return
        row = self.first_difference(name) if name in self.differing else None
        cause = "" if row is None else f" It differs between the rows of the id {quoted(self.id_at(row))}."
        raise TiebreakError(
            f"The column {quoted(name)} belongs to the outputs or is the guess, so it could give a model "
            f"away or sway a labeller.{cause} {advice}"
        )


def is_long(data: Any, named: ModelArguments) -> bool:
    usual = {named.ids if isinstance(named.ids, str) else "id", "model", "output"}
    return named.says_long or (named.graded and usual <= set(headings(data)))


def widened(data: Any, named: ModelArguments) -> tuple[dict[str, Any], ModelArguments, str]:
    """Each model's outputs, the arguments with values in place of names, and a remark on lacking items."""
    table, names, shown = long_columns(data, named)
    ids, model, output = (names[argument] for argument in ("ids", "model_column", "output_column"))
    table = with_own_turns(table, ids, output) if named.graded else table
    long = LongTable(table, ids, model, output, advice="Keep one, or give repeated runs different ids.")
    models, guess = long.chosen(named.models), names.get("guess")
    # Other columns are never shown, and may hold anything.
    taken = [name for argument, name in names.items() if argument != "segments"]
    asking = [name for name in table if name not in taken and question_rank(name) is not None]
    compared = [name for name in dict.fromkeys([*shown, *asking]) if name not in (model, output, guess)]
    given = [argument for argument in ("known", "guess", "segments") if argument in names]
    per_item = [argument for argument in given if argument == "segments" or not named.graded]
    long.separate(compared, [names[argument] for argument in per_item], shown=shown)
    for name in shown:
        long.check_shown(name, "Take it out of shown.", guess)

    items, values = long.of_items(table), dict[str, Any]()
    for argument in given:
        if argument in per_item:
            long.check_per_item(names[argument], _not_repeated(argument))
            values[argument] = items[names[argument]]
        else:
            values[argument] = long.by_model(names[argument], models)
    if "known" in per_item:
        values["known"] = filled(values["known"], names["known"])
    values["cluster"] = _cluster(long, named.cluster, [name for name in table if name not in names.values()])
    outputs = long.by_model(output, models)
    values |= {"models": list(outputs), "ids": items.ids(ids), "shown": items.only(shown).to_arrow()}
    return outputs, replace(named, **values), long.lacking(models)


def _cluster(long: LongTable, given: Any, free: list[str]) -> Any:
    if is_off(given):
        return False
    if not isinstance(given, str | None):
        raise TiebreakError(f"With a long table, cluster must name a column; got {type(given).__name__}.")
    names = named_like_clusters(free) if given is None else [long.table.require(given, "cluster")]
    if given is not None and (row := long.first_difference(names[0])) is not None:
        raise long.table.error(row, "cluster differs from the item's first row. Repeat it on each row.")
    items = long.of_items(name for name in names if long.first_difference(name) is None)
    name = plain_cluster(items, items) if given is None else names[0]
    return False if name is None else of_column(name, items[name], found=given is None)


def _not_repeated(argument: str) -> str:
    fault = f"{argument} differs from the item's first row"
    if argument == "segments":
        return f"{fault}. Repeat it on each row."
    advice = "Repeat it on each row or, if it grades the outputs, give grades."
    return f"{fault}, and an item has one class. {advice}"


def long_columns(data: Any, named: ModelArguments) -> tuple[Table, dict[str, str], list[str]]:
    """The data as a table, its column for each argument that names one, and the shown ones."""
    names = {"ids": "id", "model_column": "model", "output_column": "output"}
    names |= named.given("ids", "guess", "model_column", "output_column")
    names |= {} if isinstance(named.known, Mapping) else named.given("known")
    shown = [] if named.shown is None else as_list(named.shown, "shown")
    for argument, name in [*names.items(), *(("shown", name) for name in shown)]:
        if not isinstance(name, str):
            raise TiebreakError(
                f"With a long table, {argument} must name a column; got {type(name).__name__}."
            )
    table = with_paths(_table(data), [*names.values(), *shown])
    names = {argument: table.require(name, argument) for argument, name in names.items()}
    shown = [table.require(name, "shown") for name in shown]
    if len(set(names.values())) < len(names):
        raise TiebreakError(f"{listed(list(names))} must each name a different column.")
    if isinstance(named.segments, str):
        table = with_paths(table, [named.segments, *table])
        names["segments"] = table.require(named.segments, "segments")
    return table, names, shown


def _table(data: Any) -> Table:
    if isinstance(data, Table):
        return data
    found = {str(name): values for name, values in columns.named_columns(data, "predictions").items()}
    if len(lengths := set(map(len, found.values()))) != 1 or not (rows := lengths.pop()):
        raise TiebreakError("A long table needs at least one row, and columns of equal length.")
    return Table(
        Path("predictions"),
        list(found),
        rows,
        lambda name: columns.column(found[name], f"Column {quoted(name)}"),
        range(rows),
    )
