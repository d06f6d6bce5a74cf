"""Two distinct outputs of one item, one on the left and one on the right. Nothing gives their models away."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa

from tiebreak.columns import Ids
from tiebreak.labels import Name
from tiebreak.scales.outputs import NamedIds, Outputs, item_of, output_id
from tiebreak.stats.preferences import PairNumbers
from tiebreak.study.settings import Data
from tiebreak.study.units import Units, Words


class OutputPairs(Units):
    """The same two the other way round are another pair, with a label of its own."""

    words = Words("pair", "item", choice="answer", choices="answers")
    sides = ("left", "right")
    caveat = "Only the pairs that the proof needed were compared, so a count of each model's wins misleads."

    def __init__(self, data: Data, models: Sequence[Name]) -> None:
        self.outputs = Outputs(data, int(data["predictions"].max()) + 1, models)
        self.numbers = PairNumbers(data["predictions"])
        super().__init__(data, int(self.numbers.starts[-1]))

    @cached_property
    def ids(self) -> Ids:
        return NamedIds(self, self.name)

    def item(self, row: int) -> int:
        return int(self.numbers.parts(row)[0])

    def of_item(self, item: int) -> Sequence[int]:
        return range(*self.numbers.starts[item : item + 2].tolist())

    @property
    def item_ids(self) -> Ids:
        return self.outputs.item_ids

    def item_id(self, unit_id: str) -> str:
        return item_of(unit_id)

    def name(self, row: int) -> str:
        return output_id(self.item_ids[self.item(row)], json.dumps(self._texts(row)))

    def texts(self) -> list[pa.ChunkedArray]:
        """Each model's outputs."""
        return self.outputs.texts()

    def shown(self, rows: Sequence[int]) -> list[dict[str, Any]]:
        items = self.outputs.of_items.shown([self.item(row) for row in rows])
        return [
            {f"{name} (shown)" if name in self.sides else name: value for name, value in item.items()}
            | dict(zip(self.sides, self._texts(row), strict=True))
            for item, row in zip(items, rows, strict=True)
        ]

    def withheld(self, rows: Sequence[int]) -> dict[str, list[Any]]:
        return {
            f"{side} models": self.outputs.withheld([self._outputs(row)[place] for row in rows])["models"]
            for place, side in enumerate(self.sides)
        }

    def _outputs(self, row: int) -> list[int]:
        return list(map(int, self.numbers.parts(row)[1:]))

    def _texts(self, row: int) -> list[str]:
        return list(map(self.outputs.text, self._outputs(row)))
