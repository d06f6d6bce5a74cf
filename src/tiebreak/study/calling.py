"""What a study asks of a model or a judge, and what comes back. `callers/` has those that can be asked."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from tiebreak.errors import TiebreakError
from tiebreak.labels import SKIP, number, plain
from tiebreak.phrases import quoted
from tiebreak.study.keys import without_keys

_LONGEST_REASON = 1_000


class Call(NamedTuple):
    id: str
    """No other call of this study has it."""
    model: Any
    """The candidate to run. A judge is not told."""
    item_id: str
    fields: dict[str, Any]
    """For a model, the item's columns. For a judge, what a labeller would see."""
    study: str = ""
    """A name that only this study has, for whatever a caller keeps of its own."""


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
    kind: str
    """How a study file names its sort."""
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

    def check(self) -> None:  # noqa: B027
        """Raise what can be known to be wrong before any call is made."""

    def stop(self) -> None:  # noqa: B027
        """From another thread: make a running `__call__` end soon, with nothing left running."""

    @property
    def recipe(self) -> Mapping[str, Any]:
        """JSON for all that is known to shape its replies, with no key. A study goes on only with that."""
        return {}

    def billed(self, models: Sequence[Any]) -> Sequence[str]:
        """The names that need a price, if it runs these candidates."""
        return list(map(str, models))


def reply_from(answer: Mapping[str, Any], *, gives_labels: bool) -> Reply:
    """Read what a user's program or function gave. In place of an output, it may give the label "?"."""
    label, output = answer.get("label"), answer.get("output")
    if isinstance(label, list | tuple | dict):
        raise CallError(f'The answer has no single "label": {shortened(as_text(label), 60)}.')
    label = SKIP if (label := plain(label)) == SKIP.value else label
    if gives_labels and label in (None, ""):
        raise CallError('The answer has no "label". For "can\'t tell", give "?".')
    if not gives_labels and output is None and label is not SKIP:
        raise CallError('The answer has no "output".')
    return Reply(
        output=None if output is None else as_text(output),
        label=label if gives_labels or output is None else None,
        reason=as_reason(answer.get("reason")),
        confidence=as_confidence(answer.get("confidence")),
        input_tokens=_tokens(answer, "input_tokens"),
        output_tokens=_tokens(answer, "output_tokens"),
    )


def _tokens(answer: Mapping[str, Any], name: str) -> int:
    count = number(answer.get(name) or 0)
    if not (0 <= count < 2**53 and count.is_integer()):
        raise CallError(f'The answer\'s "{name}" is not a count: {quoted(answer[name])}.')
    return int(count)


def as_text(value: Any) -> str:
    """Lists and objects as JSON, and nothing for None. Half of a surrogate pair could not be saved."""
    if isinstance(value, list | tuple | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value).encode(errors="replace").decode()


def as_reason(value: Any) -> str:
    return shortened(without_keys(as_text(value)).strip(), _LONGEST_REASON)


def as_confidence(value: Any) -> float | None:
    return chance if 0 <= (chance := number(value)) <= 1 else None


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
