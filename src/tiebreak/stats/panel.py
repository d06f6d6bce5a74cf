"""A study to which models were added: each pair belongs to the referee of the later of its two models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Integers, Rows
from tiebreak.stats.contest import Contest
from tiebreak.stats.referee import Referee
from tiebreak.stats.weights import pair_weights

# When models are added, the earlier pairs keep this share of δ between them.
_KEPT_SHARE = 0.6
# Against a newcomer, this much of the new pairs' δ goes to the model that was reported until then.
_INCUMBENT_SHARE = 0.6


def shares(additions: int) -> list[float]:
    """Of δ: for the first models' pairs, and for those that each addition brought."""
    return [
        _KEPT_SHARE**additions,
        *((1 - _KEPT_SHARE) * _KEPT_SHARE**later for later in reversed(range(additions))),
    ]


def favour_after_addition(models: int, incumbent: int) -> Floats:
    favour = np.full(models, (1 - _INCUMBENT_SHARE) / (models - 1))
    favour[incumbent] = _INCUMBENT_SHARE
    return favour


def newcomers_weights(models: int, earlier: int, incumbent: int) -> Floats:
    """As `pair_weights`, for the pairs that have a model from `earlier` on."""
    weights = pair_weights(favour_after_addition(models, incumbent))
    weights[:earlier, :earlier] = 0
    weights[earlier:, :earlier] = 1 / (models - earlier)
    return weights


class Seat(NamedTuple):
    referee: Referee
    models: Integers
    """For each model that it knows, its number among the candidates. Identical models may share one."""
    units: int
    """How many things there were to label in its day."""


@dataclass(frozen=True)
class Contests:
    """One model's contests with each referee that knows it."""

    candidate: int
    judged: list[tuple[Referee, Contest]]

    @property
    def parts(self) -> list[Contest]:
        return [contest for _, contest in self.judged if not contest.won]

    @property
    def won(self) -> bool:
        return not self.parts

    @property
    def lost(self) -> bool:
        return any(contest.lost for contest in self.parts)

    @property
    def hopeless(self) -> bool:
        return any(contest.hopeless for contest in self.parts)


class Panel:
    """Stands in for a referee. The last seat knows every model, each by its own position."""

    def __init__(self, seats: Sequence[Seat]) -> None:
        self._seats, self.candidates = seats, seats[-1].referee.candidates

    def record(self, rows: Rows, labels: NDArray[Any]) -> None:
        for referee, _, units in self._seats:
            referee.record(rows[rows < units], labels[rows < units])

    def contest(self, candidate: int) -> Contests:
        seats = [seat for seat in self._seats if candidate < len(seat.models)]
        return Contests(
            candidate, [(referee, referee.contest(int(models[candidate]))) for referee, models, _ in seats]
        )

    def gap(self, live: Any) -> float:
        return max(referee.gap(contest) for referee, contest in live.judged)

    def harsh(self, choice: int) -> "Panel":
        def against(seat: Seat) -> Seat:
            own = seat.referee.candidates.choice(int(seat.models[min(choice, len(seat.models) - 1)]))
            return seat._replace(referee=seat.referee.harsh(own))

        return Panel(list(map(against, self._seats)))


Judge = Referee | Panel
