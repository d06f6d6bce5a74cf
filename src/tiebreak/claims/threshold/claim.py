"""`threshold`'s learner, sentences and checks."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from tiebreak.arrays import Floats, Notes
from tiebreak.claims.gap import BETTING_METHODS, GapClaim
from tiebreak.claims.threshold.refining import Refining
from tiebreak.claims.threshold.result import ThresholdResult
from tiebreak.claims.threshold.scored import ScoredClaim, are_probabilities
from tiebreak.errors import TiebreakError, VerificationError
from tiebreak.learner import Learner, Verdict
from tiebreak.limits import between
from tiebreak.papers import bridge
from tiebreak.phrases import counted, decimal, rounded
from tiebreak.policies.leaders import leading_cuts
from tiebreak.policies.next_rows import earliest_rows
from tiebreak.stats.chain import KEPT, ChainedCuts, ChainReferee
from tiebreak.stats.cuts import Cuts, grids
from tiebreak.stats.draws import StepToSource
from tiebreak.stats.fingerprints import scores_fingerprint
from tiebreak.stats.proof import Terms
from tiebreak.stats.referee import Referee
from tiebreak.stats.stages import AnyReferee
from tiebreak.stats.stakes import FOR_CUTS_IN_A_POPULATION, FOR_POOL, Rule
from tiebreak.study.record import Record
from tiebreak.study.result import cost
from tiebreak.study.sample import FairRows
from tiebreak.study.settings import Progress, Settings
from tiebreak.study.yardstick import Yardstick

_LABELS_TO_JUDGE_CONSTANTS = 50
_LABELS_TO_JUDGE_PRECISION, _POOR_PRECISION = 10, 0.5
_ROWS_TO_AVERAGE = 100_000
_CELLS_POWER = 0.75
_OFFER = " Or start a study that promises a precision, with --precision 90% (in Python, precision=0.9)."


class ThresholdClaim(ScoredClaim, GapClaim):
    steered_by = ("design_epsilon", "costs")
    certificate_fields = ("cut", "fp_cost", "fn_cost", "scope", "method")

    @property
    def costs(self) -> tuple[float, float]:
        return self.options["costs"][0], self.options["costs"][1]

    @property
    def largest_target(self) -> float:
        return max(self.costs)

    @property
    def yardstick(self) -> Yardstick:
        if self.costs == (1, 1):
            return Yardstick("accuracy")
        return Yardstick("cost", in_points=False, widest=self.largest_target)

    @property
    def hands_delta_on(self) -> bool:
        return not (self.population and self.stops)

    @property
    def winners_share(self) -> float:
        """Every cut lies in one of this many cells of the source, whose rows are equally likely."""
        return 1 / math.ceil(self.sample.clusters.number**_CELLS_POWER)

    def stakes(self, stage: int = 0) -> Rule:
        return FOR_CUTS_IN_A_POPULATION if self.reads_draws else FOR_POOL

    def step(self, sample: FairRows | None = None, part: float = 1.0) -> StepToSource | None:
        return (found := super().step(sample, part)) and found._replace(slack=self.winners_share)

    def reads_draws_of(self, sample: FairRows) -> bool:
        """A study of these rows has cuts that depend on all of them, and takes the step instead."""
        has_draws = self.source.holds_all or (self.source.in_order and not sample.is_clustered)
        return sample.spent or len(sample.seen) > 0 or (self.stops and has_draws)

    def checked_target(self, name: str, target: Any) -> float:
        """Where only some ranks were counted, cuts lie on those, so they must be fine enough for the grid."""
        target, first = super().checked_target(name, target), self.options["design_epsilon"]
        gap = self._widest_gap
        if gap and grids(first, target)[-1][0] < (least := 2.1 * (gap + 1) * max(self.costs) / self.rows):
            enough = min(
                (each for each, _ in grids(first, target) if each >= least), default=rounded(least, 1)
            )
            raise TiebreakError(
                f"{name} is finer than the ranks that were counted of this table. Give {decimal(enough)} or "
                "more. For a rare class, promise a precision or a recall instead."
            )
        return target

    def candidates_fingerprint(self) -> str:
        return scores_fingerprint(self.data["scores"], self.ordered_scores)

    def testing(self, settings: Settings, notes: Notes) -> tuple[Learner, list[AnyReferee]]:
        scores = self.data["scores"]
        if self.options["method"] not in BETTING_METHODS:
            return bridge.among_cuts(scores, settings, self.key, self.data["known_rows"]), []
        referees: Any = self.referees(settings)
        learners = [
            self.betting(each, notes, partial(leading_cuts, each.candidates), earliest_rows)
            for each in referees
        ]
        return Refining(learners) if learners[1:] else learners[0], referees

    def referees(self, settings: Settings) -> list[AnyReferee]:
        found: list[AnyReferee] = []
        order, scores = self.reading(), self.data["scores"]
        for design, part in grids(self.options["design_epsilon"], settings.target):
            # A chain helps only at its grid's own ε, and a finer grid's is seldom the target.
            chained = self.hands_delta_on and not self.reads_draws and not found
            cuts: Any = (ChainedCuts if chained else Cuts)(
                order, scores, self.ordered_scores, self.costs, design, self.known
            )
            terms = Terms(settings.target, settings.delta * part, self.stakes(), design)
            if (step := self.step(part=self.winners_share)) is not None:
                # What a chain hands on is of use only through the gap that it has proved.
                terms = self.with_step(terms._replace(spent=KEPT if chained else 1, proved=self.proved), step)
            found.append((ChainReferee if chained and step is None else Referee)(cuts, terms))
        return found

    def nearest(self, referee: Any, choice: float) -> tuple[int, float] | None:
        """On these rows, any cut is as good as the next one above it but for the rows between."""
        if self.population:
            return None if self.reads_draws else super().nearest(referee, choice)
        winner = referee.candidates.nearest(choice)
        between = referee.candidates.ranks[winner] - self.ordered_scores.searchsorted(choice)
        return winner, (max(int(between), 0) + self._widest_gap) * self.costs[0] / self.rows

    @property
    def _widest_gap(self) -> int:
        return 0 if self.source.holds_all else self.ordered_scores.widest_gap

    def check(self, record: Record) -> None:
        for each in self.options["costs"]:
            between("A stored cost", each, 0)
        super().check(record)
        if (found := list(self.data["scores"].shape)) != (shape := [self.units.count]):
            raise VerificationError(f"The settings call for scores of shape {shape}, not {found}.")

    def hints(self, certificate: Mapping[str, Any], notes: Notes) -> list[Notes]:
        return [{"winner": np.array(float(certificate["cut"]))}, {}]

    def result(self, verdict: Verdict, progress: Progress) -> ThresholdResult:
        cut, rows = float(verdict.choice), progress.settings.rows
        flagged = rows - int(self.ordered_scores.searchsorted(cut))
        warnings, suggested_epsilon = self._constant_rule_advice(flagged, progress)
        fields = self.gap_fields(
            verdict,
            progress,
            subject=self.rule(cut),
            rival="the best cut",
            price=cost(progress.labels_used, rows),
            undecided="there is no cut yet",
            detail=lambda: f"It flags {flagged:,} of {rows:,} rows.",
            warnings=warnings,
        )
        return ThresholdResult(
            **fields | self.cut_fields(cut, progress, fields["statement"].work),
            caution=warnings[0] if warnings and self._at_default(progress) else "",
            fp_cost=self.costs[0],
            fn_cost=self.costs[1],
            suggested_epsilon=suggested_epsilon,
        )

    def estimated_costs(self, progress: Progress, ranks: Any) -> Floats | None:
        """A rough cost per row, not a bound, for the cuts that have these numbers of rows below them."""
        if (counts := self.estimated_counts(progress, [*ranks, self.rows])) is None:
            return None
        negatives, positives = counts
        return ((negatives[-1] - negatives) * self.costs[0] + positives * self.costs[1])[:-1] / self.rows

    def _at_default(self, progress: Progress) -> bool:
        """Whether nobody has chosen this ε, so that nobody has weighed it against how rare a class is."""
        return (
            "default_epsilon" in self.options and progress.settings.target == self.options["design_epsilon"]
        )

    def _poor_precision(self, flagged: int, progress: Progress) -> str:
        """A sentence, if it looks poor. Few rows are within ε by counting, so they may have no label."""
        ordered, first = self.ordered_scores, self.rows - flagged
        if not flagged:
            return ""
        labelled = int((self.data["scores"][list(progress.labels)] >= ordered[first]).sum())
        counts = self.estimated_counts(progress, [first, self.rows])
        few = f"Of the {counted(flagged, 'row')} that this cut flags, {labelled:,} had a label"
        if counts is not None and labelled >= min(_LABELS_TO_JUDGE_PRECISION, flagged):
            guess, basis = float(np.diff(counts[1])[0]) / flagged, "The labels put this cut's"
        elif are_probabilities(ordered):
            places = np.linspace(first, self.rows - 1, min(flagged, _ROWS_TO_AVERAGE)).round().astype(int)
            guess, basis = ordered[places].mean(), f"{few}; read as probabilities, the scores put its"
        else:
            return f"{few}, so its precision may be very poor. "
        return (
            f"{basis} precision at only about {guess:.0%} (an estimate). " if guess < _POOR_PRECISION else ""
        )

    def _constant_rule_advice(self, flagged: int, progress: Progress) -> tuple[list[str], float | None]:
        rows, epsilon = progress.settings.rows, progress.settings.target
        if self.ordered_scores[0] == self.ordered_scores[-1]:
            return ["All the scores are equal, so a constant rule is all that a cut can be."], None
        if progress.status != "certified" and len(progress.labels) < _LABELS_TO_JUDGE_CONSTANTS:
            return [], None
        estimates = self.estimated_costs(progress, [rows, 0, rows - flagged])
        leads = np.zeros(2) if estimates is None else estimates[:2] - estimates[2]
        lead = min(leads)
        # The estimate is rough, so the warning errs towards being given.
        if lead > 2 * epsilon:
            return [], None
        rule = "no row" if flagged == 0 or (flagged < rows and leads[0] == lead) else "every row"
        smaller = float(f"{min(epsilon / 5, lead / 5) if lead > 0 else epsilon / 10:.1g}")
        return [
            f"A constant rule, flagging {rule}, could also be that close to the best cut, as happens "
            f"when one class is rare. {self._poor_precision(flagged, progress)}"
            "For a cut that means more, use a smaller epsilon, "
            f"such as {decimal(smaller)}.{_OFFER * self._at_default(progress)}"
        ], smaller
