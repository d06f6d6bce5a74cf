"""The learner behind a metric: it asks for rows in the order of its reading, until the limits will do."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import CANT_TELL, UNLABELLED, Notes, Rows
from tiebreak.claims.metrics.definition import Metric
from tiebreak.claims.metrics.evidence import MetricEvidence
from tiebreak.learner import Verdict
from tiebreak.policies.next_rows import busy_stretch
from tiebreak.stats.cells import TRUE, Parts

_LOOK_AHEAD, _ROWS_AT_ONCE = 500, 64
_LABELS_TO_GIVE_UP, _LUCKY_ERRORS = 100, 2.5
_LABELS_TO_MEET_A_CLASS = 1_000
# The rows that it takes, as a multiple of those for a perfect bet: with luck, and as a rule.
_WITH_LUCK, _AS_A_RULE = 0.9, 1.5


class MetricLearner(ABC):
    """`begin` makes the evidence from the labels by row, once those include the known ones.

    With several pieces of evidence, the limits are those that all of them prove.
    """

    def __init__(
        self,
        metric: Metric,
        parts: Parts,
        begin: Callable[[NDArray[Any]], list[MetricEvidence]],
        target: float,
        delta: float,
    ) -> None:
        self._metric, self._parts, self._begin, self.target, self.delta = metric, parts, begin, target, delta
        self.labels = np.full(parts.voters.shape[1], UNLABELLED, dtype=np.int32)
        self._tally = np.zeros((*parts.sizes.shape, 3))
        self._evidence: list[MetricEvidence] = []
        self._limits: dict[float, tuple[float, float]] = {}
        self._told = self._skips = 0
        self.notes: Notes = {}

    @property
    @abstractmethod
    def certified(self) -> bool: ...

    @property
    def failed(self) -> bool:
        return False

    @abstractmethod
    def _gap(self, *, hopeful: bool) -> float:
        """How near to the likely value a limit has to come."""

    @abstractmethod
    def _outcome(self) -> tuple[Any, float]:
        """The verdict's choice and bound."""

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        self.labels[rows] = labels
        self._tally += self._parts.tally(rows, labels)
        self._told, self._skips = self._told + len(rows), self._skips + int((labels == CANT_TELL).sum())
        self._evidence, self._limits = self._evidence or self._begin(self.labels), {}
        for each in self._evidence:
            each.advance()

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        done = self.certified or self.failed or self._too_many_skips() or self._too_few_rows()
        rows = self._first.reading.unread[: 0 if done else None]
        pieces = (rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE))
        open_ = (row for piece in pieces for row in piece[self.labels[piece] == UNLABELLED].tolist())
        return np.array(list(islice((row for row in open_ if row not in exclude), count)), dtype=np.int64)

    def verdict(self) -> Verdict:
        reading, decided = self._first.reading, self.certified or self.failed
        ahead = reading.unread[: 0 if decided else _LOOK_AHEAD]
        ahead = ahead[: busy_stretch(self.labels[ahead] != UNLABELLED)]
        stuck = not decided and (self._too_many_skips() or not (reading.of_draws or len(reading.unread)))
        return Verdict(
            *self._outcome(),
            self.certified,
            waiting_on=tuple(ahead[self.labels[ahead] == UNLABELLED].tolist()),
            ending="failed" if self.failed else "conditional" if stuck else None,
        )

    def limits(self, risk: float) -> tuple[float, float]:
        if risk not in self._limits:
            lows, highs = zip(*(each.limits(risk) for each in self._evidence), strict=True)
            ends = min(*lows, *highs), max(highs)
            if not self._first.reading.of_draws:
                least, most = self._metric.counted(self._parts.sizes, self._tally)
                ends = min(max(ends[0], least), most), max(min(ends[1], most), least)
            self._limits[risk] = ends
        return self._limits[risk]

    @property
    def rows(self) -> int:
        return len(self.labels)

    def rows_needed(self, gap: float, *, hopeful: bool) -> float:
        """A rule of thumb for new rows: how large a table like this one brings a limit so near."""
        reading = self._first.reading
        if gap <= 0 or not reading.read or self._has_empty_class():
            return math.inf
        draws = -2 * math.log(self.delta / 2) * self._first.variance / gap**2
        return (_WITH_LUCK if hopeful else _AS_A_RULE) * draws * self.rows / reading.length

    @property
    def _first(self) -> MetricEvidence:
        return self._evidence[0]

    def _too_few_rows(self) -> bool:
        reading = self._first.reading
        if not reading.of_draws or min(self._told, reading.read) < _LABELS_TO_GIVE_UP:
            return False
        return self.rows_needed(self._gap(hopeful=True), hopeful=True) > self.rows

    def _has_empty_class(self) -> bool:
        """Whether a class has shown no row at all. Its ratio in the source could then be anything."""
        is_predicted = self._metric.predicted(self._parts.sizes).any(axis=1)
        is_empty = ~is_predicted & (self._tally[..., TRUE].sum(axis=1) == 0)
        return self._told >= min(_LABELS_TO_MEET_A_CLASS, self._first.reading.length) and bool(is_empty.any())

    def _too_many_skips(self) -> bool:
        """Whether "can't tell" answers leave no room, and are so much of the width that labels are wasted."""
        if not self._skips or min(self._told, self._first.reading.read) < _LABELS_TO_GIVE_UP:
            return False
        (least, most), (low, high) = self._first.likely, self.limits(self.delta / 2)
        return self._gap(hopeful=False) <= 0 and 2 * (most - least) > high - low


class MetricDeciding(MetricLearner):
    """Stops once the value is proved to lie on one side of the target."""

    def rows_to_decide(self) -> float:
        return self.rows_needed(self._gap(hopeful=False), hopeful=False)

    def _gap(self, *, hopeful: bool) -> float:
        (least, most), read = self._first.likely, max(self._first.reading.read, 1)
        luck = _LUCKY_ERRORS * math.sqrt(self._first.variance / read) if hopeful else 0
        return max(self.target - most, least - self.target, 0) + luck
