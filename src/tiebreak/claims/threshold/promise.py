"""`threshold` with a promised precision or recall: its learner, result and sentences."""

import math
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from tiebreak.arrays import Notes
from tiebreak.claims.threshold.price import USUAL_BUDGET, price_warning, recall_price
from tiebreak.claims.threshold.result import CutResult
from tiebreak.claims.threshold.scored import ScoredClaim
from tiebreak.errors import VerificationError
from tiebreak.learner import Learner, Verdict
from tiebreak.limits import between, share
from tiebreak.phrases import counted, percent, rounded, sentences
from tiebreak.policies.promising import Promising, for_precision, for_recall
from tiebreak.scales.amounts import skipped
from tiebreak.stats.fingerprints import scores_fingerprint
from tiebreak.stats.promises import Precision, Promise, Recall
from tiebreak.stats.ranked import RankedRows
from tiebreak.study.record import Record
from tiebreak.study.result import ADVICE, cost, later
from tiebreak.study.sample import FairRows
from tiebreak.study.settings import Progress, Settings
from tiebreak.study.summary import KeyFigure, Measure

_PROMISES: dict[str, tuple[type[Promise], Any]] = {
    "precision": (Precision, for_precision),
    "recall": (Recall, for_recall),
}
_LABELS_TO_PRICE = 50
_ONLY_THE_LIMIT = "So the promise is proved. What is not is that no other cut is much better."
_NO_POSITIVES = (
    "No row was labelled positive. Where there are no positives, every cut counts as reaching a recall."
)
_SKIPS_ADVICE = (
    'Only the "can\'t tell" answers keep it from ending. Have those rows labelled: export them, fill them '
    "in, and tell them with --replace (in Python, replace=True)."
)


@dataclass(frozen=True, kw_only=True)
class PromiseResult(CutResult):
    """Its cut keeps the promise, whatever the status."""

    promise: str
    """Either precision or recall."""
    promised: float
    best_flagged: int = field(metadata=ADVICE)
    """No cut that keeps the promise flags more rows (for precision), or fewer (for recall)."""
    room: float
    """How far `flagged` is from that, as a share of the larger."""
    tolerance: float
    scope: str
    pool_cut: float = field(metadata=ADVICE)
    new_rows_cut: float = field(metadata=ADVICE)
    """The best cuts that are proved to keep the promise on these rows, and on new ones."""
    new_rows_bound: float = field(metadata=ADVICE)
    """The least precision or recall that `cut` is proved to have on new rows."""

    @property
    def measure(self) -> Measure:
        return Measure("room for a better cut", self.room, self.tolerance, True, "Room for a better cut")

    @property
    def has_limit(self) -> bool:
        """Whether `best_flagged` rules out any cut."""
        return _limits_anything(self.best_flagged, self.rows)

    @property
    def findings(self) -> list[KeyFigure]:
        if self.blank or not self.flagged:
            return []
        promise = KeyFigure(f"{self.promise.capitalize()} at least", percent(self.promised), "as promised")
        return [promise, self.flagged_figure, *super().findings * (self.has_limit or self.certified)]

    @property
    def headline(self) -> str:
        if self.status == "failed":
            cuts = "cut tried" if self.scope == "population" else "cut"
            return f"No {cuts} reaches {percent(self.promised)} {self.promise}"
        return super().headline


class PromiseClaim(ScoredClaim):
    steered_by = ("promise", "promised")
    aims_at_budget = True
    target_field, bound_field = "tolerance", "room"
    certificate_fields = ("cut", "promise", "promised", "scope")

    def checked_target(self, name: str, target: Any) -> float:
        return checked_tolerance(name, target)

    def steering(self) -> list[Any]:
        return [scores_fingerprint(self.data["scores"], self.ordered_scores), *super().steering()]

    def learner(self, settings: Settings, notes: Notes) -> Learner:
        rows = RankedRows(self.data["scores"], self.ordered_scores, self.reading(), self.known)
        kind, useful = _PROMISES[self.options["promise"]]
        begin = partial(kind, rows, self.options["promised"], settings.delta)
        most_labels = (settings.budget or math.inf) + len(self.data["known_rows"])
        return self.or_for_the_table(Promising(rows, begin, useful, settings.target, most_labels), settings)

    def reads_draws_of(self, sample: FairRows) -> bool:
        return True

    @cached_property
    def sample(self) -> FairRows:
        return replace(found := super().sample, spent=found.spent or bool(self._obstacle(found)))

    def _obstacle(self, sample: FairRows) -> str:
        if sample.is_clustered and not self.source.holds_all:
            return (
                f"A promise for new rows, where each {self.options['cluster']['name']} was sampled, needs "
                "the rows in memory. Give a file or, if the rows were sampled one by one, --cluster none."
            )
        return (
            ""
            if self.source.sets_aside
            else "This study has not fetched the rows that a promise for new rows needs."
        )

    def check_start(self) -> None:
        if self.population and (obstacle := self._obstacle(self.sample)):
            raise self.refuse_for_new_rows(obstacle)

    def sample_note(self) -> str:
        return "" if self._obstacle(self.sample) else super().sample_note()

    def check(self, record: Record) -> None:
        super().check(record)
        between("The stored promise", self.options["promised"], 0, 1)
        if self.data["scores"].shape != (self.units.count,):
            raise VerificationError(f"The settings call for {counted(self.units.count, 'score')}.")

    def result(self, verdict: Verdict, progress: Progress) -> PromiseResult:
        found: Promise = verdict.choice
        warnings = [_SKIPS_ADVICE] if progress.status == "conditional" else []
        if progress.status == "certified" and self._found_no_positive(progress):
            warnings.append(_NO_POSITIVES)

        @cache
        def other() -> tuple[PromiseClaim, float]:
            claim, settings = self.in_other_scope(progress.settings)
            return claim, claim.told(settings, progress.labels).verdict().choice.cut

        def statement() -> str:
            has_cut = math.isfinite(found.cut)
            wider = f"--tolerance {percent(rounded(verdict.bound, 1))}" * (
                rounded(verdict.bound, 1) < 1 and has_cut
            )
            return sentences(
                self._claim(found, progress),
                _ONLY_THE_LIMIT * (has_cut and progress.status == "exhausted"),
                "" if progress.blank else other()[0]._beside(other()[1], progress),
                self.ways_on(progress.status, target=wider),
                self.sample_note(),
                skipped(progress, "which counts against the promise"),
                cost(progress.labels_used, self.rows),
            )

        cuts = [found.cut, later(lambda: other()[1])]
        return PromiseResult(
            **progress.common_fields(),
            # The promise says more about its own measure than the separate bounds could.
            **self.cut_fields(
                found.cut,
                progress,
                statement,
                [name for name in _PROMISES if name != self.options["promise"]],
            ),
            warnings=(*verdict.caveats, *warnings, *self._price(progress)),
            promise=self.options["promise"],
            promised=found.target,
            best_flagged=found.limit,
            room=verdict.bound,
            tolerance=progress.settings.target,
            scope=self.options["scope"],
            pool_cut=cuts[self.population],
            new_rows_cut=cuts[not self.population],
            new_rows_bound=later(lambda: self._on_new_rows(found.cut, progress)),
        )

    def _on_new_rows(self, cut: float, progress: Progress) -> float:
        if cut == math.inf or self.population:
            return self.options["promised"] * (cut < math.inf)
        if not (progress.labels and self.is_plain_sample):
            return 0.0
        band = self.curve(progress, population=True).band(np.array([cut]))
        return float(getattr(band, self.options["promise"])[0, 0])

    def _beside(self, cut: float, progress: Progress) -> str:
        """For a second claim, which has a cut of its own."""
        aim, where = f"{percent(self.options['promised'])} {self.options['promise']}", "On these rows"
        sure = "."
        if self.population:
            where, sure = "For new rows", f", {self.sure(progress.settings.delta)}."
        if math.isinf(cut):
            return f"{where} no cut is proved to reach {aim}." * self.population
        flagged = self.rows - int(self.ordered_scores.searchsorted(cut))
        return f"{where} {self.rule(cut)}, which flags {flagged:,} here, has at least {aim}{sure}"

    def _found_no_positive(self, progress: Progress) -> bool:
        counts = self.estimated_counts(progress, [self.rows])
        return counts is not None and not counts[1][0]

    def _price(self, progress: Progress) -> list[str]:
        """A warning, once the labels suggest that the recall costs more than the budget."""
        settings, labels, recall = progress.settings, len(progress.labels), self.options["promised"]
        going_on = progress.status in ("running", "budget") and labels >= _LABELS_TO_PRICE
        if self.options["promise"] != "recall" or not going_on:
            return []
        counts = self.estimated_counts(progress, [self.rows])
        assert counts is not None
        # As if the next label were positive, so that a run of negatives does not overstate the price.
        positives = counts[1][0] + (self.rows - labels) / labels
        budget = USUAL_BUDGET if settings.budget is None else settings.budget
        price = recall_price(self.rows, positives, recall, budget, settings.delta, population=self.population)
        costly = price.labels > max(budget, progress.labels_used)
        return [price_warning(price, recall, budget)] if costly else []

    def _claim(self, found: Promise, progress: Progress) -> str:
        name, sure = self.options["promise"], self.sure(progress.settings.delta)
        where = self.where
        aim, cuts = f"{percent(found.target)} {name}", "cut tried" if self.population else "cut"
        start = f"{self.opening(progress.status)}:"
        if progress.status == "failed":
            return f"{start} no {cuts} reaches {aim} {where}, {sure}."
        if progress.blank:
            return f"{start} nothing has been judged, so there is no cut yet. The target is {aim}."
        if found.cut == math.inf:
            return f"{start} there is no cut yet that is proved to reach {aim}, so no row is flagged."
        rule = ("" if progress.status == "certified" else "so far, ") + self.rule(found.cut)
        better = f"{'more' if name == 'precision' else 'fewer'} than {found.limit:,}"
        return sentences(
            f"{start} {rule} has at least {aim} {where}, {sure}.",
            f"It flags {found.flagged:,} of {self.rows:,} rows.",
            f"With a separate {percent(progress.settings.delta)} chance of error, no {cuts} that reaches the "
            f"target flags {better}." * _limits_anything(found.limit, self.rows),
        )


def _limits_anything(best_flagged: int, rows: int) -> bool:
    return 1 < best_flagged < rows


def checked_tolerance(name: str, tolerance: Any) -> float:
    """Neighbouring cuts on the grid differ by 1%, so less could not be reached."""
    return share(name, tolerance, low=0.01)
