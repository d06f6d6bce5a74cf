"""What a job must offer, so that a study, its labellers and its report need not know which one it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from tiebreak.arrays import Notes, Rows
from tiebreak.errors import TiebreakError, TiebreakWarning
from tiebreak.labels import Classes, Label, Name, Numbers
from tiebreak.learner import Learner, Verdict
from tiebreak.limits import share
from tiebreak.stats.fingerprints import fingerprint
from tiebreak.stats.shuffle import shuffle_key
from tiebreak.study.cache import Cache
from tiebreak.study.result import Result
from tiebreak.study.settings import Data, Progress, Settings
from tiebreak.study.source import Source
from tiebreak.study.units import Units

if TYPE_CHECKING:
    from tiebreak.study.record import Record


class Export(NamedTuple):
    table: pa.Table
    remarks: Sequence[str]
    """What its reader must be told."""


class Extension(NamedTuple):
    settings: Settings
    data: Data
    """The entries that are new or have changed."""
    warnings: Sequence[TiebreakWarning]
    source: Any = None
    """Where to fetch more rows from now, if that has changed."""


class Claim(ABC):
    """One kind of claim, on one study's data. Only what has no default here has to be written."""

    strata: ClassVar[str] = "rows"
    """Which rows it reads at random, for a source that fetches only some: all `rows`, those on which `pairs`
    of models differ, or bands of `scores`."""
    steered_by: ClassVar[Sequence[str]] = ()
    """The options that its bets depend on. They join the shuffle's key."""
    target_field: ClassVar[str]
    bound_field: ClassVar[str]
    """The result's fields for the target, and for the bound that has to meet it."""
    certificate_fields: ClassVar[Sequence[str]] = ()
    """Further fields without which a stored claim means nothing."""
    evidence_notes: ClassVar[Sequence[str]] = ()
    """The learner's notes that a certificate rests on. The record's digest covers them."""

    takes_new_classes: ClassVar[bool] = True
    takes_guess: ClassVar[bool] = False
    aims_at_budget: ClassVar[bool] = False
    """Whether the budget steers which rows its learner asks about."""
    hand: ClassVar[int] = 3
    """How many rows a labeller holds: the one on show, and those fetched ahead."""
    hidden: str = "The predictions"
    """What labellers are told that they do not see."""
    gauge_note: ClassVar[str] = ""
    """What labellers should know about how the bound moves."""
    issued = False
    """Whether it weighs the labels as an earlier release did, for as long as that one's verdict stands."""
    cache: Cache | None = None
    """A place for what is slow to compute from the data. No evidence may depend on it."""

    def __init__(self, settings: Settings, data: Data, source: Source) -> None:
        self.data, self.options, self.source = data, settings.options, source
        self.job, self.rows, self._seed = settings.job, settings.rows, settings.seed

    @property
    def test(self) -> str:
        """The name of the way in which it weighs the labels."""
        return self.job

    @cached_property
    def units(self) -> Units:
        return Units(self.data, self.source.units)

    def label_space(self, settings: Settings) -> Classes | Numbers:
        """What a label may be."""
        return (
            Numbers()
            if settings.classes is None
            else Classes(settings.classes, may_grow=self.takes_new_classes)
        )

    @cached_property
    def key(self) -> str:
        """Names the study's shuffles. If nothing was tuned, an earlier study's may go on."""
        if "order" in self.options:
            return self.options["order"]
        key = shuffle_key(self._seed, self.data["known_rows"], self.data["known_codes"])
        return f"{key}/{fingerprint(*steering)}" if (steering := self.source.steering(self)) else key

    @property
    def keys(self) -> list[str]:
        """For its start, and for each addition of models."""
        return [self.key]

    def steering(self) -> list[Any]:
        """Arrays and JSON values for whatever the test depends on besides the labels, such as predictions.

        They join the key. So if they are changed in the light of one shuffle, the same seed gives another.
        """
        return [self.options.get(name) for name in self.steered_by]

    def reached(self, answered: Sequence[int]) -> Rows | None:
        """The items that may have steered the study, or None for all. The rest are still a fair sample."""
        return None

    def fair_as_in(self, earlier: "Claim") -> Rows | None:
        """If that study had the same candidates on some of these items: those that were fair there."""
        return None

    @property
    def choices(self) -> int:
        """Among how many models one may have been chosen on these rows, by this study or an earlier one."""
        return self.options.get("chosen_from", 1)

    def changed(self, settings: Settings, scope: Any, untuned: bool) -> Settings:
        """With the scope or the declaration that was given to `Study.retarget`."""
        raise TiebreakError(f"A {self.job} study is only about its own rows. Leave out scope and untuned.")

    def check_start(self) -> None:  # noqa: B027
        """Raise a TiebreakError if it cannot work on these data with these options."""

    @abstractmethod
    def learner(self, settings: Settings, notes: Notes) -> Learner:
        """A learner that has been told nothing yet. Its first `tell` includes the known labels."""

    @abstractmethod
    def result(self, verdict: Verdict, progress: Progress) -> Result: ...

    def scale_note(self, settings: Settings) -> str:
        """What every statement must say of the labels, such as which grade is the best."""
        return ""

    def checked_target(self, name: str, target: Any) -> float:
        """As a number, if it is one that the proof allows."""
        return share(name, target)

    def worth_guessing(self) -> Rows:
        """The rows on which a guess could save labels."""
        return np.arange(self.units.count)

    def guess_data(
        self, labels: Sequence[Label | None], confidences: Sequence[float | None]
    ) -> dict[str, Any]:
        """The entries that keep a judge's word on each row as the guess."""
        raise NotImplementedError

    def with_outputs(self, settings: Settings) -> Extension:
        """Once every model has run on every item: the study as if it had begun on that table."""
        raise NotImplementedError

    def empty_label(self, settings: Settings, row: int) -> Label:
        """For a run whose output is empty."""
        raise NotImplementedError

    def with_scores(self, result: Result, progress: Progress) -> Result:
        """With what it can say of each model by itself."""
        return result

    def supply(self, estimator: Any) -> None:
        """Take the user's own code, which a study file cannot keep."""
        raise TiebreakError(f"A {self.job} study has no estimator. Leave it out.")

    def extended(
        self,
        settings: Settings,
        labels: Mapping[int, Label],
        answered: Sequence[int],
        result: Any,
        given: Mapping[str, Any],
    ) -> Extension:
        """The study with the models `given` to `Study.add_models`. `answered` includes withdrawn rows."""
        raise TiebreakError(
            f"A {self.job} study cannot take more models. Start another, with these labels as known."
        )

    @property
    def facts(self) -> Rows:
        """Rows besides the known ones whose labels the test takes as given. They cannot be withdrawn."""
        return np.empty(0, dtype=np.int64)

    def reader(self, settings: Settings, notes: Notes) -> Learner:
        """A learner for those who only check a study. It must not make new evidence, as by an audit."""
        return self.learner(settings, notes)

    def check(self, record: "Record") -> None:  # noqa: B027
        """Raise a TiebreakError if the options, data or notes are not such as a study would keep."""

    def hints(self, certificate: Mapping[str, Any], notes: Notes) -> list[Notes]:
        """Notes to try a reader with. It tests whatever they point to, so they cannot make a claim true."""
        return [notes]

    def classes_at(self, certificate: Mapping[str, Any], classes: Sequence[Name]) -> int | None:
        """How many of the classes there were when the claim was made, if it depends on that."""
        return None

    def export(self, result: Callable[[], Any]) -> Export | None:
        """What to export in place of the labelled rows."""
        return None
