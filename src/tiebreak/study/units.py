"""The things that a study has labelled: by default, the rows of the user's table."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from tiebreak.cell_types import everyday_table
from tiebreak.columns import Ids
from tiebreak.study.calling import Call
from tiebreak.study.settings import Data


class Words(NamedTuple):
    """What pages and messages call things. A noun's plural adds an s, unless it has an entry of its own."""

    unit: str = "row"
    item: str = "row"
    label: str = "label"
    """Also the verb."""
    labelled: str = "labelled"
    labelling: str = "labelling"
    labeller: str = "labeller"
    choice: str = "class"
    choices: str = "classes"
    ends: tuple[str, ...] = ()
    """Of the scale, if the labels lie on one."""


class Units:
    """They go by their number from 0, which the rest of a study calls a row."""

    words = Words()
    own_column: str | None = None
    """The shown column that tells an item's units apart, if it can have several."""
    sides: tuple[str, ...] = ()
    """The shown columns that a label chooses between, if it does."""
    most_per_item = 1
    caveat = (
        "The labelled rows were chosen because they are hard, so an accuracy computed from them misleads: "
        "it is not the accuracy on the whole pool."
    )

    def __init__(self, data: Data, count: int) -> None:
        self._data, self.count = data, count

    @property
    def reusable(self) -> bool:
        """Whether a label that an earlier study has for the same id holds here too."""
        return "verdicts" not in self._data

    @property
    def calls_per_verdict(self) -> int:
        """A judge sees each side first once."""
        return len(self.sides) or 1

    @property
    def noun(self) -> str:
        return f"{self.words.unit}s"

    @cached_property
    def ids(self) -> Ids:
        stored = self._data.get("ids")
        return Ids(self.count, None if stored is None else stored["id"])

    @property
    def has_ids(self) -> bool:
        """Otherwise the items go by their positions."""
        return "ids" in self._data

    def shown(self, rows: Sequence[int]) -> list[dict[str, Any]]:
        """What a labeller sees of each, by column."""
        table = self._data.get("shown")
        return [{} if table is None else everyday_table(table.slice(row, 1)).to_pylist()[0] for row in rows]

    def item(self, row: int) -> int:
        """The row of the user's table that it belongs to."""
        return row

    def of_item(self, item: int) -> Sequence[int]:
        return [item]

    @property
    def item_ids(self) -> Ids:
        return self.ids

    def item_id(self, unit_id: str) -> str:
        """The part of an id that names the item."""
        return unit_id

    def call(self, row: int) -> Call:
        """That which gets its output, if the models run on demand."""
        raise NotImplementedError

    def copies(self, row: int) -> list[int]:
        """Others that have turned out to be the same, and so share its label."""
        return []

    def withheld(self, rows: Sequence[int]) -> dict[str, list[Any]]:
        """What only an ended study tells of each, by column."""
        return {}
