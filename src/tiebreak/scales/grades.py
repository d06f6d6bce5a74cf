"""Labels that are grades: each distinct output of an item gets one, and a model is judged by its mean."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak import columns
from tiebreak.arrays import Floats
from tiebreak.errors import TiebreakError, VerificationError
from tiebreak.inputs.known import Factors
from tiebreak.inputs.roles import Roles
from tiebreak.labels import MISSING_WORDS, Classes, Label, Name, Numbers, key, number
from tiebreak.limits import check_rows
from tiebreak.phrases import counted, decimal, listed, percent, quoted
from tiebreak.scales import outputs
from tiebreak.scales.base import EncodedOutputs, Joined, Scale
from tiebreak.scales.failures import refuse_stuck_outputs
from tiebreak.stats.fingerprints import fingerprint
from tiebreak.stats.losses import GradeLosses, Losses
from tiebreak.study.settings import Progress, Settings
from tiebreak.study.yardstick import Yardstick

_NO_GUESS = {"", "?", *map(key, MISSING_WORDS)}
ALL_EMPTY = "Every output is empty, so there is nothing to grade. Check the models' columns."


def names_and_ends(space: Classes | Numbers) -> tuple[list[Name] | None, list[float]]:
    """A study's classes, and its option called grades."""
    if isinstance(space, Classes):
        return space.names, [0, len(space.names) - 1]
    return None, [space.low, space.high]


def read_grades(
    roles: Roles, models: Mapping[Any, Any], space: Classes | Numbers, guess: Any
) -> EncodedOutputs:
    """Known grades that are given by model go by output from here on."""
    texts = outputs.output_texts(models)
    digest = outputs.texts_fingerprint(texts)
    numbers = outputs.numbered(texts, digest)
    if (count := int(numbers.max()) + 1) == 0:
        raise TiebreakError(ALL_EMPTY)
    check_rows(count)
    names, ends = names_and_ends(space)
    options = {"grades": ends, "texts": digest, "invalid": (numbers < 0).sum(axis=1).tolist()}
    data = {"predictions": numbers, **outputs.stored_texts(texts)}
    if guess is not None:
        data["guess"] = _guessed(by_model(guess, "guess", list(models), numbers), numbers, space)
    if (known := roles.known) is not None and not is_by_number(known):
        table = {name: roles.in_order(each) for name, each in columns.named_columns(known, "known").items()}
        roles.known = by_output(table, "known", list(models), numbers)
    return EncodedOutputs(roles, count, names, options, data)


def is_by_number(known: Any) -> bool:
    return isinstance(known, Mapping) and all(
        isinstance(label, Label | np.generic) for label in known.values()
    )


def by_model(table: Any, what: str, models: list[Any], numbers: NDArray[Any]) -> list[Factors]:
    """A table with a column for each model: by name, or by position if it has no names of its own."""
    found = columns.named_columns(table, what)
    names = list(found) if list(found) == list(range(len(models))) and models[0] not in found else models
    if missing := [quoted(name) for name in names if name not in found]:
        raise TiebreakError(f"{what} needs a column for each model, and has none for {listed(missing)}.")
    factors = [Factors(found[name], str(name)) for name in names]
    if {len(each.places) for each in factors} != {numbers.shape[1]}:
        raise TiebreakError(
            f"{what} needs a value for each of the {numbers.shape[1]:,} items in every column."
        )
    return factors


def by_output(
    table: Any, what: str, models: list[Any], numbers: NDArray[Any], ids: Any = None
) -> dict[int, Any]:
    """Grades given for each model, by their output's number. Equal outputs must have equal grades."""
    grades: dict[int, Any] = {}
    for model, factors, own in zip(models, by_model(table, what, models, numbers), numbers, strict=True):
        for item in np.flatnonzero(factors.where(bool) & (own >= 0)).tolist():
            grade = factors.values[factors.places[item]]
            if (other := grades.setdefault(int(own[item]), grade)) != grade and key(other) != key(grade):
                where = f"item {item} (counting from 0)" if ids is None else f"the id {quoted(ids[item])}"
                raise TiebreakError(
                    f"{what} gives one output two grades, {quoted(other)} and {quoted(grade)}: that of "
                    f"{quoted(model)} for {where}, which another model wrote too. Keep one."
                )
    return grades


def _share(guess: Any, space: Classes | Numbers) -> float:
    """Where a grade, a number or a percentage lies on the scale, or NaN."""
    if isinstance(space, Classes) and (code := space.code(guess)) is not None:
        return code / (len(space.names) - 1)
    if isinstance(guess, str) and guess.strip().endswith("%"):
        return number(guess.strip()[:-1]) / 100
    return (number(guess) - space.low) / (space.high - space.low) if isinstance(space, Numbers) else math.nan


def is_stray(guess: Any, space: Classes | Numbers) -> bool:
    """Whether it is a word that says nothing of the grade, as "yes" does beside "fail" and "pass"."""
    is_blank = key(guess) in _NO_GUESS
    return not is_blank and math.isnan(number(guess)) and math.isnan(_share(guess, space))


def guessed_shares(read: Callable[[Callable[[Any], float]], Floats], space: Classes | Numbers) -> Floats:
    """From 0 (worst) to 1, or NaN. Numbers on another scale are stretched to fit; higher is better.

    `read` applies a function to every guess.
    """
    on_scale: Callable[[Any], float] = partial(_share, space=space)
    values, plain_numbers = (
        np.where(np.isfinite(each), each, np.nan) for each in map(read, (on_scale, number))
    )
    if (~np.isnan(plain_numbers) & ~((values >= 0) & (values <= 1))).any():
        low, high = np.nanmin(plain_numbers), np.nanmax(plain_numbers)
        values = (plain_numbers - low) / ((high - low) or 1)
    if np.isnan(values).all():
        strays = []

        def note_stray(guess: Any) -> float:
            if is_stray(guess, space):
                strays.append(guess)
            return math.nan

        read(note_stray)
        such = f": the first is {quoted(strays[0])}" if strays else ""
        raise TiebreakError(f"No guess is a grade or a number{such}. Give one of those for each output.")
    return values


def _guessed(guesses: list[Factors], numbers: NDArray[Any], space: Classes | Numbers) -> NDArray[np.float32]:
    """By output."""

    def read(meaning: Callable[[Any], float]) -> Floats:
        values = [np.array([meaning(value) for value in each.values])[each.places] for each in guesses]
        return np.where(numbers >= 0, values, np.nan)

    given = ~np.isnan(values := guessed_shares(read, space))
    sums, counts = (np.bincount(numbers[given], each, numbers.max() + 1) for each in (values[given], None))
    return np.where(counts > 0, sums / np.maximum(counts, 1), values[given].mean()).astype(np.float32)


class GradeScale(Scale):
    """`data["predictions"]` holds the outputs' numbers."""

    items = "items"
    hidden = "The models' names"
    graded = True

    @property
    def score_name(self) -> str:  # type: ignore[override]
        return "pass rate" if self._is_pass_or_fail else "mean grade"

    @cached_property
    def units(self) -> outputs.Outputs:
        return outputs.Outputs(self.data, self._units, self.models)

    @property
    def _numbers(self) -> NDArray[Any]:
        """Of all its units. In fetched rows, those of added models lie among the others."""
        return self.answers if self.source.holds_all else self.source.data["predictions"]

    def losses(self) -> Losses:
        (worst, best), guess = self.options["grades"], self.data.get("guess")
        return GradeLosses(self._numbers, worst, best, guess, whole=self._named, models=len(self.models))

    def label_space(self, settings: Settings) -> Classes | Numbers:
        return (
            Numbers(*self.options["grades"])
            if settings.classes is None
            else Classes(settings.classes, may_grow=False, noun="grades")
        )

    def again(self, place: int, classes: list[Name] | None, labels: dict[int, Label]) -> EncodedOutputs:
        own, name = self.answers[place], self.models[place]
        space = Classes(classes) if classes else Numbers(*self.options["grades"])
        found = read_grades(self.roles(), {name: self.units.texts()[place]}, space, None)
        old = own[own >= 0]  # with one model, the outputs are numbered by item
        found.roles.known = {new: labels[unit] for new, unit in enumerate(old.tolist()) if unit in labels}
        found.options["models"] = [name]
        if "guess" in self.data:
            found.data["guess"] = self.data["guess"][old]
        return found

    def guess_of(self, labels: Sequence[Label | None], space: Classes | Numbers) -> NDArray[Any]:
        shares = guessed_shares(lambda meaning: np.array(list(map(meaning, labels))), space)
        return np.nan_to_num(shares, nan=float(np.nanmean(shares))).astype(np.float32)

    def fingerprint(self) -> str:
        return fingerprint(self.options["texts"], self.options["grades"], self.data.get("guess"))

    def joined(self, models: Mapping[Any, Any], settings: Settings, guess: Any) -> Joined:
        texts, count = [*self.units.texts(), *outputs.output_texts(models)], len(self.models)
        refuse_stuck_outputs(models, texts[count:], self.options.get("real_answers", ()), any_text=False)
        digest = outputs.texts_fingerprint(texts)
        numbers = outputs.keeping(self.answers, outputs.numbered(texts, digest))
        units = int(numbers.max()) + 1
        data = {"predictions": numbers, **outputs.stored_texts(texts, self.units.items_per_block)}
        if "guess" in self.data:
            more = np.full(units, self.data["guess"].mean())
            if guess is not None:
                guesses = by_model(guess, "guess", list(models), numbers)
                more = _guessed(guesses, numbers[count:], self.label_space(settings))
            data["guess"] = np.append(self.data["guess"], more[settings.rows : units]).astype(np.float32)
        elif guess is not None:
            raise TiebreakError("This study began without a guess, so it cannot use one. Leave it out.")
        return Joined(units, {"texts": digest, "invalid": (numbers < 0).sum(axis=1).tolist()}, data)

    def check(self) -> None:
        texts = self.units.texts()[: len(self._numbers)]
        # Added models' outputs are numbered last, so only which are equal or empty can be compared.
        fresh = outputs.numbered(texts, "")
        stored = np.full(fresh.max() + 2, -1)
        stored[fresh] = self._numbers
        alike = np.array_equal(stored[fresh], self._numbers) and stored[-1] == -1
        complete = np.array_equal(np.sort(stored[:-1]), np.arange(self._units))
        same = not self.source.holds_all or outputs.texts_fingerprint(texts) == self.options["texts"]
        if not (alike and complete and same):
            raise VerificationError("The stored outputs are not those that the study was shuffled for.")

    def score(self, share: Fraction) -> float:
        low, high = map(Fraction, (0, 1) if self._named else self.options["grades"])
        return float(low + share * (high - low))

    def score_text(self, score: float) -> str:
        if not self._named:
            return decimal(score)
        return percent(score) + " of the scale" * (not self._is_pass_or_fail)

    @property
    def _is_pass_or_fail(self) -> bool:
        return self._named and self.options["grades"][1] == 1

    @property
    def _named(self) -> bool:
        return isinstance(self.options["grades"][1], int)

    @property
    def yardstick(self) -> Yardstick:
        worst, best = self.options["grades"]
        return Yardstick(self.score_name, None if self._named else best - worst)

    def cost(self, progress: Progress) -> str:
        items = counted(self.item_count, "item")
        distinct = counted(progress.settings.rows, "distinct output")
        return f"Used {counted(progress.labels_used, 'grade')} for {distinct} of {items}."

    def warnings(self, progress: Progress) -> list[str]:
        return (
            [f"Empty or failed outputs get the worst grade: {self.listed_invalid()}."] if self.invalid else []
        )
