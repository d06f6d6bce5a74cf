"""What `select` and `threshold` share: each certifies a gap to the best candidate."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from tiebreak.arrays import Notes
from tiebreak.claims.conditions import CANT_TELL_TIES, Conditional, SkipsAgainst
from tiebreak.claims.scopes import ScopedClaim
from tiebreak.errors import TiebreakError
from tiebreak.labels import Label
from tiebreak.learner import Learner, Verdict
from tiebreak.limits import between, one_of, share
from tiebreak.papers import bridge
from tiebreak.phrases import counted, decimal, rounded, sentences
from tiebreak.policies.next_rows import EveryRowInTurn, NextRows
from tiebreak.policies.proving import Proving, backing
from tiebreak.stats.draws import Draws
from tiebreak.stats.stages import AnyReferee
from tiebreak.study.record import Record
from tiebreak.study.result import ADVICE, PER_ROW, Result, later, opening
from tiebreak.study.sample import SCOPES
from tiebreak.study.settings import Progress, Settings
from tiebreak.study.summary import Measure
from tiebreak.study.yardstick import Yardstick

BETTING_METHODS = ("betting", "random")
METHODS = (*BETTING_METHODS, *bridge.METHODS)


@dataclass(frozen=True, kw_only=True)
class GapResult(Result):
    gap_bound: float
    """How far behind the best candidate the reported one can be, as proved so far."""
    worst_gap_bound: float | None = field(metadata=ADVICE)
    """The same if every "can't tell" went against it. None if there is no such answer."""
    condition: str = field(metadata=ADVICE)
    """What `gap_bound` assumes without proof, if anything."""
    pool_bound: float = field(metadata=ADVICE)
    new_rows_bound: float = field(metadata=ADVICE)
    """How far behind it can be on these rows, and on new ones, whichever the study stops on."""
    epsilon: float
    scope: str
    method: str
    yardstick: Yardstick = field(metadata=PER_ROW, repr=False)
    where: str = field(metadata=PER_ROW, repr=False)

    @property
    def measure(self) -> Measure:
        name = "conditional gap" if self.condition else "gap"
        return Measure(
            name,
            self.gap_bound,
            self.epsilon,
            self.in_errors,
            name.capitalize() if self.condition else "Certified gap",
            "" if self.in_errors else f"{self.penalty} per row",
            yardstick=self.yardstick,
            title=f"{'On the condition, behind' if self.condition else 'Behind'} the best by at most",
        )

    @property
    def penalty(self) -> str:
        """What the gap is in, where it is not in errors."""
        return "cost"

    @property
    @abstractmethod
    def in_errors(self) -> bool:
        """Whether the gap is a share of the rows, and not a cost or a loss per row."""


class GapClaim(ScopedClaim):
    target_field, bound_field = "epsilon", "gap_bound"
    seeks_the_best = True
    """False if it looks for one that is only good enough."""
    proved: float | None = None
    """For a second claim, about new rows: the gap that the study has proved on the table."""

    @property
    def largest_target(self) -> float:
        return 1

    @property
    @abstractmethod
    def yardstick(self) -> Yardstick: ...

    @property
    def has_both_risks(self) -> bool:
        return not self.stops

    def checked_target(self, name: str, target: Any) -> float:
        return share(name, target, self.largest_target)

    def steering(self) -> list[Any]:
        sizes_bets = self.options["design_epsilon"] if self.options["method"] in BETTING_METHODS else None
        chosen = [sizes_bets, self.options.get("costs"), self.options.get("loss")]
        return [self.candidates_fingerprint(), chosen]

    @abstractmethod
    def candidates_fingerprint(self) -> str:
        """Of the predictions or scores, whatever the format that they came in."""

    def learner(self, settings: Settings, notes: Notes) -> Learner:
        inner, referees = self.testing(settings, notes)
        return (
            SkipsAgainst(inner, referees) if referees else Conditional(inner, settings, self.largest_target)
        )

    @abstractmethod
    def testing(self, settings: Settings, notes: Notes) -> tuple[Learner, list[AnyReferee]]:
        """A learner that takes "can't tell" for a tie, and its referees if it bets."""

    def betting(
        self, referee: AnyReferee, notes: Notes, leaders: Callable[[], Iterator[int]], next_rows: NextRows
    ) -> Proving:
        in_turn = self.options["method"] == "random"
        return Proving(
            referee, partial(backing, referee, leaders), notes, EveryRowInTurn() if in_turn else next_rows
        )

    def check_start(self) -> None:
        sample = self.sample
        if (
            self.population
            and self.options["method"] not in BETTING_METHODS
            and (sample.is_clustered or not sample.is_whole)
        ):
            raise self.refuse_for_new_rows(
                "For new rows, the papers' methods need rows that were drawn one by one, and have no earlier "
                "labels unless you give --untuned."
            )

    def check(self, record: Record) -> None:
        super().check(record)
        options = self.options
        first_epsilon = between("The stored first epsilon", options["design_epsilon"], 0, self.largest_target)
        gap_options(first_epsilon, options["scope"], options["method"], options["bound"])

    def gap_of(self, choice: Any, settings: Settings, labels: Mapping[int, Label]) -> float:
        """What these labels prove of a given candidate, with every "can't tell" against it."""
        referees = [each.worst_case() for each in self.referees(settings)]
        found = [self.largest_target]
        for referee in referees:
            if (near := self.nearest(referee, choice)) is not None:
                referee.record(*self.coded(settings, labels))
                found.append(rounded(referee.gap(referee.proof(near[0])) + near[1], 4))
        return min(found)

    @abstractmethod
    def referees(self, settings: Settings) -> list[AnyReferee]:
        """Those of the method betting, with no label yet."""

    def nearest(self, referee: AnyReferee, choice: Any) -> tuple[int, float] | None:
        """A candidate that this referee knows, and the most that `choice` can be behind it."""
        return None if (found := referee.candidates.candidate(choice)) is None else (found, 0.0)

    def _gap_in_other_scope(
        self, choice: Any, verdict: Verdict, progress: Progress
    ) -> tuple["GapClaim", float]:
        other, settings = self.in_other_scope(progress.settings)
        proved = float(verdict.bound if verdict.worst_bound is None else verdict.worst_bound)
        if self.population or self.options["method"] in BETTING_METHODS:
            other.proved = proved if other.population else None
            return other, other.gap_of(choice, settings, progress.labels)
        # The papers' methods read an order of their own, so only their gap can be carried over.
        if (
            (step := other.step(part=other.winners_share)) is None
            or verdict.condition
            or not self.sample.is_whole
        ):
            return other, self.largest_target
        rows, step = (
            self.source.rows(len(self.units.item_ids)),
            step._replace(risk=step.risk * settings.delta),
        )
        gap = step.least_limit(
            Draws.packed(step.clusters.largest, rows, rows, -1), proved / self.largest_target * rows
        )
        return other, rounded(gap * self.largest_target, 4)

    @property
    @abstractmethod
    def winners_share(self) -> float:
        """Of a step's risk, for each candidate that might be reported."""

    def gap_fields(
        self,
        verdict: Verdict,
        progress: Progress,
        *,
        subject: str,
        rival: str,
        price: str,
        undecided: str,
        detail: Callable[[], str],
        warnings: list[str],
    ) -> dict[str, Any]:
        """A GapResult's fields. Its statement says that `subject` is close to `rival`.

        Before any label it says what is `undecided` instead.
        """
        settings, status, stick = progress.settings, progress.status, self.yardstick
        other = cache(partial(self._gap_in_other_scope, verdict.choice, verdict, progress))
        met = status == "certified" or (status == "conditional" and bool(verdict.condition))
        gap = settings.target if met else stick.up(float(verdict.bound), settings.target)
        condition = f", if {verdict.condition}" if verdict.condition else ""

        def beside() -> str:
            claim, bound = other()
            where = f"For new {self.items}" if claim.population else f"On these {self.items}"
            shown = rounded(bound, 2)
            if not claim.population and (shown >= self.largest_target or (met and bound > gap)):
                return ""  # the labels were not chosen for the table, so a weak bound there is no news
            if shown >= self.largest_target:
                return "" if self.latest_sample.spent else f"{where} nothing is proved yet."
            sure = f", {claim.sure(settings.delta)}" * claim.population
            # Luck may prove more of new rows than was asked of these, which would only puzzle.
            shown = max(shown, gap * claim.population)
            return f"{where} it is {stick.no_worse_than(shown)} the best{sure}."

        def statement() -> str:
            target = f"The target is {stick.in_full(settings.target)}."
            if progress.blank:
                return sentences(
                    f"{opening(status)}: nothing has been judged, so {undecided}.", target, price
                )
            sure = self.sure(settings.delta) + condition.replace(
                ", if", " and" if self.population else ", if", 1
            )
            if met and self.seeks_the_best:
                found = f"{subject} is {rival} {self.where}, give or take {stick.in_full(gap)}, {sure}"
            elif gap < self.largest_target:
                found = f"{subject} is {stick.no_worse_than(gap, rival)} {self.where}, {sure}"
                found = found if met else f"so far, {found}"
            else:
                found = f"so far, nothing is proved of {subject} {self.where}"
            wider = f"--epsilon {decimal(rounded(gap, 1))}" * (rounded(gap, 1) < self.largest_target / 2)
            return sentences(
                f"{self.opening(status, condition)}: {found}.",
                _skips(verdict, progress, stick),
                "" if met else target,
                detail(),
                beside(),
                self.ways_on(status, target=wider),
                self.sample_note(),
                price,
            )

        bounds = [float(verdict.bound), later(lambda: other()[1])]
        return {
            **progress.common_fields(),
            "statement": later(statement),
            "warnings": (*verdict.caveats, *_ways_on(verdict, progress), *warnings),
            "gap_bound": float(verdict.bound),
            "worst_gap_bound": verdict.bound
            if progress.cant_tell and verdict.worst_bound is None
            else verdict.worst_bound,
            "pool_bound": bounds[self.population],
            "new_rows_bound": bounds[not self.population],
            "condition": verdict.condition,
            "epsilon": settings.target,
            "scope": settings.options["scope"],
            "method": settings.options["method"],
            "yardstick": stick,
            "where": self.where,
        }


def gap_options(epsilon: float, scope: Any, method: Any, bound: Any) -> dict[str, Any]:
    if one_of("method", method, METHODS) in BETTING_METHODS and bound is not None:
        raise TiebreakError(
            f"bound is for the papers' methods, and {method} has a test of its own. Leave it out."
        )
    if bound is not None:
        bridge.check_bound(bound)
    return {
        "scope": one_of("scope", scope, SCOPES),
        "method": method,
        "bound": bound,
        # Bets and grids are sized for the first ε, and stay so when the study goes on to another.
        "design_epsilon": epsilon,
    }


def _skips(verdict: Verdict, progress: Progress, stick: Yardstick) -> str:
    answers, settings = counted(progress.cant_tell, "answer was", "answers were"), progress.settings
    if verdict.worst_bound is None:
        return f'{answers} "can\'t tell", and each such answer counts against it.' * bool(progress.cant_tell)
    ties = "" if CANT_TELL_TIES in verdict.condition else ", which counts against no candidate"
    worst = stick.up(verdict.worst_bound, settings.target)
    size = f"it could be {stick.stands(worst)}" if worst < stick.widest else "nothing would be proved"
    return f'{answers} "can\'t tell"{ties}; if every such row went against it, {size}.'


def _ways_on(verdict: Verdict, progress: Progress) -> Iterator[str]:
    if progress.status == "conditional" and (CANT_TELL_TIES in verdict.condition or not verdict.condition):
        yield (
            'For a certificate, have the "can\'t tell" rows labelled: export them, fill them in, and tell '
            "them with --replace (in Python, replace=True). The study then goes on if it needs to."
        )
    if progress.status == "conditional" and verdict.condition not in ("", CANT_TELL_TIES):
        yield "For a certificate, start a study with the default method, and tell it these labels."
