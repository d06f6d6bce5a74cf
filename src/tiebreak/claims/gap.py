"""What `select` and `threshold` share: each certifies a gap to the best candidate."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tiebreak.arrays import Notes
from tiebreak.claims.conditions import CANT_TELL_TIES, Conditional, SkipsAgainst
from tiebreak.errors import TiebreakError
from tiebreak.learner import Learner, Verdict
from tiebreak.limits import between, one_of, share
from tiebreak.papers import bridge
from tiebreak.phrases import counted
from tiebreak.policies.next_rows import EveryRowInTurn, NextRows
from tiebreak.policies.proving import Proving, backing
from tiebreak.stats.stages import AnyReferee
from tiebreak.study.claim import Claim
from tiebreak.study.record import Record
from tiebreak.study.result import ADVICE, Result, confidence, opening
from tiebreak.study.settings import Progress, Settings
from tiebreak.study.summary import Measure, shown_bound

SCOPES = ("pool", "population")
BETTING_METHODS = ("betting", "random")
METHODS = (*BETTING_METHODS, *bridge.METHODS)
UNSEEN_ROWS = (
    "This holds for the source only if no candidate was fitted or tuned on these rows, as after an earlier "
    "study of them. No shuffle can guard against that: use fresh rows."
)


@dataclass(frozen=True, kw_only=True)
class GapResult(Result):
    gap_bound: float
    """How far behind the best candidate the reported one can be, as proved so far."""
    worst_gap_bound: float | None = field(metadata=ADVICE)
    """The same if every "can't tell" went against it. None if there is no such answer."""
    condition: str = field(metadata=ADVICE)
    """What `gap_bound` assumes without proof, if anything."""
    epsilon: float
    scope: str
    method: str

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
        )

    @property
    def penalty(self) -> str:
        """What the gap is in, where it is not in errors."""
        return "cost"

    @property
    @abstractmethod
    def in_errors(self) -> bool:
        """Whether the gap is a share of the rows, and not a cost or a loss per row."""


class GapClaim(Claim):
    target_field, bound_field = "epsilon", "gap_bound"

    @property
    def largest_target(self) -> float:
        return 1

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

    def check(self, record: Record) -> None:
        options = self.options
        first_epsilon = between("The stored first epsilon", options["design_epsilon"], 0, self.largest_target)
        gap_options(first_epsilon, options["scope"], options["method"], options["bound"])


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


def gap_fields(
    verdict: Verdict,
    progress: Progress,
    *,
    subject: str,
    rival: str,
    measure: str,
    amount: Callable[[float], str],
    price: str,
    undecided: str,
    rows: str = "rows",
    detail: str = "",
    warnings: list[str],
) -> dict[str, Any]:
    """A GapResult's fields. Its statement says that `subject` is close to `rival` in `measure`.

    Before any label it says what is `undecided` instead.
    """
    settings = progress.settings
    on_pool = settings.options["scope"] == "pool"

    where = f"on these {rows}" if on_pool else f"on the source that these {rows} were drawn from"
    met = progress.status == "certified" or (progress.status == "conditional" and bool(verdict.condition))
    gap = settings.target if met else shown_bound(float(verdict.bound), settings.target)
    condition = f", if {verdict.condition}" if verdict.condition else ""
    sentences = [
        f"{opening(progress.status, condition)}: {'' if met else 'so far, '}{subject} is within "
        f"{amount(gap)} of {rival} in {measure} {where}, {confidence(settings.delta)}{condition}."
    ]
    if progress.blank:
        sentences, detail = [f"{opening(progress.status)}: nothing has been judged, so {undecided}."], ""
    answers = counted(progress.cant_tell, "answer was", "answers were")
    if progress.cant_tell and verdict.worst_bound is None:
        sentences.append(f'{answers} "can\'t tell", and each such answer counts against it.')
    elif verdict.worst_bound is not None:
        ties = "" if CANT_TELL_TIES in condition else ", which counts against no candidate"
        sentences.append(
            f'{answers} "can\'t tell"{ties}; if every such row went against it, the gap could be '
            f"{amount(shown_bound(verdict.worst_bound, settings.target))}."
        )
    sentences += ["" if met else f"The target is {amount(settings.target)}.", detail]
    sentences.append(price)
    return {
        **progress.common_fields(),
        "statement": " ".join(filter(None, sentences)),
        "warnings": (
            *verdict.caveats,
            *_ways_on(verdict, progress),
            *warnings,
            *([] if on_pool else [UNSEEN_ROWS]),
        ),
        "gap_bound": float(verdict.bound),
        "worst_gap_bound": verdict.bound
        if progress.cant_tell and verdict.worst_bound is None
        else verdict.worst_bound,
        "condition": verdict.condition,
        "epsilon": settings.target,
        "scope": settings.options["scope"],
        "method": settings.options["method"],
    }


def _ways_on(verdict: Verdict, progress: Progress) -> Iterator[str]:
    if progress.status == "exhausted" and progress.settings.options["scope"] != "pool":
        yield "To certify for the source, bring more rows or raise epsilon."
    if progress.status == "conditional" and (CANT_TELL_TIES in verdict.condition or not verdict.condition):
        yield (
            'For a certificate, have the "can\'t tell" rows labelled: export them, fill them in, and tell '
            "them with --replace (in Python, replace=True). The study then goes on if it needs to."
        )
    if progress.status == "conditional" and verdict.condition not in ("", CANT_TELL_TIES):
        yield "For a certificate, start a study with the default method, and tell it these labels."
