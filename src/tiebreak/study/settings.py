"""What a study is set up with, and where it stands."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tiebreak.errors import TiebreakWarning
from tiebreak.labels import Classes, Label, Name
from tiebreak.study.result import Status

Data = Mapping[str, Any]
"""A study's fixed input by name: NumPy arrays, Arrow tables or bytes.

Every job has the arrays `known_rows` and `known_codes`, and may have the tables `ids` and `shown`.
"""


@dataclass(frozen=True)
class Settings:
    """A study's settings, all plain JSON. `target`, `budget`, `classes` and the scope may change."""

    job: str
    rows: int
    target: float
    """What the result's bound has to come down to."""
    delta: float
    seed: int
    budget: int | None
    classes: list[Name] | None
    """None where the labels are real numbers."""
    open_classes: bool
    """Whether an unknown label starts a new class, and is not a typo."""
    options: dict[str, Any]
    """What only this kind of job has."""

    @property
    def rubric(self) -> str | None:
        """How to label, for people and a judge alike. A judge keeps it, as its verdicts depend on it."""
        return self.options.get("judge", {}).get("rubric") or self.options.get("rubric")


@dataclass(frozen=True)
class Draft:
    """What a job makes of a user's input: its part of the settings, and its data."""

    job: str
    rows: int
    target: float
    classes: list[Name] | None
    options: dict[str, Any]
    data: Data
    open_classes: bool = False
    warnings: Sequence[TiebreakWarning] = ()
    items: int | None = None
    """The rows of the user's table, which `ids` and `shown` describe, if they are not what is labelled."""
    source: Any = None
    """Where the rest of the rows are, if the draft has only the known ones."""
    first_rows: Callable[[Any], Data] | None = None
    """Fetches from there for a claim, once that has its key."""


@dataclass(frozen=True)
class Progress:
    """Where a study stands, apart from its learner's verdict."""

    settings: Settings
    status: Status
    labels: Mapping[int, Label]
    """The current label of every labelled row, known ones included."""
    labels_used: int
    cant_tell: int
    classes: Classes | None
    undone_classes: set[Label]

    @property
    def blank(self) -> bool:
        """Whether it needs labels and has none, so that whatever its learner backs is a mere guess."""
        return not self.labels and self.status in ("running", "budget")

    def common_fields(self) -> dict[str, Any]:
        """The fields that every result has, but for its sentences."""
        return {
            "job": self.settings.job,
            "status": self.status,
            "certified": self.status == "certified",
            "blank": self.blank,
            "labels_used": self.labels_used,
            "cant_tell": self.cant_tell,
            "rows": self.settings.rows,
            "delta": self.settings.delta,
            "seed": self.settings.seed,
        }
