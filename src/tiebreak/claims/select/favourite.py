"""A model that the user expects to win. It gets more of δ, so it must be named before the shuffle."""

from collections.abc import Mapping
from typing import Any

from tiebreak.claims.gap import BETTING_METHODS
from tiebreak.errors import TiebreakError
from tiebreak.labels import Name
from tiebreak.phrases import listed, quoted

UNSEEN_FAVOURITE = "For new rows, the favourite must have been named without a look at these ones."


def favourite_option(favourite: Any, options: Mapping[str, Any], *, known: bool) -> dict[str, Name]:
    """What a study with these options, and with or without known labels, stores of its favourite."""
    if favourite is None:
        return {}
    names = options["models"]
    named = [name for name in names if str(name) == str(favourite)]
    if not named:
        choices = listed([quoted(name) for name in names])
        raise TiebreakError(f"favourite must be one of the models, {choices}; got {favourite!r}.")
    if options["method"] not in BETTING_METHODS:
        raise TiebreakError("With a favourite, the method must be betting or random.")
    if known and options["scope"] == "population":
        raise TiebreakError(
            "In population scope, known labels are part of the sample, so they must not have a say in the "
            "favourite. Leave out the favourite, or the rows with known labels."
        )
    return {"favourite": named[0]}
