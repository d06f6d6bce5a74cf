"""What a claim needs to be about these rows and about new ones: the evidence for each, and its words."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tiebreak.arrays import Rows
from tiebreak.errors import TiebreakError, VerificationError
from tiebreak.labels import SKIP, Label
from tiebreak.learner import Learner
from tiebreak.limits import one_of
from tiebreak.phrases import rounded, sentences
from tiebreak.policies.falling_back import FallingBack
from tiebreak.stats.draws import Clusters, StepToSource
from tiebreak.stats.order import Order
from tiebreak.stats.proof import Terms
from tiebreak.stats.stakes import FOR_POOL, FOR_POPULATION, Rule
from tiebreak.study import seen
from tiebreak.study.claim import Claim
from tiebreak.study.record import Record
from tiebreak.study.result import Status, confidence, opening
from tiebreak.study.sample import NO_ROWS, SCOPES, FairRows, first_scope, in_scope
from tiebreak.study.settings import Settings

# Where a study stops on the step from its table to the source, that step has this share of δ.
_STEP_SHARE = 0.7
_LEAST_GROWTH, _MOST_ROWS_TO_ADVISE = 1.5, 1e8
_UNTUNED = "--untuned (in Python, untuned=True)"


class ScopedClaim(Claim):
    """A study stops on one scope. A second claim on the same data says what its labels prove in the other."""

    items = "rows"
    """What the rows of the table are called."""
    not_tuned = "it was not"
    """The words that go before "tuned on"."""
    stops = True
    """False for that second claim."""
    calls_for_rows = True

    @property
    def population(self) -> bool:
        return self.options["scope"] == "population"

    @property
    def reads_draws(self) -> bool:
        """Whether it is about new rows, and reads the table's one by one as draws from their source.

        Otherwise it tests sums over the table, and for new rows takes a `step` from those.
        """
        return self.population and self.reads_draws_of(self.sample)

    @abstractmethod
    def reads_draws_of(self, sample: FairRows) -> bool: ...

    @property
    def known(self) -> Rows | None:
        """The labels that are facts. Among draws none is, as leaving them out would bias the sample."""
        return None if self.reads_draws else self.facts_known

    @property
    def facts_known(self) -> Rows:
        """In the very order that chose them, known labels are part of the sample."""
        return NO_ROWS if "order" in self.options else self.data["known_rows"]

    def stakes(self, stage: int = 0) -> Rule:
        """For its comparisons or, from stage 1 on, for those that added models brought."""
        return FOR_POPULATION if self.reads_draws else FOR_POOL

    def order(self, key: str | None = None, stage: int = 0) -> Order:
        """Of all the rows."""
        order = self.source.order(key or self.key, len(self.units.item_ids), stage)
        return order if self.calls_for_rows else order.quiet()

    @cached_property
    def sample(self) -> FairRows:
        if self.options.get("untuned"):
            return FairRows(self._clusters, NO_ROWS, NO_ROWS, spent=False, untuned=True)
        return self.sample_without(self.seen_before, spent=False)

    def sample_without(self, seen: Rows, *, spent: bool) -> FairRows:
        units, rows = self.units, self.source.rows(len(self.units.item_ids))
        known = np.unique(np.array([units.item(row) for row in self.data["known_rows"].tolist()], dtype=int))
        known = np.setdiff1d(
            known, self.data.get("fair", NO_ROWS)
        )  # those were labelled after the models came
        found = FairRows.leaving_out(self._clusters, seen, known, spent=spent or "all_seen" in self.options)
        # Of a table that is not at hand, rows can be left out only as they come in the order.
        uncounted = (
            len(seen) and not self.source.holds_all and (found.is_clustered or not self.source.in_order)
        )
        picked = len(found.doubted) and self.look_picked(found.doubted)
        return (
            replace(found, spent=True)
            if len(found.seen) + len(found.doubted) >= rows or uncounted or picked
            else found
        )

    def fair_as_in(self, earlier: Claim) -> Rows | None:
        """Candidates that answer as they did on all of its items have not been tuned on its labels."""
        if not (isinstance(earlier, ScopedClaim) and self.source.holds_all and earlier.source.holds_all):
            return None
        if earlier.job != self.job or "additions" in earlier.options:
            return None
        found = pc.index_in(earlier.units.item_ids.column(), self.units.item_ids.column().combine_chunks())
        if found.null_count:
            return None
        places = found.to_numpy().astype(np.int64)
        then, now = earlier.outputs(np.arange(len(places))), self.outputs(places)
        sample = earlier.sample_without(earlier.seen_before, spent=False)
        if len(then) != len(now) or not all(map(pa.ChunkedArray.equals, then, now)) or sample.spent:
            return None
        return np.delete(places, np.union1d(sample.seen, sample.doubted))

    @abstractmethod
    def outputs(self, items: Rows) -> list[pa.ChunkedArray]:
        """What each model, or the score, says of these."""

    @property
    def latest_sample(self) -> FairRows:
        """The one that its sentences tell of."""
        return self.sample

    def look_picked(self, known: Rows) -> bool:
        """Whether these items are plainly no random part of the table, so that the rest are none either."""
        return False

    @property
    def seen_before(self) -> Rows:
        if "set_aside" in self.data or "seen" not in self.data:
            return self.data.get("set_aside", NO_ROWS)
        return seen.marked(self.data, self.units, self.data["seen"], is_whole=False)

    @property
    def _clusters(self) -> Clusters:
        if (found := self.options.get("cluster")) is None:
            return Clusters(self.source.rows(len(self.units.item_ids)))
        return Clusters(found["number"], found["largest"], self.data.get("clusters"))

    def reached(self, answered: Sequence[int]) -> Rows | None:
        own = np.setdiff1d(np.array(answered, dtype=np.int64), self.data["known_rows"])
        before = np.union1d(self.seen_before, self.passed_over)
        if self.sample_without(before, spent=False).spent or (len(own) and not self.reads_a_prefix):
            return None
        order = self.order().without(before).items.astype(np.int64)
        places = np.flatnonzero(np.isin(order, [self.units.item(row) for row in own.tolist()]))
        stop = int(places.max(initial=-1)) + 1
        if stop > len(self.order().without(before).unbroken().items):  # some rows before it are not at hand
            return None
        reads_on = stop > 0 or (self.population and self.reads_a_prefix)
        return np.union1d(before, order[: self.read_on(order, stop) if reads_on else 0])

    @property
    def passed_over(self) -> Rows:
        """The items that the study had reached when its newest tests began."""
        return NO_ROWS

    @property
    def reads_a_prefix(self) -> bool:
        """Whether all that it asks about lies in a first part of its order, which is at hand."""
        return self.source.in_order and not self.sample.is_clustered

    def read_on(self, order: Rows, stop: int) -> int:
        """How far its tests get with no label beyond this place."""
        return stop

    def step(self, sample: FairRows | None = None, part: float = 1.0) -> StepToSource | None:
        """Its risk is a share of δ, of which it has this part."""
        sample = sample or self.sample
        if not self.population or self.reads_draws_of(sample):
            return None
        return StepToSource(part * (_STEP_SHARE if self.stops else 1), sample.clusters, len(sample.doubted))

    def with_step(self, terms: Terms, step: StepToSource | None) -> Terms:
        return terms if step is None else terms._replace(step=step, spent=terms.spent * self.table_share)

    @property
    def table_share(self) -> float:
        """Of δ, beside a step. A second claim takes the table's test as it is, and has twice the risk."""
        return 1 - _STEP_SHARE if self.stops else 1.0

    @property
    def has_both_risks(self) -> bool:
        return not (self.stops or self.reads_draws)

    def in_other_scope(self, settings: Settings, *, asks: bool = False) -> tuple[Self, Settings]:
        return self.in_scope(settings, SCOPES[not self.population], asks=asks)

    def in_scope(self, settings: Settings, scope: str, *, asks: bool = False) -> tuple[Self, Settings]:
        """A second claim. Unless it `asks` for labels, it never has more rows fetched."""
        settings = replace(settings, options=in_scope(self.options, scope))
        other = type(self)(settings, self.data, self.source)
        other.stops, other.calls_for_rows = False, asks
        other.__dict__ |= {"key": self.key, "units": self.units}
        return other, settings

    def coded(self, settings: Settings, labels: Mapping[int, Label]) -> tuple[Rows, NDArray[Any]]:
        if not (self.stops or self.population) and len(left_out := self.sample.seen):
            # The study never asks about these, so a claim on the table would wait at the first of them.
            units = {unit for item in left_out.tolist() for unit in self.units.of_item(item)}
            labels = {**labels, **dict.fromkeys(units.difference(self.data["known_rows"].tolist()), SKIP)}
        return np.array(list(labels), dtype=np.int64), self.label_space(settings).codes(list(labels.values()))

    def told(self, settings: Settings, labels: Mapping[int, Label]) -> Learner:
        """A new learner with these labels."""
        learner = self.learner(settings, {})
        learner.tell(*self.coded(settings, labels))
        return learner

    def or_for_the_table(self, learner: Learner, settings: Settings) -> Learner:
        """With rows left out, a verdict on the table may rest on those that a model was tuned on."""
        if not (self.population and self.stops) or self.sample.spent or len(self.sample.seen):
            return learner

        def for_table() -> Learner:
            other, its_settings = self.in_other_scope(settings, asks=True)
            return other.learner(its_settings, {})

        return FallingBack(learner, for_table, lambda: self.source.needs_rows)

    def changed(self, settings: Settings, scope: Any, untuned: bool) -> Settings:
        options = in_scope(self.options, one_of("scope", scope or self.options["scope"], SCOPES))
        if options["scope"] == self.options["scope"]:
            options = dict(self.options)
        settings = replace(settings, options=options | ({"untuned": True} if untuned else {}))
        type(self)(settings, self.data, self.source).check_start()
        return settings

    def check(self, record: Record) -> None:
        one_of("scope", self.options["scope"], SCOPES)
        one_of("first scope", first_scope(self.options), SCOPES)
        number, largest, of_item = self._clusters
        if of_item is not None and (len(sizes := np.bincount(of_item)), sizes.max()) != (number, largest):
            raise VerificationError("The stored clusters are not those that the settings name.")

    def refuse_for_new_rows(self, what: str) -> TiebreakError:
        return TiebreakError(
            f"{what} For a claim about these rows alone, give --scope pool (in Python, scope=)."
        )

    @property
    def where(self) -> str:
        """What a statement is about."""
        return f"on new {self.items} like these" if self.population else f"on these {self.items}"

    def sure(self, delta: float) -> str:
        """How sure a claim in this scope is, and what it assumes."""
        if not self.population:
            return confidence(delta)
        risk = min(2 * delta, 1) if self.has_both_risks else delta
        return f"{confidence(risk)}, if these {self.items} are a random sample that {self.not_tuned} tuned on"

    def opening(self, status: Status, condition: str = "") -> str:
        if status != "exhausted" or not self.population:
            return opening(status, condition)
        if not self.latest_sample.is_whole:
            return f"Not certified, as too few fresh {self.items} are left"
        return "Not certified, as the table is too small"

    def sample_note(self) -> str:
        """What the claim for new rows rests on, unless that is every row, taken as an independent draw."""
        sample, items, notes = self.latest_sample, self.items, []
        if sample.is_clustered:
            found = self.options["cluster"]
            notes.append(
                f"For new {items}, what was sampled is taken to be each {found['name']}: there are "
                f"{found['number']:,}, and the claim is about those with up to {found['largest']:,} {items}."
            )
            notes += [
                f"If the {items} were sampled one by one, start another study with --cluster none."
            ] * found["found"]
        if sample.untuned:
            notes.append(
                "You declared that no model was made with a look at the earlier labels, so they count in "
                "full."
            )
        elif sample.spent:
            notes.append(
                f"Nothing can be proved for new {items} here: a model may have been tuned on the earlier "
                f"labels, and no random sample of other {items} is left."
            )
        elif len(sample.seen):
            notes.append(
                f"The evidence for new {items} leaves out the {len(sample.seen):,} that an earlier study "
                "read, since a model may have been tuned on those."
            )
        return " ".join(notes)

    @property
    def rows_per_draw(self) -> float:
        """For forecasts: how many rows say as much about new ones as one independent row would."""
        return (1 + self.sample.clusters.largest) / 2 if self.population else 1

    def rough_rows(self, rows: float) -> int | None:
        """An estimate of the rows that would do, to show. None where it says nothing."""
        if self.sample.spent or not rows < _MOST_ROWS_TO_ADVISE:
            return None
        have = self.source.rows(len(self.units.item_ids)) - len(self.sample.seen)
        return int(rounded(max(rows, _LEAST_GROWTH * have), 2))

    def ways_on(self, status: Status, rows: int | None = None, target: str = "") -> str:
        """What to do about a table that is too small. `target` is an option with which it would do."""
        if status != "exhausted" or not self.population:
            return ""
        sample, items = self.latest_sample, self.items
        # A later study that runs the models again cannot tell that they are unchanged.
        fresh = "fresh " * (not sample.is_whole or "runs" in self.options)
        alike = " in groups like these" * sample.is_clustered
        wanted = f"{fresh}{items}{alike}"
        chosen = "" if self.choices > 1 else " or chosen"
        return sentences(
            f"About {rows:,} {wanted} might settle it, though it may take many more."
            if rows
            else f"To settle it, bring more {wanted}.",
            "Giving the table as a file may help too." * (sample.is_clustered and not self.source.holds_all),
            f"The earlier {items} may count too, with {_UNTUNED}, but only if no model was made{chosen} with "
            "a look at their labels." * (not sample.is_whole),
            lesser_claims(items, target * (not sample.spent)),
        )


def lesser_claims(items: str, target: str) -> str:
    """Worded so that nobody takes these options for a way to the same verdict."""
    looser = f"{target} loosens the target, and " * bool(target)
    return f"Otherwise you must settle for less: {looser}--scope pool decides only for these {items}."
