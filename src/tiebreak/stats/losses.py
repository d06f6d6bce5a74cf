"""What the labels so far say about each model's loss on each item, for each kind of label."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Indices, Integers, Mask, Rows, is_cant_tell, without_repeats

UNANSWERED = -3
"""In place of an answer that is missing, and could have been any."""

_STEPS = 1 << 30
_SCRAMBLER = 2_654_435_761
_CELLS_AT_ONCE = 1 << 21


def in_pieces(items: NDArray[Any], models: int) -> Iterator[NDArray[Any]]:
    step = _CELLS_AT_ONCE // models + 1
    return (items[start : start + step] for start in range(0, len(items), step))


class Limits(NamedTuple):
    """Models by items. Losses are whole numbers of steps."""

    low: Integers
    high: Integers
    answered: Mask
    unknown: Mask
    """Whether it can never be known: the label is "can't tell", or the answer is missing."""


class Known(NamedTuple):
    """Labels that are taken as facts, and not as a sample."""

    units: Mask
    items: Rows
    """Those that have any. Another item stays in the sample, even if it needs no label."""
    on_item: Mask


class Losses:
    """An item is one row of the user's table. A unit is one thing that can be labelled, by its number."""

    steps: int
    """The largest loss."""
    variance: float
    """The mean square of a difference between two answers, as a share of that. It only sizes bets."""
    votes = False
    """Whether an answer that more models give is likelier to be right."""
    free_items: Rows = np.empty(0, dtype=np.int64)
    """The items on which something is known with no label."""

    def __init__(
        self, answers: NDArray[Any], units: int, label_type: Any, guess: NDArray[Any] | None
    ) -> None:
        self.answers = answers
        """Models by items. Where two are equal, so are the losses, whatever the labels."""
        self.guess = guess
        self.told = np.empty(0, dtype=np.int64)
        """The labelled units, in turn."""
        self.any_unknown = False
        # One more entry, at -1, stands for whatever needs no label.
        self.answered = np.zeros(units + 1, dtype=bool)
        self.answered[-1] = True
        self._labels = np.zeros(units + 1, dtype=label_type)

    def record(self, units: Rows, labels: NDArray[Any]) -> None:
        self.answered[units], self._labels[units] = True, labels
        self.told = np.concatenate((self.told, units))
        self.any_unknown = self.any_unknown or bool(is_cant_tell(labels).any())

    def mark_unanswered(self, items: Rows) -> None:
        """The first model's answers, which in a gate are the baseline's."""
        if len(items):
            self.answers = self.answers.copy()
            self.answers[0, items] = UNANSWERED
            self.free_items, self.any_unknown = np.union1d(self.free_items, items), True

    def known(self, units: Rows) -> Known:
        mask = np.zeros(len(self.answered), dtype=bool)
        mask[units] = mask[-1] = True
        on_item = np.zeros(self.answers.shape[1], dtype=bool)
        on_item[items := np.unique(self.items(units))] = True
        return Known(mask, items, on_item)

    def limits(
        self, items: NDArray[Any], among: Mask | None = None, without: Rows | None = None, beside: int = 0
    ) -> Limits:
        """By the labels so far: all of them, those `among` a mask over the units, or those `without` some.

        Where labels are preferences, a loss is only what a model has lost `beside` one other.
        """
        answers, units = self.answers.take(items, axis=1), self.units(slice(None), items)
        labels, answered = self._labels[units], (self.answered if among is None else among)[units]
        if without is not None:
            answered &= ~np.isin(units, without)
        unknown = np.zeros(answers.shape, dtype=bool)
        if self.any_unknown:
            unknown = (answered & is_cant_tell(labels)) | (answers == UNANSWERED)
        sure, (low, high) = answered & ~unknown, self._losses(answers, labels)
        return Limits(low * sure, np.where(sure, high, self.steps), answered | np.zeros_like(sure), unknown)

    def where_labelled(
        self, items: NDArray[Any], answers: NDArray[Any], beside: int = 0
    ) -> tuple[Integers, Integers]:
        """The limits on these items' `answers`, more quickly. They hold only if nothing is unknown."""
        return self._losses(answers, self._labels[self.units(slice(None), items)])

    def have(self, labelled: Mask, model: int, others: Indices, items: NDArray[Any]) -> Mask:
        """Whether these units decide the model's difference from each other. `items` broadcast as a row."""
        return labelled[items]

    def labelled(self, items: NDArray[Any]) -> Mask:
        """Whether each item has all of its labels."""
        return self.answered[self.units(slice(None), items)].all(axis=0)

    def needed(self, model: int, others: Indices, items: NDArray[Any]) -> Rows:
        """The open units that it takes to compare the model with the others, on items where some differ."""
        return items[~self.answered[items]]

    def open_among(self, units: NDArray[Any]) -> Rows:
        """Those without a label, item by item. An item's come in an order that says nothing of the models."""
        units = units.T.astype(np.int64)
        units = np.take_along_axis(units, (units * _SCRAMBLER % 2**32).argsort(axis=1), axis=1).ravel()
        return without_repeats(units[~self.answered[units]])

    def units(self, models: Any, items: NDArray[Any]) -> NDArray[Any]:
        """What decides each model's loss on each item, or -1 for nothing. It broadcasts to `answers`."""
        return items[None]

    def items(self, units: Rows) -> Rows:
        return units

    def guessed(self, items: Any) -> Floats:
        """Each model's loss by the guess, from 0 to 1. Equal answers have equal guesses."""
        raise NotImplementedError

    def _losses(self, answers: NDArray[Any], labels: NDArray[Any]) -> tuple[Integers, Integers]:
        """Rounded down and up."""
        raise NotImplementedError


class ClassLosses(Losses):
    """One label for each item, and a model that predicts another loses 1."""

    steps, variance, votes = 1, 0.8, True

    def __init__(self, predictions: NDArray[Any], guess: NDArray[Any] | None) -> None:
        super().__init__(predictions, predictions.shape[1], np.int32, guess)

    def guessed(self, items: Any) -> Floats:
        assert self.guess is not None
        guess = self.guess[items]
        return ((self.answers[:, items] != guess) | (guess < 0)).astype(float)

    def _losses(self, answers: NDArray[Any], labels: NDArray[Any]) -> tuple[Integers, Integers]:
        wrong = (answers != labels).astype(np.int64)
        return wrong, wrong


class GradeLosses(Losses):
    """One label for each distinct output. `answers` holds their numbers, and -1 for an empty one."""

    def __init__(
        self,
        outputs: NDArray[Any],
        worst: float,
        best: float,
        guess: NDArray[Any] | None,
        *,
        whole: bool,
        models: int | None = None,
    ) -> None:
        """With `whole`, the grades are class codes. `guess` is from 0 (worst) to 1, by output.

        With `models`, only that many are compared, though the later ones' outputs may be told too.
        """
        count = int(outputs.max()) + 1
        super().__init__(
            outputs[:models],
            count,
            np.int32 if whole else np.float64,
            None if guess is None else np.append(guess, 0),
        )
        self._worst, self._best, self._whole = worst, best, whole
        self.steps = int(best - worst) if whole else _STEPS
        self.variance = 0.25 if self.steps == 1 else 0.06
        self.free_items = np.flatnonzero((outputs < 0).any(axis=0))
        self._labels[-1] = worst
        self._items = np.empty(count + 1, dtype=np.int64)
        self._items[outputs] = np.arange(outputs.shape[1])

    def have(self, labelled: Mask, model: int, others: Indices, items: NDArray[Any]) -> Mask:
        return labelled[self.units(others[:, None], items)] & labelled[self.units(model, items)]

    def needed(self, model: int, others: Indices, items: NDArray[Any]) -> Rows:
        differs = self.answers[others[:, None], items] != self.answers[model, items]
        units = self.units(np.append(others, model)[:, None], items)
        return self.open_among(np.where(np.vstack((differs, differs.any(axis=0))), units, -1))

    def units(self, models: Any, items: NDArray[Any]) -> NDArray[Any]:
        return np.maximum(self.answers[models, items], -1)

    def items(self, units: Rows) -> Rows:
        return self._items[units]

    def guessed(self, items: Any) -> Floats:
        assert self.guess is not None
        return 1 - self.guess[self.units(slice(None), items)].astype(float)

    def _losses(self, answers: NDArray[Any], labels: NDArray[Any]) -> tuple[Integers, Integers]:
        if self._whole:
            losses = int(self._best) - labels.astype(np.int64)
            return losses, losses
        return _in_steps((self._best - labels) / (self._best - self._worst))


class NumberLosses(Losses):
    """One real number for each item, and a loss from 0 to 1 for each prediction."""

    steps, variance = _STEPS, 0.1

    def __init__(self, predictions: Floats, loss: Callable[[Floats, Floats], Floats]) -> None:
        super().__init__(predictions, predictions.shape[1], np.float64, None)
        self._loss = loss

    def _losses(self, answers: NDArray[Any], labels: NDArray[Any]) -> tuple[Integers, Integers]:
        return _in_steps(self._loss(answers, labels))


def _in_steps(losses: Floats) -> tuple[Integers, Integers]:
    # The nearest step is within one of the truth, whatever the rounding before it.
    steps = np.rint(np.nan_to_num(losses) * _STEPS).astype(np.int64)
    return np.maximum(steps - 1, 0), np.minimum(steps + 1, _STEPS)
