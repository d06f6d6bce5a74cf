"""What a promised precision or recall is likely to cost, before any label."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tiebreak.claims.threshold.price import USUAL_BUDGET, RecallPrice, recall_price, rough
from tiebreak.claims.threshold.scored import are_probabilities
from tiebreak.forecasts.plan import rough_percent
from tiebreak.limits import share, whole_number
from tiebreak.phrases import counted, percent
from tiebreak.study.settings import Draft

_POSITIVE_SHARES = (0.5, 0.1, 0.01, 0.001)
# A cut's share of negatives, as a part of what the target allows.
_ALLOWANCE_USED = (0, 0.3, 0.5, 0.8)
# A cut has only a part of δ, and spreads its bets.
_EXTRA_EVIDENCE = 2


@dataclass(frozen=True)
class PrecisionPrice:
    precision: float
    """What the cut truly has."""
    labels: int
    affordable: float | None
    """A precision that the budget may prove for that cut. None if there is none."""


@dataclass(frozen=True, kw_only=True)
class PromisePlan:
    job: str = "threshold"
    heuristic: bool = True
    rows: int
    promise: str
    promised: float
    budget: int
    delta: float
    scope: str
    expected_positives: int | None
    """The sum of the scores, if they look like probabilities and the promise is a recall."""
    forecasts: tuple[RecallPrice | PrecisionPrice, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        case, price, remark = _WORDS[self.promise]
        yield (
            f"Estimated labels to prove {percent(self.promised)} {self.promise} "
            f"on {counted(self.rows, 'row')}, at {percent(1 - self.delta)} confidence:\n"
        )
        table = [(case, price, f"{counted(self.budget, 'label')} may buy", "")]
        for each in self.forecasts:
            note = "(the rows would run out)" * (each.labels > self.rows)
            if isinstance(each, RecallPrice):
                first = f"{each.positives:,} ({rough_percent(each.positives / self.rows)})"
                note += " <- if the scores are calibrated" * (each.positives == self.expected_positives)
            else:
                first = percent(each.precision)
            buys = f"{percent(each.affordable)} {self.promise}" if each.affordable else "nothing"
            table.append((first, f"{each.labels:,}", buys, note.strip()))
        widths = [max(map(len, column)) + 3 for column in zip(*table, strict=True)]
        for *cells, note in table:
            yield f"{''.join(map(str.rjust, cells, widths))}  {note}".rstrip()
        yield f"\n{remark} Showing that no cut is much better takes more, so set a budget."
        yield "\nThese are estimates, made without labels. Nothing here is certified."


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


def promise_plan(draft: Draft, delta: Any, budget: Any) -> PromisePlan:
    delta = share("delta", delta)
    budget = USUAL_BUDGET if budget is None else whole_number("budget", budget)
    promise, target, scope = (draft.options[name] for name in ("promise", "promised", "scope"))
    rows, scores, population, expected = draft.rows, draft.data["scores"], scope == "population", None
    forecasts: list[RecallPrice | PrecisionPrice] = []
    if promise == "recall":
        counts = {max(round(part * rows), 1) for part in _POSITIVE_SHARES}
        if are_probabilities(np.array([scores.min(), scores.max()])):
            counts.add(expected := round(float(scores.sum())))
        for count in sorted(counts, reverse=True):
            forecasts.append(recall_price(rows, count, target, budget, delta, population=population))
    else:
        most = math.inf if population else rows
        forecasts += [_precision_price(target, used, budget, delta, most) for used in _ALLOWANCE_USED]
    return PromisePlan(
        rows=rows,
        promise=promise,
        promised=target,
        budget=budget,
        delta=delta,
        scope=scope,
        expected_positives=expected,
        forecasts=tuple(forecasts),
    )


def _precision_price(target: float, used: float, budget: int, delta: float, most: float) -> PrecisionPrice:
    true = round(1 - used * (1 - target), 12)

    def labels(aim: float) -> float:
        growth = sum(p * math.log(p / q) for p, q in ((true, aim), (1 - true, 1 - aim)) if p)
        return min((_EXTRA_EVIDENCE - math.log(delta)) / max(growth, 1e-18), most)

    aims = (percents / 100 for percents in range(99, 0, -1))
    affordable = next((aim for aim in aims if aim < true and labels(aim) <= budget), None)
    return PrecisionPrice(true, int(min(rough(labels(target)), most)), affordable)
