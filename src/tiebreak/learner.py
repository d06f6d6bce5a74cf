"""What every learner offers, whether it runs on a pool or on a stream."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from numpy.typing import NDArray

from tiebreak.arrays import Notes, Rows


@dataclass(frozen=True)
class Verdict:
    """Where a learner stands."""

    choice: Any
    """A candidate's position, a cut, a hypothesis, or one predicted code per row."""
    bound: float
    """The gap or error proved so far for `choice`."""
    certified: bool
    caveats: tuple[str, ...] = ()
    """Sentences that the result must repeat, such as an extra assumption."""
    waiting_on: tuple[int, ...] = ()
    """Unanswered rows that keep later labels from counting."""
    condition: str = ""
    """What `bound` assumes without proof, as words that follow "if". It is then not certified."""
    ending: Literal["conditional", "failed"] | None = None
    """Why it asks for nothing more and is not certified, unless that is only for want of rows."""
    worst_bound: float | None = None
    """The bound if every "can't tell" went against `choice`. None if there is no such answer."""


class Learner(Protocol):
    """Chooses rows to label, and weighs the labels that it is told.

    A learner's state is a function of its labels and its notes. A study rebuilds one after a reload
    or a correction by handing a new learner the old notes and telling it every label at once.
    """

    @property
    def notes(self) -> Notes:
        """What the labels alone do not determine. Replace an entry to change it; never edit it in place."""

    @property
    def certified(self) -> bool:
        """Whether the target is proved. Cheap, unlike `verdict`."""

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        """Up to `count` distinct unlabelled rows, the most urgent first, without changing the state.

        With nothing excluded, no rows means that the learner has finished, certified or not.
        """

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        """Take labels for rows that had none, asked for or not, in any order."""

    def verdict(self) -> Verdict: ...
