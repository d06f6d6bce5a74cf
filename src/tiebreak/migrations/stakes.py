"""The stakes that issued earlier verdicts, as rules for today's test. No number here may ever change."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.stats.mean_test import Bets, MeanTest, Past
from tiebreak.stats.stakes import Adaptive, Bet, Steady

_ALIKE: dict[str, Any] = {"caution": 0, "doubt_rows": 40, "least_lead": -0.5, "vote_prior": (0.4, 0.3)}


@dataclass(frozen=True)
class FourGuesses:
    """Each bet is sized for one guess at the truth: a multiple of a tie's gain, plus a lead on each row."""

    variance: float | None = None
    """The usual one, if it is not today's."""

    shares = np.array([0.03, 0.22, 0.42, 0.33])
    whole_steps = False
    _ties, _leads = np.array([[0.3, 1.3, 1.3, 1.3], [0, 0.02, 0.15, 0.45]])[..., None, None, None]

    def bets(self, past: Past, test: MeanTest, members: Any) -> Bets:
        seen, slopes, variance = past.read + 25, [], self.variance or test.variance
        squares = past.squares + 25 * variance
        if test.hints:
            votes, products, vote_squares = past.hint_sums
            covariance = products - past.total * votes / seen + 25 * 0.3 * 0.4
            slopes.append(np.clip(covariance / (vote_squares - votes * votes / seen + 25 * 0.3), 0, 1))
            squares = squares - slopes[0] * covariance
        gains = self._ties * past.design + self._leads * variance / past.highest * past.size
        return Bets(gains / np.maximum(past.unread * squares / seen, 1e-9), 0.8, slopes, past.total / seen)


class _ByMeanSquare(Adaptive):
    def sized(self, gains: Floats, variance: Floats) -> Floats:
        return gains / (variance + np.square(gains))


class _ByLimit(Steady):
    def spread(self, past: Past, test: MeanTest, members: Any) -> tuple[Any, float]:
        return 1 - test.limits[:, members, None], test.variance


class _ForTies(Steady):
    def spread(self, past: Past, test: MeanTest, members: Any) -> tuple[Any, float]:
        return past.highest, 1.0


def _guided(*table: Bet) -> Adaptive:
    return Adaptive(table, at_risk=0.95, usual_rows=20, whole_steps=False, **_ALIKE)


FOR_CLASSES, FOR_NUMBERS_AND_CUTS = FourGuesses(1.0), FourGuesses()
FOR_GUESSES = _guided(
    Bet(0.03, 0.3, 0, 0), Bet(0.2, 1.3, 0, 0.02), Bet(0.45, 1.3, 0.5, 0.12), Bet(0.32, 1.3, 0.5, 0.35)
)
FOR_GRADES = _ByMeanSquare(
    (Bet(0.02, 0.5, 0, 0, 0.5), Bet(0.33, 0.7, 0.4, 0.02, 1.8), Bet(0.65, 0.3, 0.25, 0.32, 1)),
    at_risk=0.99,
    usual_rows=100,
    whole_steps=True,
    **_ALIKE,
)
FOR_GATES = _guided(Bet(0.05, 1, 0, 0), Bet(0.25, 1.4, 0.4, 0.09), Bet(0.7, 1.4, 0.35, 0.34))
FOR_POPULATION, FOR_CLASSES_IN_A_POPULATION = Steady(), _ForTies()
FOR_GATES_IN_A_POPULATION = _ByLimit()
