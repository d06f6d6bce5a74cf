"""What a promised precision or recall is likely to cost, before any label."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from tiebreak.claims.threshold.price import USUAL_BUDGET, RecallPrice, recall_price, rough
from tiebreak.claims.threshold.promise import PromiseClaim
from tiebreak.forecasts.plan import Plan, plan_fields, rough_percent
from tiebreak.phrases import counted, percent
from tiebreak.study.settings import Settings

_POSITIVE_SHARES = (0.5, 0.1, 0.01, 0.001)
# A cut's share of negatives, as a part of what the target allows.
_ALLOWANCE_USED = (0, 0.3, 0.5, 0.8)
# A cut has only a part of δ, and spreads its bets.
_EXTRA_EVIDENCE = 2
_USUAL_FLAGGED, _BEYOND_THE_LEAST = 0.1, 5


@dataclass(frozen=True)
class PrecisionPrice:
    precision: float
    """What the cut truly has."""
    labels: int
    affordable: float | None
    """A precision that the budget may prove for that cut. None if there is none."""


@dataclass(frozen=True, kw_only=True)
class PromisePlan(Plan):
    promise: str
    promised: float
    budget: int
    expected_positives: int | None
    """The sum of the scores, if they look like probabilities and the promise is a recall."""
    forecasts: tuple[RecallPrice | PrecisionPrice, ...]
    rows_needed: int | None
    """If the table is likely to be too small for new rows, how many would do."""

    def lines(self) -> Iterator[str]:
        case, price, remark = _WORDS[self.promise]
        yield from self.table(
            f"Labels to prove {percent(self.promised)} {self.promise} on {counted(self.rows, 'row')}",
            (case, price, f"{counted(self.budget, 'label')} may buy"),
            [self._cells(each) for each in self.forecasts],
        )
        aim = f"to prove {percent(self.promised)} {self.promise} of a typical score"
        yield from self.too_small(aim, self.rows_needed, "")
        if self.scope == "population" and self.promise == "precision":
            yield "A cut can be proved for new rows only if it flags more rows here than it takes labels."
        yield f"These are estimates. {remark} Showing that no cut is much better takes more, so set a budget."

    def _cells(self, price: RecallPrice | PrecisionPrice) -> tuple[str, ...]:
        remark = "(the rows would run out)" * (price.labels > self.rows)
        if isinstance(price, RecallPrice):
            case = f"{price.positives:,} ({rough_percent(price.positives / self.rows)})"
            remark += " <- if the scores are calibrated" * (price.positives == self.expected_positives)
        else:
            case = percent(price.precision)
        buys = f"{percent(price.affordable)} {self.promise}" if price.affordable else "nothing"
        return case, f"{price.labels:,}", buys, remark.strip()


_WORDS = {
    "recall": (
        "if the positives are",
        "at least",
        "Positives may hide among the lowest scores, so the rarer they are, the more rows must be seen. "
        "The least is for a score that separates the classes perfectly, so expect several times as many.",
    ),
    "precision": (
        "if a cut's precision is",
        "about",
        "The nearer a cut is to the target, the more it costs to prove. It never costs more than the rows "
        "that it flags in pool scope, so a rare class is cheap.",
    ),
}


def promise_plan(claim: PromiseClaim, settings: Settings, mean_chance: float | None) -> PromisePlan:
    """`mean_chance` is the mean score, if the scores look like probabilities."""
    rows, delta, population, expected = claim.rows, settings.delta, claim.population, None
    promise, target = claim.options["promise"], claim.options["promised"]
    budget = USUAL_BUDGET if settings.budget is None else settings.budget
    forecasts: list[RecallPrice | PrecisionPrice] = []
    if promise == "recall":
        counts = {max(round(part * rows), 1) for part in _POSITIVE_SHARES}
        if mean_chance is not None:
            counts.add(expected := round(mean_chance * rows))
        for count in sorted(counts, reverse=True):
            forecasts.append(recall_price(rows, count, target, budget, delta, population=population))
    else:
        most = math.inf if population else rows
        forecasts += [_precision_price(target, used, budget, delta, most) for used in _ALLOWANCE_USED]
    # A typical cut has used half of its allowance, and flags a tenth of the rows.
    needed = forecasts[2].labels / _USUAL_FLAGGED if promise == "precision" else 0.0
    if promise == "recall":
        usual = max(expected or round(_USUAL_FLAGGED * rows), 1)
        needed = _BEYOND_THE_LEAST * recall_price(rows, usual, target, budget, delta, population=True).labels
    needed *= claim.rows_per_draw
    return PromisePlan(
        **plan_fields(settings, rows),
        promise=promise,
        promised=target,
        budget=budget,
        expected_positives=expected,
        forecasts=tuple(forecasts),
        rows_needed=claim.rough_rows(needed) if population and needed > rows else None,
    )


def _precision_price(target: float, used: float, budget: int, delta: float, most: float) -> PrecisionPrice:
    true = round(1 - used * (1 - target), 12)

    def labels(aim: float) -> float:
        growth = sum(p * math.log(p / q) for p, q in ((true, aim), (1 - true, 1 - aim)) if p)
        return min((_EXTRA_EVIDENCE - math.log(delta)) / max(growth, 1e-18), most)

    aims = (percents / 100 for percents in range(99, 0, -1))
    affordable = next((aim for aim in aims if aim < true and labels(aim) <= budget), None)
    return PrecisionPrice(true, int(min(rough(labels(target)), most)), affordable)
