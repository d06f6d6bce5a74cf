"""A table that stays in an engine, as a source of rows: the counts of all, and those fetched so far."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.arrays import Integers
from tiebreak.columns import Ids
from tiebreak.engines.answers import DissentCensus, PairsCensus
from tiebreak.engines.census import STAY_PUT, Census, Survey
from tiebreak.engines.draw import TableDraw
from tiebreak.engines.engine import Engine
from tiebreak.engines.long import LongLayout, Pivoted, model_names
from tiebreak.engines.newcomers import with_newcomers
from tiebreak.engines.opening import engine_at, engine_for
from tiebreak.engines.outputs import GradedPairsCensus, GradedRowsCensus
from tiebreak.engines.places import Hashing
from tiebreak.engines.scores import RANKS, ScoresCensus
from tiebreak.engines.shown import first_change
from tiebreak.errors import ChangedSourceError, SourceError, TiebreakWarning, VerificationError
from tiebreak.phrases import quoted
from tiebreak.stats.accuracy import Groups
from tiebreak.stats.counts import PairCounts
from tiebreak.stats.fingerprints import fingerprint
from tiebreak.stats.losses import Losses
from tiebreak.stats.order import WHOLE, Order
from tiebreak.stats.quantiles import Quantiles
from tiebreak.study.claim import Claim, Extension
from tiebreak.study.record import Record
from tiebreak.study.settings import Data, Settings
from tiebreak.study.source import Addition, Source

_AFTER_A_CHANGE = (
    "Give a copy of the table as it was, or start a new study with these labels: --reuse (in Python, "
    "known=study)."
)


_CENSUSES: dict[str, type[Census]] = {"pairs": PairsCensus, "rows": DissentCensus, "scores": ScoresCensus}
_OF_GRADES: dict[str, type[Census]] = {"pairs": GradedPairsCensus, "rows": GradedRowsCensus}


def census_for(strata: str, options: Mapping[str, Any], hashing: type[Hashing] = Hashing) -> Any:
    """By the strata that a claim names, and its kind of label."""
    return (_OF_GRADES if "grades" in options else _CENSUSES)[strata](options, hashing)


class EngineSource(Source):
    """The study's rows are numbered as they are fetched, known ones first, and so are their outputs."""

    holds_all = False
    on_trust = "The table's counts, and that these rows come first in its shuffle, were taken on trust."
    hashing = Hashing

    def __init__(self, settings: Settings, data: Data, strata: str) -> None:
        super().__init__(settings, data, strata)
        self._strata, self._units_in_all = strata, settings.rows
        self._rows, self.units = int(data["count of fingerprint"][0]), len(data["ids"])
        if "grades" in self.options:
            self.units = int(data["predictions"].max(initial=-1)) + 1
        source = self.options["source"]
        added = source.get("added", [])
        earlier = [
            source | {"models": source["models"][: each["after"]], "added": added[:stage]}
            for stage, each in enumerate(added)
        ]
        self.draws = [
            TableDraw(census_for(strata, self.options | {"source": each}, self.hashing), data, stage)
            for stage, each in enumerate([*earlier, source])
        ]
        self.census, self._first = self.draws[-1].census, self.draws[0]
        self.in_order, self.sets_aside = self.census.in_order, self.census.tail(self._first.counts) < WHOLE

    @cached_property
    def ids(self) -> Ids:
        return Ids(len(self.data["ids"]), self.data["ids"]["id"])

    def steering(self, claim: Claim) -> list[Any]:
        known = claim.units.ids[self.data["known_rows"].tolist()]
        return [*self._first.counts.values(), known, [self.options.get(name) for name in claim.steered_by]]

    def fingerprint(self, stage: int, of_rows: Callable[[], str]) -> str:
        return fingerprint(*self.draws[stage].counts.values())

    def rows(self, at_hand: int) -> int:
        return self._rows

    def order(self, key: str, at_hand: int, stage: int = 0) -> Order:
        return Order.by_place(key, self._rows, self.draws[stage].fetched)

    def pair_counts(self, losses: Losses) -> PairCounts:
        draw = next(each for each in self.draws if len(each.census.models) >= len(losses.answers))
        return draw.census.pair_counts(draw.counts, slice(None))

    def segment_counts(self, losses: Losses) -> list[PairCounts]:
        counts = self._first.counts
        cells = range(len(counts["cells"]) if self.options.get("segments") else 0)
        return [self.census.pair_counts(counts, [cell]) for cell in cells]

    def groups(self) -> Groups:
        return self.census.groups(self._first.counts, self.data)

    def shared_predictions(self, answers: Any, classes: list[int]) -> list[int]:
        return self._first.counts["shared"].sum(axis=0).tolist()

    def class_order(self, order: Order, code: int) -> Order:
        assert order.fetched is not None
        depth = self._first.depths[self.census.classes.index(code) - len(self.census.classes)]
        return replace(order, fetched=replace(order.fetched, depths=lambda *_: depth))

    def ranked(self, scores: Any, *, for_draws: bool) -> Quantiles:
        counts, tail = self._first.counts, self.data if for_draws else {}
        return Quantiles(*(tail.get(f"{name} with the tail", counts[name]) for name in RANKS))

    @property
    def needs_rows(self) -> bool:
        return any(draw.fetched.ran_out for draw in self.draws)

    def first_rows(self, key: str, survey: Survey) -> Data:
        tail = self.census.count_tail(survey.view, key, survey.counts)
        return tail | self._down_to([key], {0: self._first.first_depths()}, survey)

    def more_rows(self, keys: Sequence[str], table: Any) -> Data:
        depths = {stage: draw.next_depths() for stage, draw in enumerate(self.draws) if draw.fetched.ran_out}
        # The last draw's fingerprint covers every model, and every row that an earlier one reads.
        return self._down_to(keys, depths, self._surveyed(self.opened(table), self.draws[-1]))

    def extended(self, table: Any, settings: Settings, addition: Addition) -> Extension:
        engine, stage = self.opened(table), len(self.draws)
        if isinstance(engine, Pivoted):
            names = addition.from_columns(model_names(engine.long, engine.layout))
            engine, lacking = engine.with_newcomers(names)
        else:
            names, lacking = addition.from_columns(engine.preview.column_names), ""
        options, values = with_newcomers(engine, names, settings)
        census = census_for(self._strata, self.options | options, self.hashing)
        survey = census.survey(engine, values)
        # These scans lie between the survey and its closing check, so all of them see one table.
        self._surveyed(engine, self.draws[-1])
        survey.view.check_ids(self._rows)
        rows = self._as_held(survey.view.with_ids(list(self.ids)), engine)
        counts = {f"count of {name} {stage}": each for name, each in survey.counts.items()}
        data = counts | (arrays := census.arrays(rows)) | census.numbered(arrays, self.data)
        extension = addition.extension(census.units(survey.counts), options | census.findings(survey), data)
        claim = addition.claim_after(extension)
        after = cast(EngineSource, claim.source)
        fetched = after._down_to(claim.keys, {stage: after.draws[stage].first_depths()}, survey)
        warnings = [TiebreakWarning(lacking)] if lacking else []
        return extension._replace(data={**extension.data, **fetched}, warnings=warnings, source=engine)

    def _down_to(self, keys: Sequence[str], depths: dict[int, Integers], survey: Survey) -> Data:
        """`depths` are by stage, for the draws that are to go deeper."""
        heads = _stacked([self.draws[stage].heads(keys[stage], survey, own) for stage, own in depths.items()])
        self._check_shown(heads, survey.view.engine)
        data = self._joined(keys[0], heads, survey)
        # The counts and the rows come from separate queries, so a change between the two must show.
        if not survey.still_holds():
            raise SourceError(
                f"The rows of {survey.view.engine.name} changed while they were read. {STAY_PUT}"
            )
        for key, draw in zip(keys, self.draws, strict=True):
            data[draw.entry("places")] = draw.places(key, data["ids"]["id"].to_pylist())
        return data | {self.draws[stage].entry("depths"): own for stage, own in depths.items()}

    def check(self, keys: Sequence[str], record: Record) -> None:
        ids = list(self.ids)
        for key, draw in zip(keys, self.draws, strict=True):
            if len(set(ids)) < len(ids) or not np.array_equal(draw.fetched.places, draw.places(key, ids)):
                raise VerificationError(
                    "The stored rows are not in the order that their ids and the seed give."
                )
            counts = draw.counts
            if len(draw.depths) != len(draw.census.parts(counts)) or counts["fingerprint"][0] != self._rows:
                raise VerificationError("The stored counts are not those that the settings call for.")
        if self.census.units(self.draws[-1].counts) != self._units_in_all:
            raise VerificationError("The stored counts are not those that the settings call for.")

    def check_against(self, keys: Sequence[str], table: Any) -> None:
        *_, survey = [self._surveyed(table, draw) for draw in self.draws]
        survey.view.check_ids(self._rows)
        heads = [draw.heads(key, survey, draw.depths) for key, draw in zip(keys, self.draws, strict=True)]
        others = sorted(set(self.ids).difference(*(each["id"].to_pylist() for each in heads)))
        self._as_held(_stacked([*heads, *([survey.view.with_ids(others)] if others else [])]), table)
        for name, counted in self.census.count_tail(survey.view, keys[0], survey.counts).items():
            if not np.array_equal(self.data.get(name, ()), counted):
                raise ChangedSourceError(f"The study's scores do not rank as they do in {table.name}.")

    def _as_held(self, rows: pa.Table, engine: Engine) -> pa.Table:
        """The rows in the study's order. They must be the study's rows, and hold what it holds."""
        if set(rows["id"].to_pylist()) != set(self.ids):
            raise ChangedSourceError(f"The study's rows are not the first of {engine.name} in its shuffle.")
        rows = rows.take(pc.index_in(self.ids.column(), value_set=rows["id"].cast(pa.large_string())))
        data = (arrays := self.census.arrays(rows)) | self.census.numbered(arrays, self.data)
        if not all(_equal(self.data[name], own) for name, own in data.items()):
            raise ChangedSourceError(f"The study's rows do not hold what they hold in {engine.name}.")
        self._check_shown(rows, engine)
        return rows

    def _check_shown(self, rows: pa.Table, engine: Engine) -> None:
        """For those of `rows` that the study has. The fingerprint leaves out what labellers see."""
        ids = rows["id"].cast(pa.large_string())
        places = pc.index_in(ids, value_set=self.ids.column().combine_chunks())
        rows, places = rows.filter(places.is_valid()), places.drop_null()
        for place, name in enumerate(self.census.source["shown"]):
            then, now = self.data["shown"][name].take(places), rows[f"s{place}"]
            if (row := first_change(then, now, engine.preview[name].type)) is not None:
                raise ChangedSourceError(
                    f"What labellers see has changed in {engine.name}: for the id "
                    f"{quoted(rows['id'][row].as_py())}, {quoted(name)} was {quoted(then[row].as_py())} and "
                    f"is now {quoted(now[row].as_py())}. {_AFTER_A_CHANGE}"
                )

    def opened(self, table: Any) -> Engine:
        source = self.options["source"]
        if table is not None:
            engine = engine_for(table, (source["address"] or {}).get("table"))
        elif source["address"] is not None:
            engine = engine_at(**source["address"])
        else:
            raise SourceError(
                "A study cannot keep its Ibis table or Spark DataFrame, so that has to be given again."
            )
        if "long" not in source:
            return engine
        long = engine.long if isinstance(engine, Pivoted) else engine
        return Pivoted(long, LongLayout(**source["long"]), source["models"])

    def _surveyed(self, engine: Engine, draw: TableDraw) -> Survey:
        survey: Survey = draw.census.survey(engine)
        if not all(np.array_equal(survey.counts[name], kept) for name, kept in draw.counts.items()):
            rows = int(survey.counts["fingerprint"][0])
            how = (
                f"It has {rows:,} rows, not {self._rows:,}"
                if rows != self._rows
                else "Its ids or values differ"
            )
            raise ChangedSourceError(
                f"The study began with other rows than {engine.name} now has. {how}. {_AFTER_A_CHANGE}"
            )
        return survey

    def _joined(self, key: str, heads: pa.Table, survey: Survey) -> dict[str, Any]:
        """The study's data with the new ones among these rows appended, so that no row's number changes."""
        had, ids = set(self.ids), heads["id"].to_pylist()
        fresh = {name: row for row, name in enumerate(ids) if name not in had}  # two draws may share one
        in_turn = sorted(zip(self._first.places(key, list(fresh)).tolist(), fresh, strict=True))
        new = [fresh[name] for _, name in in_turn]
        # Even where no label is needed, one row has to show what the columns are.
        rows = heads.take(pa.array(new, pa.int64())) if new or had else survey.view.any_row()
        data = rows_as_data(self.census, rows)
        for name, more in data.items():
            old = self.data[name]
            data[name] = (
                _stacked([old, more]) if isinstance(old, pa.Table) else np.concatenate((old, more), -1)
            )
        return data | self.census.numbered(data, self.data)


def rows_as_data(census: Census, rows: pa.Table) -> dict[str, Any]:
    data: dict[str, Any] = {"ids": pa.table({"id": rows["id"].cast(pa.large_string())})}
    if names := census.source["shown"]:
        data["shown"] = pa.table({name: rows[f"s{place}"] for place, name in enumerate(names)})
    return data | census.arrays(rows)


def _equal(one: Any, other: Any) -> bool:
    return one.equals(other) if isinstance(one, pa.Table) else np.array_equal(one, other)


def _stacked(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="permissive")
