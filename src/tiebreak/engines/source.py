"""A job on the rows fetched so far and the counts of all of them."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.arrays import Integers
from tiebreak.engines.census import STAY_PUT, Census, Counts, Survey
from tiebreak.engines.engine import Engine
from tiebreak.engines.opening import engine_at, engine_for
from tiebreak.engines.shown import first_change
from tiebreak.errors import ChangedSourceError, SourceError, TiebreakError, VerificationError
from tiebreak.limits import one_of
from tiebreak.phrases import quoted
from tiebreak.stats.order import WHOLE
from tiebreak.stats.sample import Fetched, digests, hash_prefix, places_of
from tiebreak.study.claim import Claim, Extension
from tiebreak.study.record import Record
from tiebreak.study.settings import Data, Settings
from tiebreak.study.units import Units

# A stratum that runs out is fetched this many times as deep, and so are those about to.
_GROWTH = 8
_AFTER_A_CHANGE = (
    "Give a copy of the table as it was, or start a new study with these labels: --reuse (in Python, "
    "known=study)."
)


class EngineClaim(Claim):
    """Goes before a job's own class. The study's rows are numbered as they are fetched, known ones first."""

    census_kind: ClassVar[type[Census]]
    steered_by: ClassVar[tuple[str, ...]]
    """The options that its test depends on."""
    on_trust = "The table's counts, and that these rows come first in its shuffle, were taken on trust."

    def __init__(self, settings: Settings, data: Data) -> None:
        super().__init__(settings, data)
        # The job's own code picks a test by `version`, and must not take this for a study of format 1.
        self.version += 1

    @cached_property
    def census(self) -> Census:
        return self.census_kind(self.options)

    @cached_property
    def counts(self) -> Counts:
        return {name: self.data[f"count of {name}"] for name in self.census.counted}

    @cached_property
    def sample(self) -> Fetched:
        return Fetched(self.rows, self.data["places"], self.data["depths"])

    @cached_property
    def units(self) -> Units:
        return Units(self.data, len(self.data["ids"]))

    def steering(self) -> list[Any]:
        known = self.units.ids[self.data["known_rows"].tolist()]
        return [*self.counts.values(), known, [self.options.get(name) for name in self.steered_by]]

    @property
    def needs_rows(self) -> bool:
        return bool(self.sample.ran_out)

    def first_rows(self, survey: Survey) -> Data:
        parts = self.census.parts(self.counts)
        depths = [min(WHOLE * part.wanted // max(part.size, 1), WHOLE) for part in parts]
        return self._down_to(np.array(depths, dtype=np.int64), survey)

    def more_rows(self, source: Any) -> Data:
        depths = before = self.sample.depths
        for end in list(self.sample.ran_out):
            depths = np.where(before >= end, np.maximum(depths, min(_GROWTH * end, WHOLE)), depths)
        return self._down_to(depths, self._surveyed(self.opened(source)))

    def _down_to(self, depths: Integers, survey: Survey) -> Data:
        heads = self._heads(survey, depths)
        self._check_shown(heads, survey.view.engine)
        data = self._joined(heads, survey)
        # The counts and the rows come from separate queries, so a change between the two must show.
        if not survey.still_holds():
            raise SourceError(
                f"The rows of {survey.view.engine.name} changed while they were read. {STAY_PUT}"
            )
        return data | {"depths": depths}

    def extended(self, *arguments: Any, **given: Any) -> Extension:
        raise TiebreakError(
            "A study of a table in a database cannot take more models. Start another with all of them, and "
            "bring these labels with --reuse (in Python, known=study)."
        )

    def check(self, record: Record) -> None:
        super().check(record)
        one_of("scope", self.options["scope"], ["pool"])
        ids, depths = self.units.ids, self.sample.depths
        if len(set(ids)) < len(ids) or not np.array_equal(self.sample.places, places_of(self.key, ids)):
            raise VerificationError("The stored rows are not in the order that their ids and the seed give.")
        if len(depths) != len(self.census.parts(self.counts)) or self.counts["fingerprint"][0] != self.rows:
            raise VerificationError("The stored counts are not those that the settings call for.")

    def check_against(self, source: Any) -> None:
        survey = self._surveyed(self.opened(source))
        name, ids = survey.view.engine.name, self.units.ids
        survey.view.check_ids(self.rows)
        heads = self._heads(survey, self.sample.depths)
        others = sorted(set(ids) - set(heads["id"].to_pylist()))
        rows = _stacked([heads.drop_columns("depth"), *([survey.view.with_ids(others)] if others else [])])
        places = pc.index_in(ids.column(), value_set=rows["id"].cast(pa.large_string()))
        if len(rows) != len(ids) or places.null_count:
            raise ChangedSourceError(f"The study's rows are not the first of {name} in its shuffle.")
        if not all(
            np.array_equal(self.data[key], own) for key, own in self.census.arrays(rows.take(places)).items()
        ):
            raise ChangedSourceError(f"The study's rows do not hold what they hold in {name}.")
        self._check_shown(rows, survey.view.engine)

    def _check_shown(self, rows: pa.Table, engine: Engine) -> None:
        """For those of `rows` that the study has. The fingerprint leaves out what labellers see."""
        ids = rows["id"].cast(pa.large_string())
        places = pc.index_in(ids, value_set=self.units.ids.column().combine_chunks())
        rows, places = rows.filter(places.is_valid()), places.drop_null()
        for place, name in enumerate(self.census.source["shown"]):
            then, now = self.data["shown"][name].take(places), rows[f"s{place}"]
            if (row := first_change(then, now, engine.preview[name].type)) is not None:
                raise ChangedSourceError(
                    f"What labellers see has changed in {engine.name}: for the id "
                    f"{quoted(rows['id'][row].as_py())}, {quoted(name)} was {quoted(then[row].as_py())} and "
                    f"is now {quoted(now[row].as_py())}. {_AFTER_A_CHANGE}"
                )

    def opened(self, source: Any) -> Engine:
        address = self.options["source"]["address"]
        if source is not None:
            return engine_for(source, (address or {}).get("table"))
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
                f"It has {rows:,} rows, not {self.rows:,}"
                if rows != self.rows
                else "Its ids or values differ"
            )
            raise ChangedSourceError(
                f"The study began with other rows than {engine.name} now has. {how}. {_AFTER_A_CHANGE}"
            )
        return survey

    def _heads(self, survey: Survey, depths: Integers) -> pa.Table:
        conditions = [part.condition for part in self.census.parts(self.counts)]
        strata = list(zip(conditions, depths.tolist(), strict=True))
        rows = survey.view.heads(hash_prefix(self.key), strata, self.census.among)
        ids = rows["id"].to_pylist()
        if len(set(ids)) < len(ids) or (places_of(self.key, ids) >= rows["depth"].to_pylist()).any():
            raise SourceError(f"The ids of {survey.view.engine.name} are repeated, or are not text in UTF-8.")
        return rows

    def _joined(self, heads: pa.Table, survey: Survey) -> dict[str, Any]:
        """The study's data with the new ones among these rows appended, so that no row's number changes."""
        had, ids = set(self.units.ids), heads["id"].to_pylist()
        new = [
            row
            for _, row in sorted(zip(digests(self.key, ids), range(len(ids)), strict=True))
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
        return data | {"places": places_of(self.key, data["ids"]["id"].to_pylist())}


def rows_as_data(census: Census, rows: pa.Table) -> dict[str, Any]:
    data: dict[str, Any] = {"ids": pa.table({"id": rows["id"].cast(pa.large_string())})}
    if names := census.source["shown"]:
        data["shown"] = pa.table({name: rows[f"s{place}"] for place, name in enumerate(names)})
    return data | census.arrays(rows)


def _stacked(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="permissive")
