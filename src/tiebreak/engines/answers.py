"""Models' predictions of classes, counted by an engine."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tiebreak.arrays import Integers
from tiebreak.engines.census import STAY_PUT, Census, Counts, Part, Survey
from tiebreak.engines.engine import Engine
from tiebreak.engines.places import Hashing
from tiebreak.engines.values import Coding, Value, distinct_values
from tiebreak.engines.view import ONE_CELL, View
from tiebreak.errors import SourceError
from tiebreak.inputs.segments import numbering
from tiebreak.labels import Classes, Name, key
from tiebreak.scales.predictions import NO_ANSWER
from tiebreak.stats.accuracy import Groups, Signs
from tiebreak.stats.counts import PairCounts
from tiebreak.stats.losses import UNANSWERED
from tiebreak.stats.order import WHOLE
from tiebreak.stats.shuffle import random_words
from tiebreak.study.settings import Data

_ROWS, _ROWS_IN_ALL, _ROWS_PER_PAIR = 30_000, 50_000, (300, 5_000)
# Where rows on which the models agree are fetched too, it takes this many times as many.
_WITH_AGREEING = 6

Values = Mapping[str, Sequence[Value]]
"""The distinct values of each column."""


class AnswersCensus(Census):
    """The view has m0, m1, ... for the models, and perhaps guess. Rows are counted in cells."""

    counted: tuple[str, ...] = ("fingerprint", "cells", "sizes", "differing", "guessed wrong")
    cell = ONE_CELL
    """Which cell a row is in."""
    guess_steps = 1
    """The largest loss by the guess, as it is counted."""

    def __init__(self, options: Mapping[str, Any], hashing: type[Hashing] = Hashing) -> None:
        super().__init__(options, hashing)
        self.models = [f"m{place}" for place in range(len(self.source["models"]))]
        self.guesses = ["guess"] * (self.source["guess"] is not None)
        self.pairs = [f"{first} <> {second}" for first, second in combinations(self.models, 2)]
        self._fewer = options.get("fewer_predictions", [])
        self.classes = [int(code) for code, *_ in self._fewer]
        """Those whose rows a gate may read, even where the two agree."""
        self.counted += ("shared",) * bool(self.classes)
        if not (self.in_order or self.classes):
            self.among = " OR ".join(self.pairs[: len(self.models) - 1]) or "FALSE"

    def codes(self) -> dict[str, tuple[str, Callable[[Name | None], int]]]:
        """For each of the view's own columns: the table's, and how its values become numbers."""
        names, first = self.source["models"], partial(_code, Classes(self.source["classes"]))
        codes = [first] * len(names)
        for addition in self.source.get("added", ()):  # a newcomer goes by the classes of its own day
            codes[addition["after"] :] = [partial(_code, Classes(addition["classes"]))] * len(names)
        own = {alias: (name, code) for alias, name, code in zip(self.models, names, codes, strict=False)}
        return {**own, **dict.fromkeys(self.guesses, (self.source["guess"], first))}

    def survey(self, engine: Engine, values: Values | None = None) -> Survey:
        codes = self.codes()
        values = values or distinct_values(engine, [name for name, _ in codes.values()])
        codings = {alias: Coding(name, values[name], code) for alias, (name, code) in codes.items()}
        guessed_wrong = [one_if(f"{model} <> guess OR guess < 0") for model in self.models if self.guesses]
        weights = (random_words("columns", len(codes)) >> np.uint64(32)).tolist()
        shared = [one_if(f"m0 = {code} AND m1 = {code}") for code in self.classes]
        sums = [guessed_wrong, *[shared] * bool(shared)]
        return self._counted(
            self.view(engine, codings), codings, dict(zip(codes, weights, strict=True)), sums
        )

    def _counted(
        self, view: View, codings: Mapping[str, Coding], weights: Mapping[str, int], sums: list[list[str]]
    ) -> Survey:
        """`weights` are of the terms in a row's content. `sums` are for the counts after "differing"."""
        sums = [list(map(one_if, self.pairs)), *sums]
        content = " + ".join(f"CAST({term} AS BIGINT) * {weight}" for term, weight in weights.items())
        every = [" + ".join(codings) or "0", *(each for group in sums for each in group)]
        fingerprint, cells, still_holds = view.counted(content, self.among, self.cell, every)
        if cells[:, 2].sum() != sum(map(_total, codings.values())):
            raise SourceError(f"Two scans of {view.engine.name} found different values. {STAY_PUT}")
        ends = np.cumsum(list(map(len, sums)))[:-1]
        counts = fingerprint, cells[:, 0], cells[:, 1], *np.hsplit(cells[:, 3:], ends)
        return Survey(
            view, dict(zip(self.counted, map(np.ascontiguousarray, counts), strict=True)), still_holds
        )

    def arrays(self, rows: pa.Table) -> dict[str, NDArray[Any]]:
        kind = np.min_scalar_type(-len([self.source, *self.source.get("added", ())][-1]["classes"]) - 3)
        data = {"predictions": np.array([rows[model].to_pylist() for model in self.models], dtype=kind)}
        return data | {name: np.array(rows[name].to_pylist(), dtype=kind) for name in self.guesses}


def _code(classes: Classes, value: Name | None) -> int:
    return NO_ANSWER if (found := classes.code(value)) is None else found


def one_if(condition: str) -> str:
    return f"CASE WHEN {condition} THEN 1 ELSE 0 END"


def _total(coding: Coding) -> int:
    return sum(coding.code(value.meaning) * value.rows for value in coding.values)


class PairsCensus(AnswersCensus):
    """Each two models' disagreements, in each segment, are a stratum. In a population all of its rows are."""

    def __init__(self, options: Mapping[str, Any], hashing: type[Hashing] = Hashing) -> None:
        super().__init__(options, hashing)
        self._segments = options.get("segments")
        self.cell = "segment" if self._segments else self.cell

    def codes(self) -> dict[str, tuple[str, Callable[[Name | None], int]]]:
        codes, names = super().codes(), self._segments
        (first, code), failures = codes["m0"], set(self.source.get("failures", ()))
        codes["m0"] = first, lambda value: UNANSWERED if key(value) in failures else code(value)
        return codes | ({"segment": (self.source["segments"], numbering(names))} if names else {})

    def parts(self, counts: Counts) -> list[Part]:
        wanted = int(np.clip(_ROWS_IN_ALL // len(counts["cells"]), *_ROWS_PER_PAIR))
        earlier = [{"after": 0}, *self.source.get("added", ())][-1]["after"]
        # The pairs of earlier models read an earlier draw.
        wants = [wanted * (second >= earlier) for _, second in combinations(range(len(self.models)), 2)]
        regions, sizes = self.pairs, counts["differing"]
        if self.in_order:
            regions, sizes, wants = ["TRUE"], counts["sizes"][:, None], [_WITH_AGREEING * wanted]
        each_class = int(np.clip(_ROWS_IN_ALL // max(len(self.classes), 1), *_ROWS_PER_PAIR))
        return [
            Part(f"{self.cell} = {cell} AND {region}" if self._segments else region, size, want)
            for cell, own_sizes in zip(counts["cells"].tolist(), sizes.tolist(), strict=True)
            for region, size, want in zip(regions, own_sizes, wants, strict=True)
        ] + [Part(f"(m0 = {code} OR m1 = {code})", old + new, each_class) for code, old, new in self._fewer]

    def depths(self, counts: Counts, of_parts: Integers) -> Callable[[Any, Any, int | None], Integers]:
        of_parts = of_parts[: len(of_parts) - len(self.classes)]
        cells = np.broadcast_to(of_parts.reshape(len(counts["cells"]), -1), counts["differing"].shape)

        def between(model: int, others: Any, segment: int | None) -> Integers:
            return self._square(cells.min(axis=0) if segment is None else cells[segment], WHOLE)[
                model, others
            ]

        return between

    def arrays(self, rows: pa.Table) -> dict[str, NDArray[Any]]:
        own = {"segments": np.array(rows["segment"].to_pylist(), np.int16)} if self._segments else {}
        return super().arrays(rows) | own

    def pair_counts(self, counts: Counts, cells: Any) -> PairCounts:
        rows, differing, wrong = (
            counts[name][cells].sum(axis=0) for name in ("sizes", "differing", "guessed wrong")
        )
        guessed = wrong / self.guess_steps if self.guesses else np.zeros(len(self.models))
        return PairCounts(int(rows), self._square(differing, 0), guessed)

    def _square(self, of_pairs: Integers, own: int) -> Integers:
        """Values in the order of `pairs`, with `own` between a model and itself."""
        square = np.full((len(self.models), len(self.models)), own, dtype=np.int64)
        firsts, seconds = np.triu_indices(len(square), 1)
        square[firsts, seconds] = square[seconds, firsts] = of_pairs
        return square


class DissentCensus(AnswersCensus):
    """m0 is the model to measure. A cell is twice the others that differ, plus 1 if the guess does."""

    def __init__(self, options: Mapping[str, Any], hashing: type[Hashing] = Hashing) -> None:
        super().__init__(options, hashing)
        others = [f"2 * {one_if(f'm0 <> {other}')}" for other in self.models[1:]]
        self.cell = " + ".join(
            [self.cell, *others, *(one_if("m0 <> guess OR guess < 0") for _ in self.guesses)]
        )
        self.pairs, self.among, self.in_order = [], "TRUE", True

    def parts(self, counts: Counts) -> list[Part]:
        return [Part("TRUE", int(counts["sizes"].sum()), _ROWS)]

    def depths(self, counts: Counts, of_parts: Integers) -> Callable[[Any, Any, int | None], Integers]:
        return lambda *_: of_parts[0]

    def arrays(self, rows: pa.Table) -> dict[str, NDArray[Any]]:
        data = super().arrays(rows)
        own, others = np.split(data["predictions"], [1])
        dissent = {"dissent": self._dissent((others != own).sum(axis=0))} if len(others) else {}
        return data | {"predictions": own} | dissent

    def groups(self, counts: Counts, data: Data) -> Groups:
        cells = counts["cells"]
        dissent = self._dissent(cells // 2) if self.models[1:] else None
        return Groups(Signs(dissent, cells % 2.0 if self.guesses else None), counts["sizes"])

    def _dissent(self, differing: NDArray[Any]) -> NDArray[Any]:
        return (differing / len(self.models[1:])).astype(np.float32)
