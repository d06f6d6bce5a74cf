"""Reading `train`'s guess."""

from typing import Any

import pyarrow as pa

from tiebreak import columns
from tiebreak.errors import TiebreakError
from tiebreak.inputs.roles import Roles
from tiebreak.labels import SKIP, Classes, Name, key
from tiebreak.phrases import quoted
from tiebreak.scales.predictions import guessed_classes


def take_guess(roles: Roles, items: Any, guess: Any) -> pa.ChunkedArray:
    """The guess's values. If they are a column of the items, it is then neither a feature nor shown."""
    name: Any
    if isinstance(guess, str):
        name, values = guess, columns.column(roles.take(guess, "guess"), "guess")
    else:
        name, values = (
            getattr(guess, "name", None),
            columns.column(roles.by_position(guess, "guess"), "guess"),
        )
        if name is None or name not in getattr(items, "columns", ()):
            return values
        roles.take(name, "guess")
    if name in roles.shown_names:
        raise TiebreakError(f"Labellers may not see the guess {quoted(name)}. Take it off shown.")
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
