"""What the labels so far say about each model's loss on each item, for each kind of label."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Integers, Mask, Rows, without_repeats
from tiebreak.stats.cant_tell import is_cant_tell

UNANSWERED = -3
"""In place of an answer that is missing, and could have been any."""

_STEPS = 1 << 30
_SCRAMBLER = 2_654_435_761


class Limits(NamedTuple):
    """Models by items. Losses are whole numbers from 0 to the scale."""

    low: Integers
    high: Integers
    answered: Mask
    skipped: Mask


class Marks(ABC):
    """An item is one row of the user's table. A unit is one thing that can be labelled, by its number."""

    scale: int
    variance: float
    """The mean square of a difference between two answers, as a share of the scale. It only sizes bets."""
    votes = False
    """Whether an answer that more models give is likelier to be right."""
    free_items: Rows = np.empty(0, dtype=np.int64)
    """The items on which some model's loss needs no label."""

    def __init__(
        self, answers: NDArray[Any], units: int, label_type: Any, guess: NDArray[Any] | None
    ) -> None:
        self.answers = answers
        """Models by items. Where two are equal, so are the losses, whatever the labels."""
        self.guess = guess
        self.told = np.empty(0, dtype=np.int64)
        """The labelled units, in turn."""
        # One more entry, at -1, stands for whatever needs no label.
        self.answered = np.append(np.zeros(units, dtype=bool), True)
        self._labels = np.zeros(units + 1, dtype=label_type)

    def record(self, units: Rows, labels: NDArray[Any]) -> None:
        self.answered[units], self._labels[units] = True, labels
        self.told = np.concatenate((self.told, units))

    def forget_answers(self, items: Rows) -> None:
        """The first model's, which in a gate is the baseline."""
        self.answers = self.answers.copy()
        self.answers[0, items] = UNANSWERED

    def unanswered(self, items: Any = slice(None)) -> Mask:
        """Whether the first model's answer is missing on each item."""
        return self.answers[0, items] == UNANSWERED

    def limits(self, items: NDArray[Any], among: Mask | None = None) -> Limits:
        """With the labels so far or, given a mask over the units, with those alone."""
        units = self.units(slice(None), items)
        labels = self._labels[units]
        answered = (self.answered if among is None else among)[units]
        skipped = answered & is_cant_tell(labels)
        low, high = self._losses(items, labels)
        sure = answered & ~skipped
        return Limits(np.where(sure, low, 0), np.where(sure, high, self.scale), answered, skipped)

    def open_among(self, units: NDArray[Any]) -> Rows:
        """Those without a label, item by item. An item's come in an order that says nothing of the models."""
        units = units.T.astype(np.int64)
        units = np.take_along_axis(units, (units * _SCRAMBLER % 2**32).argsort(axis=1), axis=1).ravel()
        return without_repeats(units[~self.answered[units]])

    def mask(self, units: Rows) -> Mask:
        """For `limits`."""
        mask = np.zeros(len(self.answered), dtype=bool)
        mask[units] = mask[-1] = True
        return mask

    def units(self, models: Any, items: NDArray[Any]) -> NDArray[Any]:
        """What decides each model's loss on each item, or -1 if nothing has to. It indexes as `answers`."""
        return np.broadcast_to(items, self.answers[models, items].shape)

    def items(self, units: Rows) -> Rows:
        return units

    def guessed(self, items: Any) -> Floats:
        """Each model's loss by the guess, from 0 to 1. Equal answers have equal guesses."""
        raise NotImplementedError

    @abstractmethod
    def _losses(self, items: NDArray[Any], labels: NDArray[Any]) -> tuple[Integers, Integers]:
        """Rounded down and up."""


class ClassMarks(Marks):
    """One label for each item, and a model that predicts another loses 1."""

    scale, variance, votes = 1, 0.8, True

    def __init__(self, predictions: NDArray[Any], guess: NDArray[Any] | None) -> None:
        super().__init__(predictions, predictions.shape[1], np.int32, guess)

    def guessed(self, items: Any) -> Floats:
        assert self.guess is not None
        guess = self.guess[items]
        return ((self.answers[:, items] != guess) | (guess < 0)).astype(float)

    def _losses(self, items: NDArray[Any], labels: NDArray[Any]) -> tuple[Integers, Integers]:
        wrong = (self.answers[:, items] != labels).astype(np.int64)
        return wrong, wrong


class GradeMarks(Marks):
    """One label for each distinct output. `answers` holds their numbers, and -1 for an empty one."""

    def __init__(
        self, outputs: NDArray[Any], worst: float, best: float, guess: NDArray[Any] | None, *, whole: bool
    ) -> None:
        """With `whole`, the grades are class codes. `guess` is from 0 (worst) to 1, by output."""
        count = int(outputs.max()) + 1
        super().__init__(
            outputs, count, np.int32 if whole else np.float64, None if guess is None else np.append(guess, 0)
        )
        self._worst, self._best, self._whole = worst, best, whole
        self.scale = int(best - worst) if whole else _STEPS
        self.variance = 0.25 if self.scale == 1 else 0.06
        self.free_items = np.flatnonzero((outputs < 0).any(axis=0))
        self._labels[-1] = worst
        self._items = np.empty(count + 1, dtype=np.int64)
        self._items[outputs] = np.arange(outputs.shape[1])

    def units(self, models: Any, items: NDArray[Any]) -> NDArray[Any]:
        return np.maximum(self.answers[models, items], -1)

    def items(self, units: Rows) -> Rows:
        return self._items[units]

    def guessed(self, items: Any) -> Floats:
        assert self.guess is not None
        return 1 - self.guess[self.units(slice(None), items)].astype(float)

    def _losses(self, items: NDArray[Any], labels: NDArray[Any]) -> tuple[Integers, Integers]:
        if self._whole:
            losses = int(self._best) - labels.astype(np.int64)
            return losses, losses
        return _in_steps((self._best - labels) / (self._best - self._worst))


class NumberMarks(Marks):
    """One real number for each item, and a loss from 0 to 1 for each prediction."""

    scale, variance = _STEPS, 0.1

    def __init__(self, predictions: Floats, loss: Callable[[Floats, Floats], Floats]) -> None:
        super().__init__(predictions, predictions.shape[1], np.float64, None)
        self._loss = loss

    def _losses(self, items: NDArray[Any], labels: NDArray[Any]) -> tuple[Integers, Integers]:
        return _in_steps(self._loss(self.answers[:, items], labels))


def _in_steps(losses: Floats) -> tuple[Integers, Integers]:
    # The nearest step is within one of the truth, whatever the rounding before it.
    steps = np.rint(np.nan_to_num(losses) * _STEPS).astype(np.int64)
    return np.maximum(steps - 1, 0), np.minimum(steps + 1, _STEPS)
