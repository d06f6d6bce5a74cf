"""Reading `train`'s guess and its confidence."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak import columns
from tiebreak.arrays import Floats
from tiebreak.errors import TiebreakError
from tiebreak.inputs.frames import headings
from tiebreak.inputs.roles import Roles
from tiebreak.labels import SKIP, Classes, Name, key
from tiebreak.phrases import quoted
from tiebreak.scales.predictions import guessed_classes
from tiebreak.training.features import kinds


def take_hidden(roles: Roles, items: Any, given: Any, argument: str) -> pa.ChunkedArray:
    """The argument's values. If they are a column of the items, it is then neither a feature nor shown."""
    values = columns.column(roles.values(given, argument), argument)
    name: Any = given if isinstance(given, str) else getattr(given, "name", None)
    if name is not None and name in headings(items):
        roles.take(name, argument)
        if name in headings(roles.shown):
            raise TiebreakError(f"Labellers may not see the {argument} {quoted(name)}. Take it off shown.")
    return values


def stored_guess(values: pa.ChunkedArray, classes: list[Name], rows: int) -> pa.Table:
    """As text, with nothing for an empty guess or a "can't tell"."""
    if len(values) != rows:
        raise TiebreakError(f"There are {len(values):,} guesses for {rows:,} rows. Give one for each row.")
    found, places = columns.factorize(values, "guess")
    texts = [None if key(value) in ("", SKIP.value) else str(value) for value in found]
    if not any(texts):
        raise TiebreakError("Every guess is empty. Fill some in, or leave the guess out.")
    if classes:
        guessed_classes(values, Classes(classes), rows)  # refuses a guess that names none of them
    return pa.table({"guess": pa.array(texts, pa.string()).take(places)})


def stored_confidence(
    values: pa.ChunkedArray, rows: int, error: Callable[[int, str], TiebreakError]
) -> Floats:
    """As numbers, with NaN for an empty cell. `error` words a refusal of one row."""
    if len(values) != rows:
        raise TiebreakError(
            f"There are {len(values):,} confidences for {rows:,} rows. Give one for each row."
        )
    if pa.types.is_nested(values.type) or pa.types.is_binary(values.type):
        raise TiebreakError("The confidence holds lists, records or bytes. Give one number for each row.")
    cells = kinds.categories(values)
    found = kinds.numbers(cells)
    found[pc.match_substring_regex(cells, "^-inf(inity)?$").to_numpy()] = -np.inf  # the log of no chance
    if (unread := np.isnan(found) & ~kinds.is_missing(cells).to_numpy()).any():
        row = int(unread.argmax())
        raise error(
            row,
            f"the confidence {quoted(str(values[row]))} is not a number. "
            "Give one that is higher where the guess is surer, or leave it empty.",
        )
    if np.isnan(found).all():
        raise TiebreakError("Every confidence is empty. Fill some in, or leave the confidence out.")
    percents = pc.ends_with(cells, "%").to_numpy()
    if not (found[~percents] > 1).any():  # 80% is 0.8 beside shares, and 80 beside points
        found[percents] /= 100
    return found
