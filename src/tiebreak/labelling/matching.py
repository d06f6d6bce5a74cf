"""The classes that typed text may mean. The page's matching.js has the same rule."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

_NUMBER = re.compile(r"[+-]?[0-9.,]+")


class Matches(NamedTuple):
    places: list[int]
    """Among the classes, the likeliest first."""
    exact: bool
    """Whether the first is the text itself, but for letter case."""
    sure: bool
    """Whether the text can be taken for the first, even where it could also name a new class."""
    stray: bool
    """Whether it is a digit among classes that are words, and so more likely a wrong key than a new class."""


def matches(text: str, names: Sequence[str | None], keys: Sequence[str | None] | None) -> Matches:
    """`names` has None for a class that is not on offer."""
    query, numeric = _folded(text), bool(_NUMBER.fullmatch(text))
    # Among classes such as 10 and 20, a typed 2 is a name and not a key.
    are_words = any(names) and not any(_NUMBER.fullmatch(name or "") for name in names)
    by_key = keys if keys and are_words else ()

    def rank(place: int, name: str) -> int | None:
        folded = _folded(name)
        tests = (
            name == text,
            name.lower() == text.lower(),
            folded == query,
            bool(by_key) and by_key[place] == text,
            folded.startswith(query) and not numeric,
            # "urgent" may well be the opposite of "not urgent".
            query in folded,
        )
        return tests.index(True) if any(tests) else None

    ranks = {place: rank(place, name) for place, name in enumerate(names) if name is not None}
    found = sorted((value, place) for place, value in ranks.items() if value is not None)
    return Matches(
        [place for _, place in found],
        exact=bool(found) and found[0][0] <= 1,
        sure=bool(found) and found[0][0] <= 4,
        stray=are_words and numeric and len(text) == 1,
    )


def _folded(text: str) -> str:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return re.sub(r"[\s_-]+", " ", unaccented.lower())
