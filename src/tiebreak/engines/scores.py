"""Scores, counted by an engine: exact ranks for many of them, and bands of ranks as strata."""

import math
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sqlglot import exp

from tiebreak.arrays import Integers
from tiebreak.engines.census import Census, Counts, Part, Survey
from tiebreak.engines.engine import Engine
from tiebreak.engines.places import STEP, Hashing
from tiebreak.engines.trees import parsed, selecting
from tiebreak.engines.view import View
from tiebreak.errors import TiebreakError
from tiebreak.phrases import counted, quoted
from tiebreak.stats.order import WHOLE

# Knots are so close that about this many span the table. Near either end, where a rare class lies, they
# are closer still: a knot's distance from the end is at least the second number of steps.
_KNOTS, _STEPS_FROM_AN_END = 1 << 17, 1 << 10
# The bands reach this far from either end.
_BAND_REACHES = 2_000 * 2 ** np.arange(22)
_ROWS_PER_BAND, _ROWS_OF_A_POPULATION = 4_000, 30_000
# At most about this many rows, and this share of them, can be set aside. A study's grids depend on both.
_TAIL_ROWS, _TAIL_SHARE = 50_000, 4
RANKS = ("knots", "below", "at", "next lower")
# A knot is a score whose rows include a multiple of the step, or a neighbour of one that has many rows.
_KNOTS_SQL = """
    is_named = 1 OR below % step = 0 OR below % step + n > step
    OR n_under > step OR n_over > step OR n_over IS NULL"""


class ScoresCensus(Census):
    """The view has the column score."""

    counted = ("fingerprint", *RANKS)

    def __init__(self, options: Mapping[str, Any], hashing: type[Hashing] = Hashing) -> None:
        super().__init__(options, hashing)
        # A promise passes over no row that it does not read, so bands serve it for new rows too.
        self.has_tail = self.in_order or self.source.get("bands and tail", False)
        self.in_order &= not self.source.get("bands and tail")

    def survey(self, engine: Engine) -> Survey:
        column = engine.column(self.source["score"])
        # Adding zero turns -0.0 into 0.0.
        view = self.view(engine, {"score": exp.cast(column, "DOUBLE") + exp.cast("0", "DOUBLE")})
        # DuckDB answers a plain comparison from a file's statistics, which leave NaN out.
        usable, finite = "score - score = 0 OR score < 0", "score - score = 0"
        query = view.select(
            "COUNT(*)",
            f"COUNT(CASE WHEN {usable} THEN 1 END)",
            f"MAX(CASE WHEN {finite} THEN ABS(score) END)",
        )
        rows, scored, largest = engine.rows(query, "Checking the scores")[0]
        name = f"the column {quoted(self.source['score'])} of {engine.name}"
        if scored < rows or not rows:
            missing = counted(rows - scored, "row")
            raise TiebreakError(f"In {name}, the score is empty or no number on {missing}. Leave those out.")
        if engine.is_whole_number(self.source["score"]) and largest >= 2**53:
            raise TiebreakError(
                f"The scores in {name} are too large to compare exactly. Subtract a constant."
            )
        fingerprint, _, still_holds = view.counted(_bits(), self.among)
        return Survey(view, {"fingerprint": fingerprint} | _ranks(view, rows), still_holds)

    def tail(self, counts: Counts) -> int:
        share = min(WHOLE * _TAIL_ROWS // int(counts["fingerprint"][0]), WHOLE // _TAIL_SHARE)
        return WHOLE - share // STEP * STEP * self.has_tail

    def count_tail(self, view: View, key: str, counts: Counts) -> Counts:
        """A population's cuts are scores of the rows that are set aside, so those become knots too."""
        if not self.has_tail:
            return {}
        ranks = _ranks(view, int(counts["fingerprint"][0]), view.tail(key, self.tail(counts)))
        return {f"{name} with the tail": each for name, each in ranks.items()}

    def parts(self, counts: Counts) -> list[Part]:
        if self.in_order:
            return [Part("TRUE", int(counts["fingerprint"][0]), _ROWS_OF_A_POPULATION)]
        edges = band_edges(counts)
        cuts = np.append(counts["knots"], np.inf)[counts["below"].searchsorted(edges)].tolist()
        return [
            Part(f"score >= {_double(low)} AND score < {_double(high)}", size, _ROWS_PER_BAND)
            for (low, high), size in zip(pairwise(cuts), np.diff(edges).tolist(), strict=True)
        ]

    def depths(self, counts: Counts, of_parts: Integers) -> Callable[[Any, Any, int | None], Integers]:
        if self.in_order:
            return lambda low, *_: np.full(len(low), of_parts[0])
        edges = band_edges(counts)

        def between(low: Integers, high: Integers, _: int | None) -> Integers:
            overlaps = (edges[:-1] < high[:, None]) & (edges[1:] > low[:, None])
            return np.where(overlaps, of_parts, WHOLE).min(axis=1)

        return between

    def arrays(self, rows: pa.Table) -> dict[str, NDArray[Any]]:
        return {"scores": np.array(rows["score"].to_pylist(), dtype=np.float64)}


def band_edges(counts: Counts) -> Integers:
    """The number of rows below each band, and then of all rows. A band starts at a knot."""
    rows = int(counts["fingerprint"][0])
    starts = np.append(counts["below"], rows)
    sizes = _BAND_REACHES[: _BAND_REACHES.searchsorted(rows // 2)]
    return np.unique(
        starts[
            np.concatenate(
                ([0, -1], starts.searchsorted(sizes), starts.searchsorted(rows - sizes, "right") - 1)
            )
        ]
    )


def _bits() -> str:
    """The score's sign, exponent and digits as one whole number. Its text would differ between engines."""
    size = f"LEAST(GREATEST(ABS(score), {_double(1e-300)}), {_double(1e300)})"
    # The logarithm may be off by one next to a power of two. All the rest is exact, and makes up for that.
    exponent = f"FLOOR(LN({size}) / {_double(math.log(2))})"
    digits = f"{size} / POWER({_double(2.0)}, {exponent})"
    below, within, above = (
        f"CAST({digits} * {_double(2.0 ** (52 - off))} AS BIGINT) "
        f"+ CAST({exponent} + {1022 + off} AS BIGINT) * {2**52}"
        for off in (-1, 0, 1)
    )
    either = f"CASE WHEN {digits} < 1 THEN {below} WHEN {digits} < 2 THEN {within} ELSE {above} END"
    return f"CAST(SIGN(score) AS BIGINT) * {either}"


def _ranks(view: View, rows: int, also: exp.Expr | None = None) -> Counts:
    """For the knots, which include the score of each row where `also` holds."""
    knots = sorted(map(tuple, view.engine.rows(_knots(view, rows, also), "Ranking the scores")))
    return dict(zip(RANKS, map(np.array, zip(*knots, strict=True)), strict=True))


def _knots(view: View, rows: int, also: exp.Expr | None) -> Any:
    in_order = "OVER (ORDER BY score)"
    named = exp.Literal.number(0) if also is None else exp.Max(this=exp.case().when(also, "1").else_("0"))
    distinct = view.select("score", "COUNT(*) AS n", named.as_("is_named")).group_by("score")
    ranked = selecting(
        "score",
        "n",
        "is_named",
        f"CAST(SUM(n) {in_order} - n AS BIGINT) AS below",
        f"COALESCE(LAG(score) {in_order}, score) AS next_lower",
        f"LAG(n) {in_order} AS n_under",
        f"LEAD(n) {in_order} AS n_over",
    ).from_(distinct.subquery("d", copy=False), copy=False)
    steps = [1 << power for power in range(((rows - 1) // _KNOTS).bit_length() + 1)]
    from_an_end = f"LEAST(below, {rows} - below - n)"
    whens = (f"WHEN {from_an_end} >= {step * _STEPS_FROM_AN_END} THEN {step}" for step in reversed(steps))
    stepped = selecting("r.*", f"CASE {' '.join(whens)} ELSE 1 END AS step").from_(
        ranked.subquery("r", copy=False), copy=False
    )
    return (
        selecting("score", "below", "n", "next_lower")
        .from_(stepped.subquery("s", copy=False), copy=False)
        .where(parsed(_KNOTS_SQL), copy=False)
    )


def _double(number: float) -> str:
    return f"CAST('{repr(number).replace('inf', 'Infinity')}' AS DOUBLE)"
