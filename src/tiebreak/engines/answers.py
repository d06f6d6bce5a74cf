"""Models' predictions of classes, counted by an engine."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tiebreak.api.opening import Opening, column_name
from tiebreak.arrays import Floats, Integers
from tiebreak.claims.models import ModelsClaim
from tiebreak.engines.census import STAY_PUT, Census, Survey
from tiebreak.engines.engine import Engine
from tiebreak.engines.source import EngineClaim
from tiebreak.engines.values import Coding, Value, distinct_values
from tiebreak.engines.view import ONE_CELL
from tiebreak.errors import SourceError, TiebreakError
from tiebreak.labels import Classes, Name
from tiebreak.limits import MAX_TABLE_MODELS
from tiebreak.scales.classes import ClassScale, described
from tiebreak.scales.failures import refuse_stuck_predictions
from tiebreak.scales.predictions import NO_ANSWER, check_guess, classes_of
from tiebreak.stats.shuffle import random_words
from tiebreak.study.result import cost
from tiebreak.study.settings import Data, Progress, Settings

Values = Mapping[str, Sequence[Value]]
"""The distinct values of each column."""


class AnswersCensus(Census):
    """The view has m0, m1, ... for the models, and perhaps guess. Rows are counted in cells."""

    counted = ("fingerprint", "cells", "sizes", "differing", "guessed wrong")
    cell = ONE_CELL
    """Which cell a row is in."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__(options)
        self.models = [f"m{place}" for place in range(len(self.source["models"]))]
        self.guesses = ["guess"] * (self.source["guess"] is not None)
        self.pairs = [f"{first} <> {second}" for first, second in combinations(self.models, 2)]
        self.among = " OR ".join(self.pairs[: len(self.models) - 1]) or "FALSE"

    def codes(self) -> dict[str, tuple[str, Callable[[Name | None], int]]]:
        """For each of the view's own columns: the table's, and how its values become numbers."""
        classes = Classes(self.source["classes"])

        def code(value: Name | None) -> int:
            return NO_ANSWER if (found := classes.code(value)) is None else found

        names = zip(
            [*self.models, *self.guesses], [*self.source["models"], self.source["guess"]], strict=False
        )
        return {alias: (name, code) for alias, name in names}

    def survey(self, engine: Engine, values: Values | None = None) -> Survey:

        codes = self.codes()
        values = values or distinct_values(engine, [name for name, _ in codes.values()])
        codings = {alias: Coding(name, values[name], code) for alias, (name, code) in codes.items()}
        view = self.view(engine, codings)
        guessed_wrong = [f"{model} <> guess OR guess < 0" for model in self.models if self.guesses]
        sums = [" + ".join(codings), *map(one_if, [*self.pairs, *guessed_wrong])]
        weights = (random_words("columns", len(codes)) >> np.uint64(32)).tolist()
        content = " + ".join(
            f"CAST({name} AS BIGINT) * {weight}" for name, weight in zip(codes, weights, strict=True)
        )
        fingerprint, cells, still_holds = view.counted(content, self.among, self.cell, sums)
        if cells[:, 2].sum() != sum(map(_total, codings.values())):
            raise SourceError(f"Two scans of {engine.name} found different values. {STAY_PUT}")
        counts = fingerprint, cells[:, 0], cells[:, 1], *np.hsplit(cells[:, 3:], [len(self.pairs)])
        return Survey(
            view, dict(zip(self.counted, map(np.ascontiguousarray, counts), strict=True)), still_holds
        )

    def arrays(self, rows: pa.Table) -> dict[str, NDArray[Any]]:
        kind = np.min_scalar_type(-len(self.source["classes"]) - 3)
        data = {"predictions": np.array([rows[model].to_pylist() for model in self.models], dtype=kind)}
        return data | {name: np.array(rows[name].to_pylist(), dtype=kind) for name in self.guesses}


def one_if(condition: str) -> str:
    return f"CASE WHEN {condition} THEN 1 ELSE 0 END"


def _total(coding: Coding) -> int:
    return sum(coding.code(value.meaning) * value.rows for value in coding.values)


def read_classes(
    opening: Opening, models: Any, *, classes: Any, guess: Any, also: Sequence[str] = ()
) -> tuple[dict[str, Any], Values]:
    """The options that describe the predictions, and the values of their columns and of those in `also`."""

    roles, guesses = opening.roles, [] if guess is None else [column_name(guess, "guess")]
    for name in guesses:
        roles.take(name, "guess")
    chosen = roles.chosen(models, "models", but=roles.shown_names)
    if not 0 < len(names := getattr(chosen, "column_names", [])) <= MAX_TABLE_MODELS:
        raise TiebreakError(
            f"Name between 1 and {MAX_TABLE_MODELS} models, which is the limit for a table in a database; "
            f"got {len(names):,}."
        )
    declared = None if classes is None else Classes(classes)
    values = distinct_values(opening.engine, [*names, *guesses, *also])
    tallies = [[(value.meaning, value.rows) for value in values[name]] for name in names]
    answers = [each for tally in tallies for each in tally]
    refuse_stuck_predictions(names, answers, declared)
    found = classes_of(answers, declared)
    invalid = [sum(count for value, count in tally if found.code(value) is None) for tally in tallies]
    options = described(roles, answers, found, invalid, declared=declared is not None)
    for name in guesses:
        check_guess(any(found.code(value.meaning) is not None for value in values[name]), found)
    source = opening.source | {"models": names, "guess": guess, "classes": found.names}
    return options | {"models": names, "scope": "pool", "source": source}, values


class CountedKind(ClassScale):
    """Its answers are those at hand, and its totals are the whole table's."""

    def __init__(self, options: Mapping[str, Any], data: Data) -> None:
        super().__init__(options, data, len(data["ids"]))

    @property
    def item_count(self) -> int:
        return int(self.data["count of fingerprint"][0])

    @cached_property
    def disagreements(self) -> Integers:
        return between_models(self.data["count of differing"].sum(axis=0), len(self.models), 0)

    @cached_property
    def guessed(self) -> Floats:
        wrong = self.data["count of guessed wrong"].sum(axis=0).astype(float)
        return wrong if len(wrong) else np.zeros(len(self.models))

    def again(self, *arguments: Any) -> NoReturn:
        raise TiebreakError(
            "This study has only some of its table's rows. Run the estimate on that table, and bring these "
            "labels with --reuse (in Python, known=study)."
        )

    def cost(self, progress: Progress) -> str:
        return cost(progress.labels_used, self.item_count)


def between_models(of_pairs: Integers, models: int, own: int) -> Integers:
    """Values in the order of `AnswersCensus.pairs` as a square, with `own` between a model and itself."""
    square, (firsts, seconds) = np.full((models, models), own, dtype=np.int64), np.triu_indices(models, 1)
    square[firsts, seconds] = square[seconds, firsts] = of_pairs
    return square


class AnswersInEngine(EngineClaim, ModelsClaim):
    def __init__(self, settings: Settings, data: Data) -> None:
        super().__init__(settings, data)
        self.scale = CountedKind(self.options, data)
