"""What a study asks of a model or a judge, and what comes back. `callers/` has those that can be asked."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from tiebreak.errors import TiebreakError


class Call(NamedTuple):
    id: str
    """No other call of this study has it."""
    model: Any
    """The candidate to run. A judge is not told."""
    item_id: str
    fields: dict[str, Any]
    """For a model, the item's columns. For a judge, what a labeller would see."""


class Reply(NamedTuple):
    output: str | None = None
    label: Any = None
    """A grade, a class or SKIP, as it was given."""
    reason: str = ""
    confidence: float | None = None
    """A judge's own word on its chance of being right, from 0 to 1."""
    billed: str = ""
    """The name that its price goes by, if that is not the candidate's."""
    calls: int = 1
    input_tokens: int = 0
    output_tokens: int = 0


Keep = Callable[[Call, Reply], None]


class CallError(TiebreakError):
    """Some calls got no reply. That says nothing about their models. The message holds no key."""

    def __init__(self, message: str, *, may_pass: bool = False) -> None:
        """If it `may_pass`, as an outage does, those calls are made again."""
        super().__init__(message)
        self.may_pass = may_pass


class Caller(ABC):
    name: str
    """What a verdict calls it, such as "python eval.py". It holds no key."""
    gives_labels: bool
    """Whether its replies have labels. Otherwise they have outputs, which are yet to be graded."""
    batch: int | None = None
    """If it takes many calls together, one lot at a time, how many it likes. Otherwise it gets one call each
    time, from several threads at once."""

    @abstractmethod
    def __call__(self, calls: Sequence[Call], keep: Keep) -> None:
        """Hand each reply to `keep` as soon as it is there. Raise a CallError unless all calls got one."""

    @property
    def recipe(self) -> Mapping[str, Any]:
        """JSON for all that is known to shape its replies, with no key. A study goes on only with the same."""
        return {}

    def billed(self, models: Sequence[Any]) -> Sequence[str]:
        """The names that need a price, if it runs these candidates."""
        return list(map(str, models))
