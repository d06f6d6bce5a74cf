"""A long data frame, with a row for each item and model, as the arguments for a wide one."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tiebreak import columns
from tiebreak.data.files.nested import with_paths
from tiebreak.data.files.pivot import Pivot
from tiebreak.data.files.table import Table
from tiebreak.errors import TiebreakError
from tiebreak.inputs.frames import headings
from tiebreak.inputs.item_columns import not_to_be_shown, of_outputs, question_rank
from tiebreak.inputs.known import filled
from tiebreak.phrases import listed, quoted
from tiebreak.study.answers import as_list


class Widened(NamedTuple):
    outputs: dict[str, Any]
    ids: Any
    shown: Any
    known: Any
    guess: Any
    lacking: str
    item_column: Callable[[str, str], Any]


def looks_long(data: Any, ids: Any) -> bool:
    return {ids if isinstance(ids, str) else "id", "model", "output"} <= set(headings(data))


def widened(data: Any, *, graded: bool, models: Any, shown: Any, known: Any, **named: Any) -> Widened:
    """`named` has `ids`, `guess`, `model_column` and `output_column`."""
    named = {"ids": "id", "model_column": "model", "output_column": "output"} | {
        argument: name
        for argument, name in (named | {"known": None if isinstance(known, Mapping) else known}).items()
        if name is not None
    }
    to_show = [] if shown is None else as_list(shown, "shown")
    for argument, name in [*named.items(), *(("shown", name) for name in to_show)]:
        if not isinstance(name, str):
            raise TiebreakError(
                f"With a long table, {argument} must name a column; got {type(name).__name__}."
            )
    table = with_paths(_table(data), [*named.values(), *to_show])
    named = {argument: table.require(name, argument) for argument, name in named.items()}
    to_show = [table.require(name, "shown") for name in to_show]
    if len(set(named.values())) < len(named):
        raise TiebreakError(f"{listed(list(named))} must each name a different column.")
    pivot = Pivot(
        table, named["ids"], named["model_column"], advice="Keep one, or give repeated runs different ids."
    )
    chosen = (
        pivot.models if models is None else [pivot.model(str(name)) for name in as_list(models, "models")]
    )
    hidden = [named.get(argument) for argument in ("model_column", "output_column", "guess")]
    # Other columns are never shown, and may hold anything.
    asking = [name for name in table if name not in named.values() and question_rank(name) is not None]
    compared = [name for name in dict.fromkeys([*to_show, *asking]) if name not in hidden]
    differing = of_outputs(pivot, compared, shown=to_show)
    for name in to_show:
        if name in hidden or name in differing:
            raise not_to_be_shown(pivot, name, "Take it out of shown.", differs=name in differing)

    def by_model(argument: str) -> dict[str, Any]:
        return {model: pivot.of_model(model)[named[argument]] for model in chosen}

    def by_item(argument: str) -> Any:
        if (row := pivot.first_difference(named[argument])) is not None:
            fault = f"{argument} differs from the item's first row, and an item has one class."
            raise table.error(
                row, f"{fault} Repeat it on each row or, if it grades the outputs, give grades."
            )
        return items[named[argument]]

    def item_column(name: str, argument: str) -> Any:
        found = with_paths(table, [name])
        own = pivot if table.find(name) else Pivot(found, named["ids"], named["model_column"], advice="")
        name = found.require(name, argument)
        if (row := own.first_difference(name)) is not None:
            raise table.error(row, f"{argument} differs from the item's first row. Repeat it on each row.")
        return own.of_items([name])[name]

    items, labels = pivot.of_items(table), by_model if graded else by_item
    if "known" in named:
        known = labels("known") if graded else filled(labels("known"), named["known"])
    guess = labels("guess") if "guess" in named else None
    ids, shown = items.ids(named["ids"]), items.only(to_show).to_arrow()
    return Widened(by_model("output_column"), ids, shown, known, guess, pivot.lacking(chosen), item_column)


def _table(data: Any) -> Table:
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
