"""Where a study's rows come from. A claim is given one of these, and does not know which."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tiebreak.errors import TiebreakError
from tiebreak.stats.accuracy import Groups
from tiebreak.stats.counts import PairCounts, count_pairs
from tiebreak.stats.losses import Losses
from tiebreak.stats.order import Order
from tiebreak.study.calling import Caller
from tiebreak.study.ledger import Ledger
from tiebreak.study.settings import Data, Settings

if TYPE_CHECKING:
    from tiebreak.study.claim import Claim, Extension
    from tiebreak.study.record import Record


class Addition(Protocol):
    """What a claim makes of further models, wherever their answers are."""

    def from_rows(self, table: Any) -> "Extension":
        """For a table in memory, with a row for each of the study's."""

    def from_columns(self, names: Sequence[str]) -> Sequence[str]:
        """The newcomers' names, given those of the columns or models of a table that stays where it is."""

    def extension(self, units: int, options: Mapping[str, Any], data: Data) -> "Extension":
        """Given the options and the entries that the newcomers change."""

    def claim_after(self, extension: "Extension") -> "Claim": ...


class Source:
    """A table that the study holds whole. `engines/source.py` has one of which it holds the first rows."""

    holds_all = True
    in_order = True
    """Whether the rows at hand begin with the first of the order, none left out."""
    sets_aside = True
    """Whether they include the last of the order too."""
    on_trust = ""
    """What `verify` cannot recompute from the study alone, as a sentence."""

    def __init__(self, settings: Settings, data: Data, strata: str) -> None:
        """`strata` are the claim's."""
        self.options, self.data = settings.options, data
        self.units = settings.rows
        """How many things to label are at hand."""
        self.ledger = Ledger()
        """What has been paid for. An open study puts its own here."""

    def runner(self, given: Any) -> Caller:
        """What runs the models, if they run on demand. `given` is what `opened` gave, or None."""
        raise NotImplementedError

    def steering(self, claim: "Claim") -> list[Any]:
        """What joins the shuffle's key, besides the seed and the known labels."""
        return claim.steering()

    def fingerprint(self, stage: int, of_rows: Callable[[], str]) -> str:
        """Of the whole table's answers at this stage. `of_rows` gives that of the rows at hand."""
        return of_rows()

    def rows(self, at_hand: int) -> int:
        """Of the whole table."""
        return at_hand

    def order(self, key: str, at_hand: int, stage: int = 0) -> Order:
        """From stage 1 on, it is for the pairs that an addition of models brought."""
        return Order.shuffled(key, at_hand)

    def pair_counts(self, losses: Losses) -> PairCounts:
        return count_pairs(losses)

    def segment_counts(self, losses: Losses) -> list[PairCounts]:
        """For each segment, if the rows have any."""
        if (segments := self.data.get("segments")) is None:
            return []
        segments = segments.repeat(losses.answers.shape[1] // len(segments))  # an item may be several rows
        parts = np.split(np.argsort(segments, kind="stable"), np.bincount(segments).cumsum()[:-1])
        return [count_pairs(losses, items) for items in parts]

    def shared_predictions(self, answers: NDArray[Any], classes: list[int]) -> list[int]:
        """For each of these classes, the rows on which the first two models both predict it."""
        same = answers[0, answers[0] == answers[1]]
        return np.bincount(same[same >= 0], minlength=max(classes, default=0) + 1)[classes].tolist()

    def class_order(self, order: Order, code: int) -> Order:
        """For a reader of the rows on which either of those two predicts this class."""
        return order

    def groups(self) -> Groups | None:
        """The rows by what hints at one model's loss, if they cannot be counted among those at hand."""
        return None

    def ranked(self, scores: NDArray[Any], *, for_draws: bool) -> Any:
        """The table's scores in rising order, as an array or as `Quantiles`."""
        return np.sort(scores)

    def extended(self, table: Any, settings: Settings, addition: Addition) -> "Extension":
        """The study with the further models that `table` holds."""
        return addition.from_rows(table)

    @property
    def needs_rows(self) -> bool:
        """Whether a reader waits for rows that are not at hand."""
        return False

    def more_rows(self, keys: Sequence[str], table: Any) -> Data:
        """The entries that change with those rows, from `table` or, for None, from where the study began."""
        raise NotImplementedError

    def opened(self, table: Any) -> Any:
        """What holds the table that a user gave as the study's source. It is not counted yet."""
        raise TiebreakError("This study holds all of its rows, so it has no source. Leave that out.")

    def check(self, keys: Sequence[str], record: "Record") -> None:
        """Raise a TiebreakError if what is stored of the table is not such as a study would keep."""

    def check_against(self, keys: Sequence[str], table: Any) -> None:
        """Raise a ChangedSourceError unless an opened table has the study's counts and rows."""
        raise NotImplementedError
