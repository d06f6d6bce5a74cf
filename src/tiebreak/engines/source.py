"""A table that stays in an engine, as a source of rows: the counts of all, and those fetched so far."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.arrays import Integers
from tiebreak.columns import Ids
from tiebreak.engines.answers import DissentCensus, PairsCensus
from tiebreak.engines.census import STAY_PUT, Census, Counts, Survey
from tiebreak.engines.engine import Engine
from tiebreak.engines.opening import engine_at, engine_for
from tiebreak.engines.places import digests, hash_prefix, places_of
from tiebreak.engines.scores import ScoresCensus
from tiebreak.engines.shown import first_change
from tiebreak.errors import ChangedSourceError, SourceError, VerificationError
from tiebreak.limits import one_of
from tiebreak.phrases import quoted
from tiebreak.stats.accuracy import Groups
from tiebreak.stats.counts import PairCounts
from tiebreak.stats.losses import Losses
from tiebreak.stats.order import WHOLE, Fetched, Order
from tiebreak.stats.quantiles import Quantiles
from tiebreak.study.claim import Claim
from tiebreak.study.record import Record
from tiebreak.study.settings import Data, Settings
from tiebreak.study.source import Source

# A stratum that runs out is fetched this many times as deep, and so are those about to.
_GROWTH = 8
_AFTER_A_CHANGE = (
    "Give a copy of the table as it was, or start a new study with these labels: --reuse (in Python, "
    "known=study)."
)


CENSUSES: dict[str, type[Census]] = {"pairs": PairsCensus, "rows": DissentCensus, "scores": ScoresCensus}
"""By the strata that a claim names."""


class EngineSource(Source):
    """The study's rows are numbered as they are fetched, known ones first."""

    holds_all = False
    on_trust = "The table's counts, and that these rows come first in its shuffle, were taken on trust."

    def __init__(self, settings: Settings, data: Data, strata: str) -> None:
        super().__init__(settings, data, strata)
        self.census: Any = CENSUSES[strata](self.options)
        self._rows, self.units = settings.rows, len(data["ids"])

    @cached_property
    def counts(self) -> Counts:
        return {name: self.data[f"count of {name}"] for name in self.census.counted}

    @cached_property
    def ids(self) -> Ids:
        return Ids(self.units, self.data["ids"]["id"])

    @cached_property
    def fetched(self) -> Fetched:
        return Fetched(self.data["places"], self.census.depths(self.counts, self.data["depths"]))

    def steering(self, claim: Claim) -> list[Any]:
        known = self.ids[self.data["known_rows"].tolist()]
        return [*self.counts.values(), known, [self.options.get(name) for name in claim.steered_by]]

    def rows(self, at_hand: int) -> int:
        return self._rows

    def order(self, key: str, at_hand: int) -> Order:
        return Order.by_place(key, self._rows, self.fetched)

    def pair_counts(self, losses: Losses) -> PairCounts:
        return self.census.pair_counts(self.counts, slice(None))

    def segment_counts(self, losses: Losses) -> list[PairCounts]:
        cells = range(len(self.counts["cells"]) if self.options.get("segments") else 0)
        return [self.census.pair_counts(self.counts, [cell]) for cell in cells]

    def groups(self) -> Groups:
        return Groups(self.census.signs(self.counts["cells"]), self.counts["sizes"])

    def ranked(self, scores: Any) -> Quantiles:
        return Quantiles(*(self.counts[name] for name in ("knots", "below", "at", "next lower")))

    @property
    def needs_rows(self) -> bool:
        return bool(self.fetched.ran_out)

    def first_rows(self, key: str, survey: Survey) -> Data:
        parts = self.census.parts(self.counts)
        depths = [min(WHOLE * part.wanted // max(part.size, 1), WHOLE) for part in parts]
        return self._down_to(key, np.array(depths, dtype=np.int64), survey)

    def more_rows(self, key: str, table: Any) -> Data:
        depths = before = self.data["depths"]
        for end in list(self.fetched.ran_out):
            depths = np.where(before >= end, np.maximum(depths, min(_GROWTH * end, WHOLE)), depths)
        return self._down_to(key, depths, self._surveyed(self.opened(table)))

    def _down_to(self, key: str, depths: Integers, survey: Survey) -> Data:
        heads = self._heads(key, survey, depths)
        self._check_shown(heads, survey.view.engine)
        data = self._joined(key, heads, survey)
        # The counts and the rows come from separate queries, so a change between the two must show.
        if not survey.still_holds():
            raise SourceError(
                f"The rows of {survey.view.engine.name} changed while they were read. {STAY_PUT}"
            )
        return data | {"depths": depths}

    def check(self, key: str, record: Record) -> None:
        one_of("scope", self.options["scope"], ["pool"])
        ids, depths = self.ids, self.data["depths"]
        if len(set(ids)) < len(ids) or not np.array_equal(self.data["places"], places_of(key, ids)):
            raise VerificationError("The stored rows are not in the order that their ids and the seed give.")
        if len(depths) != len(self.census.parts(self.counts)) or self.counts["fingerprint"][0] != self._rows:
            raise VerificationError("The stored counts are not those that the settings call for.")

    def check_against(self, key: str, table: Any) -> None:
        survey = self._surveyed(table)
        name, ids = survey.view.engine.name, self.ids
        survey.view.check_ids(self._rows)
        heads = self._heads(key, survey, self.data["depths"])
        others = sorted(set(ids) - set(heads["id"].to_pylist()))
        rows = _stacked([heads.drop_columns("depth"), *([survey.view.with_ids(others)] if others else [])])
        places = pc.index_in(ids.column(), value_set=rows["id"].cast(pa.large_string()))
        if len(rows) != len(ids) or places.null_count:
            raise ChangedSourceError(f"The study's rows are not the first of {name} in its shuffle.")
        if not all(
            np.array_equal(self.data[name], own)
            for name, own in self.census.arrays(rows.take(places)).items()
        ):
            raise ChangedSourceError(f"The study's rows do not hold what they hold in {name}.")
        self._check_shown(rows, survey.view.engine)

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
        address = self.options["source"]["address"]
        if table is not None:
            return engine_for(table, (address or {}).get("table"))
        if address is None:
            raise SourceError(
                "A study cannot keep its Ibis table or Spark DataFrame, so that has to be given again."
            )
        return engine_at(**address)

    def _surveyed(self, engine: Engine) -> Survey:
        survey = self.census.survey(engine)
        if not all(np.array_equal(survey.counts[name], kept) for name, kept in self.counts.items()):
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

    def _heads(self, key: str, survey: Survey, depths: Integers) -> pa.Table:
        conditions = [part.condition for part in self.census.parts(self.counts)]
        strata = list(zip(conditions, depths.tolist(), strict=True))
        rows = survey.view.heads(hash_prefix(key), strata, self.census.among)
        ids = rows["id"].to_pylist()
        if len(set(ids)) < len(ids) or (places_of(key, ids) >= rows["depth"].to_pylist()).any():
            raise SourceError(f"The ids of {survey.view.engine.name} are repeated, or are not text in UTF-8.")
        return rows

    def _joined(self, key: str, heads: pa.Table, survey: Survey) -> dict[str, Any]:
        """The study's data with the new ones among these rows appended, so that no row's number changes."""
        had, ids = set(self.ids), heads["id"].to_pylist()
        new = [
            row
            for _, row in sorted(zip(digests(key, ids), range(len(ids)), strict=True))
            if ids[row] not in had
        ]
        # Even where no label is needed, one row has to show what the columns are.
        rows = heads.take(pa.array(new, pa.int64())) if new or had else survey.view.any_row()
        data = rows_as_data(self.census, rows)
        for name, more in data.items():
            old = self.data[name]
            data[name] = (
                _stacked([old, more]) if isinstance(old, pa.Table) else np.concatenate((old, more), -1)
            )
        return data | {"places": places_of(key, data["ids"]["id"].to_pylist())}


def rows_as_data(census: Census, rows: pa.Table) -> dict[str, Any]:
    data: dict[str, Any] = {"ids": pa.table({"id": rows["id"].cast(pa.large_string())})}
    if names := census.source["shown"]:
        data["shown"] = pa.table({name: rows[f"s{place}"] for place, name in enumerate(names)})
    return data | census.arrays(rows)


def _stacked(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="permissive")
