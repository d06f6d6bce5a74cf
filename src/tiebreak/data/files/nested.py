"""Fields inside a column of records, by a dotted path such as `response.choices.0.text`."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.cell_types import is_text
from tiebreak.data.files.batches import batches, chunks
from tiebreak.data.files.shelf import IN_MEMORY, CellShelf, Chunked, Pile
from tiebreak.data.files.table import Table
from tiebreak.data.files.text import JsonColumn, unnested


def with_paths(table: Table, expected: Collection[str], shelf: CellShelf = IN_MEMORY) -> Table:
    """With a column for each path in `expected`.

    The records that they lead into are left out unless expected too: to show those would show the fields.
    """
    fields, opened = {}, set()
    for path in dict.fromkeys(name for name in expected if "." in name and not table.find(name)):
        steps = path.split(".")
        for cut in range(len(steps) - 1, 0, -1):
            if (parent := table.find(".".join(steps[:cut]))) is not None:
                values = _field(path, table.only([parent]), steps[cut:], shelf)
                if any(chunk.null_count < len(chunk) for chunk in values.chunks()):
                    fields[path] = values
                    opened.add(parent)
                break
    if not fields:
        return table
    opened -= set(map(table.find, expected))
    fetch = Chunked(lambda name: fields[name].chunks() if name in fields else chunks(table, name))
    return replace(table, names=[*(name for name in table if name not in opened), *fields], fetch=fetch)


def _field(path: str, parent: Table, route: Sequence[str], shelf: CellShelf) -> Pile | JsonColumn:
    typed, parsed = Pile(shelf), JsonColumn(path, shelf)
    for batch in batches(parent):
        values, steps = batch[parent.names[0]], route
        while steps and pa.types.is_struct(values.type) and values.type.get_field_index(steps[0]) >= 0:
            values, steps = pc.struct_field(values, [steps[0]]), steps[1:]
        if steps:
            cells = map(_parsed, values.to_pylist()) if is_text(values) else values.to_pylist()
            parsed.add([unnested(_inside(cell, steps)) for cell in cells])
        else:
            typed.add(values)
    return typed or parsed


def _parsed(text: str | None) -> Any:
    if text and text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(text, strict=False)
    return text


def _inside(value: Any, steps: Sequence[str]) -> Any:
    for step in steps:
        if isinstance(value, list) and value and isinstance(value[0], tuple):  # as Arrow gives a map
            value = dict(value)
        if isinstance(value, dict):
            value = value.get(step)
        else:
            # The readers have already taken a list of one value for that value.
            listed = value if isinstance(value, list) else [value]
            within = step.removeprefix("-").isdecimal() and -len(listed) <= int(step) < len(listed)
            value = listed[int(step)] if within else None
    return value
