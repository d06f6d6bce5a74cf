"""What `estimate` hands back."""

from dataclasses import dataclass, field

from tiebreak.labels import Name
from tiebreak.study.result import ADVICE, PER_ROW, Result
from tiebreak.study.summary import Measure


@dataclass(frozen=True, kw_only=True)
class EstimateResult(Result):
    model: Name
    low: float
    high: float
    """The accuracy or the mean grade lies between these. Grades that have names count from 0 to 1."""
    within: float
    half_width: float
    """Half the distance between `low` and `high`, as a share of the scale."""
    scope: str
    pool_interval: tuple[float, float] = field(metadata=ADVICE)
    new_rows_interval: tuple[float, float] = field(metadata=ADVICE)
    """As `low` and `high`, for these rows and for new ones, whichever the study stops on."""
    rows_needed: int | None = field(metadata=ADVICE)
    """If the table is too small, a rough estimate of the rows that would do."""
    labels_left: int | None = field(metadata=ADVICE)
    """A rough estimate."""
    interval_text: str = field(metadata=PER_ROW, repr=False)

    @property
    def measure(self) -> Measure:
        return Measure("half-width", self.half_width, self.within, True, "Certified half-width")

    @property
    def headline(self) -> str:
        return self.interval_text[0].upper() + self.interval_text[1:]

    @property
    def labels_to_go(self) -> int | None:
        return self.labels_left
