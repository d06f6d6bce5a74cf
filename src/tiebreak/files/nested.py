"""Fields inside a column of records, by a dotted path such as `response.choices.0.text`."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.files.table import Table, is_text
from tiebreak.files.text import json_column, unnested


def with_paths(table: Table, expected: Collection[str]) -> Table:
    """With a column for each path in `expected`.

    The records that they lead into are left out unless expected too: to show those would show the fields.
    """
    fields, opened = {}, set()
    for path in dict.fromkeys(name for name in expected if "." in name and not table.find(name)):
        steps = path.split(".")
        for cut in range(len(steps) - 1, 0, -1):
            if (parent := table.find(".".join(steps[:cut]))) is not None:
                values = _field(path, table[parent], steps[cut:])
                if values.null_count < len(values):
                    fields[path] = values
                    opened.add(parent)
                break
    if not fields:
        return table
    opened -= set(map(table.find, expected))
    return replace(
        table,
        names=[*(name for name in table if name not in opened), *fields],
        fetch=lambda name: fields[name] if name in fields else table.fetch(name),
    )


def _field(path: str, values: pa.ChunkedArray, steps: Sequence[str]) -> pa.ChunkedArray:
    while steps and pa.types.is_struct(values.type) and values.type.get_field_index(steps[0]) >= 0:
        values, steps = pc.struct_field(values, [steps[0]]), steps[1:]
    if not steps:
        return values
    cells = map(_parsed, values.to_pylist()) if is_text(values) else values.to_pylist()
    return json_column(path, [unnested(_inside(cell, steps)) for cell in cells])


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
