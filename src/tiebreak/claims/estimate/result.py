"""What `estimate` hands back."""

from dataclasses import dataclass, field

from tiebreak.claims.estimate.span import between
from tiebreak.labels import Name
from tiebreak.phrases import capitalised
from tiebreak.study.result import ADVICE, PER_ROW, Result
from tiebreak.study.summary import KeyFigure, Measure
from tiebreak.study.yardstick import Yardstick


def give_or_take(half_width: float, within: float, stick: Yardstick) -> Measure:
    """Half of the whole scale says nothing."""
    title, stick = "Give or take", stick._replace(widest=0.5)
    return Measure("uncertainty", half_width, within, True, title, yardstick=stick, title=title)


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
    ends: tuple[str, str] = field(metadata=PER_ROW, repr=False)
    """`low` and `high` as they are shown."""
    yardstick: Yardstick = field(metadata=PER_ROW, repr=False)

    @property
    def measure(self) -> Measure:
        return give_or_take(self.half_width, self.within, self.yardstick)

    @property
    def span(self) -> str:
        return between(*self.ends)

    @property
    def headline(self) -> str:
        return f"{capitalised(self.yardstick.of)} {self.span}"

    @property
    def findings(self) -> list[KeyFigure]:
        if not (found := super().findings):
            return []
        (first, *_), (last, *unit) = map(str.split, self.ends)
        return [KeyFigure(capitalised(self.yardstick.of), f"{first} to {last}", " ".join(unit)), *found]

    @property
    def labels_to_go(self) -> int | None:
        return self.labels_left
