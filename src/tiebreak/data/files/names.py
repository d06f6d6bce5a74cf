"""Columns' names that DuckDB and Spark cannot tell apart."""

from collections.abc import Iterable

from tiebreak.errors import SourceError
from tiebreak.phrases import quoted


def folded(name: str) -> str:
    return name.strip().casefold()


def refuse_case_twins(columns: Iterable[tuple[str, object]]) -> None:
    """Takes each column's name and place."""
    first: dict[str, tuple[str, object]] = {}
    for name, place in columns:
        other, other_place = first.setdefault(folded(name), (name, place))
        if other != name:
            raise SourceError(
                f"The columns {quoted(other)} of {other_place} and {quoted(name)} of {place} differ only in "
                "letter case or outer space. Rename one or, if they are one column, spell it alike."
            )
