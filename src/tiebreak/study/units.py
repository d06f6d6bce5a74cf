"""The things that a study has labelled: by default, the rows of the user's table."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from tiebreak.cell_types import everyday_table
from tiebreak.columns import Ids
from tiebreak.study.settings import Data


class Units:
    """They go by their number from 0, which the rest of a study calls a row."""

    noun = "rows"

    def __init__(self, data: Data, count: int) -> None:
        self._data, self.count = data, count

    @cached_property
    def ids(self) -> Ids:
        stored = self._data.get("ids")
        return Ids(self.count, None if stored is None else stored["id"])

    def shown(self, rows: Sequence[int]) -> list[dict[str, Any]]:
        """What a labeller sees of each, by column."""
        table = self._data.get("shown")
        return [{} if table is None else everyday_table(table.slice(row, 1)).to_pylist()[0] for row in rows]

    def item(self, row: int) -> int:
        """The row of the user's table that it belongs to."""
        return row
