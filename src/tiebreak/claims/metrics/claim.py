"""What an estimate and a gate of a metric have in common."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Notes
from tiebreak.claims.metrics.definition import MACRO, Metric
from tiebreak.claims.metrics.evidence import MetricEvidence
from tiebreak.claims.metrics.learner import MetricLearner
from tiebreak.claims.metrics.weights import parts_for
from tiebreak.claims.models import ModelsClaim
from tiebreak.errors import TiebreakError
from tiebreak.labels import Classes, Label
from tiebreak.learner import Learner
from tiebreak.phrases import counted, listed, percent, quoted, rounded
from tiebreak.scales.classes import ClassScale
from tiebreak.stats.cells import CellReading, Parts
from tiebreak.study.record import Record
from tiebreak.study.result import Result
from tiebreak.study.sample import NO_ROWS, FairRows, first_scope
from tiebreak.study.settings import Data, Settings
from tiebreak.study.source import Source

NEEDS_CLASSES = "A metric is for predictions of classes. With grades or a loss, leave it out."
NEEDS_ROWS = (
    "A metric needs every row's predictions in memory. In place of a folder, a database or models that run "
    "on demand, give a file or a frame."
)
_FIXED_CLASSES = (
    "If that is a typo, correct it. If it is a real class, start again with every class in --classes, and "
    "bring these labels with --reuse: macro-F1's classes are fixed."
)
_MOST_CLASSES = 100
_RARE = 0.1


class MetricClaim(ModelsClaim):
    learner_type: type[MetricLearner]

    def __init__(self, settings: Settings, data: Data, source: Source) -> None:
        super().__init__(settings, data, source)
        if not isinstance(self.scale, ClassScale):
            raise TiebreakError(NEEDS_CLASSES)
        models = len(self.scale.models)
        self.classes = Classes(settings.classes or ())
        self.metric = Metric.named(self.options["metric"], self.classes, models, models + ("guess" in data))
        self.scale.score_name = self.metric.name

    @property
    @abstractmethod
    def points(self) -> Floats:
        """The values that a single ratio is tested at."""

    @property
    def aim(self) -> float | None:
        """How far from the truth its limits are meant to end, if that is known."""
        return None

    @property
    def least_weight(self) -> float:
        return self.needed_share

    @property
    def usual_rows(self) -> float:
        """About how many draws it may need, by its settings alone."""
        return 4 / self.options["design_within"] ** 2

    @property
    def needed_share(self) -> float:
        """Of the table. Rows that are passed over are lost to a claim for new rows."""
        if first_scope(self.options) == "pool":
            return 0.0
        return 1.0 if self.sample.is_clustered else min(self.usual_rows / self.scale.item_count, 1)

    @cached_property
    def parts(self) -> Parts:
        voters = self.scale.answers
        if (guess := self.data.get("guess")) is not None:
            voters = np.vstack((voters, np.where(guess < 0, voters[-1], guess)))
        return parts_for(self.metric, voters, least=self.least_weight, spare=self.needed_share)

    def steering(self) -> list[Any]:
        own = [self.metric.kind, self.metric.classes, self.parts.weights]
        return [*super().steering(), self.parts.voters.astype(np.int32), *own]

    def label_space(self, settings: Settings) -> Classes:
        """One more class would make it another mean."""
        return Classes(settings.classes or (), may_grow=self.metric.kind != MACRO, advice=_FIXED_CLASSES)

    def reads_draws_of(self, sample: FairRows) -> bool:
        return True

    @property
    def reads_a_prefix(self) -> bool:
        return False

    def check_start(self) -> None:
        if not self.source.holds_all:
            raise TiebreakError(NEEDS_ROWS)
        if (count := len(self.metric.classes)) > _MOST_CLASSES:
            raise TiebreakError(
                f"{MACRO} takes up to {_MOST_CLASSES} classes, and there are {count:,}. "
                "Merge some, or name one with f1:CLASS."
            )
        predicted = self.metric.predicted(self.parts.sizes)
        if "guesses_classes" in self.options and (strays := self._named(~predicted.any(axis=1))):
            raise TiebreakError(
                f"Only another column has {strays}, and macro-F1 would count that as a class with an F1 of "
                "0. List the real classes in --classes (in Python, classes=)."
            )
        if self.population and self.metric.kind == "precision" and not predicted.all():
            raise self.refuse_for_new_rows(
                "A model that never predicts the class here has no precision to measure for new rows."
            )

    def _named(self, which: Any) -> str:
        return listed([quoted(self.classes.names[code]) for code in self.metric.classes[which]])

    def check(self, record: Record) -> None:
        super().check(record)
        self.check_start()

    def learner(self, settings: Settings, notes: Notes) -> Learner:
        return self.or_for_the_table(self.own_learner(settings), settings)

    def own_learner(self, settings: Settings) -> MetricLearner:
        delta = self.risk_for(settings.delta)
        return self.learner_type(
            self.metric, self.parts, partial(self._readings, delta), settings.target, delta
        )

    def _readings(self, delta: float, labels: NDArray[Any]) -> list[MetricEvidence]:
        if self.population:
            order = self.sample.of(self.order())
            if self.sample.is_clustered:
                order = order.thinned(self.data["clusters"])
            ways = [NO_ROWS, *[order.doubted] * bool(len(order.doubted))]
            readings = [CellReading.of_source(self.parts, labels, order, without) for without in ways]
        else:
            readings = [CellReading.of_table(self.parts, labels, self.order(), self.facts_known)]
        return [MetricEvidence(self.metric, each, delta, self.points, self.aim) for each in readings]

    def by_truth(self, labels: NDArray[Any]) -> tuple[float, float]:
        """The least and the most that it could be on the table, given an answer for every row."""
        return self.metric.counted(self.parts.sizes, self.parts.tally(np.arange(len(labels)), labels))

    def with_notes(self, result: Result, labels: Mapping[int, Label]) -> dict[str, Any]:
        """The fields of the metric's result, from those of its job's."""
        if self.metric.kind == MACRO:
            count = counted(len(self.metric.classes), "class", "classes")
            result = result.followed_by(
                f"Macro-F1 is the mean over {count}: {self._named(self.metric.classes >= 0)}."
            )
        early = self.rare_class() if result.status in ("running", "budget") else []
        if (
            result.status == "exhausted"
            and self.population
            and (empty := self._named(self._is_empty(labels)))
        ):
            early.append(
                f"No row is predicted or labelled as {empty}, so nothing can be proved of it for new rows. "
                "Unless it is a real class, start again without it, and bring these labels with --reuse."
            )
        return vars(result) | {"warnings": (*early, *result.warnings), "metric": self.options["metric"]}

    def _is_empty(self, labels: Mapping[int, Label]) -> NDArray[Any]:
        is_predicted = self.metric.predicted(self.parts.sizes).any(axis=1)
        return ~is_predicted & ~np.isin(self.metric.classes, self.classes.codes(list(labels.values())))

    def rare_class(self) -> list[str]:
        """A warning, if the predictions suggest that a class is rare enough to make the study dear."""
        counts = self.metric.predicted(self.parts.sizes).max(axis=1)
        count, rows = int(counts.min()), self.scale.item_count
        if count >= rows * min(_RARE, 0.5 / len(counts)):
            return []
        name = quoted(self.classes.names[self.metric.classes[counts.argmin()]])
        fact = f"The class {name} is predicted on only {count:,} of {counted(rows, 'row')}"
        fact += f" ({percent(rounded(count / rows, 2))})." if count else "."
        if self.metric.kind == "precision" or len(self.scale.models) > 1:
            return [f"{fact} So few may say little about new rows."] * self.population
        way = (
            "a larger --within"
            + ", or precision:CLASS, which needs only the rows where it is predicted" * bool(count)
        )
        cost = f"about {rounded(rows / count, 2):,.0f} labels" if count else "many labels"
        return [
            f"{fact} The true rows that the model misses could be anywhere, so this is dear: if the class is "
            f"that rare, it takes {cost} to meet each true row. For fewer labels, use {way}."
        ]
