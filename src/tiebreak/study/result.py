"""What every result has."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypedDict

from tiebreak.phrases import aligned, counted, sureness
from tiebreak.study import markdown
from tiebreak.study.ledger import Usage
from tiebreak.study.summary import STATUS_WORDS, KeyFigure, Measure, notebook_card

if TYPE_CHECKING:
    from tiebreak.study.doubles import SecondLabels

Status = Literal["running", "certified", "failed", "conditional", "budget", "exhausted"]

PER_ROW = {"per_row": True}
"""Metadata for a result's field that `to_dict` leaves out, such as an array."""
ADVICE = {"advice": True}
"""Metadata for a sentence or an estimate. A stored claim leaves it out, so a later release may improve it."""
OF_CALLS = {"of_calls": True}
"""Metadata for advice that `to_dict` has only if the study makes calls."""

_LABELS_TO_ESTIMATE = 10
# Between tied candidates, halving the gap takes up to four times the labels. Real leaders are ahead, so
# it takes fewer; benchmarks/labels_left.py measures how well this one power does.
_GROWTH = 0.58
# A sentence, in which a quoted name may have full stops of its own.
_SENTENCE = re.compile(r"(?:(?<!\w)'[^']*'(?!\w)|.)+?(?:\.(?= [A-Z\d'])|$)", re.DOTALL)


class Score(TypedDict):
    """A model's own mean grade, where models run on demand."""

    model: Any
    score: float | None
    """The mean so far, with no guarantee."""
    low: float
    high: float
    runs: int


class Later(NamedTuple):
    """In place of a field's value: how to work it out, if it is ever read."""

    work: Callable[[], Any]


@dataclass(frozen=True, kw_only=True)
class Result(ABC):
    """The labelling page takes one after every label and reads little of it, so fields may be `Later`."""

    job: str
    status: Status
    certified: bool
    labels_used: int
    cant_tell: int
    rows: int
    delta: float
    seed: int
    statement: str = field(metadata=ADVICE)
    """What is proved and what it cost."""
    warnings: tuple[str, ...] = field(metadata=ADVICE)

    scores: tuple[Score, ...] = field(default=(), metadata=OF_CALLS, repr=False)
    runs_saved: float | None = field(default=None, metadata=OF_CALLS, repr=False)
    """The share of all runs that was never made."""
    usage: Usage | None = field(default=None, metadata=OF_CALLS, repr=False)
    """The calls to models and to the judge, with their tokens and cost."""

    agreement: "SecondLabels | None" = field(default=None, metadata=PER_ROW, repr=False)
    """Between labellers, on the rows that went to a second one too."""
    score_table: tuple[list[list[str]], str] | None = field(default=None, metadata=PER_ROW, repr=False)
    """`scores` as text, with the headings first, and a note."""
    caution: str = field(default="", metadata=PER_ROW, repr=False)
    """One of the warnings, if it must be read before the statement."""
    blank: bool = field(default=False, metadata=PER_ROW, repr=False)
    """Whether it still waits for its first label. Its sentences then name no winner and no cut."""
    row_noun: str = field(default="rows", metadata=PER_ROW, repr=False)
    label_noun: str = field(default="label", metadata=PER_ROW, repr=False)

    if not TYPE_CHECKING:  # or any misspelt name would pass for a field

        def __getattribute__(self, name):
            value = object.__getattribute__(self, name)
            if isinstance(value, Later):
                value = self.__dict__[name] = value.work()
            return value

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    @abstractmethod
    def measure(self) -> Measure: ...

    @property
    def gauge(self) -> Measure:
        """What labellers may see of the progress. Its target is 0 if it has none."""
        return self.measure._replace(yardstick=None)

    @property
    def findings(self) -> list[KeyFigure]:
        """The figures to lead with."""
        return [] if self.blank or self.measure.says_nothing else [self.measure.figure]

    @property
    def breakdown(self) -> list[list[str]]:
        """A table to print under the statement, with its headings first."""
        return []

    @property
    def breakdown_note(self) -> str:
        return ""

    @property
    def headline(self) -> str:
        """What to do with a result that is certified or has failed, in a few words."""
        return "The claim is proved"

    @property
    def follow_up(self) -> tuple[str, str] | None:
        """An offer to make after a certificate, and the command that takes it up on the study."""
        return None

    @property
    def suggested_target(self) -> float | None:
        """A target that a warning advises going on to."""
        return None

    @property
    def labels_to_go(self) -> float | None:
        """A rough estimate with no guarantee. None while there is nothing to base one on."""
        used, (_, bound, target, *_) = self.labels_used, self.measure
        usable = used >= _LABELS_TO_ESTIMATE and target > 0 and bound >= 0
        return used * ((bound / target) ** _GROWTH - 1) if usable else None

    @property
    def later_warnings(self) -> list[str]:
        return [warning for warning in self.warnings if warning != self.caution]

    @property
    def sentences(self) -> tuple[str, ...]:
        """The statement and each warning, in the order in which to read them."""
        return *[f"Warning: {self.caution}"] * bool(self.caution), self.statement, *self.later_warnings

    @property
    def verdict_and_details(self) -> tuple[str, list[str]]:
        """The statement up to where it has said how sure it is, and then each of its other sentences."""
        parts = [each.strip() for each in _SENTENCE.findall(self.statement)]
        sure = (place for place, each in enumerate(parts) if "% confidence" in each)
        end = next(sure, 0) + 1 if not self.blank else 1
        return " ".join(parts[:end]), parts[end:]

    def followed_by(self, sentences: str) -> Self:
        return self.changed(statement=Later(lambda: f"{self.statement} {sentences}"))

    def changed(self, **values: Any) -> Self:
        """As `dataclasses.replace`, which would work out every field."""
        return type(self)(**vars(self) | values)

    def __bool__(self) -> bool:
        return self.certified

    def __str__(self) -> str:
        return "\n".join([" ".join(self.sentences), *self.score_lines])

    @property
    def score_lines(self) -> list[str]:
        return (
            [] if self.score_table is None else ["", *aligned(self.score_table[0]), "", self.score_table[1]]
        )

    def _repr_html_(self) -> str:
        return notebook_card(self)

    def to_markdown(self) -> str:
        """A summary for a pull request."""
        heading = self.headline if self.status in ("certified", "failed") else STATUS_WORDS[self.status]
        notes = [self.breakdown_note] if self.breakdown else []
        notes += [f"Warning: {text}" for text in self.later_warnings]
        tables = [self.breakdown, self.score_table[0] if self.score_table else []]
        notes += self.score_table[1:] if self.score_table else []
        verdict, details = self.verdict_and_details
        lead = f"Warning: {self.caution} {verdict}" if self.caution else verdict
        return markdown.summary(heading, lead, details, tables, notes)

    def to_dict(self) -> dict[str, Any]:
        """The fields as strict JSON, without the per-row ones."""
        left_out = (PER_ROW, OF_CALLS) if self.usage is None else (PER_ROW,)
        kept = (field.name for field in fields(self) if field.metadata not in left_out)
        names = *kept, *["agreement"] * bool(self.agreement)
        return {name: _strict_json(getattr(self, name)) for name in names}

    def certificate(self) -> dict[str, Any]:
        """What a study stores of a certified result."""
        kept = (field.name for field in fields(self) if field.metadata not in (PER_ROW, ADVICE, OF_CALLS))
        return {name: _strict_json(getattr(self, name)) for name in kept}


def _strict_json(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, dict):
        return {str(name): _strict_json(item) for name, item in value.items()}
    if isinstance(value, tuple | list):
        return [_strict_json(item) for item in value]
    return value


def later(work: Callable[[], Any]) -> Any:
    """A `Later` that passes for any type of field."""
    return Later(work)


def opening(status: Status, condition: str = "") -> str:
    """The words that a statement starts with. `condition` is what its claim rests on, if anything."""
    obstacle = "as the result is conditional" if condition else 'because of the "can\'t tell" answers'
    return {
        "certified": "Certified",
        "running": "Not certified yet",
        "conditional": f"Not certified, {obstacle}",
        "failed": "Failed",
        "budget": "Not certified, as the budget is spent",
        "exhausted": "Not certified, and no rows are left to ask about",
    }[status]


def confidence(delta: float) -> str:
    return f"with {sureness(delta)} confidence"


def cost(labels_used: int, rows: int) -> str:
    return f"Used {counted(labels_used, 'label')} for {counted(rows, 'row')}."
