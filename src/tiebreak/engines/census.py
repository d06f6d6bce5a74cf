"""What a job asks of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
from numpy.typing import NDArray

from tiebreak.arrays import Integers
from tiebreak.engines.engine import Engine
from tiebreak.engines.places import Hashing
from tiebreak.engines.view import View
from tiebreak.stats.order import WHOLE
from tiebreak.study.sample import first_scope
from tiebreak.study.settings import Data

STAY_PUT = "Use a table or a snapshot that stays as it is."

Counts = dict[str, NDArray[Any]]
"""Exact facts about the whole table, by name. They are the same on every engine, in any order of rows."""


class Part(NamedTuple):
    """A stratum, with the number of its rows to fetch at first."""

    condition: str
    size: int
    wanted: int


class Survey(NamedTuple):
    view: View
    counts: Counts
    still_holds: Callable[[], bool]


class Census(ABC):
    """Made from a study's options, of which `source` says what each column is for."""

    among = "TRUE"
    """The condition that a row meets if it can matter."""
    counted: tuple[str, ...]
    """The names of the counts. One is "fingerprint", which starts with the number of rows."""

    def __init__(self, options: Mapping[str, Any], hashing: type[Hashing] = Hashing) -> None:
        self.options, self.source, self.hashing = options, options["source"], hashing
        self.in_order = first_scope(options) == "population"
        """Whether a reader counts every row that it passes, so that a stratum can leave none out."""

    @abstractmethod
    def survey(self, engine: Engine) -> Survey: ...

    @abstractmethod
    def parts(self, counts: Counts) -> list[Part]: ...

    @abstractmethod
    def arrays(self, rows: pa.Table) -> dict[str, NDArray[Any]]:
        """The job's data for these rows of the view, with the rows along the last axis."""

    @abstractmethod
    def depths(self, counts: Counts, of_parts: Integers) -> Callable[[Any, Any, int | None], Integers]:
        """As `Fetched.depths`, given how deep each of the parts was fetched."""

    def numbered(self, arrays: Data, held: Data) -> dict[str, Any]:
        """The data that go by unit, where that is no row. The units in `held` keep their numbers."""
        return {}

    def units(self, counts: Counts) -> int:
        """How many things there are to label in the whole table."""
        return int(counts["fingerprint"][0])

    def findings(self, survey: Survey) -> dict[str, Any]:
        """The options that only the counts can tell. Refuses a table that they show to be of no use."""
        return {}

    def tail(self, counts: Counts) -> int:
        """As `Fetched.tail`."""
        return WHOLE

    def count_tail(self, view: View, key: str, counts: Counts) -> Counts:
        """Facts about those rows. They follow from the shuffle, so they are no part of its key."""
        return {}

    def view(self, engine: Engine, own: Mapping[str, Any], derived: Sequence[Mapping[str, Any]] = ()) -> View:
        return View(engine, self.source["ids"], self.source["shown"], own, self.hashing, derived)
