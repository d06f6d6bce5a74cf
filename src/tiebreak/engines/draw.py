"""One shuffle of a table that stays in an engine: the counts that it rests on, and how deep it is fetched."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from tiebreak.arrays import Integers
from tiebreak.engines.census import Counts, Survey
from tiebreak.engines.places import STEP
from tiebreak.errors import SourceError
from tiebreak.stats.order import WHOLE, Fetched
from tiebreak.study.settings import Data

# A stratum that runs out is fetched this many times as deep, and so are those about to.
_GROWTH = 8


class TableDraw:
    """A study has one for its start, which is stage 0, and one for each addition of models."""

    def __init__(self, census: Any, data: Data, stage: int) -> None:
        self.census, self._data, self._stage = census, data, stage

    def entry(self, name: str) -> str:
        """What the study's data call it."""
        return f"{name} {self._stage}" if self._stage else name

    @cached_property
    def counts(self) -> Counts:
        return {name: self._data[self.entry(f"count of {name}")] for name in self.census.counted}

    @property
    def depths(self) -> Integers:
        return self._data[self.entry("depths")]

    @cached_property
    def fetched(self) -> Fetched:
        depths = self.census.depths(self.counts, self.depths)
        return Fetched(self._data[self.entry("places")], depths, self.census.tail(self.counts))

    def first_depths(self) -> Integers:
        parts = self.census.parts(self.counts)
        depths = (min(WHOLE * part.wanted // max(part.size, 1), WHOLE) for part in parts)
        return np.array([depth + -depth % STEP for depth in depths], dtype=np.int64)

    def next_depths(self) -> Integers:
        depths = before = self.depths
        for end in list(self.fetched.ran_out):
            depths = np.where(before >= end, np.maximum(depths, min(_GROWTH * end, WHOLE)), depths)
        return depths

    def places(self, key: str, ids: list[str]) -> Integers:
        return self.census.hashing(whole_ids=len(self.counts["fingerprint"]) > 2).places(key, ids)

    def heads(self, key: str, survey: Survey, depths: Integers) -> pa.Table:
        """The survey may be a later draw's, whose view has more models."""
        conditions = [part.condition for part in self.census.parts(self.counts)]
        strata, tail = list(zip(conditions, depths.tolist(), strict=True)), self.census.tail(self.counts)
        rows = survey.view.heads(key, strata, self.census.among, tail)
        ids = rows["id"].to_pylist()
        places = self.places(key, ids)
        if len(set(ids)) < len(ids) or ((places >= rows["depth"].to_pylist()) & (places < tail)).any():
            raise SourceError(f"The ids of {survey.view.engine.name} are repeated, or are not text in UTF-8.")
        return rows.drop_columns("depth")
