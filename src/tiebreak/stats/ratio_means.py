"""Limits on a mean of ratios, one for each class, or of differences between two. See docs/proofs/gate.md.

At the true ratios, ratio · bottom - top averages 0 for each. So any weighted sum of those is a fair bet, with
the one test's factor, 1 + x. There are too many sets of ratios to test each, so the wealth is bounded from
below for all at once, within a box that other such bets narrow for each class by itself.

The *unknowns* of a class are its last ratio and, with two, the first less the last.
"""

import math
from collections.abc import Sequence

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.stats.cells import FALSE, TRUE, Round
from tiebreak.stats.pace import Pace, kelly

_BOX_SHARE = 0.2
_AT_RISK, _SKEW, _MEMORY = 0.7, 0.3, 0.93
# A class whose weight in the wealth has fallen behind makes that up over this share of the bets so far.
_CATCH_UP = 0.2
# A class that is this much rarer than the average is bet on as if it were not, or it would cap every stake.
_RAREST = 0.03
_PRIOR_ROWS = 10
_SIDES = np.array([1.0, -1.0])
_PLACES = 1e5


class _RatioBets:
    """On one unknown's mean over each group of classes: too high on the first side, too low on the second."""

    def __init__(
        self, tops: Floats, bottoms: Floats, unknown: int, shape: tuple[int, int], risk: float, pace: Pace
    ) -> None:
        """`shape` is groups by classes. The stakes are sized for `risk`."""
        models, self._shape, self._pace, self._hurdle = len(tops), shape, pace, -math.log(risk)
        ratios = np.tri(models)[::-1]  # by model and unknown
        self._signs = _SIDES[:, None, None] * np.linalg.inv(ratios)[unknown] / shape[1]
        self._terms = np.concatenate((-tops[..., None], bottoms[..., None] * ratios[:, None, None]), axis=-1)
        self._aim = _SIDES[:, None, None] * np.tile(np.eye(models)[unknown], shape[1]) / shape[1]
        size = 1 + shape[1] * models
        self._sums, self._squares = np.zeros((2, shape[0], size)), np.zeros((2, shape[0], size, size))
        self._staked, self._information, self._noise = np.zeros((3, 2, shape[0]))
        self._weighed, self._remembered = np.zeros((2, math.prod(shape), models)), 0.0

    def take(self, rows: Round, box: Floats, sizes: Floats, bottoms: Floats) -> None:
        """`sizes` guesses at the mean bottoms, by class and model. `bottoms` are the rows' own."""
        middle, radius = box.mean(axis=0), (box[1] - box[0]) / 2
        staked = self._staked.repeat(self._shape[1], axis=1)[..., None]
        behind = np.clip((staked - self._weighed) / (_CATCH_UP * staked + 1e-12), -0.5, 0.5)
        scales = (1 + behind) / sizes * radius.any(axis=1, keepdims=True)
        # By side, class, part and outcome: a constant, and a slope for each unknown.
        terms = np.einsum("skm,mpou->skpou", self._signs * scales, self._terms)
        unsure = terms[..., FALSE, :].copy()
        if_true = _least(terms[..., TRUE, :] - unsure, middle[:, None], radius[:, None])
        unsure[..., 0] += np.minimum(if_true, 0)
        by_cell = np.concatenate((terms, unsure[..., None, :]), axis=-2)
        base, change = (self._grouped(cells, by_cell) for cells in (rows.base, rows.change))

        cases = np.einsum("kpco,skpou->skpcu", rows.reach, terms)
        falls = np.minimum(_least(cases, middle[:, None, None], radius[:, None, None]).min(axis=(2, 3)), 0)
        fall = np.sort(falls.reshape(2, *self._shape))[..., : rows.moved].sum(axis=-1, keepdims=True)
        middle, radius = (each.reshape(self._shape[0], 1, -1) for each in (middle, radius))
        loss = np.maximum(-_least(base, middle, radius) - fall * rows.spread, 1e-9)
        variance = (self._noise[..., None] + fall**2 / 4) / (self._remembered + 1) * rows.spread**2 + 1e-12
        information = self._information[..., None] + (1 / variance).cumsum(axis=-1)
        distance = self._pace.distance(self._hurdle, variance, information)
        stakes = np.minimum(kelly(distance, variance, _SKEW * loss), _AT_RISK / loss)

        values = base + change
        at_middle, least = _least(values, middle, 0), _least(values, middle, radius)
        # From this x up, log(1 + x) is at least x - curve · x².
        floor = np.clip(stakes * least, -_AT_RISK, -1e-3)
        curve, bets = (floor - np.log1p(floor)) / floor**2, stakes[..., None] * values
        self._sums += bets.sum(axis=2)
        self._squares += (bets * curve[..., None]).swapaxes(2, 3) @ bets

        noise = (at_middle**2 + (at_middle - least) ** 2) @ rows.spread**-2
        self._noise, self._remembered = (
            _MEMORY * self._noise + noise,
            _MEMORY * self._remembered + len(bottoms),
        )
        self._information, self._staked = information[..., -1], self._staked + stakes.sum(axis=-1)
        self._weighed += scales * np.einsum("skr,rkm->skm", stakes.repeat(self._shape[1], axis=1), bottoms)

    def limits(self, box: Floats, risk: float) -> Floats:
        """By end and group: beyond these, the wealth has reached 1 / risk everywhere in the box."""
        middle, radius = (
            each.reshape(self._shape[0], -1) for each in (box.mean(axis=0), (box[1] - box[0]) / 2)
        )
        point = np.insert(middle, 0, 1, axis=1)
        pull = np.einsum("sgij,gj->sgi", self._squares, point)
        bend = np.einsum("sgij,gi,gj->sg", np.abs(self._squares[..., 1:, 1:]), radius, radius)
        room = bend - math.log(risk) - ((self._sums - pull) * point).sum(axis=-1)
        slopes = (self._sums - 2 * pull)[..., 1:]
        # Any price of 0 or more on the room gives a limit, and the best is one of these.
        prices = np.insert(np.maximum(self._aim * slopes / (slopes**2 + 1e-30), 0), 0, 0, axis=-1)
        left = np.abs(self._aim[:, :, None] - prices[..., None] * slopes[:, :, None])
        gains = prices * room[..., None] + (left * radius[:, None]).sum(axis=-1)
        return (_SIDES[:, None] * ((self._aim * middle).sum(axis=-1) + gains.min(axis=-1)))[::-1]

    def _grouped(self, cells: Floats, by_cell: Floats) -> Floats:
        """By side, group and row: a constant, and a slope for each unknown of the group."""
        count, (_, classes, *_, size) = len(cells), by_cell.shape
        own = cells.reshape(count, classes, -1).swapaxes(0, 1) @ by_cell.reshape(2, classes, -1, size)
        own = own.reshape(2, *self._shape, count, size).swapaxes(2, 3)
        return np.concatenate((own[..., :1].sum(axis=3), own[..., 1:].reshape(*own.shape[:3], -1)), axis=-1)


def _least(terms: Floats, middle: Floats, radius: Floats | float) -> Floats:
    return terms[..., 0] + (terms[..., 1:] * middle - np.abs(terms[..., 1:]) * radius).sum(axis=-1)


def narrowed(old: Floats, new: Floats) -> Floats:
    """Both have the low end first. Limits that cross have failed, but must still make an interval."""
    return np.sort(np.clip(new, old[0], old[1]), axis=0)


class RatioMean:
    """Of the last unknown. Beside the box's risk, which is a fifth of δ, each end has the rest of its own."""

    def __init__(
        self, tops: Floats, bottoms: Floats, classes: int, risks: Sequence[float], pace: Pace
    ) -> None:
        """`tops` and `bottoms` are by model, part and true outcome. δ is the largest of `risks`."""
        models = len(tops)
        self._bottoms = np.dstack((bottoms, bottoms[..., FALSE]))
        self._box_risk = _BOX_SHARE * max(risks) / (2 * classes * models)
        self._by_class = [
            _RatioBets(tops, bottoms, each, (classes, 1), self._box_risk, Pace()) for each in range(models)
        ]
        self._overall = _RatioBets(tops, bottoms, models - 1, (1, classes), min(risks), pace)
        self._box = np.array([[0.0, -1], [1, 1]])[:, None, :models].repeat(classes, axis=1)
        self._limits = dict.fromkeys(risks, self._box[:, :1, -1].copy())
        self._sizes, self._information = np.zeros((classes, models)), 0.0

    def allow(self, box: Floats) -> None:
        """By end, class and unknown: limits that are certain."""
        self._box = narrowed(box, self._box)

    def take(self, rows: Round) -> None:
        bottoms = np.einsum("rkpo,mpo->rkm", rows.base + rows.change, self._bottoms)
        known = np.einsum("kpo,mpo->km", rows.base[0], self._bottoms)
        # Until the rows say much, the table's predictions do, or else every class is taken to be alike.
        weight = _PRIOR_ROWS * len(known) / rows.spread[0] ** 2
        prior = weight * (known if known.any() else 1 / len(known))
        sizes = (np.maximum(self._sizes, 0) + prior) / (self._information + weight)
        sizes = np.maximum(sizes, _RAREST * sizes.mean())
        for bets in (*self._by_class, self._overall):
            bets.take(rows, self._box, sizes, bottoms)
        self._sizes += np.tensordot(rows.spread**-2, bottoms, 1)
        self._information += (rows.spread**-2).sum()

        for unknown, bets in enumerate(self._by_class):
            self._box[..., unknown] = narrowed(
                self._box[..., unknown], bets.limits(self._box, self._box_risk)
            )
        for risk, old in self._limits.items():
            self._limits[risk] = narrowed(old, self._overall.limits(self._box, (1 - _BOX_SHARE) * risk))

    def limits(self, risk: float) -> tuple[float, float]:
        """Rounded outwards, so that another machine's last digits do not show."""
        low, high = self._limits[risk][:, 0].tolist()
        return math.floor(low * _PLACES) / _PLACES, math.ceil(high * _PLACES) / _PLACES
